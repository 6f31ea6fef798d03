//! Writes a transcript's prompts.

use dtrun_document::{
    markdown::transcript::{ExpectedFailure, Transcript},
    rust::syntax::{Kind, Snippet},
};

use super::{
    Writer,
    statements::{before_tail, tail_statement},
};
use crate::plan::{Owner, Part, Role};

/// What becomes of the value of a prompt's last expression.
#[derive(Clone, Copy)]
enum Value {
    Shown,
    Dropped,
}

impl<'a> Writer<'_, 'a> {
    /// With a `probe`, the program ends at that prompt.
    pub(super) fn transcript(
        &mut self,
        part: &Part<'a>,
        transcript: &Transcript,
        probe: Option<usize>,
    ) {
        let block = part.number().expect("a transcript is a block");
        let is_checked = part.role == Role::Subject && probe.is_none();
        self.start_step(part.owner());
        for (number, (prompt, snippet)) in transcript.prompts.iter().zip(part.snippets).enumerate()
        {
            let owner = Owner::Prompt {
                block,
                prompt: number,
            };
            self.set_owner(owner);
            if probe == Some(number) {
                self.open_brace();
                self.prompt(snippet, Value::Dropped);
                return;
            }
            match prompt.failure() {
                None => {
                    // Only an item needs braces of its own to be redefined, since a `let` shadows.
                    if snippet
                        .shape
                        .statements
                        .iter()
                        .any(|statement| statement.kind != Kind::Action)
                    {
                        self.open_brace();
                    }
                    self.start_step(owner);
                    let is_shown = is_checked && prompt.expected.is_some();
                    self.prompt(
                        snippet,
                        if is_shown {
                            Value::Shown
                        } else {
                            Value::Dropped
                        },
                    );
                }
                Some(ExpectedFailure::Panic { .. }) if is_checked => {
                    self.panicking_prompt(snippet, owner);
                }
                // A prompt that fails leaves nothing for later ones to use.
                Some(_) => {}
            }
        }
        self.set_owner(part.owner());
        self.start_step(Owner::End(block));
    }

    /// Such a prompt runs only in a run of its own. So it leaves no trace, and needs no unwinding.
    fn panicking_prompt(&mut self, snippet: &'a Snippet, owner: Owner) {
        let step = self.program.map.steps.len();
        self.push("#[allow(unconditional_panic, arithmetic_overflow)] { ");
        self.push(&format!("if __dtrun::_selected({step}) {{"));
        self.start_step(owner);
        // Nothing is built on this prompt, so it needs no checkpoints.
        let outer_checkpoint = self.last_checkpoint.take();
        self.prompt(snippet, Value::Dropped);
        self.last_checkpoint = outer_checkpoint;
        self.push("__dtrun::_exit(0) } }");
    }

    fn prompt(&mut self, snippet: &'a Snippet, value: Value) {
        for statement in before_tail(snippet) {
            self.statement_in_function(snippet, statement);
        }
        self.note_imports(snippet);

        let Some(tail) = &snippet.shape.tail else {
            return;
        };
        match value {
            // The value is borrowed, so that looking at a variable does not move it.
            Value::Shown => {
                let opening = self.open_room(snippet, tail_statement(snippet));
                self.copy_between("__dtrun::_show(&&(", snippet, tail.range.clone(), "));");
                self.close_room(opening, snippet, tail_statement(snippet));
            }
            Value::Dropped => self.discard(snippet, tail),
        }
    }
}
