//! `--message-format json`. These types are the format, apart from dtrun's own.

use std::fmt::Write;

use dtrun_document::markdown::Block;
use serde::Serialize;

use crate::{Event, Location};

const VERSION: u32 = 1;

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

/// The same JSON, with escapes for what a terminal or a CI runner might act on.
fn written(line: &Line) -> String {
    let json = serde_json::to_string(line).expect("these types always serialize");
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        if character.is_control()
            || matches!(character, '\u{2028}' | '\u{2029}')
            || character == '#' && safe.ends_with('#')
        {
            let _ = write!(safe, "\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}

pub(super) fn event(event: &Event) -> Option<String> {
    let rounded = |duration: std::time::Duration| (duration.as_secs_f64() * 1e4).round() / 1e4;
    Some(written(&match event {
        Event::Verdict(verdict) => Line::Block {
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
            seconds: rounded(verdict.duration),
        },
        Event::Problem(problem) => Line::Problem {
            severity: problem.severity.as_str(),
            place: (&problem.location).into(),
            at: problem.at.as_ref().map(Place::from),
            message: &problem.message,
        },
        Event::Summary(summary) => Line::Summary {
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
                jail: summary.protections.landlock_abi.is_some(),
                landlock_abi: summary.protections.landlock_abi,
                untrusted: summary.protections.untrusted,
            },
            grants: &summary.protections.grants,
            seconds: rounded(summary.duration),
        },
        Event::Activity(_) | Event::Progress { .. } => return None,
    }))
}

/// A line of `dtrun list`.
pub(in crate::cli) fn listed(block: &Block) -> String {
    let at = &block.fence.at;
    written(&Line::Listed {
        file: at.file.shown.display().to_string(),
        line: at.line(),
        expect: block.expect.as_str(),
        transcript: block.transcript.is_some(),
        title: &block.title,
    })
}
