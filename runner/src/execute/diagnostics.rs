//! Turns rustc's diagnostics into [`Message`]s, whose places are offsets in one program.

use std::cmp::Reverse;

use dtrun_targets::{Compiled, Diagnostic, DiagnosticSpan, Level};

use crate::job::{Label, Message, Spot};

/// A trait that is implemented twice, and a method or constant that is defined twice.
const CONFLICTS: [&str; 3] = ["E0119", "E0201", "E0592"];

/// Says whether a span lies in the text of the program that a message is for.
pub(super) type IsInProgram<'a> = &'a dyn Fn(&DiagnosticSpan) -> bool;

pub(super) fn message(diagnostic: &Diagnostic, is_in_program: IsInProgram) -> Message {
    let mut spans: Vec<_> = diagnostic.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    // Of two definitions that conflict, rustc may point at either. The later one is at fault.
    if diagnostic
        .code()
        .is_some_and(|code| CONFLICTS.contains(&code))
    {
        spans.sort_by_key(|span| Reverse(outermost_offset(span, is_in_program)));
    }

    // An error at code generation lies in a generic function, but its caller is the cause.
    let mut callers = Vec::new();
    let mut in_notes = Vec::new();
    for child in &diagnostic.children {
        if child.message.contains("while instantiating") {
            callers.extend(&child.spans);
        } else {
            in_notes.extend(&child.spans);
        }
    }

    let mut involves = Vec::new();
    for span in callers.iter().chain(&spans).chain(&in_notes) {
        involves.extend(outermost_offset(span, is_in_program));
    }
    let mut labels = Vec::new();
    for span in spans {
        labels.push(Label {
            spot: spot(span, is_in_program),
            remark: span.label.clone().unwrap_or_default(),
        });
    }
    for span in callers {
        labels.push(Label {
            spot: spot(span, is_in_program),
            remark: "instantiated here".to_owned(),
        });
    }
    Message {
        text: diagnostic.message.clone(),
        code: diagnostic.code().map(str::to_owned),
        labels,
        notes: notes(diagnostic),
        involves,
    }
}

pub(super) fn errors(compiled: &Compiled) -> impl Iterator<Item = &Diagnostic> {
    compiled
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.level == Level::Error)
}

/// All the words of a diagnostic, without its places.
pub(super) fn full_text(diagnostic: &Diagnostic) -> String {
    message(diagnostic, &|_| false).full_text()
}

/// All that rustc said against a crate, for when no block is at fault.
pub(super) fn all_errors(compiled: &Compiled) -> String {
    let mut texts: Vec<_> = errors(compiled).map(full_text).collect();
    texts.push(compiled.other_output.clone());
    texts.join("\n").trim().to_owned()
}

/// The offset in the program of a span, or of the outermost macro call that it came from.
fn outermost_offset(span: &DiagnosticSpan, is_in_program: IsInProgram) -> Option<usize> {
    let outermost = span
        .with_callers()
        .filter(|span| is_in_program(span))
        .last()?;
    Some(outermost.byte_start)
}

/// The place to show for a span: the innermost one in the program, if it has any there.
fn spot(span: &DiagnosticSpan, is_in_program: IsInProgram) -> Spot {
    match span.with_callers().find(|span| is_in_program(span)) {
        Some(own) => Spot::Program(own.byte_start..own.byte_end),
        None => Spot::File {
            path: span.file_name.clone().into(),
            line: span.line_start,
            column: span.column_start,
        },
    }
}

fn notes(diagnostic: &Diagnostic) -> Vec<String> {
    let mut notes = Vec::new();
    for child in &diagnostic.children {
        // Such a note only makes sense beside the source that it points at.
        if child.level == Level::Note && !child.spans.is_empty() && child.message.ends_with(" here")
        {
            continue;
        }
        let note = note(child);
        // The reader never wrote the harness's names, and cannot use them.
        if !note.contains("__dtrun") && notes.last() != Some(&note) {
            notes.push(note);
        }
    }
    notes
}

/// A note or some advice on one line, with its suggestion if that is short.
fn note(child: &Diagnostic) -> String {
    let level = if child.level == Level::Help {
        "help"
    } else {
        "note"
    };
    let mut note = format!("{level}: {}", child.message);
    for span in &child.spans {
        if let Some(remark) = &span.label {
            note.extend(["; ", remark]);
        }
    }
    if let [span] = &child.spans[..]
        && let Some(suggestion) = span.suggested_replacement.as_deref().map(str::trim)
        && !suggestion.is_empty()
        && !suggestion.contains('\n')
    {
        note.extend([": `", suggestion, "`"]);
    }
    note
}
