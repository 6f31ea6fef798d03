//! The source map. Doc comments, chapters with their includes, blocks and whole programs are all
//! cut and joined from files as [`MappedText`], so any byte of them leads back to its true place.

use std::{ops::Range, sync::Arc};

use super::{Position, SourceFile, indentation, line_ranges};
use crate::text::Location;

#[derive(Debug, Clone, Default)]
pub struct MappedText {
    text: String,
    pieces: Vec<Piece>,
}

/// The text from `start` up to the next piece.
#[derive(Debug, Clone)]
pub struct Piece {
    pub start: usize,
    /// `None` for text that dtrun wrote.
    pub origin: Option<Position>,
    /// Whether it is a copy of the file's bytes. If not, all of it stands for the one position.
    pub is_copy: bool,
}

impl MappedText {
    /// A file's text without its byte-order mark, and with line feeds for line endings.
    pub fn of_file(file: &Arc<SourceFile>) -> Self {
        let mut mapped = Self::default();
        for (number, line) in file.lines().iter().enumerate() {
            mapped.push(&file.text[line.clone()], Some(file.at(line.start)), true);
            if number + 1 < file.lines().len() {
                mapped.push("\n", Some(file.at(line.end)), true);
            }
        }
        mapped
    }

    pub fn from_parts(text: String, pieces: Vec<Piece>) -> Self {
        Self { text, pieces }
    }

    /// Text that stands just so in a file.
    pub fn copied(text: &str, at: Position) -> Self {
        let mut mapped = Self::default();
        mapped.push(text, Some(at), true);
        mapped
    }

    /// Text that is not a copy of any file's, all standing for one position.
    pub fn pinned(text: &str, at: Position) -> Self {
        let mut mapped = Self::default();
        mapped.push_pinned(text, Some(at));
        mapped
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    fn push(&mut self, text: &str, origin: Option<Position>, is_copy: bool) {
        if text.is_empty() {
            return;
        }
        let continues = self
            .pieces
            .last()
            .is_some_and(|last| match (&last.origin, &origin) {
                (None, None) => true,
                (Some(before), Some(now)) => {
                    last.is_copy
                        && is_copy
                        && Arc::ptr_eq(&before.file, &now.file)
                        && before.offset + (self.len() - last.start) == now.offset
                }
                _ => false,
            });
        if !continues {
            self.pieces.push(Piece {
                start: self.len(),
                origin,
                is_copy,
            });
        }
        self.text.push_str(text);
    }

    /// Appends text that dtrun wrote.
    pub fn push_generated(&mut self, text: &str) {
        self.push(text, None, false);
    }

    pub fn push_pinned(&mut self, text: &str, at: Option<Position>) {
        self.push(text, at, false);
    }

    /// Ends a line, at the place where its text ended.
    pub fn push_newline(&mut self) {
        self.push("\n", self.position(self.len()), false);
    }

    pub fn push_all(&mut self, other: &Self) {
        self.push_range(other, 0..other.len());
    }

    pub fn push_range(&mut self, other: &Self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            let index = other.piece_index(at);
            let end = other
                .pieces
                .get(index + 1)
                .map_or(range.end, |next| next.start.min(range.end));
            self.push(
                &other.text[at..end],
                other.position(at),
                other.pieces[index].is_copy,
            );
            at = end;
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.push_range(self, range);
        slice
    }

    /// Appends the lines of `other`, each without its first `indent` bytes of white space.
    pub fn push_unindented(&mut self, other: &Self, indent: usize) {
        for line in line_ranges(&other.text) {
            let cut = indentation(&other.text[line.clone()]).min(indent);
            self.push_range(other, line.start + cut..(line.end + 1).min(other.len()));
        }
        if !other.text.ends_with('\n') {
            self.push_newline();
        }
    }

    /// The least indentation of its lines that are not blank.
    pub fn common_indentation(&self) -> Option<usize> {
        self.text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(indentation)
            .min()
    }

    fn piece_index(&self, offset: usize) -> usize {
        self.pieces
            .partition_point(|piece| piece.start <= offset)
            .saturating_sub(1)
    }

    /// Where the byte at `offset` came from, unless dtrun wrote it.
    pub fn position(&self, offset: usize) -> Option<Position> {
        let piece = self.pieces.get(self.piece_index(offset))?;
        let origin = piece.origin.as_ref()?;
        Some(origin.file.at(origin.offset
            + if piece.is_copy {
                offset - piece.start
            } else {
                0
            }))
    }

    /// Where the first text that came from a file is.
    pub fn first_position(&self) -> Option<Position> {
        self.pieces.iter().find_map(|piece| piece.origin.clone())
    }

    /// Like [`Self::position`], but only where the text is a copy of the file's.
    pub fn exact_position(&self, offset: usize) -> Option<Position> {
        self.pieces
            .get(self.piece_index(offset))
            .filter(|piece| piece.is_copy)
            .and_then(|_| self.position(offset))
    }

    pub fn location(&self, range: Range<usize>) -> Option<Location> {
        let length = if self.exact_position(range.start).is_some() {
            range.len()
        } else {
            usize::MAX
        };
        Some(self.position(range.start)?.location(length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_of_slices_keep_their_places() {
        let file = SourceFile::for_test("\u{feff}one\r\n  twö x\rthree");
        let whole = MappedText::of_file(&file);
        assert_eq!(whole.as_str(), "one\n  twö x\nthree");

        let mut text = MappedText::default();
        text.push_generated("// ");
        text.push_unindented(&whole.slice(4..whole.len()), 2);
        assert_eq!(text.as_str(), "// twö x\nthree\n");
        let place = |needle| {
            text.location(text.as_str().find(needle).map(|at| at..at).unwrap())
                .map(|at| (at.line, at.column))
        };
        assert_eq!(
            [place("//"), place("x"), place("ree")],
            [None, Some((2, 7)), Some((3, 3))]
        );
    }
}
