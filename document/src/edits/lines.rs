//! Turns a change to a fence into edits of its file's lines.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Change, Rewrite};
use crate::{
    markdown::Fence,
    text::{SourceFile, line_ranges},
};

type Edit = (Range<usize>, String);

/// Whether the text to change is written out in the file, and not included or made by a macro.
pub(super) fn is_in_one_piece(Rewrite { fence, change }: &Rewrite) -> bool {
    match change {
        Change::Info(_) => is_opening_written(fence),
        Change::Body(_) => is_body_in_one_piece(fence),
    }
}

fn is_opening_written(fence: &Fence) -> bool {
    fence.info.is_some()
        && fence.at.file.text[fence.at.offset..]
            .trim_start()
            .starts_with(['`', '~'])
}

/// Whether the lines of a fence follow its opening in the file, one after another.
pub fn is_body_in_one_piece(fence: &Fence) -> bool {
    let opening = fence.at.line();
    let is_own_line = |(number, line): (usize, Range<usize>)| {
        let place = fence
            .body
            .position(line.end.saturating_sub(1).max(line.start));
        place.is_some_and(|at| {
            at.file.path == fence.at.file.path && at.line() == opening + 1 + number
        })
    };
    is_opening_written(fence)
        && line_ranges(fence.body.as_str())
            .enumerate()
            .all(is_own_line)
}

pub(super) fn apply(file: &SourceFile, rewrites: &[&Rewrite]) -> Option<String> {
    let mut edits = Vec::new();
    for Rewrite { fence, change } in rewrites {
        match change {
            Change::Info(info) => edits.push(info_edit(file, fence, info)?),
            Change::Body(body) => edits.extend(body_edits(file, fence, body)?),
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut copied) = (String::new(), 0);
    for (range, new) in edits {
        text.extend([file.text.get(copied..range.start)?, &new]);
        copied = range.end;
    }
    text.push_str(&file.text[copied..]);
    Some(text)
}

fn info_edit(file: &SourceFile, fence: &Fence, new: &str) -> Option<Edit> {
    let old = fence.info.as_ref()?;
    let after_marks = || {
        file.text.len()
            - file.text[fence.at.offset..]
                .trim_start()
                .trim_start_matches(['`', '~'])
                .len()
    };
    let start = old
        .exact_position(0)
        .map_or_else(after_marks, |at| at.offset);
    Some((start..start + old.len(), new.to_owned()))
}

/// What stands before the code on each line of a fence: the marks of quotes, lists and comments.
fn margin(file: &SourceFile, fence: &Fence) -> String {
    let lines = line_ranges(fence.body.as_str()).filter(|line| !line.is_empty());
    let of_body = lines
        .filter_map(|line| fence.body.exact_position(line.start))
        .map(|at| file.text[file.lines()[at.line() - 1].start..at.offset].to_owned())
        .next();
    of_body.unwrap_or_else(|| {
        let before = &file.text[file.lines()[fence.at.line() - 1].start..fence.at.offset];
        crate::text::margin_under(before).unwrap_or_else(|| before.to_owned())
    })
}

/// Lines that stay the same are not touched.
fn body_edits(file: &SourceFile, fence: &Fence, new: &str) -> Option<Vec<Edit>> {
    let (old, new): (Vec<_>, Vec<_>) =
        (fence.body.as_str().lines().collect(), new.lines().collect());
    let (first, margin) = (fence.at.line(), margin(file, fence));
    let start_of = |number: usize| {
        file.lines()
            .get(first + number)
            .map_or(file.text.len(), |line| line.start)
    };
    let ending = &file.text[file.lines()[first - 1].end..file.lines().get(first)?.start];
    let write = |line: &&str| {
        if line.is_empty() {
            format!("{}{ending}", margin.trim_end())
        } else {
            format!("{margin}{line}{ending}")
        }
    };
    let changes = capture_diff_slices(Algorithm::Patience, &old, &new)
        .into_iter()
        .filter(|change| change.tag() != DiffTag::Equal);
    Some(
        changes
            .map(|change| {
                (
                    start_of(change.old_range().start)..start_of(change.old_range().end),
                    new[change.new_range()].iter().map(write).collect(),
                )
            })
            .collect(),
    )
}
