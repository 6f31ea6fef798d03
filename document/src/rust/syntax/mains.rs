//! Finds a `fn main` that will never be called, in a block that has none at its top level.

use syn::{Expr, Item, Stmt, spanned::Spanned};

use super::{
    Shape,
    tokens::{PLAIN_ATTRIBUTES, has_run, is_plain_macro, is_word},
};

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
            Stmt::Item(Item::Fn(function)) if function.sig.ident == "main" => {
                shape.has_buried_main |= !shape.mentions.uses_main;
            }
            Stmt::Item(Item::Fn(function)) => {
                may_make_main |= function.attrs.iter().any(may_be_macro);
            }
            Stmt::Item(Item::Macro(syn::ItemMacro { mac: call, .. }))
            | Stmt::Macro(syn::StmtMacro { mac: call, .. })
            | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac: call, .. }), _)
                if !is_plain_macro(call) =>
            {
                if spells_out_main(call) {
                    shape.has_buried_main = true;
                } else {
                    may_make_main = true;
                }
            }
            Stmt::Expr(
                Expr::Block(syn::ExprBlock { block, .. })
                | Expr::Unsafe(syn::ExprUnsafe { block, .. }),
                _,
            )
                // Inside the block, the name could also be one of the example's variables.
                if search(shape, &block.stmts) && shape.mentions.mains == 0 => {
                    shape
                        .blocks_that_may_make_main
                        .push(block.stmts[0].span().byte_range().start);
                }
            _ => {}
        }
    }
    may_make_main
}

fn may_be_macro(attribute: &syn::Attribute) -> bool {
    !PLAIN_ATTRIBUTES
        .iter()
        .any(|name| attribute.path().is_ident(name))
}

fn spells_out_main(call: &syn::Macro) -> bool {
    has_run(call.tokens.clone(), &|tokens| {
        is_word(tokens.first(), "fn") && is_word(tokens.get(1), "main")
    })
}
