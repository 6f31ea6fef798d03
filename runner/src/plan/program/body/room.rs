//! Leaves room for a [bypass](crate::plan::program::bypass) around the statements that later code is built on.

use dtrun_document::rust::syntax::{Evaluates, Snippet, Statement};

use super::Writer;
use crate::plan::program::bypass::{self, BYPASS_BYTES, Bypassable, CHECKPOINT_BYTES, Checkpoints};

impl Writer<'_, '_> {
    fn blank(&mut self, bytes: usize) -> usize {
        let start = self.program.text.len();
        self.program.uses_harness = true;
        self.program.push(&" ".repeat(bytes));
        start
    }

    fn checkpoint(&mut self) -> usize {
        let at = self.blank(CHECKPOINT_BYTES);
        self.program.room.checkpoints.push(at);
        self.program.room.checkpoints.len() - 1
    }

    /// Starts the checkpoints of a function's body. None are needed where every block is run, since
    /// a block that has run was reachable.
    pub(super) fn first_checkpoint(&mut self) {
        let pieces: usize = self
            .recipe
            .parts
            .iter()
            .map(|part| part.snippets.len())
            .sum();
        if pieces > 1 && !self.recipe.runs_every_subject() {
            self.last_checkpoint = Some(self.checkpoint());
        }
    }

    fn needs_checkpoint(&self, snippet: &Snippet) -> bool {
        let last = self
            .recipe
            .parts
            .last()
            .and_then(|part| part.snippets.last());
        self.last_checkpoint.is_some() && !last.is_some_and(|last| std::ptr::eq(last, snippet))
    }

    fn needs_room(&self, snippet: &Snippet, statement: &Statement) -> bool {
        let evaluates = !matches!(statement.flow.evaluates, Evaluates::Nothing);
        let may_diverge = statement.flow.plainly_diverges || self.needs_checkpoint(snippet);
        evaluates && may_diverge && !self.is_verbatim(snippet)
    }

    /// Copies a statement into a function's body.
    pub(super) fn statement_with_room(&mut self, snippet: &Snippet, statement: &Statement) {
        match &statement.flow.evaluates {
            Evaluates::Value { range, .. } if self.needs_room(snippet, statement) => {
                self.push("\n");
                self.copy(snippet, &(statement.range.start..range.start));
                let opening = self.blank(BYPASS_BYTES);
                self.copy(snippet, range);
                let closing = self.blank(BYPASS_BYTES);
                self.copy(snippet, &(range.end..statement.range.end));
                self.push("\n");
                let choices = bypass::choices(&statement.flow.evaluates);
                let plainly_diverges = statement.flow.plainly_diverges;
                self.record(
                    snippet,
                    Bypassable {
                        opening,
                        closing,
                        choices,
                        plainly_diverges,
                        checkpoints: None,
                    },
                );
            }
            _ => self.with_room(snippet, statement, |writer| {
                writer.statement(snippet, statement);
            }),
        }
    }

    /// Leaves room around the whole of what `write` makes of a statement.
    pub(super) fn with_room(
        &mut self,
        snippet: &Snippet,
        statement: &Statement,
        write: impl FnOnce(&mut Self),
    ) {
        if !self.needs_room(snippet, statement) {
            return write(self);
        }
        let opening = self.blank(BYPASS_BYTES);
        write(self);
        let closing = self.blank(BYPASS_BYTES);
        let choices = bypass::choices(&Evaluates::Everything);
        let plainly_diverges = statement.flow.plainly_diverges;
        self.record(
            snippet,
            Bypassable {
                opening,
                closing,
                choices,
                plainly_diverges,
                checkpoints: None,
            },
        );
    }

    /// Notes a statement that has just been written, and puts its checkpoint after it.
    fn record(&mut self, snippet: &Snippet, mut statement: Bypassable) {
        if let Some(before) = self.last_checkpoint
            && self.needs_checkpoint(snippet)
        {
            let after = self.checkpoint();
            self.last_checkpoint = Some(after);
            statement.checkpoints = Some(Checkpoints { before, after });
        }
        self.program.room.statements.push(statement);
    }
}
