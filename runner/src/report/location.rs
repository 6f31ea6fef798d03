//! A place in a file, as reports give it.

use std::{fmt, ops::Range, path::PathBuf};

/// A true place in a document or source file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file, relative to the working folder.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in characters.
    pub column: usize,
    pub(crate) excerpt: Option<Excerpt>,
}

/// The text around a location.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Excerpt {
    pub(crate) text: String,
    pub(crate) marked: Range<usize>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}
