//! Joins an item's fragments into one Markdown text, by rustdoc's rules.

use super::attributes::Style;
use crate::text::{MappedText, indentation, line_ranges};

pub(super) fn join(fragments: Vec<(Style, MappedText)>) -> MappedText {
    let is_comment = |style: Style| style != Style::Attribute;
    let fragments: Vec<_> = fragments
        .into_iter()
        .map(|(style, text)| {
            (
                style,
                if style == Style::Block {
                    without_stars(&text)
                } else {
                    text
                },
            )
        })
        .collect();
    // A comment has a space after its slashes, which an attribute beside it is taken to have too.
    let has_comments = fragments.iter().any(|(style, _)| is_comment(*style));
    let implied = |style| usize::from(has_comments && !is_comment(style));
    let indent = fragments
        .iter()
        .filter_map(|(style, text)| Some(text.common_indentation()? + implied(*style)))
        .min()
        .unwrap_or(0);

    let mut joined = MappedText::default();
    for (style, text) in &fragments {
        joined.push_unindented(text, indent.saturating_sub(implied(*style)));
    }
    joined
}

/// Takes the column of stars off a block comment.
fn without_stars(text: &MappedText) -> MappedText {
    let line = |range: &std::ops::Range<usize>| &text.as_str()[range.clone()];
    let mut lines: Vec<_> = line_ranges(text.as_str()).collect();
    if lines.len() < 2 {
        return text.clone();
    }
    let is_only_stars =
        |range: &std::ops::Range<usize>| line(range).trim().bytes().all(|byte| byte == b'*');
    lines.pop_if(|last| is_only_stars(last));
    let skipped = usize::from(lines.first().is_some_and(is_only_stars));

    let star =
        |range| Some(indentation(line(range))).filter(|&at| line(range)[at..].starts_with('*'));
    let later = || lines.iter().skip(1);
    let column = later().next().and_then(star).filter(|&column| {
        later().all(|range| star(range) == Some(column) || line(range).trim().is_empty())
    });
    let mut bare = MappedText::default();
    for (number, range) in lines.iter().enumerate().skip(skipped) {
        let cut = column
            .filter(|_| number > 0 && star(range).is_some())
            .map_or(0, |column| column + 1);
        bare.push_range(text, range.start + cut..range.end);
        bare.push_newline();
    }
    bare
}
