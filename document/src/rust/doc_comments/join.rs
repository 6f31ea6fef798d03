//! Joins an item's fragments into one Markdown text, by rustdoc's rules. See [`join`].

use std::ops::Range;

use super::attributes::Style;
use crate::text::{MappedText, indentation, line_ranges};

/// A fragment whose text has its place.
pub(super) struct Part {
    pub(super) style: Style,
    pub(super) text: MappedText,
}

/// The parts one below another, without the indentation that all of them have.
pub(super) fn join(mut parts: Vec<Part>) -> MappedText {
    for part in &mut parts {
        if part.style == Style::Block {
            part.text = without_stars(&part.text);
        }
    }
    // A comment has a space after its slashes, which an attribute beside it is taken to have too.
    let has_comments = parts.iter().any(|part| part.style != Style::Attribute);
    let attribute_indent = usize::from(has_comments);

    let mut indents = Vec::new();
    for part in &parts {
        if let Some(indent) = part.text.common_indentation() {
            match part.style {
                Style::Attribute => indents.push(indent + attribute_indent),
                Style::Line | Style::Block => indents.push(indent),
            }
        }
    }
    let common_indent = indents.into_iter().min().unwrap_or(0);

    let mut joined = MappedText::default();
    for part in &parts {
        let cut = match part.style {
            Style::Attribute => common_indent.saturating_sub(attribute_indent),
            Style::Line | Style::Block => common_indent,
        };
        joined.push_unindented(&part.text, cut);
    }
    joined
}

/// Takes the column of stars off a block comment, and a first or last line that holds nothing else.
fn without_stars(comment: &MappedText) -> MappedText {
    let text = comment.as_str();
    let mut lines: Vec<_> = line_ranges(text).collect();
    if lines.len() < 2 {
        return comment.clone();
    }
    lines.pop_if(|last| is_only_stars(&text[last.clone()]));

    // The first line starts at the comment's opening, so it is not in the column.
    let column = star_column(text, &lines[1..]);
    let mut bare = MappedText::default();
    for (index, mut range) in lines.into_iter().enumerate() {
        let line = &text[range.clone()];
        if index == 0 {
            if is_only_stars(line) {
                continue;
            }
        } else if let Some(column) = column
            && leading_star(line).is_some()
        {
            range.start += column + 1;
        }
        bare.push_range(comment, range);
        bare.push_newline();
    }
    bare
}

/// Where the first of these lines starts with a star, if all that are not blank do so there.
fn star_column(text: &str, lines: &[Range<usize>]) -> Option<usize> {
    let column = leading_star(&text[lines.first()?.clone()])?;
    for range in lines {
        let line = &text[range.clone()];
        if leading_star(line) != Some(column) && !line.trim().is_empty() {
            return None;
        }
    }
    Some(column)
}

/// The offset of the star that a line starts with, after its indentation.
fn leading_star(line: &str) -> Option<usize> {
    let indent = indentation(line);
    if line[indent..].starts_with('*') {
        Some(indent)
    } else {
        None
    }
}

fn is_only_stars(line: &str) -> bool {
    line.trim().trim_start_matches('*').is_empty()
}
