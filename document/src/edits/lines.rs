//! Turns changes to fences into edits of their file's lines. [`apply`] is the entry point.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Change, Rewrite};
use crate::{
    markdown::{Fence, scan::without_fence_marks},
    text::{SourceFile, line_ranges, margin_under},
};

/// New text for a range of a file.
struct Edit {
    range: Range<usize>,
    text: String,
}

/// Whether the text to change is written out in the file, and not included or made by a macro.
pub(super) fn is_in_one_piece(rewrite: &Rewrite) -> bool {
    match rewrite.change {
        Change::Info(_) => is_opening_written(&rewrite.fence),
        Change::Body(_) => is_body_in_one_piece(&rewrite.fence),
    }
}

fn is_opening_written(fence: &Fence) -> bool {
    let from_fence = &fence.at.file.text[fence.at.offset..];
    fence.info.is_some() && from_fence.trim_start().starts_with(['`', '~'])
}

/// Whether the lines of a fence follow its opening in the file, one after another.
pub fn is_body_in_one_piece(fence: &Fence) -> bool {
    if !is_opening_written(fence) {
        return false;
    }
    let first_line = fence.at.line() + 1;
    for (index, line) in line_ranges(fence.body.as_str()).enumerate() {
        // The end of a line shows where it came from, since an include may start in its middle.
        let last_byte = line.end.saturating_sub(1).max(line.start);
        let Some(at) = fence.body.position(last_byte) else {
            return false;
        };
        if at.file.path != fence.at.file.path || at.line() != first_line + index {
            return false;
        }
    }
    true
}

/// The file's text with these changes, or `None` if they overlap or do not fit its fences.
pub(super) fn apply(file: &SourceFile, rewrites: &[&Rewrite]) -> Option<String> {
    let mut edits = Vec::new();
    for Rewrite { fence, change } in rewrites {
        match change {
            Change::Info(info) => edits.push(info_edit(file, fence, info)?),
            Change::Body(body) => edits.extend(body_edits(file, fence, body)?),
        }
    }
    edits.sort_by_key(|edit| edit.range.start);

    let mut text = String::new();
    let mut copied = 0;
    for edit in edits {
        text.push_str(file.text.get(copied..edit.range.start)?);
        text.push_str(&edit.text);
        copied = edit.range.end;
    }
    text.push_str(&file.text[copied..]);
    Some(text)
}

fn info_edit(file: &SourceFile, fence: &Fence, new: &str) -> Option<Edit> {
    let old = fence.info.as_ref()?;
    let start = match old.exact_position(0) {
        Some(at) => at.offset,
        // An empty info string has no place of its own.
        None => file.text.len() - without_fence_marks(&file.text[fence.at.offset..]).len(),
    };
    Some(Edit {
        range: start..start + old.len(),
        text: new.to_owned(),
    })
}

/// Lines that stay the same are not touched.
fn body_edits(file: &SourceFile, fence: &Fence, new: &str) -> Option<Vec<Edit>> {
    let old_lines: Vec<_> = fence.body.as_str().lines().collect();
    let new_lines: Vec<_> = new.lines().collect();
    // The opening's line, counted from 1, is the index of the line after it.
    let first = fence.at.line();
    let line_ending = &file.text[file.lines()[first - 1].end..file.lines().get(first)?.start];
    let margin = margin(fence);

    let mut edits = Vec::new();
    for change in capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines) {
        if change.tag() == DiffTag::Equal {
            continue;
        }
        let mut text = String::new();
        for line in &new_lines[change.new_range()] {
            if line.is_empty() {
                text.push_str(margin.trim_end());
            } else {
                text.push_str(&margin);
                text.push_str(line);
            }
            text.push_str(line_ending);
        }
        let replaced = change.old_range();
        let range =
            line_start(file, first + replaced.start)..line_start(file, first + replaced.end);
        edits.push(Edit { range, text });
    }
    Some(edits)
}

/// Where the line at this index starts. One past the last starts at the end of the file.
fn line_start(file: &SourceFile, index: usize) -> usize {
    match file.lines().get(index) {
        Some(line) => line.start,
        None => file.text.len(),
    }
}

/// What stands before the code on each line of a fence: the marks of quotes, lists and comments.
fn margin(fence: &Fence) -> String {
    for line in line_ranges(fence.body.as_str()) {
        if !line.is_empty()
            && let Some(at) = fence.body.exact_position(line.start)
        {
            return at.text_before().to_owned();
        }
    }
    // With no line to copy it from, it follows from what stands before the opening.
    let before = fence.at.text_before();
    margin_under(before).unwrap_or_else(|| before.to_owned())
}
