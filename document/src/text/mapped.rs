//! The source map. Doc comments, chapters with their includes, blocks and whole programs are all
//! cut and joined from files as [`MappedText`], so any byte of them leads back to its true place.

use std::{ops::Range, sync::Arc};

use super::{Location, Position, SourceFile, indentation, line_ranges};

/// A text that knows where each of its bytes came from.
///
/// A part of it is *copied* if it stands just so in a file, *pinned* if it differs from the file's
/// text but stands for one place in it, and *generated* if dtrun wrote it and it has no place.
#[derive(Debug, Clone, Default)]
pub struct MappedText {
    text: String,
    /// They are in order, none is empty, and together they cover the text.
    pieces: Vec<Piece>,
}

/// A part of a [`MappedText`] with one origin. It lasts until the next piece starts.
#[derive(Debug, Clone)]
pub struct Piece {
    /// Its offset in the mapped text.
    pub start: usize,
    /// Where its first byte came from. It is `None` for text that dtrun wrote.
    pub origin: Option<Position>,
    /// Whether it is a copy of the file's bytes. If not, all of it stands for the one position.
    pub is_copy: bool,
}

impl Piece {
    /// Whether this piece, made longer, would map the text of `next` just as `next` does.
    fn is_continued_by(&self, next: &Self) -> bool {
        match (&self.origin, &next.origin) {
            (None, None) => true,
            (Some(origin), Some(next_origin)) => {
                self.is_copy
                    && next.is_copy
                    && Arc::ptr_eq(&origin.file, &next_origin.file)
                    && origin.offset + (next.start - self.start) == next_origin.offset
            }
            _ => false,
        }
    }
}

impl MappedText {
    /// A file's text without its byte-order mark, and with line feeds for line endings.
    pub fn of_file(file: &Arc<SourceFile>) -> Self {
        let mut mapped = Self::default();
        for (number, line) in file.lines().iter().enumerate() {
            mapped.push_copied(&file.text[line.clone()], file.at(line.start));
            if number + 1 < file.lines().len() {
                mapped.push_copied("\n", file.at(line.end));
            }
        }
        mapped
    }

    /// Puts together again what [`Self::as_str`] and [`Self::pieces`] gave.
    pub(crate) fn from_parts(text: String, pieces: Vec<Piece>) -> Self {
        Self { text, pieces }
    }

    /// Text that stands just so in a file.
    pub fn copied(text: &str, at: Position) -> Self {
        let mut mapped = Self::default();
        mapped.push_copied(text, at);
        mapped
    }

    /// Text that is not a copy of any file's, all standing for one position.
    pub fn pinned(text: &str, at: Position) -> Self {
        let mut mapped = Self::default();
        mapped.push_pinned(text, Some(at));
        mapped
    }

    /// The text, without its map.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its length in bytes.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Whether it has no text.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The map, without its text.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// Appends `text`, which `piece` maps. Pieces are merged where they can be, to keep them few.
    fn push(&mut self, text: &str, piece: Piece) {
        if text.is_empty() {
            return;
        }
        match self.pieces.last() {
            Some(last) if last.is_continued_by(&piece) => {}
            _ => self.pieces.push(piece),
        }
        self.text.push_str(text);
    }

    fn push_copied(&mut self, text: &str, at: Position) {
        let piece = Piece {
            start: self.len(),
            origin: Some(at),
            is_copy: true,
        };
        self.push(text, piece);
    }

    /// Appends text that stands for one position, or for none.
    pub fn push_pinned(&mut self, text: &str, at: Option<Position>) {
        let piece = Piece {
            start: self.len(),
            origin: at,
            is_copy: false,
        };
        self.push(text, piece);
    }

    /// Appends text that dtrun wrote.
    pub fn push_generated(&mut self, text: &str) {
        self.push_pinned(text, None);
    }

    /// Ends a line, at the place where its text ended.
    pub fn push_newline(&mut self) {
        self.push_pinned("\n", self.position(self.len()));
    }

    /// Appends another text, with its map.
    pub fn push_all(&mut self, other: &Self) {
        self.push_range(other, 0..other.len());
    }

    /// Appends a part of another text, with its map.
    pub fn push_range(&mut self, other: &Self, range: Range<usize>) {
        let mut start = range.start;
        while start < range.end {
            let index = other.piece_index(start);
            let end = match other.pieces.get(index + 1) {
                Some(next) => next.start.min(range.end),
                None => range.end,
            };
            let piece = Piece {
                start: self.len(),
                origin: other.position(start),
                is_copy: other.pieces[index].is_copy,
            };
            self.push(&other.text[start..end], piece);
            start = end;
        }
    }

    /// Appends a range of `other` that ends where a line does, and that line's feed if it has one.
    pub(crate) fn push_line(&mut self, other: &Self, line: Range<usize>) {
        self.push_range(other, line.start..(line.end + 1).min(other.len()));
    }

    /// Appends the lines of `other`, each without its first `indent` bytes of white space.
    pub(crate) fn push_unindented(&mut self, other: &Self, indent: usize) {
        for line in line_ranges(&other.text) {
            let cut = indentation(&other.text[line.clone()]).min(indent);
            self.push_line(other, line.start + cut..line.end);
        }
        if !other.text.ends_with('\n') {
            self.push_newline();
        }
    }

    /// A part of it, with its map.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.push_range(self, range);
        slice
    }

    /// The least indentation of its lines that are not blank.
    pub(crate) fn common_indentation(&self) -> Option<usize> {
        let filled = self.text.lines().filter(|line| !line.trim().is_empty());
        filled.map(indentation).min()
    }

    /// The piece that holds `offset`. An offset past the end belongs to the last piece.
    fn piece_index(&self, offset: usize) -> usize {
        self.pieces
            .partition_point(|piece| piece.start <= offset)
            .saturating_sub(1)
    }

    /// Where the byte at `offset` came from, unless dtrun wrote it.
    pub fn position(&self, offset: usize) -> Option<Position> {
        let piece = self.pieces.get(self.piece_index(offset))?;
        let mut position = piece.origin.clone()?;
        if piece.is_copy {
            position.offset += offset - piece.start;
        }
        Some(position)
    }

    /// Where the first text that came from a file is.
    pub fn first_position(&self) -> Option<Position> {
        self.pieces.iter().find_map(|piece| piece.origin.clone())
    }

    /// Like [`Self::position`], but only where the text is a copy of the file's.
    pub(crate) fn exact_position(&self, offset: usize) -> Option<Position> {
        let piece = self.pieces.get(self.piece_index(offset))?;
        if piece.is_copy {
            self.position(offset)
        } else {
            None
        }
    }

    /// The location of a range of it, unless dtrun wrote the start of that.
    pub fn location(&self, range: Range<usize>) -> Option<Location> {
        match self.exact_position(range.start) {
            Some(position) => Some(position.location(range.len())),
            // The length of pinned text says nothing of the length of what it stands for.
            None => Some(self.position(range.start)?.rest_of_line()),
        }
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
