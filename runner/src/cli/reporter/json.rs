//! `--message-format json`: an object a line, on standard output.
//!
//! The types here are the format, as `docs/ci.md` gives it. They are apart from dtrun's own, so that
//! those can change without changing it.

use std::{fmt::Write, time::Duration};

use serde::Serialize;

use super::format::ReportFormat;
use crate::{Event, ListedBlock, Location, Problem, Summary, Verdict, cli::console::Console};

/// The version of the format. Adding a field or a type of line does not change it.
const VERSION: u32 = 1;

pub(super) struct Json<'a> {
    console: &'a Console,
}

impl<'a> Json<'a> {
    pub(super) fn new(console: &'a Console) -> Self {
        Self { console }
    }
}

impl ReportFormat for Json<'_> {
    fn event(&mut self, event: &Event) {
        let line = match event {
            Event::Verdict(verdict) => Line::block(verdict),
            Event::Problem(problem) => Line::problem(problem),
            Event::Summary(summary) => Line::summary(summary),
            Event::Listed(block) => Line::listed(block),
            Event::Activity(_) | Event::Progress { .. } | Event::Edited(_) => return,
        };
        let json = serde_json::to_string(&line).expect("these types always serialize");
        self.console.out(&inert_json(&json));
    }
}

/// One line of the output.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Block {
        file: String,
        line: usize,
        platform: &'a str,
        expect: &'a str,
        status: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'a str>,
        ran: bool,
        cached: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        at: Option<Place>,
        #[serde(skip_serializing_if = "String::is_empty")]
        message: String,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        help: &'a [String],
        title: &'a str,
        seconds: f64,
    },
    Problem {
        severity: &'a str,
        #[serde(flatten)]
        place: Place,
        #[serde(skip_serializing_if = "Option::is_none")]
        at: Option<Place>,
        message: &'a str,
    },
    Summary {
        version: u32,
        blocks: usize,
        passed: usize,
        failed: usize,
        skipped: usize,
        cache_hits: usize,
        compiled: usize,
        warnings: usize,
        ran: usize,
        links: usize,
        errors: usize,
        success: bool,
        notes: &'a [String],
        protections: Protections,
        grants: &'a [String],
        seconds: f64,
    },
    Listed {
        file: String,
        line: usize,
        expect: &'a str,
        transcript: bool,
        title: &'a str,
    },
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: usize,
    column: usize,
}

#[derive(Serialize)]
struct Protections {
    jail: bool,
    landlock_abi: Option<u8>,
    untrusted: bool,
}

impl From<&Location> for Place {
    fn from(at: &Location) -> Self {
        Self {
            file: at.file.display().to_string(),
            line: at.line,
            column: at.column,
        }
    }
}

impl<'a> Line<'a> {
    fn block(verdict: &'a Verdict) -> Self {
        Self::Block {
            file: verdict.location.file.display().to_string(),
            line: verdict.location.line,
            platform: &verdict.platform,
            expect: verdict.expect.as_str(),
            status: verdict.status.as_str(),
            reason: verdict.status.reason(),
            ran: verdict.ran,
            cached: verdict.cached,
            at: verdict.at().map(Place::from),
            message: verdict.message(),
            help: &verdict.help,
            title: &verdict.title,
            seconds: rounded_seconds(verdict.duration),
        }
    }

    fn problem(problem: &'a Problem) -> Self {
        Self::Problem {
            severity: problem.severity.as_str(),
            place: Place::from(&problem.location),
            at: problem.at.as_ref().map(Place::from),
            message: &problem.message,
        }
    }

    fn summary(summary: &'a Summary) -> Self {
        Self::Summary {
            version: VERSION,
            blocks: summary.blocks,
            passed: summary.passed,
            failed: summary.failed,
            skipped: summary.skipped,
            cache_hits: summary.cache_hits,
            compiled: summary.compiled,
            warnings: summary.warnings,
            ran: summary.ran,
            links: summary.links,
            errors: summary.errors,
            success: summary.success,
            notes: &summary.notes,
            protections: Protections {
                jail: summary.protections.jail,
                landlock_abi: summary.protections.landlock_abi,
                untrusted: summary.protections.untrusted,
            },
            grants: &summary.protections.grants,
            seconds: rounded_seconds(summary.duration),
        }
    }

    fn listed(block: &'a ListedBlock) -> Self {
        Self::Listed {
            file: block.location.file.display().to_string(),
            line: block.location.line,
            expect: block.expect.as_str(),
            transcript: block.is_transcript,
            title: &block.title,
        }
    }
}

/// A time in seconds, to four decimal places.
fn rounded_seconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1e4).round() / 1e4
}

/// The same JSON, with escapes for what a terminal or a CI runner might act on. Such characters can
/// only be inside strings, where an escape means the same.
fn inert_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        let needs_escape = match character {
            '\u{2028}' | '\u{2029}' => true,
            // The commands of several CI runners start with `##`.
            '#' => safe.ends_with('#'),
            _ => character.is_control(),
        };
        if needs_escape {
            let _ = write!(safe, "\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}
