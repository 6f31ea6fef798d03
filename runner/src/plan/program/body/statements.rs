//! Copies a block's statements, with the changes that let them share a function with other code.

use std::ops::Range;

use dtrun_document::rust::syntax::{Kind, Snippet, Statement, Tail, TailKind};

use super::{LOOK_FOR_MAIN, Returns, Writer};
use crate::plan::Part;

/// What takes the place of a `?` where the function does not return a `Result`.
const FAIL_ON_ERROR: &str = ".unwrap_or_else(|error| __dtrun::_fail(error))";

/// Text that takes the place of a range of a block's code.
struct Patch {
    range: Range<usize>,
    text: &'static str,
}

impl<'a> Writer<'_, 'a> {
    /// Copies one statement into a function's body.
    pub(super) fn statement_in_function(&mut self, snippet: &Snippet, statement: &Statement) {
        if matches!(
            statement.kind,
            Kind::Action | Kind::Macro { has_braces: false }
        ) {
            self.waypoint();
        }
        self.statement_with_room(snippet, statement);
    }

    /// Copies one statement onto lines of its own.
    pub(super) fn statement(&mut self, snippet: &Snippet, statement: &Statement) {
        self.push("\n");
        match &statement.kind {
            // The header has it.
            Kind::ExternCrate { .. } => {}
            // It is an error to import a name twice in the same braces, so only the new paths are written.
            Kind::Use(paths)
                if paths
                    .iter()
                    .any(|path| self.imported.contains(path.as_str())) =>
            {
                for path in paths {
                    if !self.imported.contains(path.as_str()) {
                        self.program.push_as_if_at(
                            &format!("use {path};"),
                            snippet,
                            statement.range.start,
                        );
                    }
                }
            }
            _ => self.copy(snippet, statement.range.clone()),
        }
        self.push("\n");
    }

    /// Notes what some code has imported into the current braces.
    pub(super) fn note_imports(&mut self, snippet: &'a Snippet) {
        for statement in &snippet.shape.statements {
            if let Kind::Use(paths) = &statement.kind {
                self.imported.extend(paths.iter().map(String::as_str));
            }
        }
    }

    /// Copies only the items of a part.
    pub(super) fn items_of(&mut self, part: &Part<'a>) {
        self.set_owner(part.owner());
        for snippet in part.snippets {
            for statement in &snippet.shape.statements {
                if statement.kind.is_item() {
                    self.statement(snippet, statement);
                }
            }
            self.note_imports(snippet);
        }
    }

    /// Copies what [`Self::items_of`] leaves, but for a `main`.
    pub(super) fn actions_of(&mut self, snippet: &Snippet) {
        let shape = &snippet.shape;
        for statement in before_tail(snippet) {
            if !statement.kind.is_item() && statement.kind != Kind::Main {
                self.statement_in_function(snippet, statement);
            }
        }
        if let (Some(tail), Some(last)) = (&shape.tail, shape.statements.last())
            && !last.kind.is_item()
        {
            self.discard(snippet, tail);
        }
    }

    /// Evaluates the last expression, and drops its value.
    pub(super) fn discard(&mut self, snippet: &Snippet, tail: &Tail) {
        let (before, after) = match tail.kind {
            TailKind::BareOk => ("let _: __dtrun::_Result = ", ";"),
            // Borrowing leaves a variable there for later blocks. `let _ = name` alone would not even check
            // that it still has a value.
            TailKind::Value | TailKind::TypedOk => ("let _ = &(", ");"),
            TailKind::MaybeStatement => ("", ";"),
        };
        self.waypoint();
        let opening = self.open_room(snippet, tail_statement(snippet));
        self.push("\n");
        self.copy_between(before, snippet, tail.range.clone(), after);
        self.close_room(opening, snippet, tail_statement(snippet));
    }

    /// Copies an expression between texts that are reported as if they stood at the expression.
    pub(super) fn copy_between(
        &mut self,
        before: &str,
        snippet: &Snippet,
        range: Range<usize>,
        after: &str,
    ) {
        let start = range.start;
        self.program.push_as_if_at(before, snippet, start);
        self.copy(snippet, range);
        self.program.push_as_if_at(after, snippet, start);
    }

    /// Copies a range of a block's code, with its patches.
    pub(super) fn copy(&mut self, snippet: &Snippet, range: Range<usize>) {
        let mut copied = range.start;
        for patch in self.patches(snippet) {
            if range.contains(&patch.range.start) {
                self.program.push_code(snippet, copied..patch.range.start);
                self.program
                    .push_as_if_at(patch.text, snippet, patch.range.start);
                copied = patch.range.end;
            }
        }
        self.program.push_code(snippet, copied..range.end);
    }

    /// The changes that some code needs, in order.
    fn patches(&self, snippet: &Snippet) -> Vec<Patch> {
        let mut patches = Vec::new();
        // A `?` would make the function return a `Result`, and so change what the other code in it means.
        if !self.is_lone_block(snippet) && self.returns != Returns::AnyError {
            for &offset in &snippet.shape.tries {
                patches.push(Patch {
                    range: offset..offset + 1,
                    text: FAIL_ON_ERROR,
                });
            }
        }
        if self.looks_for_main {
            for &offset in &snippet.shape.blocks_that_may_make_main {
                patches.push(Patch {
                    range: offset..offset,
                    text: LOOK_FOR_MAIN,
                });
            }
        }
        patches.sort_by_key(|patch| (patch.range.start, patch.range.end));
        patches
    }
}

/// All the statements of some code, but for a last expression with no `;`.
pub(super) fn before_tail(snippet: &Snippet) -> &[Statement] {
    let statements = &snippet.shape.statements;
    match &snippet.shape.tail {
        Some(tail) => {
            &statements[..statements.partition_point(|own| own.range.end <= tail.range.start)]
        }
        None => statements,
    }
}

/// The statement that is the last expression of some code which has one.
pub(super) fn tail_statement(snippet: &Snippet) -> &Statement {
    snippet
        .shape
        .statements
        .last()
        .expect("a last expression is a statement")
}
