//! A block's `fn main`: how it is written, and whether there is one that will never be called.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenTree};
use quote::ToTokens;
use syn::{AttrStyle, Expr, Item, ItemFn, ReturnType, Stmt, Type, ext::IdentExt, spanned::Spanned};

use super::{
    Main, MainStyle, Shape, attributes,
    mentions::{Mentions, is_plain_attribute, is_plain_macro},
};
use crate::rust::tokens::{contains_words, range_of, start_of, starts_with_words, top_level};

const FN_MAIN: [&str; 2] = ["fn", "main"];

/// Describes a `fn main` at the top level, which takes up `range`.
pub(super) fn of_function(function: &ItemFn, range: Range<usize>, mentions: &Mentions) -> Main {
    // No statement may come before the body's inner attributes.
    let mut before_statements = function.block.brace_token.span.open();
    for attribute in &function.attrs {
        if matches!(attribute.style, AttrStyle::Inner(_)) {
            before_statements = attribute.bracket_token.span.join();
        }
    }
    let arguments_end = function.sig.paren_token.span.close().byte_range().end;
    Main {
        after_arguments: arguments_end..range.end,
        range,
        body_start: before_statements.byte_range().end,
        style: style_of(function, mentions),
        conditions: attributes::conditions(&top_level(function.to_token_stream())),
    }
}

fn style_of(function: &ItemFn, mentions: &Mentions) -> MainStyle {
    let signature = &function.sig;
    let has_attributes = !function.attrs.is_empty();
    // Only an attribute's macro can supply arguments to `main`.
    let has_stray_arguments = !signature.inputs.is_empty() && !has_attributes;
    if signature.constness.is_some()
        || signature.abi.is_some()
        || signature.generics.lt_token.is_some()
        || signature.generics.where_clause.is_some()
        || !matches!(signature.safety, syn::Safety::Default)
        || has_stray_arguments
    {
        return MainStyle::Opaque;
    }
    // A closure cannot be declared to return `impl Trait`.
    let returns_impl_trait = match &signature.output {
        ReturnType::Type(_, returned) => matches!(**returned, Type::ImplTrait(_)),
        ReturnType::Default => false,
    };
    let is_named_elsewhere = mentions.mains > 1;
    if has_attributes || signature.asyncness.is_some() || returns_impl_trait || is_named_elsewhere {
        MainStyle::Attributed
    } else {
        MainStyle::Plain
    }
}

/// A `fn main` that stands directly among these tokens.
pub(super) fn among_tokens(tokens: &[TokenTree]) -> Option<Main> {
    let start = tokens
        .windows(2)
        .position(|pair| starts_with_words(pair, &FN_MAIN))?;
    let body = start + tokens[start..].iter().position(is_braces)?;
    let range = range_of(&tokens[start..=body]);
    Some(Main {
        after_arguments: range.clone(),
        range,
        body_start: start_of(&tokens[body]) + "{".len(),
        style: MainStyle::Opaque,
        conditions: Vec::new(),
    })
}

fn is_braces(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Looks for a `fn main` that will never be called, in a block that has none at its top level.
pub(super) fn find_uncalled(shape: &mut Shape, statements: &[Stmt]) {
    if !shape.mentions.calls_main {
        shape.may_make_main = search(shape, statements);
    }
}

/// Searches these statements and the block expressions among them. Gives whether one of the
/// statements themselves calls a macro that might make a `main`.
fn search(shape: &mut Shape, statements: &[Stmt]) -> bool {
    let mut may_make_main = false;
    for statement in statements {
        match statement {
            Stmt::Item(Item::Fn(function)) if function.sig.ident.unraw() == "main" => {
                shape.has_buried_main |= !shape.mentions.uses_main;
            }
            Stmt::Item(Item::Fn(function)) => {
                may_make_main |= !function.attrs.iter().all(is_plain_attribute);
            }
            Stmt::Item(Item::Macro(syn::ItemMacro { mac: call, .. }))
            | Stmt::Macro(syn::StmtMacro { mac: call, .. })
            | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac: call, .. }), _)
                if !is_plain_macro(call) =>
            {
                if contains_words(call.tokens.clone(), &FN_MAIN) {
                    shape.has_buried_main = true;
                } else {
                    may_make_main = true;
                }
            }
            Stmt::Expr(Expr::Block(inner), _) => search_block(shape, &inner.block),
            Stmt::Expr(Expr::Unsafe(inner), _) => search_block(shape, &inner.block),
            _ => {}
        }
    }
    may_make_main
}

fn search_block(shape: &mut Shape, block: &syn::Block) {
    let may_make_main = search(shape, &block.stmts);
    // Inside the block, the name could also be one of the example's variables.
    if may_make_main && shape.mentions.mains == 0 {
        let first_statement = block.stmts[0].span().byte_range().start;
        shape.blocks_that_may_make_main.push(first_statement);
    }
}
