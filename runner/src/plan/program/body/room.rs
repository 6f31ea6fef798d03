//! Leaves room for a [bypass](crate::job::bypass) around the statements that later code is built on.

use dtrun_document::rust::syntax::{Evaluates, Snippet, Statement};

use super::Writer;
use crate::{
    job::bypass::{BYPASS_BYTES, Bypassable, CHECKPOINT_BYTES, Checkpoints, Enclosed},
    plan::part,
};

impl Writer<'_, '_> {
    /// Starts the checkpoints of a function's body. None are needed where every block is run, since
    /// a block that has run was reachable.
    pub(super) fn first_checkpoint(&mut self) {
        let has_several_pieces = part::snippets(self.recipe.parts).nth(1).is_some();
        if has_several_pieces && !self.recipe.runs_every_subject() {
            self.last_checkpoint = Some(self.checkpoint());
        }
    }

    /// Copies a statement, with room around it or around its value if it needs any.
    pub(super) fn statement_with_room(&mut self, snippet: &Snippet, statement: &Statement) {
        if let Evaluates::Value { range, has_else } = &statement.flow.evaluates
            && self.needs_room(snippet, statement)
        {
            self.push("\n");
            self.copy(snippet, statement.range.start..range.start);
            let opening = self.blank(BYPASS_BYTES);
            self.copy(snippet, range.clone());
            let closing = self.blank(BYPASS_BYTES);
            self.copy(snippet, range.end..statement.range.end);
            self.push("\n");

            let enclosed = if *has_else {
                Enclosed::ValueBeforeElse
            } else {
                Enclosed::Value
            };
            let checkpoints = self.checkpoints_around_last(snippet);
            let plainly_diverges = statement.flow.plainly_diverges;
            let bypassable = Bypassable {
                opening,
                closing,
                enclosed,
                plainly_diverges,
                checkpoints,
            };
            self.program.source.room.statements.push(bypassable);
        } else {
            let opening = self.open_room(snippet, statement);
            self.statement(snippet, statement);
            self.close_room(opening, snippet, statement);
        }
    }

    /// Leaves room before a whole statement if it needs any, and gives the offset of that.
    pub(super) fn open_room(&mut self, snippet: &Snippet, statement: &Statement) -> Option<usize> {
        if self.needs_room(snippet, statement) {
            Some(self.blank(BYPASS_BYTES))
        } else {
            None
        }
    }

    /// Leaves room after a whole statement. `opening` is what [`Self::open_room`] gave before it.
    pub(super) fn close_room(
        &mut self,
        opening: Option<usize>,
        snippet: &Snippet,
        statement: &Statement,
    ) {
        let Some(opening) = opening else { return };
        let bypassable = Bypassable {
            opening,
            closing: self.blank(BYPASS_BYTES),
            enclosed: Enclosed::Statement,
            plainly_diverges: statement.flow.plainly_diverges,
            checkpoints: self.checkpoints_around_last(snippet),
        };
        self.program.source.room.statements.push(bypassable);
    }

    fn needs_room(&self, snippet: &Snippet, statement: &Statement) -> bool {
        let evaluates = !matches!(statement.flow.evaluates, Evaluates::Nothing);
        let may_diverge = statement.flow.plainly_diverges || self.needs_checkpoints(snippet);
        evaluates && may_diverge && !self.is_lone_block(snippet)
    }

    /// Nothing is built on the last code of a program, so that needs none.
    fn needs_checkpoints(&self, snippet: &Snippet) -> bool {
        let is_last = self
            .recipe
            .last_part()
            .snippets
            .last()
            .is_some_and(|last| std::ptr::eq(last, snippet));
        self.last_checkpoint.is_some() && !is_last
    }

    /// Puts a checkpoint after the statement that has just been written, if it needs one.
    fn checkpoints_around_last(&mut self, snippet: &Snippet) -> Option<Checkpoints> {
        if !self.needs_checkpoints(snippet) {
            return None;
        }
        let before = self.last_checkpoint?;
        let after = self.checkpoint();
        self.last_checkpoint = Some(after);
        Some(Checkpoints { before, after })
    }

    /// Leaves room for a checkpoint, and gives its number.
    fn checkpoint(&mut self) -> usize {
        let offset = self.blank(CHECKPOINT_BYTES);
        let checkpoints = &mut self.program.source.room.checkpoints;
        checkpoints.push(offset);
        checkpoints.len() - 1
    }

    /// Writes so many spaces, and gives their offset. What fills them calls the harness.
    fn blank(&mut self, bytes: usize) -> usize {
        let start = self.program.end();
        self.program.source.uses_harness = true;
        self.push(&" ".repeat(bytes));
        start
    }
}
