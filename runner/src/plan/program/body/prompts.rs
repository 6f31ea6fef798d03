//! Writes a transcript's prompts.

use dtrun_document::{
    markdown::transcript::{ExpectedFailure, Transcript},
    rust::syntax::{Kind, Snippet},
};

use super::Writer;
use crate::plan::program::{Owner, Part, Role};

impl<'r> Writer<'_, 'r> {
    pub(super) fn transcript(
        &mut self,
        part: &Part<'r>,
        transcript: &Transcript,
        probe: Option<usize>,
    ) {
        let Some((index, _)) = part.block else { return };
        let is_checked = part.role == Role::Subject && probe.is_none();
        self.mark(part.owner());
        for (number, (prompt, snippet)) in transcript.prompts.iter().zip(part.snippets).enumerate()
        {
            let owner = Owner::Prompt(index, number);
            self.program.own(Some(owner));
            match prompt.failure() {
                _ if probe == Some(number) => {
                    self.open();
                    return self.prompt(snippet, false);
                }
                // It runs in a run of its own, so it leaves no trace, and needs no unwinding.
                Some(ExpectedFailure::Panic(_)) if is_checked => {
                    let step = self.program.steps.len();
                    self.push(&format!("#[allow(unconditional_panic, arithmetic_overflow)] {{ if __dtrun::_selected({step}) {{"));
                    self.mark(owner);
                    // Nothing is built on this prompt, so it needs no checkpoints.
                    let outer_checkpoint = self.last_checkpoint.take();
                    self.prompt(snippet, false);
                    self.last_checkpoint = outer_checkpoint;
                    self.push("__dtrun::_exit(0) } }");
                }
                Some(_) => {}
                None => {
                    // Only an item needs braces of its own to be redefined; a `let` shadows.
                    if snippet
                        .shape
                        .statements
                        .iter()
                        .any(|statement| statement.kind != Kind::Action)
                    {
                        self.open();
                    }
                    self.mark(owner);
                    self.prompt(snippet, is_checked && prompt.expected.is_some());
                }
            }
        }
        self.program.own(Some(part.owner()));
        self.mark(Owner::End(index));
    }

    /// The last expression is borrowed, so that looking at a variable does not move it.
    fn prompt(&mut self, snippet: &'r Snippet, shows_value: bool) {
        let tail = snippet.shape.tail.as_ref();
        self.statements(
            snippet,
            tail.map_or(usize::MAX, |tail| tail.range.start),
            |_| true,
        );
        match tail {
            Some(tail) if shows_value => {
                let statement = snippet
                    .shape
                    .statements
                    .last()
                    .expect("a last expression is a statement");
                self.with_room(snippet, statement, |writer| {
                    writer.around("__dtrun::_show(&&(", snippet, &tail.range, "));");
                });
            }
            Some(tail) => self.discard(snippet, tail),
            None => {}
        }
    }
}
