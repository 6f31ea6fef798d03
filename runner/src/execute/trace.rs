//! Separates the harness's records from what a block printed.

use dtrun_document::{markdown::transcript::PromptOutput, text::line_ranges};
use dtrun_sandbox::Finished;
use unicode_width::UnicodeWidthChar;

use super::{Fault, Spot, Trace};
use crate::plan::program::{Program, harness::record};

enum Piece<'a> {
    Printed(&'a str),
    Record(char, &'a str),
}

/// Text and records alternate. A record that the program did not live to finish is dropped.
fn pieces<'a>(stream: &'a str, marker: &str) -> Vec<Piece<'a>> {
    let parts: Vec<_> = stream.split(marker).collect();
    let piece = |(index, part): (usize, &&'a str)| match part.chars().next()? {
        _ if index % 2 == 0 => Some(Piece::Printed(part)),
        kind => (index + 1 < parts.len()).then(|| Piece::Record(kind, &part[kind.len_utf8()..])),
    };
    parts.iter().enumerate().filter_map(piece).collect()
}

/// `file` is what the compiler called the program.
pub(super) fn read(finished: &Finished, marker: &str, program: &Program, file: &str) -> Trace {
    let [stdout, stderr] =
        [&finished.stdout, &finished.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let mut trace = Trace {
        ending: finished.ending.clone(),
        steps: Vec::new(),
        steps_with_uncalled_main: Vec::new(),
        stdout: String::new(),
        stderr: String::new(),
        panics: Vec::new(),
        unwound: false,
        error: None,
    };
    for piece in pieces(&stdout, marker) {
        match (piece, trace.steps.last_mut()) {
            (Piece::Record(record::STEP, number), _) => {
                trace.steps.extend(
                    number
                        .parse()
                        .ok()
                        .filter(|&step| step < program.steps.len())
                        .map(|step| (step, PromptOutput::default())),
                );
            }
            (Piece::Record(record::VALUE, value), Some((_, shown))) => {
                shown.value = Some(value.to_owned());
            }
            (Piece::Record(record::UNCALLED_MAIN, _), Some((step, _))) => {
                trace.steps_with_uncalled_main.push(*step);
            }
            (Piece::Printed(text), Some((_, shown))) => shown.printed.push_str(text),
            (Piece::Printed(text), None) => trace.stdout.push_str(text),
            (Piece::Record(..), _) => {}
        }
    }
    for piece in pieces(&stderr, marker) {
        match piece {
            Piece::Record(record::PANIC, text) => {
                let (statement, text) = text.split_once(" panicked at ").unwrap_or(("", text));
                let statement = statement.parse().ok().filter(|&offset| offset > 0);
                trace.panics.push(Fault {
                    statement,
                    ..fault(text, program, file)
                });
            }
            Piece::Record(record::ERROR, text) => trace.error = Some(fault(text, program, file)),
            Piece::Record(record::UNWOUND, _) => trace.unwound = true,
            Piece::Printed(text) => trace.stderr.push_str(text),
            Piece::Record(..) => {}
        }
    }
    // Without the harness, or before it starts, only the default hook reports a panic.
    if trace.steps.is_empty() && trace.panics.is_empty() {
        let report = [&stderr, &stdout]
            .into_iter()
            .find_map(|text| text.split_once(" panicked at "));
        let end = |text: &str| {
            ["\nnote: run with", "\n\n"]
                .into_iter()
                .filter_map(|after| text.find(after))
                .min()
                .unwrap_or(text.len())
        };
        trace
            .panics
            .extend(report.map(|(_, text)| fault(&text[..end(text)], program, file)));
    }
    trace
}

/// Reads `FILE:LINE:COLUMN:`, then the message on the lines after.
fn fault(text: &str, program: &Program, file: &str) -> Fault {
    let (place, message) = text.split_once('\n').unwrap_or((text, ""));
    let mut fields = place.trim_end_matches(':').rsplitn(3, ':');
    let mut number = || fields.next()?.parse::<usize>().ok();
    let spot = number()
        .zip(number())
        .and_then(|(column, line)| match fields.next()? {
            path if path == file => {
                offset(program.text.as_str(), line, column).map(|at| Spot::Program(at..at))
            }
            path => Some(Spot::File {
                path: path.into(),
                line,
                column,
            }),
        });
    Fault {
        spot,
        statement: None,
        message: message.to_owned(),
    }
}

/// A panic's column counts cells on a screen, with four for a tab.
fn offset(text: &str, line: usize, column: usize) -> Option<usize> {
    let range = line_ranges(text).nth(line.checked_sub(1)?)?;
    let mut cells = 1;
    let within = text[range.clone()].find(|character: char| {
        let reached = cells >= column;
        cells += if character == '\t' {
            4
        } else {
            character.width().unwrap_or(1)
        };
        reached
    });
    Some(range.start + within.unwrap_or(range.len()))
}
