//! Finds the ways in which a block's top level leaves the function around it: `?` and `return`.

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Expr, Item, Stmt,
    visit::{self, Visit},
};

use super::Shape;
use crate::rust::tokens::{is_punct, start_of};

#[derive(Default)]
struct Exits {
    tries: Vec<usize>,
    returns_value: bool,
}

/// Notes the exits of these statements in `shape`.
pub(super) fn find(shape: &mut Shape, statements: &[Stmt]) {
    let mut exits = Exits::default();
    for statement in statements {
        exits.visit_stmt(statement);
    }
    exits.tries.sort_unstable();
    shape.tries = exits.tries;
    shape.returns_value = exits.returns_value;
}

/// Finds each `?` that follows an expression among a macro's arguments.
fn find_tries(stream: TokenStream, found: &mut Vec<usize>) {
    let mut follows_value = false;
    for token in stream {
        let is_question_mark = is_punct(Some(&token), '?');
        if let TokenTree::Group(group) = &token {
            find_tries(group.stream(), found);
        } else if is_question_mark && follows_value {
            found.push(start_of(&token));
        }
        // After any other mark, a `?` is the macro's own syntax, as in `info!(a, ?b)`.
        follows_value = is_question_mark || !matches!(token, TokenTree::Punct(_));
    }
}

/// Items, closures and `async` blocks are not entered, since an exit there leaves only them.
impl Visit<'_> for Exits {
    fn visit_item(&mut self, _: &Item) {}

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Closure(_) | Expr::Async(_) => return,
            Expr::Try(attempt) => self
                .tries
                .push(attempt.question_token.span.byte_range().start),
            Expr::Return(exit) => self.returns_value |= exit.expr.is_some(),
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        find_tries(call.tokens.clone(), &mut self.tries);
    }
}
