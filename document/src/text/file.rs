//! A file's text, and places in it.

use std::{fmt, ops::Range, path::PathBuf, sync::Arc};

use super::{Excerpt, Location};

/// How much of a long line is shown on each side of a place in it.
const EXCERPT_REACH: usize = 300;

/// A text file, exactly as it is on disk.
pub struct SourceFile {
    /// The absolute path.
    pub path: PathBuf,
    /// The path as reports give it: relative to the working folder.
    pub shown: PathBuf,
    /// Its contents, with any byte-order mark and its own line endings.
    pub text: String,
    /// Each line without its ending. The first starts after any byte-order mark.
    lines: Vec<Range<usize>>,
}

impl SourceFile {
    /// A file with this text. It is shared, since every [`Position`] in it holds it.
    pub fn new(path: PathBuf, shown: PathBuf, text: String) -> Arc<Self> {
        Arc::new(Self {
            path,
            shown,
            lines: find_lines(&text),
            text,
        })
    }

    /// A file `doc.md` with this text, for tests.
    pub fn for_test(text: &str) -> Arc<Self> {
        Self::new("/doc.md".into(), "doc.md".into(), text.to_owned())
    }

    /// The range of each line, without its ending. There is always at least one.
    pub fn lines(&self) -> &[Range<usize>] {
        &self.lines
    }

    /// The place of the byte at `offset`.
    pub fn at(self: &Arc<Self>, offset: usize) -> Position {
        Position {
            file: self.clone(),
            offset,
        }
    }

    /// The place at a line and column, both from 1. A column past the line's end is at that end.
    pub fn at_line(self: &Arc<Self>, line: usize, column: usize) -> Option<Position> {
        let range = self.lines.get(line.checked_sub(1)?)?;
        let mut characters = self.text[range.clone()].char_indices();
        match characters.nth(column.saturating_sub(1)) {
            Some((offset, _)) => Some(self.at(range.start + offset)),
            None => Some(self.at(range.end)),
        }
    }
}

/// As in CommonMark, a line ends with a line feed, a carriage return, or both.
fn find_lines(text: &str) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    for (offset, &byte) in text.as_bytes().iter().enumerate() {
        if offset >= start && matches!(byte, b'\n' | b'\r') {
            lines.push(start..offset);
            let ending_length = if text[offset..].starts_with("\r\n") {
                2
            } else {
                1
            };
            start = offset + ending_length;
        }
    }
    lines.push(start..text.len());
    lines
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.shown.fmt(f)
    }
}

/// A byte of a file.
#[derive(Debug, Clone)]
pub struct Position {
    /// The file that it is in.
    pub file: Arc<SourceFile>,
    /// How many bytes of [`SourceFile::text`] come before it.
    pub offset: usize,
}

impl Position {
    /// Its line, from 1.
    pub fn line(&self) -> usize {
        let lines = &self.file.lines;
        // A position in the byte-order mark comes before the first line, and counts as on it.
        lines
            .partition_point(|line| line.start <= self.offset)
            .max(1)
    }

    /// What stands before it on its line.
    pub(crate) fn text_before(&self) -> &str {
        &self.file.text[self.file.lines[self.line() - 1].start..self.offset]
    }

    /// The location of all that follows on this line.
    pub fn rest_of_line(&self) -> Location {
        // No line is longer than its file.
        self.location(self.file.text.len())
    }

    /// The location of the `length` bytes that start here, cut at the end of the line.
    pub fn location(&self, length: usize) -> Location {
        let text = &self.file.text;
        let line = self.line();
        let range = &self.file.lines[line - 1];
        let start = boundary_within(text, range, self.offset);
        let shown_start = boundary_within(text, range, start.saturating_sub(EXCERPT_REACH));
        let shown_end = boundary_within(text, range, start + EXCERPT_REACH);
        let end = boundary_within(text, range, start.saturating_add(length)).min(shown_end);
        Location {
            file: self.file.shown.clone(),
            line,
            column: text[range.start..start].chars().count() + 1,
            excerpt: Some(Excerpt {
                text: text[shown_start..shown_end].to_owned(),
                marked: start - shown_start..end - shown_start,
            }),
        }
    }
}

/// The offset nearest to `offset` that is in `line` and does not split a character.
fn boundary_within(text: &str, line: &Range<usize>, offset: usize) -> usize {
    text.floor_char_boundary(offset.clamp(line.start, line.end))
}
