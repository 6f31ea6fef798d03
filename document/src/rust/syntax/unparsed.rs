//! The shape of code that has no syntax tree. rustc may still accept it, and must say why if it
//! does not, so just enough is found for rustc's error to be the true one.

use proc_macro2::TokenTree;

use super::{Flow, Impls, Kind, Main, MainStyle, Shape, Statement, mains};
use crate::{
    rust::tokens::{is_punct, range_of, start_of, starts_with_words},
    text::line_ranges,
};

/// For code that syn rejects, or that is too large for it. `tokens` follow the leading attributes.
pub(super) fn read_tokens(shape: &mut Shape, code: &str, mut tokens: &[TokenTree]) {
    while let Some((statement, rest)) = leading_extern_crate(tokens) {
        shape.statements.push(statement);
        tokens = rest;
    }
    shape.mains.extend(mains::among_tokens(tokens));
    for token in tokens {
        if is_punct(Some(token), '?') {
            shape.tries.push(start_of(token));
        }
    }
    let start = tokens.first().map_or(code.len(), start_of);
    shape.statements.push(Statement {
        range: start..code.len(),
        kind: Kind::Unparsed,
        flow: Flow::default(),
    });
    if shape.mentions.implements {
        shape.impls = Impls::unknown();
    }
}

/// The `extern crate` item that the tokens start with, if they do, and the tokens after it.
fn leading_extern_crate(tokens: &[TokenTree]) -> Option<(Statement, &[TokenTree])> {
    let mut item = tokens;
    while let [hash, _attribute, rest @ ..] = item
        && is_punct(Some(hash), '#')
    {
        item = rest;
    }
    if !starts_with_words(item, &["extern", "crate"]) {
        return None;
    }
    let name = item.get(2)?.to_string();
    let semicolon = tokens.iter().position(|token| is_punct(Some(token), ';'))?;
    let (own, rest) = tokens.split_at(semicolon + 1);
    let statement = Statement {
        range: range_of(own),
        kind: Kind::ExternCrate {
            name,
            is_redundant: false,
        },
        flow: Flow::default(),
    };
    Some((statement, rest))
}

/// For code that cannot even be split into tokens. It goes by what the lines start with.
pub(super) fn read_lines(shape: &mut Shape, code: &str) {
    let mut start = 0;
    for range in line_ranges(code) {
        let line = &code[range.clone()];
        if !line.starts_with("#![") || !line.ends_with(']') {
            break;
        }
        start = range.end;
        shape.attributes.push(range);
    }
    let range = start..code.len();
    if code.lines().any(|line| line.starts_with("fn main(")) {
        shape.mains.push(Main {
            range: range.clone(),
            after_arguments: range.clone(),
            body_start: code.len(),
            style: MainStyle::Opaque,
            conditions: Vec::new(),
        });
    }
    shape.statements.push(Statement {
        range,
        kind: Kind::Unparsed,
        flow: Flow::default(),
    });
}
