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

use dtrun_document::rust::syntax::Evaluates;

/// The room on each side of what may be bypassed.
pub(super) const BYPASS_BYTES: usize = 28;
/// The room for a checkpoint.
pub(super) const CHECKPOINT_BYTES: usize = 48;

const CHECKPOINT_PREFIX: &str = "__dtrun_at_";

/// Where a program has room for bypasses and checkpoints.
#[derive(Debug, Default)]
pub(crate) struct Room {
    pub(super) statements: Vec<Bypassable>,
    /// The offset of each checkpoint.
    pub(super) checkpoints: Vec<usize>,
}

/// A statement, or its value, with room on each side.
#[derive(Debug)]
pub(super) struct Bypassable {
    pub(super) opening: usize,
    pub(super) closing: usize,
    /// The bypasses to try, in order.
    pub(super) choices: &'static [Bypass],
    pub(super) plainly_diverges: bool,
    pub(super) checkpoints: Option<Checkpoints>,
}

/// The numbers of the checkpoints around a statement.
#[derive(Debug, Clone, Copy)]
pub(super) struct Checkpoints {
    pub(super) before: usize,
    pub(super) after: usize,
}

/// The text on each side of a statement or value.
#[derive(Debug)]
pub(super) struct Bypass(&'static str, &'static str);

const OPENING: &str = "if __dtrun::_true() {";

/// A value is first given another of its own type. If that type has no values, as in
/// `let x = todo!();`, the rest is still unreachable, and so the value becomes `()`.
pub(super) fn choices(evaluates: &Evaluates) -> &'static [Bypass] {
    match evaluates {
        Evaluates::Value {
            has_else: false, ..
        } => &[
            Bypass(OPENING, "} else { __dtrun::_any() }"),
            Bypass(OPENING, ";}"),
        ],
        Evaluates::Value { has_else: true, .. } => &[Bypass(
            "(if __dtrun::_true() {",
            "} else { __dtrun::_any() })",
        )],
        Evaluates::Everything | Evaluates::Nothing => &[Bypass(OPENING, "}")],
    }
}

/// The checkpoints that are in some machine code, each with the number of its program in the batch.
pub(crate) struct Reached(HashSet<(usize, usize)>);

impl Reached {
    pub(crate) fn in_machine_code(bytes: &[u8]) -> Self {
        let mut reached = HashSet::new();
        for start in memchr::memmem::find_iter(bytes, CHECKPOINT_PREFIX) {
            let rest = &bytes[start + CHECKPOINT_PREFIX.len()..];
            let text = String::from_utf8_lossy(&rest[..rest.len().min(CHECKPOINT_BYTES)]);
            let mut numbers = text.split('_').map(str::parse);
            if let (Some(Ok(program)), Some(Ok(checkpoint))) = (numbers.next(), numbers.next()) {
                reached.insert((program, checkpoint));
            }
        }
        Self(reached)
    }
}

/// The bypasses that one attempt at a program has.
pub(crate) struct Bypasses<'a> {
    room: &'a Room,
    /// The program's number in its batch.
    program: usize,
    /// For each statement, how many of its choices have been taken. The last one taken is in force.
    taken: Vec<usize>,
}

impl Room {
    pub(crate) fn has_checkpoints(&self) -> bool {
        !self.checkpoints.is_empty()
    }

    /// The bypasses that the text alone calls for.
    pub(crate) fn first_attempt(&self, program: usize) -> Bypasses<'_> {
        let taken = self
            .statements
            .iter()
            .map(|statement| usize::from(statement.plainly_diverges))
            .collect();
        Bypasses {
            room: self,
            program,
            taken,
        }
    }
}

impl Bypasses<'_> {
    /// Writes the bypasses and checkpoints into the program's text.
    pub(super) fn fill(&self, source: &mut String) {
        let mut put = |at: usize, text: &str| source.replace_range(at..at + text.len(), text);
        for (statement, &taken) in self.room.statements.iter().zip(&self.taken) {
            if let Some(Bypass(opening, closing)) = statement.choices[..taken].last() {
                put(statement.opening, opening);
                put(statement.closing, closing);
            }
        }
        for (number, &at) in self.room.checkpoints.iter().enumerate() {
            put(
                at,
                &format!(
                    "__dtrun::_keep(\"{CHECKPOINT_PREFIX}{}_{number}_\");",
                    self.program
                ),
            );
        }
    }

    /// The number of the first statement that starts and never finishes.
    pub(crate) fn first_dead_end(&self, reached: &Reached) -> Option<usize> {
        let has = |checkpoint| reached.0.contains(&(self.program, checkpoint));
        self.room.statements.iter().position(|statement| {
            statement
                .checkpoints
                .is_some_and(|around| has(around.before) && !has(around.after))
        })
    }

    /// Takes a statement's next bypass. Gives `false` if it has no more.
    pub(crate) fn take_next(&mut self, statement: usize) -> bool {
        let has_more = self.taken[statement] < self.room.statements[statement].choices.len();
        if has_more {
            self.taken[statement] += 1;
        }
        has_more
    }
}
