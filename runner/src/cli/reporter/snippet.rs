//! Draws a message with the lines of source that it is about.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::human::{BAD, GOOD};
use crate::{
    Finding, Location, Problem, Severity,
    cli::console::{inert, inline},
};

pub(super) fn problem(problem: &Problem) -> String {
    let level = if problem.severity == Severity::Error {
        Level::ERROR
    } else {
        Level::WARNING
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

/// `fence` is shown if the finding has no place of its own. `footer` goes under it.
pub(super) fn finding(finding: &Finding, fence: &Location, footer: &[String]) -> String {
    let at = finding.at.as_ref().unwrap_or(fence);
    let mut drawn = draw(Level::ERROR, &finding.message, at, &finding.labels);
    let margin = " ".repeat(
        finding
            .labels
            .iter()
            .map(|(at, _)| at.line)
            .fold(at.line, usize::max)
            .to_string()
            .len()
            + 1,
    );
    for line in finding.diff.iter().flat_map(|diff| diff.lines()) {
        let style = [('-', BAD), ('+', GOOD)]
            .into_iter()
            .find(|(mark, _)| line.starts_with(*mark))
            .map(|(_, style)| style)
            .unwrap_or_default();
        let _ = write!(
            drawn,
            "\n{margin}{style}{}{style:#}",
            inert(&line[..line.floor_char_boundary(2000)])
        );
    }
    for note in finding.notes.iter().chain(footer) {
        let note = inert(&note[..note.floor_char_boundary(20_000)]);
        let _ = write!(
            drawn,
            "\n{margin}= {}",
            note.replace('\n', &format!("\n{margin}  "))
        );
    }
    drawn
}

fn draw(level: Level, message: &str, at: &Location, labels: &[(Location, String)]) -> String {
    let mut group = Group::with_title(
        level.primary_title(inert(&message[..message.floor_char_boundary(4000)])),
    );
    let own_label = labels
        .iter()
        .find(|(other, _)| other == at)
        .map_or("", |(_, text)| text);
    let mut marks = vec![(at, own_label, AnnotationKind::Primary)];
    marks.extend(
        labels
            .iter()
            .filter(|(other, text)| other != at && !text.is_empty())
            .map(|(other, text)| (other, text.as_str(), AnnotationKind::Context)),
    );
    while let Some(&(first, ..)) = marks.first() {
        let line = |at: &Location| {
            (
                at.file.clone(),
                at.line,
                at.excerpt.as_ref().map(|excerpt| excerpt.text.clone()),
            )
        };
        let (together, rest): (Vec<_>, Vec<_>) = marks
            .into_iter()
            .partition(|(other, ..)| line(other) == line(first));
        marks = rest;
        let path = inline(first.file.display());
        // A long line is cut, so the snippet's own column would be wrong.
        let Some(excerpt) = first.excerpt.as_ref().filter(|excerpt| {
            excerpt.text[..excerpt.marked.start].chars().count() + 1 == first.column
        }) else {
            group = group.element(
                Origin::path(path)
                    .line(first.line)
                    .char_column(first.column),
            );
            continue;
        };
        // Each control character becomes as many spaces as it has bytes, which keeps the marks in place.
        let text: String = excerpt
            .text
            .chars()
            .map(|c| {
                if c.is_control() && c != '\t' {
                    " ".repeat(c.len_utf8())
                } else {
                    c.into()
                }
            })
            .collect();
        let annotations = together.into_iter().filter_map(|(at, label, kind)| {
            Some(
                kind.span(at.excerpt.as_ref()?.marked.clone())
                    .label((!label.is_empty()).then(|| inline(label))),
            )
        });
        group = group.element(
            Snippet::source(text)
                .path(path)
                .line_start(first.line)
                .annotations(annotations),
        );
    }
    Renderer::styled().render(&[group])
}
