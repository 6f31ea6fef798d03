//! Takes from a file the lines that an include selects. See [`IncludedFile::excerpt`].

use std::{collections::HashMap, num::ParseIntError, ops::Range, sync::Arc};

use super::syntax::{Include, Kind};
use crate::text::{MappedText, SourceFile, did_you_mean, line_ranges, near_miss};

const ANCHOR_START: &str = "ANCHOR:";
const ANCHOR_END: &str = "ANCHOR_END:";

/// A file with its lines and anchors found, so that many includes of it cost little each.
pub(super) struct IncludedFile {
    text: MappedText,
    /// The range of each line in `text`.
    lines: Vec<Range<usize>>,
    /// The numbers, from 0, of the lines inside each anchor.
    anchors: HashMap<String, Range<usize>>,
}

/// The lines that a selector names.
struct Selection {
    /// Their numbers, from 0.
    lines: Range<usize>,
    /// With an anchor, mdBook leaves out the lines that mark any anchor.
    is_anchor: bool,
}

impl IncludedFile {
    pub(super) fn new(file: &Arc<SourceFile>) -> Self {
        let text = MappedText::of_file(file);
        let lines: Vec<_> = line_ranges(text.as_str()).collect();
        let mut anchors: HashMap<String, Range<usize>> = HashMap::new();
        for (number, range) in lines.iter().enumerate() {
            let line = &text.as_str()[range.clone()];
            // Only an anchor's first start and first end count. With no end, it takes all the rest.
            if let Some(name) = anchor_name(line, ANCHOR_START) {
                let rest = number + 1..lines.len();
                anchors.entry(name.to_owned()).or_insert(rest);
            } else if let Some(name) = anchor_name(line, ANCHOR_END)
                && let Some(anchor) = anchors.get_mut(name)
            {
                anchor.end = anchor.end.min(number);
            }
        }
        Self {
            text,
            lines,
            anchors,
        }
    }

    /// The text that an include of this file stands for, with no final line feed. The error is a
    /// message for the user.
    pub(super) fn excerpt(&self, include: &Include) -> Result<MappedText, String> {
        let selection = match self.select(include.selector) {
            Ok(selection) => selection,
            Err(why) => return Err(format!("`{}` {why}", include.file)),
        };
        let taken = match include.kind {
            Kind::Rustdoc => 0..self.lines.len(),
            Kind::Plain | Kind::Playground => selection.lines.clone(),
        };
        let mut excerpt = MappedText::default();
        let mut is_first = true;
        for number in taken {
            let range = self.lines[number].clone();
            if selection.is_anchor && marks_anchor(&self.text.as_str()[range.clone()]) {
                continue;
            }
            if !is_first {
                excerpt.push_newline();
            }
            is_first = false;
            if !selection.lines.contains(&number) {
                excerpt.push_pinned("# ", self.text.position(range.start));
            }
            excerpt.push_range(&self.text, range);
        }
        Ok(excerpt)
    }

    /// The lines that `N`, `N:M`, `N:`, `:M` or an anchor's name selects.
    fn select(&self, selector: &str) -> Result<Selection, String> {
        let count = self.lines.len();
        if selector.is_empty() {
            return Ok(Selection {
                lines: 0..count,
                is_anchor: false,
            });
        }
        let (first, last) = selector.split_once(':').unwrap_or((selector, selector));
        let Ok(first_line) = number_or(first, 1) else {
            return self.select_anchor(first);
        };
        if let Ok(last_line) = number_or(last, count) {
            // As in mdBook, a range may run past the end, so long as it takes a line.
            let lines = first_line.saturating_sub(1)..last_line.min(count);
            if !lines.is_empty() {
                return Ok(Selection {
                    lines,
                    is_anchor: false,
                });
            }
        }
        Err(format!("has no lines `{selector}`; it has {count}"))
    }

    fn select_anchor(&self, name: &str) -> Result<Selection, String> {
        let Some(lines) = self.anchors.get(name) else {
            let suggestion = near_miss(name, self.anchors.keys().map(String::as_str));
            return Err(format!(
                "has no anchor `{name}`{}",
                did_you_mean(suggestion)
            ));
        };
        Ok(Selection {
            lines: lines.clone(),
            is_anchor: true,
        })
    }
}

fn number_or(text: &str, if_empty: usize) -> Result<usize, ParseIntError> {
    if text.is_empty() {
        Ok(if_empty)
    } else {
        text.parse()
    }
}

fn marks_anchor(line: &str) -> bool {
    anchor_name(line, ANCHOR_START).is_some() || anchor_name(line, ANCHOR_END).is_some()
}

/// The name after `mark` on a line, as in `// ANCHOR: name`.
fn anchor_name<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    let (_, after_mark) = line.split_once(mark)?;
    let name = after_mark.trim_start().split(ends_name).next()?;
    if name.is_empty() { None } else { Some(name) }
}

fn ends_name(character: char) -> bool {
    !character.is_alphanumeric() && !matches!(character, '_' | '-')
}
