//! What a block's code is made of: as much as is needed to build a program around it.
//!
//! [`Snippet::new`] is the entry point. All ranges and offsets are in the snippet's code.

mod attributes;
mod exits;
mod flow;
mod impls;
mod mains;
mod mentions;
mod path_roots;
mod statements;
mod unparsed;

use std::ops::Range;

use proc_macro2::TokenStream;

pub use self::{
    flow::{Evaluates, Flow},
    impls::{EarlierCode, Impls},
    mentions::Mentions,
};
use super::tokens::top_level;
use crate::{input_limits::NESTING, text::MappedText};

/// syn recurses on long expressions, so larger blocks are left to rustc alone.
const MOST_TOKENS_PARSED: usize = 20_000;

/// Code with its shape: a block, a prompt, or statements from the configuration.
#[derive(Debug)]
pub struct Snippet {
    /// The code, with hidden lines shown.
    pub code: MappedText,
    /// What it is made of.
    pub shape: Shape,
}

/// The parts of some code, and what in it bears on how it is built.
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
    /// What its tokens mention, at any depth.
    pub mentions: Mentions,
    /// Each `?` outside any function or closure.
    pub tries: Vec<usize>,
    /// Whether it has a `return` with a value there, which needs a function that returns `Result`.
    pub returns_value: bool,
    /// Whether its attributes only set lint levels, which work on a block as on a crate.
    pub attributes_are_lints: bool,
    /// Its `impl`s, and the types and traits that it defines.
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
    /// Whether its brackets nest deeper than [`NESTING`].
    pub is_too_deep: bool,
    /// How many of its statements are `mod name { .. }`.
    module_count: usize,
}

/// One statement or item at the top level.
#[derive(Debug)]
pub struct Statement {
    /// Where it is, with its attributes and its `;`.
    pub range: Range<usize>,
    /// What it is.
    pub kind: Kind,
    /// What happens when it is reached.
    pub flow: Flow,
}

/// What a statement is, as far as that decides where in a program it can go.
#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    /// An `extern crate` item.
    ExternCrate {
        /// The crate's own name, before any `as`.
        name: String,
        /// Whether it only repeats what `--extern` says from edition 2018.
        is_redundant: bool,
    },
    /// A `use`, with each path that it imports, if it has no attribute or visibility.
    Use(Vec<String>),
    /// The `fn main` that the program starts in.
    Main,
    /// Any other item.
    Item,
    /// A macro's call.
    Macro {
        /// Calls that make items mostly have braces.
        has_braces: bool,
    },
    /// A `let`, an expression, or a lone `;`.
    Action,
    /// All the rest of code that could not be parsed.
    Unparsed,
}

/// A block's own `fn main`.
#[derive(Debug)]
pub struct Main {
    /// The whole function.
    pub range: Range<usize>,
    /// From `->` to the end of its body.
    pub after_arguments: Range<usize>,
    /// Where a first statement can be put.
    pub body_start: usize,
    /// How far it can be taken apart.
    pub style: MainStyle,
    /// The predicates of its `#[cfg]`s.
    pub conditions: Vec<String>,
}

/// How a `fn main` is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MainStyle {
    /// A closure can take its place.
    Plain,
    /// It has attributes, is `async`, or is named elsewhere.
    Attributed,
    /// It is inside a macro call or otherwise unusual, so nothing is put into it.
    Opaque,
}

/// A last expression with no `;` after it.
#[derive(Debug)]
pub struct Tail {
    /// Where it is.
    pub range: Range<usize>,
    /// What it is.
    pub kind: TailKind,
}

/// What a last expression is, as far as its text shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TailKind {
    /// `Ok(())`, which does not say what the error is.
    BareOk,
    /// `Ok::<(), E>(())` and the like.
    TypedOk,
    /// Any other expression.
    Value,
    /// It has attributes, or is a macro call with braces, so it may not be an expression.
    MaybeStatement,
}

impl Snippet {
    /// Analyses some code. It never fails: what is wrong with the code is for rustc to say.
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
            // The `;` gets a line of its own, since the code may end with a comment.
            let mut ended = code.clone();
            ended.push_pinned("\n;", code.position(code.as_str().trim_end().len()));
            let ended = Self::new(ended);
            if ended.shape.is_parsed() {
                snippet = ended;
            }
        }
        snippet.shape.forget_main();
        snippet
    }
}

impl Shape {
    fn of(code: &str) -> Self {
        let mut shape = Self::default();
        let stream = match code.parse::<TokenStream>() {
            Ok(stream) => stream,
            Err(error) => {
                shape.unbalanced = Some(error.span().byte_range().start);
                unparsed::read_lines(&mut shape, code);
                return shape;
            }
        };
        let survey = mentions::survey(stream.clone());
        shape.mentions = survey.mentions;
        shape.is_too_deep = survey.depth > NESTING;

        let tokens = top_level(stream);
        let body = attributes::read_leading(&mut shape, &tokens);
        if !shape.is_too_deep
            && survey.token_count <= MOST_TOKENS_PARSED
            && let Some(parsed) = statements::parse(body)
        {
            statements::read(&mut shape, code, &parsed);
        } else {
            unparsed::read_tokens(&mut shape, code, body);
        }
        shape
    }

    /// Whether all of the code was split into statements.
    pub fn is_parsed(&self) -> bool {
        match self.statements.last() {
            Some(last) => last.kind != Kind::Unparsed,
            None => true,
        }
    }

    /// Whether it holds only `mod name { .. }` items.
    pub fn is_only_modules(&self) -> bool {
        self.module_count > 0 && self.module_count == self.statements.len()
    }

    /// Makes any `fn main` an ordinary function.
    fn forget_main(&mut self) {
        self.mains.clear();
        for statement in &mut self.statements {
            if statement.kind == Kind::Main {
                statement.kind = Kind::Item;
            }
        }
    }
}

impl Kind {
    /// Whether it is an import or an ordinary item, or a macro's call that likely makes items.
    pub fn is_item(&self) -> bool {
        matches!(
            self,
            Self::Use(_) | Self::Item | Self::Macro { has_braces: true }
        )
    }
}
