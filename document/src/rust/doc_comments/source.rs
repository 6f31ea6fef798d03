//! A file in which docs may be written, with its outline.

use std::sync::Arc;

use super::{attributes::Fragment, outline::Outline};
use crate::text::{MappedText, SourceFile, line_ranges};

/// A file that the compiler reads, and what is in it if it is Rust.
pub(super) struct Source {
    pub(super) file: Arc<SourceFile>,
    /// The text that the outline's ranges are in.
    pub(super) text: MappedText,
    pub(super) outline: Outline,
}

impl Source {
    /// The text of one of its fragments, mapped as closely as its escapes allow.
    pub(super) fn mapped(&self, fragment: &Fragment) -> MappedText {
        let written = &self.text.as_str()[fragment.range.clone()];
        let mut start = fragment.range.start;
        if written != fragment.text
            && let Some(quote) = written.find('"')
        {
            start += quote + 1;
        }
        if self.text.as_str()[start..].starts_with(&fragment.text) {
            return self.text.slice(start..start + fragment.text.len());
        }

        // With escapes the columns are lost. The lines are not, unless one escape is a line feed.
        let lines_agree = written.matches('\n').count() == fragment.text.matches('\n').count();
        let mut written_lines = line_ranges(written);
        let mut mapped = MappedText::default();
        for line in fragment.text.split_inclusive('\n') {
            let offset = match written_lines.next() {
                Some(written_line) if lines_agree => fragment.range.start + written_line.start,
                _ => start,
            };
            mapped.push_pinned(line, self.text.position(offset));
        }
        mapped
    }

    /// How many of the names in an item's path are also near the end of this file's.
    pub(super) fn likeness(&self, item_path: &[&str]) -> usize {
        let file = self.file.path.with_extension("");
        let mut shared = 0;
        for &name in item_path {
            // One more than the item's path is looked at, for the `mod` of `name/mod.rs`.
            let mut last_parts = file.iter().rev().take(item_path.len() + 1);
            if last_parts.any(|part| part == name) {
                shared += 1;
            }
        }
        shared
    }
}
