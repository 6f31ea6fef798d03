//! What a statement evaluates, and whether the code after it can be reached. See [`Flow`].

use std::ops::Range;

use quote::ToTokens;
use syn::{
    Expr, Item, Stmt,
    spanned::Spanned,
    visit::{self, Visit},
};

use crate::rust::tokens::contains_words;

/// What happens when a statement is reached.
#[derive(Debug, Default)]
pub struct Flow {
    /// The part of it that runs.
    pub evaluates: Evaluates,
    /// Whether its text shows that it never finishes. Only the compiler knows of other such cases.
    pub plainly_diverges: bool,
}

/// The part of a statement that runs.
#[derive(Debug, Default)]
pub enum Evaluates {
    /// It is an item, or a `let` with no value.
    #[default]
    Nothing,
    /// The value of a `let` or of an assignment.
    Value {
        /// Where the value is.
        range: Range<usize>,
        /// Whether the statement is a `let .. else`.
        has_else: bool,
    },
    /// All of it.
    Everything,
}

impl Flow {
    pub(super) fn of(statement: &Stmt) -> Self {
        let mut search = DivergenceSearch { is_found: false };
        let evaluates = match statement {
            Stmt::Local(syn::Local {
                init: Some(init), ..
            }) => {
                search.visit_expr(&init.expr);
                Evaluates::Value {
                    range: init.expr.span().byte_range(),
                    has_else: init.diverge.is_some(),
                }
            }
            Stmt::Expr(Expr::Assign(assignment), _) => {
                search.visit_expr(&assignment.right);
                Evaluates::Value {
                    range: assignment.right.span().byte_range(),
                    has_else: false,
                }
            }
            // syn gives a lone `;` as an empty verbatim expression.
            Stmt::Item(_) | Stmt::Local(_) | Stmt::Expr(Expr::Verbatim(_), _) => Evaluates::Nothing,
            Stmt::Expr(..) | Stmt::Macro(_) => {
                search.visit_stmt(statement);
                Evaluates::Everything
            }
        };
        Self {
            evaluates,
            plainly_diverges: search.is_found,
        }
    }
}

/// Looks for an expression that never finishes, among those that are sure to be evaluated.
struct DivergenceSearch {
    is_found: bool,
}

fn may_break(code: &impl ToTokens) -> bool {
    contains_words(code.to_token_stream(), &["break"])
}

/// Whether a function is named as `std::process::exit` or `abort` is.
fn ends_process(function: &Expr) -> bool {
    let Expr::Path(function) = function else {
        return false;
    };
    function
        .path
        .segments
        .last()
        .is_some_and(|last| last.ident == "exit" || last.ident == "abort")
}

impl Visit<'_> for DivergenceSearch {
    fn visit_item(&mut self, _: &Item) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        let panicking = ["todo", "unimplemented", "unreachable", "panic"];
        self.is_found |= panicking.iter().any(|name| call.path.is_ident(name));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        // The `else` of a `let` always diverges, but is not always taken.
        if let Some(init) = &local.init {
            self.visit_expr(&init.expr);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Return(_) => self.is_found = true,
            Expr::Loop(repeated) => self.is_found |= !may_break(&repeated.body),
            Expr::Call(call) if ends_process(&call.func) => self.is_found = true,
            // A `break` may leave a labelled block early.
            Expr::Block(block) if block.label.is_some() => {}
            // Parts of these may never be evaluated.
            Expr::Async(_)
            | Expr::Binary(_)
            | Expr::Closure(_)
            | Expr::Const(_)
            | Expr::ForLoop(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::While(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }
}
