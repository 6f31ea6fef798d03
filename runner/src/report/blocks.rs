//! What the commands that give no verdicts say of a block: that it is there, or was edited.

use crate::{Expect, Location};

/// A block that a check would take.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ListedBlock {
    /// Its opening fence.
    pub location: Location,
    /// The item that it documents, else the heading above it. It may be empty.
    pub title: String,
    /// What is expected of it.
    pub expect: Expect,
    /// Whether it has prompts.
    pub is_transcript: bool,
}

/// A change to one fence.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Edit {
    /// The opening fence, where it was before its file was changed.
    pub location: Location,
    /// What was done to it.
    pub kind: EditKind,
    /// The new info string of a fence that was marked, and the new contents of any other.
    pub text: String,
}

/// What an [`Edit`] does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditKind {
    /// It replaces wrong expected text with what the block showed.
    Blessed,
    /// It marks a failing block, so that the block is skipped.
    Marked,
    /// It formats a block's code.
    Formatted,
}
