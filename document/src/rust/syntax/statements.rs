//! Splits a block into its top-level statements, and says what each is. See [`parse`] and [`read`].

use std::ops::Range;

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    Expr, Item, MacroDelimiter, Stmt, UseTree, ext::IdentExt, parse::Parser, spanned::Spanned,
};

use super::{Flow, Impls, Kind, Shape, Statement, Tail, TailKind, attributes, exits, mains};
use crate::rust::tokens::{range_of, top_level};

/// Crates that `extern crate` must name at the root in every edition.
const SYSROOT_CRATES: [&str; 6] = ["alloc", "core", "std", "test", "proc_macro", "self"];

/// The statements that these tokens make in some edition, unless syn rejects them.
pub(super) fn parse(tokens: &[TokenTree]) -> Option<Vec<Stmt>> {
    let stream: TokenStream = tokens.iter().cloned().collect();
    match syn::Block::parse_within.parse2(stream.clone()) {
        Ok(statements) => Some(statements),
        Err(_) => syn::Block::parse_within.parse2(as_in_2015(stream)).ok(),
    }
}

/// Renames the keywords that edition 2015 allows as names. Their places stay the same.
fn as_in_2015(stream: TokenStream) -> TokenStream {
    stream.into_iter().map(token_as_in_2015).collect()
}

fn token_as_in_2015(token: TokenTree) -> TokenTree {
    match token {
        TokenTree::Ident(word) if word == "async" || word == "await" || word == "try" => {
            Ident::new("name", word.span()).into()
        }
        TokenTree::Group(group) => {
            let mut renamed = Group::new(group.delimiter(), as_in_2015(group.stream()));
            renamed.set_span(group.span());
            renamed.into()
        }
        other => other,
    }
}

/// Reads the statements of `code` into its shape.
pub(super) fn read(shape: &mut Shape, code: &str, statements: &[Stmt]) {
    // Most code has no conditions, and is spared the search for them.
    let may_have_conditions = code.contains("cfg");
    for (index, statement) in statements.iter().enumerate() {
        let tokens = top_level(statement.to_token_stream());
        let range = range_of(&tokens);
        let kind = classify(shape, statement, &range);
        if index + 1 == statements.len()
            && let Some(kind) = tail_kind(statement, &code[range.clone()])
        {
            let range = range.clone();
            shape.tail = Some(Tail { range, kind });
        }
        if may_have_conditions {
            add_conditions(shape, statement, attributes::conditions(&tokens), code);
        }
        shape.statements.push(Statement {
            range,
            kind,
            flow: Flow::of(statement),
        });
    }
    exits::find(shape, statements);
    shape.impls = Impls::of(statements);

    // rustdoc wraps a block that has both whole, which makes its `main` an inner function.
    let has_action = shape
        .statements
        .iter()
        .any(|statement| statement.kind == Kind::Action);
    if has_action && let Some(main) = shape.mains.first() {
        if !shape.mentions.uses_main {
            shape.stray_main = Some(main.range.start);
        }
        shape.forget_main();
    }
    if shape.mains.is_empty() {
        mains::find_uncalled(shape, statements);
    }
}

/// Notes the conditions on each thing that a statement does. `own` are those on the statement itself.
fn add_conditions(shape: &mut Shape, statement: &Stmt, own: Vec<String>, code: &str) {
    match statement {
        Stmt::Item(Item::ExternCrate(_)) => {}
        // A `main` does only what its statements do.
        Stmt::Item(Item::Fn(function)) if function.sig.ident.unraw() == "main" => {
            for inner in &function.block.stmts {
                if !is_inert(inner, code) {
                    let mut conditions = own.clone();
                    conditions.extend(attributes::conditions(&top_level(inner.to_token_stream())));
                    shape.conditions.push(conditions);
                }
            }
        }
        _ if is_inert(statement, code) => {}
        _ => shape.conditions.push(own),
    }
}

/// Whether a statement tests nothing by itself: an import, a lone `;` or a final `Ok(())`.
fn is_inert(statement: &Stmt, code: &str) -> bool {
    match statement {
        Stmt::Item(Item::Use(_)) | Stmt::Expr(Expr::Verbatim(_), _) => true,
        Stmt::Expr(Expr::Call(_), None) => {
            let kind = tail_kind(statement, &code[statement.span().byte_range()]);
            matches!(kind, Some(TailKind::BareOk | TailKind::TypedOk))
        }
        _ => false,
    }
}

