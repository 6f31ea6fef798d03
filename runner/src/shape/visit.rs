//! The facts about a block that need its syntax tree.

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Expr, Ident, Item, Stmt, Type,
    visit::{self, Visit},
};

use super::{Shape, tokens::is_punct};

#[derive(Default)]
struct Survey<'a> {
    /// How many items, closures and `async` blocks enclose the node.
    enclosures: usize,
    blocks: usize,
    tries: Vec<usize>,
    returns_value: bool,
    placeholders: Vec<std::ops::Range<usize>>,
    /// How many `match` arms enclose the node.
    arms: usize,
    buried_main: Option<usize>,
    defined: Vec<&'a Ident>,
    /// The names of the trait and of the type, for each `impl Trait for Type`.
    impls: Vec<[Option<&'a Ident>; 2]>,
}

pub(super) fn survey(shape: &mut Shape, statements: &[Stmt]) {
    let mut survey = Survey::default();
    for statement in statements {
        survey.visit_stmt(statement);
    }
    survey.tries.sort_unstable();
    (shape.tries, shape.returns_value, shape.placeholders) =
        (survey.tries, survey.returns_value, survey.placeholders);
    shape.buried_main = survey.buried_main.filter(|_| shape.mentions.mains == 1);
    shape.has_foreign_impl =
        survey.impls.iter().any(|names| !names.iter().flatten().any(|name| survey.defined.contains(name)));
}

fn last_name(path: &syn::Path) -> Option<&Ident> {
    path.segments.last().map(|segment| &segment.ident)
}

fn type_name(kind: &Type) -> Option<&Ident> {
    match kind {
        Type::Path(named) => last_name(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}

/// Finds each `?` that follows an expression among a macro's arguments.
fn find_tries(stream: TokenStream, found: &mut Vec<usize>) {
    let tokens: Vec<_> = stream.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let follows_value =
            || at > 0 && !matches!(&tokens[at - 1], TokenTree::Punct(mark) if mark.as_char() != '?');
        match token {
            TokenTree::Group(group) => find_tries(group.stream(), found),
            _ if is_punct(Some(token), '?') && follows_value() => found.push(token.span().byte_range().start),
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Survey<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        match item {
            Item::Struct(item) => self.defined.push(&item.ident),
            Item::Enum(item) => self.defined.push(&item.ident),
            Item::Union(item) => self.defined.push(&item.ident),
            Item::Trait(item) => self.defined.push(&item.ident),
            Item::Impl(item) => self
                .impls
                .extend(item.trait_.as_ref().map(|(path, _)| [last_name(path), type_name(&item.self_ty)])),
            Item::Fn(function) if function.sig.ident == "main" && self.enclosures == 0 && self.blocks > 0 => {
                self.buried_main = Some(function.sig.fn_token.span.byte_range().start);
            }
            _ => {}
        }
        self.enclosures += 1;
        visit::visit_item(self, item);
        self.enclosures -= 1;
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        self.blocks += 1;
        visit::visit_block(self, block);
        self.blocks -= 1;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let never_returns = |call: &syn::Macro| {
            ["todo", "unimplemented", "unreachable", "panic"].iter().any(|name| call.path.is_ident(name))
        };
        match expression {
            _ if self.enclosures > 0 => {}
            Expr::Try(attempt) => self.tries.push(attempt.question_token.span.byte_range().start),
            Expr::Return(exit) => self.returns_value |= exit.expr.is_some(),
            Expr::Macro(call) if self.blocks + self.arms == 0 && never_returns(&call.mac) => {
                self.placeholders.push(syn::spanned::Spanned::span(&call.mac).byte_range());
            }
            _ => {}
        }
        let encloses = usize::from(matches!(expression, Expr::Closure(_) | Expr::Async(_)));
        self.enclosures += encloses;
        visit::visit_expr(self, expression);
        self.enclosures -= encloses;
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        if self.enclosures == 0 {
            find_tries(call.tokens.clone(), &mut self.tries);
        }
    }

    fn visit_arm(&mut self, arm: &'a syn::Arm) {
        self.arms += 1;
        visit::visit_arm(self, arm);
        self.arms -= 1;
    }
}
