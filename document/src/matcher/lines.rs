//! Matches printed text: `...` alone on a line is any lines, and `[..]` any text within a line.

pub(super) const ANY_LINES: &str = "...";
const ANY_TEXT: &str = "[..]";

/// The lines without what readers cannot see: spaces at their ends, and blank lines at either end.
pub(super) fn split(text: &str) -> Vec<&str> {
    trim(&text.lines().map(str::trim_end).collect::<Vec<_>>()).to_vec()
}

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

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((head, rest)) = pattern.split_once(ANY_TEXT) else {
        return pattern == line;
    };
    let (middle, tail) = rest.rsplit_once(ANY_TEXT).unwrap_or(("", rest));
    let inside = line
        .strip_prefix(head)
        .and_then(|line| line.strip_suffix(tail));
    inside.is_some_and(|inside| {
        middle
            .split(ANY_TEXT)
            .try_fold(inside, |rest, part| Some(rest.split_once(part)?.1))
            .is_some()
    })
}

fn run_matches(patterns: &[&str], lines: &[&str]) -> bool {
    patterns.len() == lines.len()
        && patterns
            .iter()
            .zip(lines)
            .all(|(pattern, line)| line_matches(pattern, line))
}

/// The lines after the first place where `run` matches. The first place always leaves the most
/// for later runs, so nothing is ever tried twice.
fn after<'a, 'b>(run: &[&str], lines: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let last_start = lines.len().checked_sub(run.len())?;
    let start =
        (0..=last_start).find(|&start| run_matches(run, &lines[start..start + run.len()]))?;
    Some(&lines[start + run.len()..])
}

fn runs<'a, 'b>(patterns: &'a [&'b str]) -> Vec<&'a [&'b str]> {
    patterns.split(|line| line.trim() == ANY_LINES).collect()
}

pub(super) fn matches(patterns: &[&str], lines: &[&str]) -> bool {
    let [head, middle @ .., tail] = &runs(patterns)[..] else {
        return run_matches(patterns, lines);
    };
    let Some(end) = lines
        .len()
        .checked_sub(tail.len())
        .filter(|&end| end >= head.len())
    else {
        return false;
    };
    run_matches(head, &lines[..head.len()])
        && run_matches(tail, &lines[end..])
        && middle
            .iter()
            .try_fold(&lines[head.len()..end], |rest, run| after(run, rest))
            .is_some()
}

pub(super) fn mend<'a>(patterns: &[&'a str], lines: &[&'a str]) -> Vec<&'a str> {
    let [head, middle @ .., tail] = &runs(patterns)[..] else {
        return mend_run(patterns, lines);
    };
    let Some(end) = lines
        .len()
        .checked_sub(tail.len())
        .filter(|&end| end >= head.len())
    else {
        return mend_run(patterns, lines);
    };
    let mut mended = mend_run(head, &lines[..head.len()]);
    let mut rest = &lines[head.len()..end];
    for run in middle {
        if let Some(later) = after(run, rest) {
            mended.extend([ANY_LINES].iter().chain(*run));
            rest = later;
        }
    }
    mended.push(ANY_LINES);
    mended.extend(mend_run(tail, &lines[end..]));
    mended
}

/// The actual lines, each replaced by a pattern from nearby that still matches it.
fn mend_run<'a>(patterns: &[&'a str], lines: &[&'a str]) -> Vec<&'a str> {
    const REACH: usize = 32;
    let mut wild = &patterns
        .iter()
        .copied()
        .filter(|pattern| pattern.contains(ANY_TEXT))
        .collect::<Vec<_>>()[..];
    let literal: std::collections::HashSet<_> = patterns.iter().collect();
    let keep = |line: &&'a str| match wild
        .iter()
        .take(REACH)
        .position(|pattern| line_matches(pattern, line))
    {
        Some(found) if !literal.contains(line) => wild
            .split_off(..=found)
            .map_or(*line, |passed| passed[found]),
        _ => *line,
    };
    lines.iter().map(keep).collect()
}