/// Gives the kind of a statement, and notes in `shape` any `main` or module that it defines.
fn classify(shape: &mut Shape, statement: &Stmt, range: &Range<usize>) -> Kind {
    match statement {
        Stmt::Item(Item::ExternCrate(item)) => {
            let name = item.ident.to_string();
            let is_redundant = item.attrs.is_empty()
                && item.rename.is_none()
                && !SYSROOT_CRATES.contains(&name.as_str());
            Kind::ExternCrate { name, is_redundant }
        }
        Stmt::Item(Item::Use(item)) => Kind::Use(plain_imports(item)),
        Stmt::Item(Item::Fn(function)) if function.sig.ident.unraw() == "main" => {
            let main = mains::of_function(function, range.clone(), &shape.mentions);
            shape.mains.push(main);
            Kind::Main
        }
        // One with a name of its own is a `macro_rules!`, which is an ordinary item.
        Stmt::Item(Item::Macro(syn::ItemMacro {
            ident: None,
            mac: call,
            ..
        }))
        | Stmt::Macro(syn::StmtMacro { mac: call, .. })
        | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac: call, .. }), _) => {
            let arguments = top_level(call.tokens.clone());
            shape.mains.extend(mains::among_tokens(&arguments));
            Kind::Macro {
                has_braces: matches!(call.delimiter, MacroDelimiter::Brace(_)),
            }
        }
        Stmt::Item(Item::Mod(module)) if module.content.is_some() => {
            shape.module_count += 1;
            Kind::Item
        }
        Stmt::Item(_) => Kind::Item,
        Stmt::Local(_) | Stmt::Expr(..) => Kind::Action,
    }
}

/// Each path that a `use` imports, or none if it has an attribute or a visibility.
fn plain_imports(item: &syn::ItemUse) -> Vec<String> {
    let mut paths = Vec::new();
    if item.attrs.is_empty() && matches!(item.vis, syn::Visibility::Inherited) {
        let prefix = if item.leading_colon.is_some() {
            "::"
        } else {
            ""
        };
        add_imports(&item.tree, prefix, &mut paths);
    }
    paths
}

/// `prefix` is empty, or ends with `::`.
fn add_imports(tree: &UseTree, prefix: &str, paths: &mut Vec<String>) {
    match tree {
        UseTree::Path(inner) => {
            add_imports(&inner.tree, &format!("{prefix}{}::", inner.ident), paths);
        }
        UseTree::Name(leaf) => paths.push(imported_path(prefix, &leaf.ident)),
        UseTree::Rename(leaf) => {
            let path = imported_path(prefix, &leaf.ident);
            paths.push(format!("{path} as {}", leaf.rename));
        }
        UseTree::Glob(_) => paths.push(format!("{prefix}*")),
        UseTree::Group(group) => {
            for inner in &group.items {
                add_imports(inner, prefix, paths);
            }
        }
    }
}

fn imported_path(prefix: &str, name: &Ident) -> String {
    if name == "self" {
        prefix.trim_end_matches("::").to_owned()
    } else {
        format!("{prefix}{name}")
    }
}

/// What a last statement with this text is, unless it ends with `;` or is an item.
fn tail_kind(statement: &Stmt, text: &str) -> Option<TailKind> {
    let expression = match statement {
        Stmt::Macro(call) if call.semi_token.is_none() => return Some(TailKind::MaybeStatement),
        Stmt::Expr(expression, None) => expression,
        _ => return None,
    };
    // A `/` starts a doc comment, which is an attribute too.
    if text.starts_with(['#', '/']) {
        Some(TailKind::MaybeStatement)
    } else if text == "Ok(())" {
        Some(TailKind::BareOk)
    } else if text.ends_with("(())") && calls_ok(expression) {
        Some(TailKind::TypedOk)
    } else {
        Some(TailKind::Value)
    }
}

fn calls_ok(expression: &Expr) -> bool {
    if let Expr::Call(call) = expression
        && let Expr::Path(function) = &*call.func
        && let Some(last) = function.path.segments.last()
    {
        return last.ident == "Ok";
    }
    false
}
