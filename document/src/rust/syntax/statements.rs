//! Splits a block into its attributes and top-level statements.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Item, MacroDelimiter, Stmt, UseTree, parse::Parser, spanned::Spanned};

use super::{
    Flow, Impls, Kind, Main, MainStyle, Shape, Statement, Tail, TailKind, mains,
    tokens::{is_punct, is_word},
    visit,
};
use crate::text::line_ranges;

/// Crates that `extern crate` must name at the root in every edition.
const SYSROOT_CRATES: [&str; 6] = ["alloc", "core", "std", "test", "proc_macro", "self"];

fn range_of(tokens: &[TokenTree]) -> Range<usize> {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => first.span().byte_range().start..last.span().byte_range().end,
        _ => 0..0,
    }
}

/// The predicate, if this is the inside of `#[cfg(..)]`.
fn condition(attribute: &Group) -> Option<String> {
    match &attribute.stream().into_iter().collect::<Vec<_>>()[..] {
        [name, TokenTree::Group(predicate)] if is_word(Some(name), "cfg") => {
            Some(predicate.stream().to_string())
        }
        _ => None,
    }
}

/// The predicates on the statement that these tokens make.
fn conditions(tokens: &[TokenTree]) -> Vec<String> {
    let attributes = tokens.chunks_exact(2).map_while(|pair| match pair {
        [hash, TokenTree::Group(attribute)] if is_punct(Some(hash), '#') => Some(attribute),
        _ => None,
    });
    attributes.filter_map(condition).collect()
}

fn tokens_of(statement: &Stmt) -> Vec<TokenTree> {
    statement.to_token_stream().into_iter().collect()
}

pub(super) fn read(shape: &mut Shape, code: &str, stream: TokenStream, may_parse: bool) {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut rest = &tokens[..];
    (shape.attributes_are_local, shape.attributes_are_lints) = (true, true);
    while let [hash, bang, TokenTree::Group(attribute), later @ ..] = rest
        && is_punct(Some(hash), '#')
        && is_punct(Some(bang), '!')
    {
        let name = attribute.stream().into_iter().next();
        shape.attributes_are_local &=
            is_word(name.as_ref(), "allow") || is_word(name.as_ref(), "doc");
        shape.attributes_are_lints &= ["allow", "warn", "deny", "forbid"]
            .iter()
            .any(|level| is_word(name.as_ref(), level));
        shape.attributes.push(range_of(&rest[..3]));
        shape.crate_conditions.extend(condition(attribute));
        rest = later;
    }

    let parse = |tokens: TokenStream| syn::Block::parse_within.parse2(tokens).ok();
    let body: TokenStream = rest.iter().cloned().collect();
    match may_parse
        .then(|| parse(body.clone()).or_else(|| parse(as_in_2015(body))))
        .flatten()
    {
        Some(statements) => classify(shape, code, &statements),
        None => unparsed(shape, code, rest),
    }
}

/// Renames the keywords that edition 2015 allows as names.
fn as_in_2015(stream: TokenStream) -> TokenStream {
    let rename = |token| match token {
        TokenTree::Ident(word) if word == "async" || word == "await" || word == "try" => {
            Ident::new("name", word.span()).into()
        }
        TokenTree::Group(group) => {
            let mut renamed = Group::new(group.delimiter(), as_in_2015(group.stream()));
            renamed.set_span(group.span());
            renamed.into()
        }
        other => other,
    };
    stream.into_iter().map(rename).collect()
}

