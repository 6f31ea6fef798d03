//! A place in a file, as reports give it.

use std::{fmt, ops::Range, path::PathBuf};

/// A true place in a document or source file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file, relative to the working folder.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in characters.
    pub column: usize,
    /// The text there, for showing it.
    pub excerpt: Option<Excerpt>,
}

impl Location {
    /// The first line of a file, for what has no place of its own in it.
    pub fn start_of(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            line: 1,
            column: 1,
            excerpt: None,
        }
    }
}

/// The text around a location.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Excerpt {
    /// Its line, or as much of a long line as is near it.
    pub text: String,
    /// The part of `text` that is meant.
    pub marked: Range<usize>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}
