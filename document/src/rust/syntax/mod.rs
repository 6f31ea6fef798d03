//! What a block's code is made of: as much as is needed to build a program around it.

mod flow;
mod impls;
mod mains;
mod statements;
pub mod tokens;
mod visit;

use std::ops::Range;

use proc_macro2::TokenStream;

use crate::{input_limits::NESTING, text::MappedText};

pub use self::{
    flow::{Evaluates, Flow},
    impls::{EarlierCode, Impls},
    tokens::Mentions,
};

/// syn recurses on long expressions, so larger blocks are left to rustc alone.
const MOST_TOKENS_PARSED: usize = 20_000;

/// Code with its shape: a block, a prompt, or statements from the configuration.
#[derive(Debug)]
pub struct Snippet {
    pub code: MappedText,
    pub shape: Shape,
}

#[derive(Debug, Default)]
pub struct Shape {
    /// The leading `#![..]` and `//!`.
    pub attributes: Vec<Range<usize>>,
    /// Whether those only allow lints or add docs, which work on a module as on a crate.
    pub attributes_are_local: bool,
    /// The predicates of `#![cfg(..)]`.
    pub crate_conditions: Vec<String>,
    /// What follows the attributes. Code that cannot be parsed is one [`Kind::Unparsed`].
    pub statements: Vec<Statement>,
    /// Its own `fn main`; several if `#[cfg]` chooses between them.
    pub mains: Vec<Main>,
    /// The last expression, if no `;` follows it.
    pub tail: Option<Tail>,
    /// For each thing that it does, the `#[cfg]` predicates on it.
    pub conditions: Vec<Vec<String>>,
    pub mentions: Mentions,
    /// Each `?` outside any function or closure.
    pub tries: Vec<usize>,
    /// Whether it has a `return` with a value there, which needs a function that returns `Result`.
    pub returns_value: bool,
    /// Whether its attributes only set lint levels, which work on a block as on a crate.
    pub attributes_are_lints: bool,
    pub impls: Impls,
    /// A `fn main` beside statements, which nothing calls.
    pub stray_main: Option<usize>,
    /// Whether it has a `fn main` inside a block expression or a macro, which nothing calls.
    pub has_buried_main: bool,
    /// Whether a macro at its top level might make a `fn main`.
    pub may_make_main: bool,
    /// The first statement of each block expression in which a macro might make one.
    pub blocks_that_may_make_main: Vec<usize>,
    /// Where a bracket or quote is not matched.
    pub unbalanced: Option<usize>,
    pub is_too_deep: bool,
    modules: usize,
}

#[derive(Debug)]
pub struct Statement {
    pub range: Range<usize>,
    pub kind: Kind,
    pub flow: Flow,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    ExternCrate {
        name: String,
        /// Whether it only repeats what `--extern` says from edition 2018.
        is_redundant: bool,
    },
    /// With each path that it imports, if it has no attribute or visibility.
    Use(Vec<String>),
    Main,
    Item,
    /// A macro's call.
    Macro {
        /// Calls that make items mostly have braces.
        has_braces: bool,
    },
    /// A `let`, an expression, or a lone `;`.
    Action,
    Unparsed,
}

#[derive(Debug)]
pub struct Main {
    /// The whole function.
    pub range: Range<usize>,
    /// From `->` to the end of its body.
    pub after_arguments: Range<usize>,
    /// Where a first statement can be put.
    pub body_start: usize,
    pub style: MainStyle,
    /// The predicates of its `#[cfg]`s.
    pub conditions: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MainStyle {
    /// A closure can take its place.
    Plain,
    /// It has attributes, is `async`, or is named elsewhere.
    Attributed,
    /// It is inside a macro call or otherwise unusual, so nothing is put into it.
    Opaque,
}

#[derive(Debug)]
pub struct Tail {
    pub range: Range<usize>,
    pub kind: TailKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TailKind {
    /// `Ok(())`, which does not say what the error is.
    BareOk,
    /// `Ok::<(), E>(())` and the like.
    TypedOk,
    Value,
    /// It has attributes, or is a macro call with braces, so it may not be an expression.
    MaybeStatement,
}

impl Snippet {
    pub fn new(code: MappedText) -> Self {
        let shape = Shape::of(code.as_str());
        // proc-macro2 keeps every text that it has read on this thread.
        proc_macro2::extra::invalidate_current_thread_spans();
        Self { code, shape }
    }

    /// For code whose last `;` is optional, and in which `fn main` is an ordinary function.
    pub fn lenient(code: &MappedText) -> Self {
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

    pub fn is_parsed(&self) -> bool {
        self.statements
            .last()
            .is_none_or(|statement| statement.kind != Kind::Unparsed)
    }

    /// Whether it holds only `mod name { .. }` items.
    pub fn is_only_modules(&self) -> bool {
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
    pub fn is_item(&self) -> bool {
        matches!(
            self,
            Self::Use(_) | Self::Item | Self::Macro { has_braces: true }
        )
    }
}
