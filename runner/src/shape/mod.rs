//! What a block's code is made of: as much as is needed to build a program around it.

mod flow;
mod impls;
mod mains;
mod statements;
pub(crate) mod tokens;
mod visit;

use std::ops::Range;

use proc_macro2::TokenStream;

pub(crate) use self::{
    flow::{Evaluates, Flow},
    impls::{EarlierCode, Impls},
    tokens::Mentions,
};
use crate::{input_limits::NESTING, text::MappedText};

/// syn recurses on long expressions, so larger blocks are left to rustc alone.
const MOST_TOKENS_PARSED: usize = 20_000;

/// Code with its shape: a block, a prompt, or statements from the configuration.
#[derive(Debug)]
pub(crate) struct Snippet {
    pub(crate) code: MappedText,
    pub(crate) shape: Shape,
}

#[derive(Debug, Default)]
pub(crate) struct Shape {
    /// The leading `#![..]` and `//!`.
    pub(crate) attributes: Vec<Range<usize>>,
    /// Whether those only allow lints or add docs, which work on a module as on a crate.
    pub(crate) attributes_are_local: bool,
    /// The predicates of `#![cfg(..)]`.
    pub(crate) crate_conditions: Vec<String>,
    /// What follows the attributes. Code that cannot be parsed is one [`Kind::Unparsed`].
    pub(crate) statements: Vec<Statement>,
    /// Its own `fn main`; several if `#[cfg]` chooses between them.
    pub(crate) mains: Vec<Main>,
    /// The last expression, if no `;` follows it.
    pub(crate) tail: Option<Tail>,
    /// For each thing that it does, the `#[cfg]` predicates on it.
    pub(crate) conditions: Vec<Vec<String>>,
    pub(crate) mentions: Mentions,
    /// Each `?` outside any function or closure.
    pub(crate) tries: Vec<usize>,
    /// Whether it has a `return` with a value there, which needs a function that returns `Result`.
    pub(crate) returns_value: bool,
    /// Whether its attributes only set lint levels, which work on a block as on a crate.
    pub(crate) attributes_are_lints: bool,
    pub(crate) impls: Impls,
    /// A `fn main` beside statements, which nothing calls.
    pub(crate) stray_main: Option<usize>,
    /// Whether it has a `fn main` inside a block expression or a macro, which nothing calls.
    pub(crate) has_buried_main: bool,
    /// Whether a macro at its top level might make a `fn main`.
    pub(crate) may_make_main: bool,
    /// The first statement of each block expression in which a macro might make one.
    pub(crate) blocks_that_may_make_main: Vec<usize>,
    /// Where a bracket or quote is not matched.
    pub(crate) unbalanced: Option<usize>,
    pub(crate) is_too_deep: bool,
    modules: usize,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub(crate) range: Range<usize>,
    pub(crate) kind: Kind,
    pub(crate) flow: Flow,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// With its name, and whether it only repeats what `--extern` says from edition 2018.
    ExternCrate(String, bool),
    /// With each path that it imports, if it has no attribute or visibility.
    Use(Vec<String>),
    Main,
    Item,
    /// A macro call, with whether it has braces, as those that make items mostly do.
    Macro(bool),
    /// A `let`, an expression, or a lone `;`.
    Action,
    Unparsed,
}

#[derive(Debug)]
pub(crate) struct Main {
    /// The whole function.
    pub(crate) range: Range<usize>,
    /// From `->` to the end of its body.
    pub(crate) after_arguments: Range<usize>,
    /// Where a first statement can be put.
    pub(crate) body_start: usize,
    pub(crate) style: MainStyle,
    /// The predicates of its `#[cfg]`s.
    pub(crate) conditions: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MainStyle {
    /// A closure can take its place.
    Plain,
    /// It has attributes, is `async`, or is named elsewhere.
    Dressed,
    /// It is inside a macro call or otherwise unusual, so nothing is put into it.
    Opaque,
}

#[derive(Debug)]
pub(crate) struct Tail {
    pub(crate) range: Range<usize>,
    pub(crate) kind: TailKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TailKind {
    /// `Ok(())`, which does not say what the error is.
    BareOk,
    /// `Ok::<(), E>(())` and the like.
    TypedOk,
    Value,
    /// It has attributes, or is a macro call with braces, so it may not be an expression.
    Doubtful,
}

impl Snippet {
    pub(crate) fn new(code: MappedText) -> Self {
        let shape = Shape::of(code.as_str());
        // proc-macro2 keeps every text that it has read on this thread.
        proc_macro2::extra::invalidate_current_thread_spans();
        Self { code, shape }
    }

    /// For code whose last `;` is optional, and in which `fn main` is an ordinary function.
    pub(crate) fn lenient(code: &MappedText) -> Self {
        let mut snippet = Self::new(code.clone());
        if !snippet.shape.is_parsed() {
            let mut ended = code.clone();
            ended.push_pinned("\n;", code.position(code.as_str().trim_end().len()));
            snippet = Some(Self::new(ended))
                .filter(|ended| ended.shape.is_parsed())
                .unwrap_or(snippet);
        }
        snippet.shape.forget_main();
        snippet
    }
}

impl Shape {
    fn of(code: &str) -> Self {
        let mut shape = Self::default();
        match code.parse::<TokenStream>() {
            Ok(stream) => {
                let (mentions, extent) = tokens::survey(stream.clone());
                (shape.mentions, shape.is_too_deep) = (mentions, extent.depth > NESTING);
                statements::read(
                    &mut shape,
                    code,
                    stream,
                    !(extent.depth > NESTING || extent.count > MOST_TOKENS_PARSED),
                );
            }
            Err(error) => {
                shape.unbalanced = Some(error.span().byte_range().start);
                statements::guess(&mut shape, code);
            }
        }
        shape
    }

    pub(crate) fn is_parsed(&self) -> bool {
        self.statements
            .last()
            .is_none_or(|statement| statement.kind != Kind::Unparsed)
    }

    /// Whether it holds only `mod name { .. }` items.
    pub(crate) fn is_only_modules(&self) -> bool {
        self.modules > 0 && self.modules == self.statements.len()
    }

    fn forget_main(&mut self) {
        self.mains.clear();
        for statement in self
            .statements
            .iter_mut()
            .filter(|statement| statement.kind == Kind::Main)
        {
            statement.kind = Kind::Item;
        }
    }
}

impl Kind {
    pub(crate) fn is_item(&self) -> bool {
        matches!(self, Self::Use(_) | Self::Item | Self::Macro(true))
    }
}
