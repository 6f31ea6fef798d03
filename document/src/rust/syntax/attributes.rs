//! The `#![..]`s that a block starts with, and the `#[cfg]`s on its statements.

use proc_macro2::{Group, TokenTree};

use super::Shape;
use crate::rust::tokens::{is_any_word, is_punct, is_word, range_of, top_level};

/// Reads the leading `#![..]`s into `shape`, and gives the tokens after them.
pub(super) fn read_leading<'a>(shape: &mut Shape, mut tokens: &'a [TokenTree]) -> &'a [TokenTree] {
    shape.attributes_are_local = true;
    shape.attributes_are_lints = true;
    while let [hash, bang, TokenTree::Group(attribute), rest @ ..] = tokens
        && is_punct(Some(hash), '#')
        && is_punct(Some(bang), '!')
    {
        let name = attribute.stream().into_iter().next();
        shape.attributes_are_local &= is_any_word(name.as_ref(), &["allow", "doc"]);
        shape.attributes_are_lints &=
            is_any_word(name.as_ref(), &["allow", "warn", "deny", "forbid"]);
        shape.attributes.push(range_of(&tokens[..3]));
        shape.crate_conditions.extend(condition(attribute));
        tokens = rest;
    }
    tokens
}

/// The predicates of the `#[cfg]`s on the statement that these tokens make.
pub(super) fn conditions(mut tokens: &[TokenTree]) -> Vec<String> {
    let mut predicates = Vec::new();
    while let [hash, TokenTree::Group(attribute), rest @ ..] = tokens
        && is_punct(Some(hash), '#')
    {
        predicates.extend(condition(attribute));
        tokens = rest;
    }
    predicates
}

/// The predicate, if these are the brackets of `#[cfg(..)]`.
fn condition(attribute: &Group) -> Option<String> {
    match &top_level(attribute.stream())[..] {
        [name, TokenTree::Group(predicate)] if is_word(Some(name), "cfg") => {
            Some(predicate.stream().to_string())
        }
        _ => None,
    }
}
