//! A REPL session in a block: numbered prompts, each with the text that it should show.
//! [`parse()`] is the entry point.
//!
//! ```text
//! 1> let numbers = vec![1, 2];
//! 2> numbers.len()
//! 2
//! 3> numbers[5]
//! ** panic: index out of bounds
//! ```

mod parse;
mod strings;

use std::ops::Range;

pub use self::{parse::parse, strings::Strings};
use crate::text::{Location, MappedText};

/// A block that is a session.
#[derive(Debug)]
pub struct Transcript {
    /// Its prompts, in order. There is at least one.
    pub prompts: Vec<Prompt>,
}

/// `N> code`, with the text under it.
#[derive(Debug)]
pub struct Prompt {
    /// Its first line.
    pub at: Option<Location>,
    /// Its code, without `N> `. The first prompt's starts with the hidden lines before it.
    pub code: MappedText,
    /// It is `None` if nothing is written under the prompt.
    pub expected: Option<Expected>,
}

/// The text under a prompt.
#[derive(Debug)]
pub struct Expected {
    /// Its first line that is neither blank nor a comment.
    pub at: Option<Location>,
    /// Which lines of the block it is, from 0. Comments before and after it are not included.
    pub lines: Range<usize>,
    /// What the prompt prints and its value, or what it prints before it panics.
    pub text: String,
    /// What its `** ` line says.
    pub failure: Option<ExpectedFailure>,
}

/// How a prompt is meant to fail.
#[derive(Debug, PartialEq, Eq)]
pub enum ExpectedFailure {
    /// `** panic`, with the start of its message.
    Panic(String),
    /// `** error`, with its code, and text that its message holds.
    Error(Option<String>, String),
}

/// Why a transcript cannot be checked.
#[derive(Debug)]
pub struct Invalid {
    /// The line that is wrong.
    pub at: Option<Location>,
    /// What is wrong with it.
    pub message: String,
}

/// What a prompt, or a block with an output fence, showed.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct PromptOutput {
    /// What it wrote to standard output.
    pub printed: String,
    /// The `Debug` form of its value.
    pub value: Option<String>,
}

impl Prompt {
    /// How it is meant to fail, if it is.
    pub fn failure(&self) -> Option<&ExpectedFailure> {
        self.expected.as_ref()?.failure.as_ref()
    }
}

/// Whether a line of a transcript holds only a `//` comment.
pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

/// Whether a panic's message starts as expected. Layout does not count.
pub fn panic_matches(start: &str, message: &str) -> bool {
    with_single_spaces(message).starts_with(&with_single_spaces(start))
}

fn with_single_spaces(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
