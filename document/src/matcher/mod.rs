//! Compares expected text with what a block showed, and mends expected text that is wrong.
//!
//! Printed text is compared by lines, and a value's `Debug` form by tokens.

mod layout;
mod lines;
mod mend;
mod tree;
mod unordered;
mod value;

use crate::markdown::transcript::{PromptOutput, is_comment};

impl PromptOutput {
    fn value(&self) -> Option<&str> {
        self.value.as_deref().filter(|value| *value != "()")
    }

    /// As a transcript would give it.
    pub fn text(&self) -> String {
        lines::split(&self.printed)
            .into_iter()
            .chain(self.value())
            .collect::<Vec<_>>()
            .join("\n")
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

/// The lines of a prompt's expected text. A comment is left out unless the prompt prints that line.
fn without_comments<'a>(expected: &'a str, printed: &[&str]) -> Vec<&'a str> {
    let printed_comments: std::collections::HashSet<_> = printed
        .iter()
        .copied()
        .filter(|line| is_comment(line))
        .collect();
    let mut in_string = crate::markdown::transcript::Strings::default();
    let mut lines = Vec::new();
    for line in expected.lines().map(str::trim_end) {
        if !is_comment(line)
            || printed_comments.contains(line)
            || in_string.is_open() && lines.len() > printed.len()
        {
            if lines.len() >= printed.len() {
                in_string.feed(line);
            }
            if !line.is_empty() || !lines.is_empty() {
                lines.push(line);
            }
        }
    }
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines
}

/// Whether the text under a prompt states what it showed.
pub fn prompt_matches(expected: &str, shown: &PromptOutput) -> bool {
    let printed = lines::split(&shown.printed);
    let expected = without_comments(expected, &printed);
    if shown.value().is_none() && lines::matches(&expected, &printed) {
        return true;
    }
    let Some(value) = &shown.value else {
        return false;
    };
    splits(&expected, &printed).any(|at| {
        lines::matches(lines::trim(&expected[..at]), &printed)
            && value::matches(&expected[at..].join("\n"), value)
    })
}

/// Where the printed lines might end and the value begin.
fn splits<'a>(expected: &'a [&str], printed: &[&str]) -> impl Iterator<Item = usize> + 'a {
    const MOST_TRIED: usize = 16;
    let is_elided = expected.contains(&lines::ANY_LINES);
    // A value starts at the left margin, and only its closing bracket comes back to it.
    let starts = (1..expected.len())
        .rev()
        .filter(move |&at| is_elided && !expected[at].starts_with([' ', '\t', ')', ']', '}']));
    (printed.len() <= expected.len())
        .then_some(printed.len())
        .into_iter()
        .chain(starts.take(MOST_TRIED))
}

/// A prompt's expected text, made right with as many of its wildcards as still match.
pub fn mend_prompt(expected: &str, shown: &PromptOutput) -> String {
    let printed = lines::split(&shown.printed);
    let expected = without_comments(expected, &printed);
    let Some(value) = shown.value() else {
        return lines::mend(&expected, &printed).join("\n");
    };
    let fits = |&at: &usize| {
        lines::matches(&expected[..at], &printed)
            || value::matches(&expected[at..].join("\n"), value)
    };
    let last_line = if printed.is_empty() {
        0
    } else {
        expected.len().saturating_sub(1).min(printed.len())
    };
    let at = splits(&expected, &printed).find(fits).unwrap_or(last_line);

    let mut mended = lines::mend(&expected[..at], &printed).join("\n");
    mended.push_str(if mended.is_empty() { "" } else { "\n" });
    mended.push_str(&mend::value(&expected[at..].join("\n"), value));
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

/// Expected text against actual text, a line at a time.
pub fn diff(expected: &str, actual: &str) -> String {
    const MOST_LINES: usize = 60;
    let [expected, actual] = [expected, actual].map(lines::split);
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_millis(200))
        .diff_slices(&expected, &actual);
    let mut shown = Vec::new();
    for group in diff.grouped_ops(3) {
        shown.extend((!shown.is_empty()).then(|| "  [...]".to_owned()));
        shown.extend(
            group
                .iter()
                .flat_map(|op| diff.iter_changes(op))
                .map(|change| format!("{} {}", change.tag(), change.value())),
        );
    }
    if shown.len() > MOST_LINES {
        let rest = shown.drain(MOST_LINES..).count();
        shown.push(format!("  [{rest} more lines]"));
    }
    shown.join("\n")
}

#[cfg(test)]
mod tests;
