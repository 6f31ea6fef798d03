//! A document's Rust blocks, with their directives. [`read`] finds them.

mod blocks;
pub mod directive;
mod hidden;
pub mod include;
pub mod links;
pub mod scan;
pub mod transcript;

use std::{ops::Range, path::PathBuf, sync::Arc};

use crate::{
    markdown::{
        directive::{Directives, Expect, Name},
        transcript::{Invalid, Transcript},
    },
    text::{Edition, Location, MappedText, Problem, SourceFile},
};

pub use blocks::read;
pub use hidden::{is_hidden, reveal};
pub use scan::Fence;

/// Whose rules say which fences are Rust, and what they must do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Plain,
    /// Doc comments, the files that they include, and books.
    Rustdoc,
}

/// What a document's surroundings say about its blocks.
#[derive(Debug, Clone, Default)]
pub struct Context {
    pub dialect: Dialect,
    /// The path of the item, for a doc comment.
    pub item: Option<String>,
    /// From `#![doc(test(attr(..)))]`.
    pub test_attributes: Vec<String>,
    pub no_crate_inject: bool,
    /// The edition of the blocks that name none.
    pub edition: Edition,
    /// The file that `include_str!` is relative to, where that is not the block's own.
    pub include_base: Option<PathBuf>,
    /// The expectation from flags or the configuration.
    pub expect: Option<Expect>,
    pub gaps: Vec<Gap>,
}

/// A place where a text lacks what a broken include should have put there.
#[derive(Debug, Clone)]
pub struct Gap {
    pub offset: usize,
    pub problem: Problem,
}

impl Gap {
    /// Those of `gaps`, which are in order, that lie in a range of the text.
    pub fn within<'a>(gaps: &'a [Self], range: &Range<usize>) -> &'a [Self] {
        let start = gaps.partition_point(|gap| gap.offset < range.start);
        let end = gaps.partition_point(|gap| gap.offset < range.end);
        &gaps[start..end]
    }
}

/// One Markdown file, chapter or item's doc comment.
#[derive(Debug)]
pub struct Document {
    /// The file that it starts in.
    pub file: Arc<SourceFile>,
    pub context: Context,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Block {
    pub fence: Fence,
    /// The item's path, else the heading above.
    pub title: String,
    /// The body with hidden lines shown.
    pub code: MappedText,
    pub directives: Directives,
    pub expect: Expect,
    /// Where the fence says `expect=`, in its info string.
    pub expect_word: Option<Range<usize>>,
    pub transcript: Option<Result<Transcript, Invalid>>,
    /// The `doctest:output` fence that follows it.
    pub output: Option<Fence>,
    /// The broken includes in it and in its output fence.
    pub gaps: Vec<Gap>,
}

impl Document {
    /// The edition that one of its blocks is compiled and formatted in.
    pub fn edition_of(&self, block: &Block) -> Edition {
        block.directives.edition.unwrap_or(self.context.edition)
    }
}

impl Block {
    pub fn location(&self) -> Location {
        self.fence.at.rest_of_line()
    }

    /// Whether it is to be run, where its platform can run anything.
    pub fn runs(&self) -> bool {
        matches!(self.expect, Expect::Runs | Expect::Crashes) || self.output.is_some()
    }

    pub fn valid_transcript(&self) -> Option<&Transcript> {
        self.transcript.as_ref()?.as_ref().ok()
    }
}

/// What can be said of a text before its dialect is known.
pub struct Preview {
    /// The code of all that either dialect takes for a block.
    pub code: String,
    /// The only platforms that those blocks are for, if each of them names some.
    pub only_for: Option<Vec<Name>>,
}

/// `None` if neither dialect finds a block, or anything to say.
pub fn preview(file: &Arc<SourceFile>, text: &MappedText) -> Option<Preview> {
    let reading = |dialect| {
        read(
            file.clone(),
            text,
            Context {
                dialect,
                ..Context::default()
            },
        )
    };
    let (rustdoc, plain) = rayon::join(|| reading(Dialect::Rustdoc), || reading(Dialect::Plain));
    let blocks = || rustdoc.0.blocks.iter().chain(&plain.0.blocks);
    let lists: Option<Vec<_>> = blocks()
        .map(|block| block.directives.platforms.clone())
        .collect();
    let is_empty = blocks().next().is_none() && rustdoc.1.is_empty() && plain.1.is_empty();
    (!is_empty).then(|| Preview {
        code: blocks().map(|block| block.code.as_str()).collect(),
        only_for: lists.map(|lists| lists.concat()),
    })
}
