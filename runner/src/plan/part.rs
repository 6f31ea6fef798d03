//! The parts that a program is put together from, and who owns which of its code.

use dtrun_document::{
    markdown::{Block, transcript::Transcript},
    rust::syntax::Snippet,
};

/// A block's number in its document, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BlockNumber(pub(crate) usize);

/// A block, with its number.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NumberedBlock<'a> {
    pub(crate) number: BlockNumber,
    pub(crate) block: &'a Block,
}

/// Whose code a stretch of a program is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    /// `predef` or `[bindings]`.
    Config,
    Block(BlockNumber),
    /// One of a transcript's prompts, numbered from 0.
    Prompt {
        block: BlockNumber,
        prompt: usize,
    },
    /// What follows a transcript's last prompt.
    End(BlockNumber),
}

impl Owner {
    /// The block that the code belongs to, unless it is the configuration's.
    pub(crate) fn block(self) -> Option<BlockNumber> {
        match self {
            Self::Config => None,
            Self::Block(block) | Self::Prompt { block, .. } | Self::End(block) => Some(block),
        }
    }
}

/// Why a part is in a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is a setup, predef or bindings.
    Prelude,
    /// It is a member of the scope that the subject sees.
    Scope,
    /// It is a later member of an environment, of which only the items are seen.
    Items,
    /// This program gives it its verdict.
    Subject,
}

/// One block, or statements from the configuration, as a program holds it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part<'a> {
    /// `None` for the configuration's code.
    pub(crate) origin: Option<NumberedBlock<'a>>,
    /// Its code, or that of each prompt.
    pub(crate) snippets: &'a [Snippet],
    pub(crate) role: Role,
    /// Whether it shares its braces with the part before, so that each sees the other's items.
    pub(crate) is_flat: bool,
    /// Whether `#[cfg]` removes all that the block does, so that only the rest is to be compiled.
    pub(crate) is_emptied: bool,
}

impl<'a> Part<'a> {
    pub(crate) fn number(&self) -> Option<BlockNumber> {
        Some(self.origin?.number)
    }

    pub(crate) fn block(&self) -> Option<&'a Block> {
        Some(self.origin?.block)
    }

    pub(crate) fn owner(&self) -> Owner {
        self.number().map_or(Owner::Config, Owner::Block)
    }

    pub(crate) fn transcript(&self) -> Option<&'a Transcript> {
        self.block()?.valid_transcript()
    }

    /// Its block, if the program is to decide that.
    pub(crate) fn subject(&self) -> Option<NumberedBlock<'a>> {
        if self.role == Role::Subject {
            self.origin
        } else {
            None
        }
    }

    /// The same part, in a program that is not to decide it.
    pub(crate) fn with_subject_as(self, role: Role) -> Self {
        if self.role == Role::Subject {
            Self { role, ..self }
        } else {
            self
        }
    }
}

/// The blocks that a program of these parts decides.
pub(crate) fn subjects<'a>(
    parts: &[Part<'a>],
) -> impl DoubleEndedIterator<Item = NumberedBlock<'a>> {
    parts.iter().filter_map(Part::subject)
}

/// All the code of these parts, in order.
pub(crate) fn snippets<'a>(parts: &[Part<'a>]) -> impl Iterator<Item = &'a Snippet> {
    parts.iter().flat_map(|part| part.snippets)
}
