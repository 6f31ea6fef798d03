//! Leads each offset and step of a program back to a block.

use std::ops::Range;

use dtrun_document::text::MappedText;

use crate::plan::{BlockNumber, Owner};

/// What the judge needs to know of a program's text.
#[derive(Debug, Default)]
pub(crate) struct ProgramMap {
    /// The text, with the place in a file of each byte that dtrun did not write.
    pub(crate) text: MappedText,
    /// Whose code each step announces.
    pub(crate) steps: Vec<Owner>,
    stretches: Vec<Stretch>,
}

/// The text from `start` up to the next stretch.
#[derive(Debug)]
struct Stretch {
    start: usize,
    /// `None` for dtrun's own code.
    owner: Option<Owner>,
}

impl ProgramMap {
    /// Says whose the text is that comes next.
    pub(super) fn set_owner(&mut self, owner: Option<Owner>) {
        self.stretches.push(Stretch {
            start: self.text.len(),
            owner,
        });
    }

    /// Whose code lies at an offset, unless it is dtrun's own.
    pub(crate) fn owner_at(&self, offset: usize) -> Option<Owner> {
        let begun = self
            .stretches
            .partition_point(|stretch| stretch.start <= offset);
        self.stretches[..begun].last()?.owner
    }

    /// Where the code of a block lies.
    pub(crate) fn ranges_of(&self, block: BlockNumber) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        // The last stretch is always dtrun's own.
        for pair in self.stretches.windows(2) {
            if pair[0].owner.and_then(Owner::block) == Some(block) {
                ranges.push(pair[0].start..pair[1].start);
            }
        }
        ranges
    }
}
