//! Lines, and what they start with.

use std::ops::Range;

/// The range of each line, without its line feed.
pub fn line_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next_start = 0;
    text.split_inclusive('\n').map(move |line| {
        let start = next_start;
        next_start += line.len();
        start..start + line.strip_suffix('\n').unwrap_or(line).len()
    })
}

/// How many bytes of spaces and tabs a line starts with.
pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// What later lines must start with to stay inside the lists and quotes that `marks` opens.
/// For `> 1. ` that is `>    `. It is `None` if `marks` holds anything but such marks.
pub(crate) fn margin_under(marks: &str) -> Option<String> {
    for word in marks.split([' ', '\t', '>']) {
        if !word.is_empty() && !is_list_mark(word) {
            return None;
        }
    }
    let mut margin = String::new();
    for character in marks.chars() {
        match character {
            '>' | '\t' => margin.push(character),
            _ => margin.push(' '),
        }
    }
    Some(margin)
}

fn is_list_mark(word: &str) -> bool {
    match word.strip_suffix(['.', ')']) {
        Some(number) => number.parse::<u32>().is_ok(),
        None => matches!(word, "-" | "+" | "*"),
    }
}
