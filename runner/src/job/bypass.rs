//! Keeps code borrow-checked when the code that it is built on never finishes.
//!
//! rustc checks no borrows in code that it can see is unreachable, and the members of a scope share
//! one function. So a statement such as `loop {}` gets a bypass: a condition that is always true,
//! though rustc cannot tell. A bypass around other statements could break correct code, since rustc
//! would no longer count on their assignments.
//!
//! Some statements plainly diverge. To find the others, each is followed by a checkpoint, a string
//! that is in the machine code only if the statement can finish. Both are written into blank room
//! in the program, so that no offset changes.

use std::collections::HashSet;

/// The room on each side of what may be bypassed.
pub(crate) const BYPASS_BYTES: usize = 28;
/// The room for a checkpoint.
pub(crate) const CHECKPOINT_BYTES: usize = 48;

const CHECKPOINT_PREFIX: &str = "__dtrun_at_";

/// Where a program has room for bypasses and checkpoints.
#[derive(Debug, Default, Hash)]
pub(crate) struct Room {
    pub(crate) statements: Vec<Bypassable>,
    /// The offset of each checkpoint.
    pub(crate) checkpoints: Vec<usize>,
}

/// A statement, or its value, with room on each side.
#[derive(Debug, Hash)]
pub(crate) struct Bypassable {
    /// The offset of the room before it.
    pub(crate) opening: usize,
    /// The offset of the room after it.
    pub(crate) closing: usize,
    pub(crate) enclosed: Enclosed,
    /// Whether its text shows that it never finishes.
    pub(crate) plainly_diverges: bool,
    pub(crate) checkpoints: Option<Checkpoints>,
}

/// What lies between the two stretches of room.
#[derive(Debug, Clone, Copy, Hash)]
pub(crate) enum Enclosed {
    Statement,
    /// The value of a `let` or of an assignment.
    Value,
    /// The value of a `let` with an `else`, which must not end in a brace.
    ValueBeforeElse,
}

/// The numbers of the checkpoints around a statement.
#[derive(Debug, Clone, Copy, Hash)]
pub(crate) struct Checkpoints {
    pub(crate) before: usize,
    pub(crate) after: usize,
}

/// The text on each side of a statement or value.
struct Bypass {
    opening: &'static str,
    closing: &'static str,
}

impl Enclosed {
    /// The bypasses to try, in order.
    fn bypasses(self) -> &'static [Bypass] {
        const OPENING: &str = "if __dtrun::_true() {";
        match self {
            Self::Statement => &[Bypass {
                opening: OPENING,
                closing: "}",
            }],
            // A value is first given another of its own type. If that type has no values, as in
            // `let x = todo!();`, the rest is still unreachable, and so the value becomes `()`.
            Self::Value => &[
                Bypass {
                    opening: OPENING,
                    closing: "} else { __dtrun::_any() }",
                },
                Bypass {
                    opening: OPENING,
                    closing: ";}",
                },
            ],
            Self::ValueBeforeElse => &[Bypass {
                opening: "(if __dtrun::_true() {",
                closing: "} else { __dtrun::_any() })",
            }],
        }
    }
}

/// A checkpoint of one of the programs in a crate.
#[derive(PartialEq, Eq, Hash)]
struct CheckpointId {
    program: usize,
    checkpoint: usize,
}

/// The checkpoints that are in some machine code.
pub(crate) struct Reached(HashSet<CheckpointId>);

impl Reached {
    pub(crate) fn in_machine_code(bytes: &[u8]) -> Self {
        let mut reached = HashSet::new();
        for start in memchr::memmem::find_iter(bytes, CHECKPOINT_PREFIX) {
            let rest = &bytes[start + CHECKPOINT_PREFIX.len()..];
            let text = String::from_utf8_lossy(&rest[..rest.len().min(CHECKPOINT_BYTES)]);
            let mut numbers = text.split('_').map(str::parse);
            if let (Some(Ok(program)), Some(Ok(checkpoint))) = (numbers.next(), numbers.next()) {
                reached.insert(CheckpointId {
                    program,
                    checkpoint,
                });
            }
        }
        Self(reached)
    }

    fn has(&self, program: usize, checkpoint: usize) -> bool {
        self.0.contains(&CheckpointId {
            program,
            checkpoint,
        })
    }
}

/// The bypasses that one attempt at a program has.
pub(crate) struct Bypasses<'a> {
    room: &'a Room,
    /// The program's number in its batch.
    program: usize,
    /// For each statement, how many of its bypasses have been tried. The last of those is in force.
    tried: Vec<usize>,
}

impl Room {
    pub(crate) fn has_checkpoints(&self) -> bool {
        !self.checkpoints.is_empty()
    }

    /// The bypasses that the text alone calls for. `program` is the program's number in its batch.
    pub(crate) fn first_attempt(&self, program: usize) -> Bypasses<'_> {
        let mut tried = Vec::new();
        for statement in &self.statements {
            tried.push(usize::from(statement.plainly_diverges));
        }
        Bypasses {
            room: self,
            program,
            tried,
        }
    }
}

impl Bypasses<'_> {
    /// Writes the bypasses and checkpoints into the program's text.
    pub(crate) fn fill(&self, source: &mut String) {
        for (statement, &tried) in self.room.statements.iter().zip(&self.tried) {
            if let Some(bypass) = statement.enclosed.bypasses()[..tried].last() {
                overwrite(source, statement.opening, bypass.opening);
                overwrite(source, statement.closing, bypass.closing);
            }
        }
        for (number, &offset) in self.room.checkpoints.iter().enumerate() {
            let program = self.program;
            overwrite(
                source,
                offset,
                &format!("__dtrun::_keep(\"{CHECKPOINT_PREFIX}{program}_{number}_\");"),
            );
        }
    }

    /// The number of the first statement that starts and never finishes.
    pub(crate) fn first_dead_end(&self, reached: &Reached) -> Option<usize> {
        for (number, statement) in self.room.statements.iter().enumerate() {
            if let Some(Checkpoints { before, after }) = statement.checkpoints
                && reached.has(self.program, before)
                && !reached.has(self.program, after)
            {
                return Some(number);
            }
        }
        None
    }

    /// Takes a statement's next bypass. Gives `false` if it has no more.
    pub(crate) fn take_next(&mut self, statement: usize) -> bool {
        let has_more =
            self.tried[statement] < self.room.statements[statement].enclosed.bypasses().len();
        if has_more {
            self.tried[statement] += 1;
        }
        has_more
    }
}

fn overwrite(source: &mut String, offset: usize, text: &str) {
    source.replace_range(offset..offset + text.len(), text);
}
