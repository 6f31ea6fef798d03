//! A document's Rust blocks, with their directives. [`read`] finds them.

mod blocks;
pub(crate) mod markdown;

use std::{ops::Range, path::PathBuf, sync::Arc};

pub(crate) use blocks::read;
pub(crate) use markdown::Fence;

use crate::{
    Expect, Location, Problem,
    directive::{Directives, Name},
    text::{MappedText, SourceFile, indentation, line_ranges},
    transcript::{Invalid, Transcript},
};

/// Whose rules say which fences are Rust, and what they must do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[default]
    Plain,
    /// Doc comments, the files that they include, and books.
    Rustdoc,
}

/// What a document's surroundings say about its blocks.
#[derive(Debug, Clone, Default)]
pub(crate) struct Context {
    pub(crate) dialect: Dialect,
    /// The path of the item, for a doc comment.
    pub(crate) item: Option<String>,
    /// From `#![doc(test(attr(..)))]`.
    pub(crate) test_attributes: Vec<String>,
    pub(crate) no_crate_inject: bool,
    /// A book's edition.
    pub(crate) edition: Option<&'static str>,
    /// The file that `include_str!` is relative to, where that is not the block's own.
    pub(crate) include_base: Option<PathBuf>,
    /// The expectation from flags or the configuration.
    pub(crate) expect: Option<Expect>,
    pub(crate) gaps: Vec<Gap>,
}

/// A place where a text lacks what a broken include should have put there.
#[derive(Debug, Clone)]
pub(crate) struct Gap {
    pub(crate) offset: usize,
    pub(crate) problem: Problem,
}

impl Gap {
    /// Those of `gaps`, which are in order, that lie in a range of the text.
    pub(crate) fn within<'a>(gaps: &'a [Self], range: &Range<usize>) -> &'a [Self] {
        let start = gaps.partition_point(|gap| gap.offset < range.start);
        let end = gaps.partition_point(|gap| gap.offset < range.end);
        &gaps[start..end]
    }
}

/// One Markdown file, chapter or item's doc comment.
#[derive(Debug)]
pub(crate) struct Document {
    /// The file that it starts in.
    pub(crate) file: Arc<SourceFile>,
    pub(crate) context: Context,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) fence: Fence,
    /// The item's path, else the heading above.
    pub(crate) title: String,
    /// The body with hidden lines shown.
    pub(crate) code: MappedText,
    pub(crate) directives: Directives,
    pub(crate) expect: Expect,
    /// Where the fence says `expect=`, in its info string.
    pub(crate) expect_word: Option<Range<usize>>,
    pub(crate) transcript: Option<Result<Transcript, Invalid>>,
    /// The `doctest:output` fence that follows it.
    pub(crate) output: Option<Fence>,
    /// The broken includes in it and in its output fence.
    pub(crate) gaps: Vec<Gap>,
}

impl Block {
    pub(crate) fn location(&self) -> Location {
        self.fence.at.location(usize::MAX)
    }

    /// Whether it is to be run, where its platform can run anything.
    pub(crate) fn runs(&self) -> bool {
        matches!(self.expect, Expect::Runs | Expect::Crashes) || self.output.is_some()
    }

    pub(crate) fn valid_transcript(&self) -> Option<&Transcript> {
        self.transcript.as_ref()?.as_ref().ok()
    }
}

/// Whether rustdoc hides this line from readers.
pub(crate) fn is_hidden(line: &str) -> bool {
    let line = line.trim();
    line == "#" || line.starts_with("# ") || line.starts_with("#\t")
}

/// Takes the marks off hidden lines, by rustdoc's rules, which are blind to strings.
pub(crate) fn reveal(body: &MappedText) -> MappedText {
    let mut code = MappedText::default();
    for range in line_ranges(body.as_str()) {
        let line = &body.as_str()[range.clone()];
        let mark = range.start + indentation(line);
        let end = (range.end + 1).min(body.len());
        if body.as_str()[mark..range.end].starts_with("##") {
            code.push_range(body, range.start..mark);
            code.push_range(body, mark + 1..end);
        } else if is_hidden(line) && body.as_str()[mark..].starts_with('#') {
            code.push_range(
                body,
                body.as_str().ceil_char_boundary(mark + 2).min(range.end)..end,
            );
        } else {
            code.push_range(body, range.start..end);
        }
    }
    code
}

/// What can be said of a text before its dialect is known.
pub(crate) struct Preview {
    /// The code of all that either dialect takes for a block.
    pub(crate) code: String,
    /// The only platforms that those blocks are for, if each of them names some.
    pub(crate) only_for: Option<Vec<Name>>,
}

/// `None` if neither dialect finds a block, or anything to say.
pub(crate) fn preview(file: &Arc<SourceFile>, text: &MappedText) -> Option<Preview> {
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
