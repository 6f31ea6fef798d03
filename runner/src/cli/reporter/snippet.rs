//! Draws a message with the lines of source that it is about. [`problem`] and [`finding`] are the
//! entry points.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstyle::Style;

use crate::{
    Finding, Location, Problem, Severity,
    cli::{
        inert::{inert, inline, truncated},
        style::{BAD, GOOD},
    },
};

// A block can make each of these as long as it likes.
const MOST_TITLE_BYTES: usize = 4000;
const MOST_DIFF_LINE_BYTES: usize = 2000;
const MOST_NOTE_BYTES: usize = 20_000;

/// Draws the first line of a problem's message above its source, and the rest below.
pub(super) fn problem(problem: &Problem) -> String {
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let (headline, detail) = problem
        .message
        .split_once('\n')
        .unwrap_or((&problem.message, ""));
    let drawn = draw(level, headline, problem.place(), &[]);
    if detail.is_empty() {
        drawn + "\n"
    } else {
        format!("{drawn}\n{}\n", inert(detail))
    }
}

/// Draws a finding at a place, with its diff and notes. `footer` goes under those, as more notes.
pub(super) fn finding(finding: &Finding, at: &Location, footer: &[String]) -> String {
    let mut drawn = draw(Level::ERROR, &finding.message, at, &finding.labels);
    let margin = margin(at, &finding.labels);
    for line in finding.diff.as_deref().unwrap_or_default().lines() {
        let style = match line.chars().next() {
            Some('-') => BAD,
            Some('+') => GOOD,
            _ => Style::new(),
        };
        let line = inert(truncated(line, MOST_DIFF_LINE_BYTES));
        let _ = write!(drawn, "\n{margin}{style}{line}{style:#}");
    }
    for note in finding.notes.iter().chain(footer) {
        let note = inert(truncated(note, MOST_NOTE_BYTES));
        let note = note.replace('\n', &format!("\n{margin}  "));
        let _ = write!(drawn, "\n{margin}= {note}");
    }
    drawn
}

/// Spaces as wide as the column of line numbers, so that what follows lines up with the source.
fn margin(at: &Location, labels: &[(Location, String)]) -> String {
    let mut last_line = at.line;
    for (place, _) in labels {
        last_line = last_line.max(place.line);
    }
    " ".repeat(last_line.to_string().len() + 1)
}

/// A place to underline.
struct Mark<'a> {
    at: &'a Location,
    /// It may be empty.
    label: &'a str,
    kind: AnnotationKind,
}

fn draw(level: Level, message: &str, at: &Location, labels: &[(Location, String)]) -> String {
    let title = inert(truncated(message, MOST_TITLE_BYTES));
    let mut group = Group::with_title(level.primary_title(title));
    for marks in by_line(marks(at, labels)) {
        group = group.element(marked_line(&marks));
    }
    Renderer::styled().render(&[group])
}

/// The mark at the message's own place, and then one for each label elsewhere that says something.
fn marks<'a>(at: &'a Location, labels: &'a [(Location, String)]) -> Vec<Mark<'a>> {
    let own_label = match labels.iter().find(|(place, _)| place == at) {
        Some((_, label)) => label,
        None => "",
    };
    let mut marks = vec![Mark {
        at,
        label: own_label,
        kind: AnnotationKind::Primary,
    }];
    for (place, label) in labels {
        if place != at && !label.is_empty() {
            marks.push(Mark {
                at: place,
                label,
                kind: AnnotationKind::Context,
            });
        }
    }
    marks
}

/// Gathers the marks that can be drawn under one line, in the order of each line's first mark.
fn by_line(marks: Vec<Mark>) -> Vec<Vec<Mark>> {
    let mut lines: Vec<Vec<Mark>> = Vec::new();
    for mark in marks {
        match lines
            .iter_mut()
            .find(|line| show_same_text(line[0].at, mark.at))
        {
            Some(line) => line.push(mark),
            None => lines.push(vec![mark]),
        }
    }
    lines
}

/// Two places far apart on a long line have different excerpts of it.
fn show_same_text(first: &Location, second: &Location) -> bool {
    first.file == second.file
        && first.line == second.line
        && excerpt_text(first) == excerpt_text(second)
}

fn excerpt_text(at: &Location) -> Option<&str> {
    Some(&at.excerpt.as_ref()?.text)
}

/// One line of source with its marks, or only its place if the line cannot be shown.
fn marked_line(marks: &[Mark]) -> Element<'static> {
    let first = marks[0].at;
    let path = inline(first.file.display());
    let Some(text) = text_from_line_start(first) else {
        let origin = Origin::path(path).line(first.line);
        return origin.char_column(first.column).into();
    };
    let mut snippet = Snippet::source(without_controls(text))
        .path(path)
        .line_start(first.line);
    for mark in marks {
        let Some(excerpt) = &mark.at.excerpt else {
            continue;
        };
        let mut annotation = mark.kind.span(excerpt.marked.clone());
        if !mark.label.is_empty() {
            annotation = annotation.label(inline(mark.label));
        }
        snippet = snippet.annotation(annotation);
    }
    snippet.into()
}

/// The excerpt of a location, unless it was cut from the middle of a long line. The column that a
/// snippet works out for itself would then be wrong.
fn text_from_line_start(at: &Location) -> Option<&str> {
    let excerpt = at.excerpt.as_ref()?;
    let column = excerpt.text[..excerpt.marked.start].chars().count() + 1;
    if column != at.column {
        return None;
    }
    Some(&excerpt.text)
}

/// Each control character becomes as many spaces as it has bytes, which keeps the marks in place.
fn without_controls(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for character in line.chars() {
        if character.is_control() && character != '\t' {
            text.push_str(&" ".repeat(character.len_utf8()));
        } else {
            text.push(character);
        }
    }
    text
}