fn classify(shape: &mut Shape, code: &str, statements: &[Stmt]) {
    for (index, statement) in statements.iter().enumerate() {
        let tokens = tokens_of(statement);
        let range = range_of(&tokens);
        let kind = kind_of(shape, statement, &range);
        let tail = (index + 1 == statements.len())
            .then(|| tail_kind(statement, &code[range.clone()]))
            .flatten();
        shape.tail = tail.map(|kind| Tail {
            range: range.clone(),
            kind,
        });
        match (statement, &kind) {
            (_, Kind::Use(_) | Kind::ExternCrate { .. }) => {}
            (Stmt::Item(Item::Fn(main)), Kind::Main) if code.contains("cfg") => {
                let body = main
                    .block
                    .stmts
                    .iter()
                    .filter(|inner| !is_inert(inner, code));
                shape.conditions.extend(
                    body.map(|inner| [conditions(&tokens), conditions(&tokens_of(inner))].concat()),
                );
            }
            _ if code.contains("cfg") && !is_inert(statement, code) => {
                shape.conditions.push(conditions(&tokens));
            }
            _ => {}
        }
        shape.statements.push(Statement {
            range,
            kind,
            flow: Flow::of(statement),
        });
    }
    visit::survey(shape, statements);
    shape.impls = Impls::of(statements);

    // rustdoc wraps such a block whole, which makes its `main` an inner function.
    if let Some(main) = shape.mains.first()
        && shape
            .statements
            .iter()
            .any(|statement| statement.kind == Kind::Action)
    {
        shape.stray_main = (!shape.mentions.uses_main).then_some(main.range.start);
        shape.forget_main();
    }
    if shape.mains.is_empty() {
        mains::find_uncalled(shape, statements);
    }
}

/// Whether a statement tests nothing by itself.
fn is_inert(statement: &Stmt, code: &str) -> bool {
    match statement {
        Stmt::Item(Item::Use(_)) | Stmt::Expr(Expr::Verbatim(_), _) => true,
        Stmt::Expr(Expr::Call(_), None) => {
            matches!(
                tail_kind(statement, &code[statement.span().byte_range()]),
                Some(TailKind::BareOk | TailKind::TypedOk)
            )
        }
        _ => false,
    }
}

fn kind_of(shape: &mut Shape, statement: &Stmt, range: &Range<usize>) -> Kind {
    let call = match statement {
        Stmt::Item(Item::ExternCrate(item)) => {
            let name = item.ident.to_string();
            let is_redundant = item.attrs.is_empty()
                && item.rename.is_none()
                && !SYSROOT_CRATES.contains(&name.as_str());
            return Kind::ExternCrate { name, is_redundant };
        }
        Stmt::Item(Item::Use(item)) => {
            let mut paths = Vec::new();
            if item.attrs.is_empty() && matches!(item.vis, syn::Visibility::Inherited) {
                imports(
                    &item.tree,
                    if item.leading_colon.is_some() {
                        "::"
                    } else {
                        ""
                    },
                    &mut paths,
                );
            }
            return Kind::Use(paths);
        }
        Stmt::Item(Item::Fn(function)) if function.sig.ident == "main" => {
            shape
                .mains
                .push(main_of(function, range.clone(), shape.mentions.mains));
            return Kind::Main;
        }
        Stmt::Item(Item::Macro(item)) if item.ident.is_none() => &item.mac,
        Stmt::Macro(statement) => &statement.mac,
        Stmt::Expr(Expr::Macro(expression), _) => &expression.mac,
        Stmt::Item(item) => {
            shape.modules +=
                usize::from(matches!(item, Item::Mod(module) if module.content.is_some()));
            return Kind::Item;
        }
        Stmt::Local(_) | Stmt::Expr(..) => return Kind::Action,
    };
    shape.mains.extend(opaque_main(
        &call.tokens.clone().into_iter().collect::<Vec<_>>(),
    ));
    Kind::Macro {
        has_braces: matches!(call.delimiter, MacroDelimiter::Brace(_)),
    }
}

fn imports(tree: &UseTree, prefix: &str, paths: &mut Vec<String>) {
    let path = |name: &Ident| {
        if name == "self" {
            prefix.trim_end_matches("::").to_owned()
        } else {
            format!("{prefix}{name}")
        }
    };
    match tree {
        UseTree::Path(inner) => imports(&inner.tree, &format!("{prefix}{}::", inner.ident), paths),
        UseTree::Name(leaf) => paths.push(path(&leaf.ident)),
        UseTree::Rename(leaf) => paths.push(format!("{} as {}", path(&leaf.ident), leaf.rename)),
        UseTree::Glob(_) => paths.push(format!("{prefix}*")),
        UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|tree| imports(tree, prefix, paths)),
    }
}

