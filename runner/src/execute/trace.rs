//! Separates the harness's records from what a block printed. [`read`] is the entry point.

use dtrun_document::text::line_ranges;
use dtrun_sandbox::Finished;
use unicode_width::UnicodeWidthChar;

use crate::job::{Fault, Source, Spot, Step, Trace, harness::record};

/// What stands before the place in a panic's report.
const PANICKED_AT: &str = " panicked at ";

/// A stretch of standard output or standard error.
enum Piece<'a> {
    Printed(&'a str),
    Record { kind: char, text: &'a str },
}

/// A program, as its panics name it.
struct NamedSource<'a> {
    source: &'a Source,
    /// What the compiler called it.
    file: &'a str,
}

/// `marker` stands around each record, and `file` is what the compiler called the program.
pub(super) fn read(finished: &Finished, marker: &str, source: &Source, file: &str) -> Trace {
    let program = NamedSource { source, file };
    let stdout = String::from_utf8_lossy(&finished.stdout);
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let mut trace = Trace::new(finished.ending.clone());
    for piece in pieces(&stdout, marker) {
        add_from_stdout(&mut trace, &piece, source);
    }
    for piece in pieces(&stderr, marker) {
        add_from_stderr(&mut trace, &piece, &program);
    }

    // Without the harness, or before it starts, only the default hook reports a panic.
    if trace.steps.is_empty()
        && trace.panics.is_empty()
        && let Some(report) = default_report(&stderr).or(default_report(&stdout))
    {
        trace.panics.push(program.fault(report));
    }
    trace
}

/// Text and records alternate. A record that the program did not live to finish is dropped.
fn pieces<'a>(stream: &'a str, marker: &str) -> Vec<Piece<'a>> {
    let parts: Vec<_> = stream.split(marker).collect();
    let mut pieces = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let Some(first) = part.chars().next() else {
            continue;
        };
        if index % 2 == 0 {
            pieces.push(Piece::Printed(part));
        } else if index + 1 < parts.len() {
            pieces.push(Piece::Record {
                kind: first,
                text: &part[first.len_utf8()..],
            });
        }
    }
    pieces
}

/// A block can read its ticket's key and write any record, so one that makes no sense is passed over.
fn add_from_stdout(trace: &mut Trace, piece: &Piece, source: &Source) {
    match (piece, trace.steps.last_mut()) {
        (
            Piece::Record {
                kind: record::STEP,
                text,
            },
            _,
        ) => {
            if let Ok(number) = text.parse()
                && number < source.step_count
            {
                trace.steps.push(Step {
                    number,
                    ..Step::default()
                });
            }
        }
        (
            Piece::Record {
                kind: record::VALUE,
                text,
            },
            Some(step),
        ) => step.output.value = Some((*text).to_owned()),
        (
            Piece::Record {
                kind: record::UNCALLED_MAIN,
                ..
            },
            Some(step),
        ) => step.has_uncalled_main = true,
        (Piece::Record { .. }, _) => {}
        (Piece::Printed(text), Some(step)) => step.output.printed.push_str(text),
        (Piece::Printed(text), None) => trace.stdout.push_str(text),
    }
}

fn add_from_stderr(trace: &mut Trace, piece: &Piece, program: &NamedSource) {
    match *piece {
        Piece::Record {
            kind: record::PANIC,
            text,
        } => {
            let (statement, report) = text.split_once(PANICKED_AT).unwrap_or(("", text));
            let mut panic = program.fault(report);
            // The harness writes 0 until the program has passed a waypoint.
            if let Ok(offset @ 1..) = statement.parse::<usize>() {
                panic.statement = Some(offset);
            }
            trace.panics.push(panic);
        }
        Piece::Record {
            kind: record::ERROR,
            text,
        } => trace.error = Some(program.fault(text)),
        Piece::Record {
            kind: record::UNWOUND,
            ..
        } => trace.unwound = true,
        Piece::Record { .. } => {}
        Piece::Printed(text) => trace.stderr.push_str(text),
    }
}

/// The place and message of the first panic that the standard library's hook has written.
fn default_report(stream: &str) -> Option<&str> {
    let (_, mut report) = stream.split_once(PANICKED_AT)?;
    for what_follows in ["\nnote: run with", "\n\n"] {
        if let Some((before, _)) = report.split_once(what_follows) {
            report = before;
        }
    }
    Some(report)
}

impl NamedSource<'_> {
    /// Reads `FILE:LINE:COLUMN:`, and then the message on the lines after.
    fn fault(&self, report: &str) -> Fault {
        let (place, message) = report.split_once('\n').unwrap_or((report, ""));
        Fault {
            spot: self.spot(place),
            statement: None,
            message: message.to_owned(),
        }
    }

    fn spot(&self, place: &str) -> Option<Spot> {
        let (rest, column) = place.trim_end_matches(':').rsplit_once(':')?;
        let (path, line) = rest.rsplit_once(':')?;
        let line = line.parse().ok()?;
        let column = column.parse().ok()?;
        if path == self.file {
            let offset = offset_of(&self.source.text, line, column)?;
            Some(Spot::Program(offset..offset))
        } else {
            Some(Spot::File {
                path: path.into(),
                line,
                column,
            })
        }
    }
}

/// A panic's column counts cells on a screen from 1, with four for a tab.
fn offset_of(text: &str, line: usize, column: usize) -> Option<usize> {
    let range = line_ranges(text).nth(line.checked_sub(1)?)?;
    let mut cells = 1;
    for (within, character) in text[range.clone()].char_indices() {
        if cells >= column {
            return Some(range.start + within);
        }
        cells += if character == '\t' {
            4
        } else {
            character.width().unwrap_or(1)
        };
    }
    Some(range.end)
}

#[cfg(test)]
mod tests {
    use dtrun_sandbox::Ending;

    use super::*;

    /// Here `|` is the marker.
    fn trace(stdout: &str, stderr: &str) -> Trace {
        let source = Source {
            text: "one\n\t字 two".into(),
            step_count: 2,
            ..Source::default()
        };
        let finished = Finished {
            ending: Ending::Exited(0),
            stdout: stdout.into(),
            stderr: stderr.into(),
        };
        read(&finished, "|", &source, "a.md")
    }

    #[test]
    fn output_belongs_to_the_step_that_was_running() {
        let trace = trace("early|S0|a|V1||S7||S1|b|V2", "");
        let steps: Vec<_> = trace
            .steps
            .iter()
            .map(|step| {
                (
                    step.number,
                    step.output.printed.as_str(),
                    step.output.value.as_deref(),
                )
            })
            .collect();
        assert_eq!(trace.stdout, "early");
        assert_eq!(steps, [(0, "a", Some("1")), (1, "b", None)]);
    }

    #[test]
    fn a_panic_s_column_counts_cells() {
        let trace = trace("|S0|", "|P4 panicked at a.md:2:8:\nboom||U|");
        let panic = &trace.panics[0];
        assert_eq!(
            (&panic.spot, panic.statement),
            (&Some(Spot::Program(9..9)), Some(4))
        );
        assert_eq!((panic.message.as_str(), trace.unwound), ("boom", true));
    }
}
