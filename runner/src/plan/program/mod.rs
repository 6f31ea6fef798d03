//! Writes the Rust program for a block, a transcript or a whole scope. [`assemble`] is the entry point.
//!
//! The snapshots in `plan/snapshots` show what it writes.

mod body;
mod header;
mod map;

use std::ops::Range;

use dtrun_document::{markdown::Context, rust::syntax::Snippet, text::Edition};
use dtrun_targets::Target;

pub(crate) use self::map::ProgramMap;
use super::{Part, Role, part};
use crate::job::Source;

/// rustc's usual stack is sure to hold this many braces inside each other.
const SAFE_DEPTH: usize = 100;

/// All that a program is written from.
#[derive(Debug)]
pub(super) struct Recipe<'a> {
    /// There is at least one.
    pub(super) parts: &'a [Part<'a>],
    /// The prompt of the last part with which the program ends, if that is only to be compiled.
    pub(super) probe: Option<usize>,
    pub(super) context: &'a Context,
    pub(super) target: &'a Target,
    /// The name of the package's library.
    pub(super) library: Option<&'a str>,
    pub(super) edition: Edition,
    /// Whether the program will be run, and so must announce its steps.
    pub(super) runs: bool,
}

/// A program, as it is being written and afterwards.
#[derive(Debug, Default)]
pub(super) struct Program {
    /// Its text is filled in at the end, from the map's.
    pub(super) source: Source,
    pub(super) map: ProgramMap,
    /// Whether dtrun has added an `extern crate` for the package's library.
    pub(super) injects_library: bool,
    /// Whether a lint may be on that a neighbour in the same crate could silence.
    pub(super) has_crate_wide_lint: bool,
    /// How many braces dtrun has opened around its last part.
    depth: usize,
}

pub(super) fn assemble(recipe: &Recipe) -> Program {
    let mut program = Program::default();
    header::write(&mut program, recipe);
    body::write(&mut program, recipe);
    program.map.set_owner(None);

    program.source.text = program.map.text.as_str().to_owned();
    program.source.step_count = program.map.steps.len();
    program.source.is_deep = program.depth > SAFE_DEPTH;
    program
}

impl<'a> Recipe<'a> {
    fn last_part(&self) -> &'a Part<'a> {
        &self.parts[self.parts.len() - 1]
    }

    fn parts_before_last(&self) -> &'a [Part<'a>] {
        &self.parts[..self.parts.len() - 1]
    }

    fn runs_every_subject(&self) -> bool {
        self.runs && part::subjects(self.parts).all(|subject| subject.block.runs())
    }

    /// Whether the lint levels of the part at `position` go on its own braces, and not on the crate, so
    /// that they spare the members before it.
    fn has_own_lints(&self, position: usize) -> bool {
        let part = &self.parts[position];
        let follows_member = position > 0 && self.parts[position - 1].role != Role::Prelude;
        let is_in_function = self
            .last_part()
            .block()
            .is_some_and(|block| !block.directives.test_harness);
        let has_only_lints = part
            .snippets
            .iter()
            .all(|snippet| snippet.shape.attributes_are_lints);
        follows_member && is_in_function && !part.is_flat && has_only_lints
    }
}

impl Program {
    /// The offset of what is written next.
    fn end(&self) -> usize {
        self.map.text.len()
    }

    /// Appends text of dtrun's own.
    fn push(&mut self, generated: &str) {
        self.note_use_of_harness(generated);
        self.map.text.push_generated(generated);
    }

    /// Appends some of a block's code, just as it is.
    fn push_code(&mut self, snippet: &Snippet, range: Range<usize>) {
        self.map.text.push_range(&snippet.code, range);
    }

    /// Appends text of dtrun's own that is reported as if it stood at `offset` in a block's code.
    fn push_as_if_at(&mut self, generated: &str, snippet: &Snippet, offset: usize) {
        self.note_use_of_harness(generated);
        self.map
            .text
            .push_pinned(generated, snippet.code.position(offset));
    }

    fn note_use_of_harness(&mut self, generated: &str) {
        self.source.uses_harness |= generated.contains("__dtrun::");
    }
}
