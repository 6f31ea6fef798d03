//! A file's text, and places in it.

use std::{fmt, ops::Range, path::PathBuf, sync::Arc};

use crate::text::{Excerpt, Location};

/// How much of a long line is shown on each side of a place in it.
const EXCERPT_REACH: usize = 300;

/// A text file, exactly as it is on disk.
pub struct SourceFile {
    pub path: PathBuf,
    /// The path as reports give it: relative to the working folder.
    pub shown: PathBuf,
    pub text: String,
    /// Each line without its ending. The first starts after any byte-order mark.
    lines: Vec<Range<usize>>,
}

impl SourceFile {
    pub fn new(path: PathBuf, shown: PathBuf, text: String) -> Arc<Self> {
        let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut lines = Vec::new();
        for (at, &byte) in text.as_bytes().iter().enumerate() {
            if at >= start && matches!(byte, b'\n' | b'\r') {
                lines.push(start..at);
                start = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
            }
        }
        lines.push(start..text.len());
        Arc::new(Self {
            path,
            shown,
            text,
            lines,
        })
    }

    /// A file `doc.md` with this text, for tests.
    pub fn for_test(text: &str) -> Arc<Self> {
        Self::new("/doc.md".into(), "doc.md".into(), text.to_owned())
    }

    pub fn lines(&self) -> &[Range<usize>] {
        &self.lines
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Position {
        Position {
            file: self.clone(),
            offset,
        }
    }

    /// The place at a line and column, both from 1.
    pub fn at_line(self: &Arc<Self>, line: usize, column: usize) -> Option<Position> {
        let range = self.lines.get(line.checked_sub(1)?)?.clone();
        let within = self.text[range.clone()]
            .char_indices()
            .nth(column.saturating_sub(1));
        Some(self.at(within.map_or(range.end, |(offset, _)| range.start + offset)))
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.shown.fmt(f)
    }
}

/// A byte of a file.
#[derive(Debug, Clone)]
pub struct Position {
    pub file: Arc<SourceFile>,
    pub offset: usize,
}

impl Position {
    /// Its line, from 1.
    pub fn line(&self) -> usize {
        self.file
            .lines
            .partition_point(|line| line.start <= self.offset)
            .max(1)
    }

    /// The location of all that follows on this line.
    pub fn rest_of_line(&self) -> Location {
        self.location(usize::MAX)
    }

    /// The location of the `length` bytes that start here, cut at the end of the line.
    pub fn location(&self, length: usize) -> Location {
        let (text, line) = (&self.file.text, self.line());
        let range = &self.file.lines[line - 1];
        let within = |offset: usize| text.floor_char_boundary(offset.clamp(range.start, range.end));
        let start = within(self.offset);
        let shown = within(start.saturating_sub(EXCERPT_REACH))..within(start + EXCERPT_REACH);
        let end = within(start.saturating_add(length)).min(shown.end);
        Location {
            file: self.file.shown.clone(),
            line,
            column: text[range.start..start].chars().count() + 1,
            excerpt: Some(Excerpt {
                text: text[shown.clone()].to_owned(),
                marked: start - shown.start..end - shown.start,
            }),
        }
    }
}
