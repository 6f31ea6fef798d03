//! Selects blocks by their lines, as `FILE:LINE` on the command line does. See [`Lines`].

use std::collections::BTreeSet;

use dtrun_document::markdown::Block;

/// Which of a source's blocks are asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Lines {
    All,
    /// The blocks at these lines.
    Only(BTreeSet<usize>),
}

impl Lines {
    /// Whether a block of the source is asked for.
    pub(super) fn takes(&self, block: &Block) -> bool {
        match self {
            Self::All => true,
            Self::Only(lines) => lines.iter().any(|&line| covers(block, line)),
        }
    }

    /// Also asks for the blocks that `other` asks for.
    pub(super) fn add(&mut self, other: Self) {
        match (self, other) {
            (Self::Only(lines), Self::Only(more)) => lines.extend(more),
            (lines, _) => *lines = Self::All,
        }
    }
}

/// Whether a block lies at a line of its file. Its fences and its output fence are part of it.
pub(super) fn covers(block: &Block, line: usize) -> bool {
    let start = &block.fence.at;
    let last_fence = block.output.as_ref().unwrap_or(&block.fence);
    let last_byte = last_fence.body.len().saturating_sub(1);
    let last_line = match last_fence.body.position(last_byte) {
        Some(end) if end.file.path == start.file.path => end.line(),
        // The body is empty, or it was included from another file.
        _ => last_fence.at.line(),
    };
    let closing_line = last_line + 1;
    (start.line()..=closing_line).contains(&line)
}
