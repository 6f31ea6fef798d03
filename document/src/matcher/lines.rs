//! Matches printed text: `...` alone on a line is any lines, and `[..]` any text within a line.
//!
//! A *pattern* is a line of expected text, and a *run* is the patterns between two `...`s.

use std::collections::HashSet;

pub(super) const ANY_LINES: &str = "...";
const ANY_TEXT: &str = "[..]";

/// The lines without what readers cannot see: spaces at their ends, and blank lines at either end.
pub(super) fn split(text: &str) -> Vec<&str> {
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    trim(&lines).to_vec()
}

/// The lines without the blank ones at either end.
pub(super) fn trim<'a, 'b>(mut lines: &'a [&'b str]) -> &'a [&'b str] {
    while let ["", rest @ ..] | [rest @ .., ""] = lines {
        lines = rest;
    }
    lines
}

/// The text with other marks in place of all that a pattern would read as a wildcard.
pub(super) fn without_wildcards(text: &str) -> String {
    let mut disguised = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim() == ANY_LINES {
            disguised.push_str(&line.replace('.', "_"));
        } else {
            disguised.push_str(&line.replace(ANY_TEXT, "[__]"));
        }
    }
    disguised
}

pub(super) fn matches(patterns: &[&str], lines: &[&str]) -> bool {
    let [head, middle @ .., tail] = &runs(patterns)[..] else {
        return run_matches(patterns, lines);
    };
    if lines.len() < head.len() + tail.len() {
        return false;
    }
    let tail_start = lines.len() - tail.len();
    if !run_matches(head, &lines[..head.len()]) || !run_matches(tail, &lines[tail_start..]) {
        return false;
    }
    let mut rest = &lines[head.len()..tail_start];
    for run in middle {
        match lines_after(run, rest) {
            Some(later) => rest = later,
            None => return false,
        }
    }
    true
}

/// Patterns that match the lines, with as many of the old ones' wildcards as can stay.
pub(super) fn mend<'a>(patterns: &[&'a str], lines: &[&'a str]) -> Vec<&'a str> {
    let [head, middle @ .., tail] = &runs(patterns)[..] else {
        return mend_run(patterns, lines);
    };
    if lines.len() < head.len() + tail.len() {
        return mend_run(patterns, lines);
    }
    let tail_start = lines.len() - tail.len();
    let mut mended = mend_run(head, &lines[..head.len()]);
    let mut rest = &lines[head.len()..tail_start];
    // A run in the middle has no fixed place, so one that matches nowhere is dropped.
    for run in middle {
        if let Some(later) = lines_after(run, rest) {
            mended.push(ANY_LINES);
            mended.extend_from_slice(run);
            rest = later;
        }
    }
    mended.push(ANY_LINES);
    mended.extend(mend_run(tail, &lines[tail_start..]));
    mended
}

/// With no `...` there is one run. Otherwise the first and the last are tied to the ends of the text.
fn runs<'a, 'b>(patterns: &'a [&'b str]) -> Vec<&'a [&'b str]> {
    patterns.split(|line| line.trim() == ANY_LINES).collect()
}

/// The lines after the first place where `run` matches. The first place always leaves the most
/// for later runs, so nothing is ever tried twice.
fn lines_after<'a, 'b>(run: &[&str], lines: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let last_start = lines.len().checked_sub(run.len())?;
    for start in 0..=last_start {
        let end = start + run.len();
        if run_matches(run, &lines[start..end]) {
            return Some(&lines[end..]);
        }
    }
    None
}

fn run_matches(run: &[&str], lines: &[&str]) -> bool {
    let mut pairs = run.iter().zip(lines);
    run.len() == lines.len() && pairs.all(|(pattern, line)| line_matches(pattern, line))
}

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((head, after_head)) = pattern.split_once(ANY_TEXT) else {
        return pattern == line;
    };
    let (middle, tail) = after_head.rsplit_once(ANY_TEXT).unwrap_or(("", after_head));
    let Some(without_head) = line.strip_prefix(head) else {
        return false;
    };
    let Some(mut rest) = without_head.strip_suffix(tail) else {
        return false;
    };
    for part in middle.split(ANY_TEXT) {
        match rest.split_once(part) {
            Some((_, later)) => rest = later,
            None => return false,
        }
    }
    true
}

/// The actual lines, each replaced by a pattern from nearby that still matches it.
fn mend_run<'a>(run: &[&'a str], lines: &[&'a str]) -> Vec<&'a str> {
    /// How many patterns each line is tried against, which keeps mending linear.
    const REACH: usize = 32;
    let mut with_wildcards = run.to_vec();
    with_wildcards.retain(|pattern| pattern.contains(ANY_TEXT));
    let written_out: HashSet<_> = run.iter().collect();

    let mut unused = &with_wildcards[..];
    let mut mended = Vec::new();
    for line in lines {
        let mut nearby = unused.iter().take(REACH);
        // A line that the author wrote out stays so, and uses up no pattern.
        if !written_out.contains(line)
            && let Some(index) = nearby.position(|pattern| line_matches(pattern, line))
        {
            mended.push(unused[index]);
            unused = &unused[index + 1..];
        } else {
            mended.push(*line);
        }
    }
    mended
}
