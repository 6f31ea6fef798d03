//! Text that remembers where it came from.

mod edition;
mod file;
mod location;
mod mapped;
pub mod paths;
mod problem;
pub mod units;

use std::ops::Range;

pub use edition::Edition;
pub use file::{Position, SourceFile};
pub use location::{Excerpt, Location};
pub use mapped::{MappedText, Piece};
pub use problem::{Problem, Severity};

/// The range of each line, without its line feed.
pub fn line_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split_inclusive('\n').scan(0, |start, line| {
        let range = *start..*start + line.strip_suffix('\n').unwrap_or(line).len();
        *start += line.len();
        Some(range)
    })
}

/// How many bytes of spaces and tabs a line starts with.
pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The candidate that `word` is most likely a misspelling of.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.chars().count() / 4).clamp(1, 4);
    let similar = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed * 4);
    nearest(word, similar).filter(|candidate| distance(word, candidate) <= allowed)
}

/// The candidate most like `word`, however unlike.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .min_by_key(|candidate| distance(word, candidate))
}

fn distance(a: &str, b: &str) -> usize {
    let start = |text: &str| {
        text.chars()
            .take(100)
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    strsim::osa_distance(&start(a), &start(b))
}

/// The end of a message that suggests a word, if there is one.
pub fn did_you_mean(suggestion: Option<impl std::fmt::Display>) -> String {
    suggestion
        .map(|word| format!("; did you mean `{word}`?"))
        .unwrap_or_default()
}

/// `count` with its noun: "1 block", "2 blocks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of a list that may be long.
pub fn abridged(names: &[String]) -> String {
    const MOST: usize = 8;
    let shown = names[..names.len().min(MOST)].join(", ");
    if names.len() > MOST {
        format!("{shown} and {} more", names.len() - MOST)
    } else {
        shown
    }
}

/// What keeps later lines inside the lists and quotes that `marks` opens, if that is all it holds.
pub fn margin_under(marks: &str) -> Option<String> {
    let is_list_mark = |word: &str| {
        matches!(word, "-" | "+" | "*")
            || word
                .strip_suffix(['.', ')'])
                .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let is_only_marks = marks
        .split([' ', '\t', '>'])
        .all(|word| word.is_empty() || is_list_mark(word));
    is_only_marks.then(|| {
        marks
            .chars()
            .map(|c| if c == '>' || c == '\t' { c } else { ' ' })
            .collect()
    })
}
