//! Finds the ways in which a block's top level leaves the function around it: `?` and `return`.

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Expr, Item, Stmt,
    visit::{self, Visit},
};

use super::{Shape, tokens::is_punct};

#[derive(Default)]
struct Exits {
    tries: Vec<usize>,
    returns_value: bool,
}

pub(super) fn survey(shape: &mut Shape, statements: &[Stmt]) {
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
    let tokens: Vec<_> = stream.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let follows_value = || {
            at > 0 && !matches!(&tokens[at - 1], TokenTree::Punct(mark) if mark.as_char() != '?')
        };
        match token {
            TokenTree::Group(group) => find_tries(group.stream(), found),
            _ if is_punct(Some(token), '?') && follows_value() => {
                found.push(token.span().byte_range().start);
            }
            _ => {}
        }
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