fn main_of(function: &syn::ItemFn, range: Range<usize>, mentions: usize) -> Main {
    let signature = &function.sig;
    let is_odd = signature.constness.is_some()
        || signature.abi.is_some()
        || signature.generics.lt_token.is_some()
        || signature.generics.where_clause.is_some()
        || !matches!(signature.safety, syn::Safety::Default)
        || !signature.inputs.is_empty() && function.attrs.is_empty();
    let returns_opaque = matches!(&signature.output, syn::ReturnType::Type(_, kind) if matches!(**kind, syn::Type::ImplTrait(_)));
    let is_dressed = !function.attrs.is_empty()
        || signature.asyncness.is_some()
        || returns_opaque
        || mentions > 1;
    let last_inner = function
        .attrs
        .iter()
        .rfind(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    let opening = last_inner.map_or(function.block.brace_token.span.open(), |attribute| {
        attribute.bracket_token.span.join()
    });
    Main {
        after_arguments: signature.paren_token.span.close().byte_range().end..range.end,
        range,
        body_start: opening.byte_range().end,
        style: match (is_odd, is_dressed) {
            (true, _) => MainStyle::Opaque,
            (_, true) => MainStyle::Attributed,
            _ => MainStyle::Plain,
        },
        conditions: conditions(&function.to_token_stream().into_iter().collect::<Vec<_>>()),
    }
}

/// A `fn main` that stands directly among these tokens.
fn opaque_main(tokens: &[TokenTree]) -> Option<Main> {
    let at = tokens
        .windows(2)
        .position(|pair| is_word(pair.first(), "fn") && is_word(pair.get(1), "main"))?;
    let body = tokens[at..].iter().position(
        |token| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace),
    )?;
    let range = range_of(&tokens[at..=at + body]);
    let body_start = tokens[at + body].span().byte_range().start + 1;
    Some(Main {
        after_arguments: range.clone(),
        range,
        body_start,
        style: MainStyle::Opaque,
        conditions: Vec::new(),
    })
}

fn tail_kind(statement: &Stmt, text: &str) -> Option<TailKind> {
    let ends_with_ok = |call: &syn::ExprCall| {
        text.ends_with("(())")
            && matches!(&*call.func, Expr::Path(callee) if callee.path.segments.last().is_some_and(|last| last.ident == "Ok"))
    };
    Some(match statement {
        Stmt::Macro(call) if call.semi_token.is_none() => TailKind::MaybeStatement,
        Stmt::Expr(_, None) if text.starts_with(['#', '/']) => TailKind::MaybeStatement,
        Stmt::Expr(_, None) if text == "Ok(())" => TailKind::BareOk,
        Stmt::Expr(Expr::Call(call), None) if ends_with_ok(call) => TailKind::TypedOk,
        Stmt::Expr(_, None) => TailKind::Value,
        _ => return None,
    })
}

/// For code that syn rejects. rustc may still accept it, and must say why if it does not.
fn unparsed(shape: &mut Shape, code: &str, mut tokens: &[TokenTree]) {
    loop {
        let attributes = tokens
            .chunks(2)
            .take_while(|pair| is_punct(pair.first(), '#'))
            .count()
            * 2;
        let (Some([first, second, name, ..]), Some(end)) = (
            tokens.get(attributes..),
            tokens.iter().position(|t| is_punct(Some(t), ';')),
        ) else {
            break;
        };
        if !is_word(Some(first), "extern") || !is_word(Some(second), "crate") {
            break;
        }
        shape.statements.push(Statement {
            range: range_of(&tokens[..=end]),
            kind: Kind::ExternCrate {
                name: name.to_string(),
                is_redundant: false,
            },
            flow: Flow::default(),
        });
        tokens = &tokens[end + 1..];
    }
    shape.mains.extend(opaque_main(tokens));
    shape.tries = tokens
        .iter()
        .filter(|token| is_punct(Some(token), '?'))
        .map(|mark| mark.span().byte_range().start)
        .collect();
    shape.statements.push(Statement {
        range: tokens
            .first()
            .map_or(code.len(), |first| first.span().byte_range().start)..code.len(),
        kind: Kind::Unparsed,
        flow: Flow::default(),
    });
    shape.impls = Impls::of_unparsed(shape.mentions.implements);
}

/// For code that cannot even be split into tokens: just enough for rustc's error to be the true one.
pub(super) fn guess(shape: &mut Shape, code: &str) {
    let is_header = |line: &Range<usize>| {
        code[line.clone()].starts_with("#![") && code[line.clone()].ends_with(']')
    };
    shape.attributes = line_ranges(code).take_while(is_header).collect();
    let range = shape.attributes.last().map_or(0, |last| last.end)..code.len();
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
