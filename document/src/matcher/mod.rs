//! Compares expected text with what a block showed, and mends expected text that is wrong.
//!
//! [`output_matches`] and [`prompt_matches`] decide verdicts, and [`mend_output`] and
//! [`mend_prompt`] make the text that `--bless` writes. Printed text is compared by lines, and a
//! value's `Debug` form by tokens.

mod diff;
mod layout;
mod lines;
mod mend;
mod tree;
mod unordered;
mod value;

use std::collections::HashSet;

pub use self::diff::diff;
use crate::markdown::transcript::{PromptOutput, Strings, is_comment};

impl PromptOutput {
    /// Its value, unless that is `()`, which a transcript need not state.
    fn notable_value(&self) -> Option<&str> {
        match self.value.as_deref() {
            None | Some("()") => None,
            value => value,
        }
    }

    /// As a transcript would give it.
    pub fn text(&self) -> String {
        let mut lines = lines::split(&self.printed);
        lines.extend(self.notable_value());
        lines.join("\n")
    }
}

/// Whether an output fence states this output.
pub fn output_matches(expected: &str, printed: &str) -> bool {
    lines::matches(&lines::split(expected), &lines::split(printed))
}

/// An output fence's text, made right with as many of its wildcards as still match.
pub fn mend_output(expected: &str, printed: &str) -> String {
    lines::mend(&lines::split(expected), &lines::split(printed)).join("\n")
}

/// Whether the text under a prompt states what it showed.
pub fn prompt_matches(expected: &str, shown: &PromptOutput) -> bool {
    let printed = lines::split(&shown.printed);
    let expected = without_comments(expected, &printed);
    if shown.notable_value().is_none() && lines::matches(&expected, &printed) {
        return true;
    }
    let Some(value) = &shown.value else {
        return false;
    };
    for start in possible_value_starts(&expected, &printed) {
        let (expected_printed, expected_value) = expected.split_at(start);
        if lines::matches(lines::trim(expected_printed), &printed)
            && value::matches(&expected_value.join("\n"), value)
        {
            return true;
        }
    }
    false
}

/// A prompt's expected text, made right with as many of its wildcards as still match.
pub fn mend_prompt(expected: &str, shown: &PromptOutput) -> String {
    let printed = lines::split(&shown.printed);
    let expected = without_comments(expected, &printed);
    let Some(value) = shown.notable_value() else {
        return lines::mend(&expected, &printed).join("\n");
    };
    let (expected_printed, expected_value) =
        expected.split_at(likeliest_value_start(&expected, &printed, value));

    let mut mended = lines::mend(expected_printed, &printed).join("\n");
    if !mended.is_empty() {
        mended.push('\n');
    }
    mended.push_str(&mend::value(&expected_value.join("\n"), value));
    // Mending is guesswork, so the plain output stands in where it has failed.
    if prompt_matches(&mended, shown) {
        mended
    } else {
        shown.text()
    }
}

/// Whether [`mend_output`] copies text from the output that is then read as a wildcard. If it copies
/// none, it gives the same for output in which all such text is disguised.
pub fn mending_output_adds_wildcard(expected: &str, printed: &str) -> bool {
    mend_output(expected, printed) != mend_output(expected, &lines::without_wildcards(printed))
}

/// Like [`mending_output_adds_wildcard`], for [`mend_prompt`].
pub fn mending_prompt_adds_wildcard(expected: &str, shown: &PromptOutput) -> bool {
    let disguised = PromptOutput {
        printed: lines::without_wildcards(&shown.printed),
        value: shown.value.as_deref().map(tree::without_wildcards),
    };
    mend_prompt(expected, shown) != mend_prompt(expected, &disguised)
}

/// The lines of a prompt's expected text. A comment is left out unless the prompt prints that line,
/// or it lies inside a string of the value.
fn without_comments<'a>(expected: &'a str, printed: &[&str]) -> Vec<&'a str> {
    let mut printed_comments = HashSet::new();
    for &line in printed {
        if is_comment(line) {
            printed_comments.insert(line);
        }
    }
    let mut strings = Strings::default();
    let mut kept = Vec::new();
    for line in expected.lines().map(str::trim_end) {
        let is_in_string = strings.is_open() && kept.len() > printed.len();
        if is_comment(line) && !printed_comments.contains(line) && !is_in_string {
            continue;
        }
        // Only the value is Rust. A quote in the printed lines before it opens no string.
        if kept.len() >= printed.len() {
            strings.feed(line);
        }
        if !line.is_empty() || !kept.is_empty() {
            kept.push(line);
        }
    }
    while kept.last() == Some(&"") {
        kept.pop();
    }
    kept
}

/// The lines of the expected text at which the printed lines might end and the value begin.
fn possible_value_starts(expected: &[&str], printed: &[&str]) -> Vec<usize> {
    /// Each try reads all the text, so their number is bounded.
    const MOST_GUESSES: usize = 16;
    let mut starts = Vec::new();
    if printed.len() <= expected.len() {
        starts.push(printed.len());
    }
    // With `...` for some printed lines, their number says nothing.
    if expected.contains(&lines::ANY_LINES) {
        // A value starts at the left margin, and only its closing bracket comes back to it.
        let guesses = (1..expected.len())
            .rev()
            .filter(|&line| !expected[line].starts_with([' ', '\t', ')', ']', '}']));
        starts.extend(guesses.take(MOST_GUESSES));
    }
    starts
}

/// Where the value begins in expected text that is wrong. It is best if one side is still right.
fn likeliest_value_start(expected: &[&str], printed: &[&str], value: &str) -> usize {
    for start in possible_value_starts(expected, printed) {
        let (expected_printed, expected_value) = expected.split_at(start);
        if lines::matches(expected_printed, printed)
            || value::matches(&expected_value.join("\n"), value)
        {
            return start;
        }
    }
    // The last line, at least, is taken for the value.
    printed.len().min(expected.len().saturating_sub(1))
}

#[cfg(test)]
mod tests;
