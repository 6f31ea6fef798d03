//! A document's Rust blocks, with their directives. [`read`] is the entry point.
//!
//! `scan` finds a text's fences, [`directive`] reads the words on each, and [`transcript`] reads a
//! block that is a REPL session. For a book's chapter, [`include`](mod@include) first makes the text.

mod blocks;
pub mod directive;
mod hidden;
pub mod include;
pub mod links;
pub(crate) mod scan;
pub mod transcript;

use std::{ops::Range, path::PathBuf, sync::Arc};

use crate::{
    markdown::{
        directive::{Directives, Expect, Name},
        transcript::{Invalid, Transcript},
    },
    text::{Edition, Location, MappedText, Problem, SourceFile},
};

pub use blocks::{read, read_scanned};
pub use hidden::is_hidden;
pub use scan::{Fence, ScannedText};

/// Whose rules say which fences are Rust, and what they must do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Other Markdown files. A fence must say that it is Rust, and by default need only compile.
    #[default]
    Plain,
    /// Doc comments, the files that they include, and books.
    Rustdoc,
}

/// What a document's surroundings say about its blocks.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// Whose rules it is read by.
    pub dialect: Dialect,
    /// The path of the item, for a doc comment.
    pub item: Option<String>,
    /// From `#![doc(test(attr(..)))]`.
    pub test_attributes: Vec<String>,
    /// From `#![doc(test(no_crate_inject))]`.
    pub no_crate_inject: bool,
    /// The edition of the blocks that name none.
    pub edition: Edition,
    /// The file that `include_str!` is relative to, where that is not the block's own.
    pub include_base: Option<PathBuf>,
    /// The expectation from flags or the configuration.
    pub expect: Option<Expect>,
    /// The broken includes in the text, in order.
    pub gaps: Vec<Gap>,
}

/// A place where a text lacks what a broken include should have put there.
#[derive(Debug, Clone)]
pub struct Gap {
    /// Where the include stands in the text.
    pub offset: usize,
    /// Why it is broken.
    pub problem: Problem,
}

impl Gap {
    /// Those of `gaps`, which are in order, that lie in a range of the text.
    fn within<'a>(gaps: &'a [Self], range: &Range<usize>) -> &'a [Self] {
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
    /// What it was read with.
    pub context: Context,
    /// Its Rust blocks, in order, skipped ones too.
    pub blocks: Vec<Block>,
}

/// One Rust example.
#[derive(Debug)]
pub struct Block {
    /// The example as it is written.
    pub fence: Fence,
    /// The item's path, else the heading above.
    pub title: String,
    /// The body with hidden lines shown.
    pub code: MappedText,
    /// Its own directives, filled in from the document's defaults.
    pub directives: Directives,
    /// What must happen for it to pass, with every default applied.
    pub expect: Expect,
    /// Where the fence says `expect=`, in its info string.
    pub expect_word: Option<Range<usize>>,
    /// Its prompts, if it is a REPL session.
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
    /// Its opening fence, which is where reports put it.
    pub fn location(&self) -> Location {
        self.fence.at.rest_of_line()
    }

    /// Whether it is to be run, where its platform can run anything.
    pub fn runs(&self) -> bool {
        matches!(self.expect, Expect::Runs | Expect::Crashes) || self.output.is_some()
    }

    /// Its prompts, if it is a REPL session that can be checked.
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

/// Reads a text in both dialects. It gives `None` if neither finds a block, or anything to say.
pub fn preview(file: &Arc<SourceFile>, text: &ScannedText) -> Option<Preview> {
    let readings = rayon::join(
        || read_as(Dialect::Rustdoc, file, text),
        || read_as(Dialect::Plain, file, text),
    );
    let mut blocks = Vec::new();
    let mut has_problems = false;
    for (document, problems) in [readings.0, readings.1] {
        blocks.extend(document.blocks);
        has_problems |= !problems.is_empty();
    }
    if blocks.is_empty() && !has_problems {
        return None;
    }
    Some(Preview {
        code: blocks.iter().map(|block| block.code.as_str()).collect(),
        only_for: named_platforms(&blocks),
    })
}

fn read_as(
    dialect: Dialect,
    file: &Arc<SourceFile>,
    text: &ScannedText,
) -> (Document, Vec<Problem>) {
    let context = Context {
        dialect,
        ..Context::default()
    };
    read_scanned(file.clone(), text.clone(), context)
}

/// The platforms that the blocks name, or `None` if some block is for any platform.
fn named_platforms(blocks: &[Block]) -> Option<Vec<Name>> {
    let mut names = Vec::new();
    for block in blocks {
        names.extend_from_slice(block.directives.platforms.as_ref()?);
    }
    Some(names)
}
