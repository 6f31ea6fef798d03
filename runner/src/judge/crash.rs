//! Says how a run ended, in the terms of expectations.

use std::path::Path;

use dtrun_document::text::units::show_size;
use dtrun_sandbox::{Ending, Limit, Limits, wasm::MAX_MODULE_BYTES};

use super::{Judgement, evidence::Evidence, hints, refusal};
use crate::{
    Failure, Finding, Location,
    config::{Stage, flag_that_raises},
    job::{Fault, Spot, Trace},
};

/// The exit status of a program whose `main` has panicked.
const PANIC_STATUS: i32 = 101;
/// A report names this many of the panics that came before the last.
const MOST_EARLIER_PANICS: usize = 3;

/// How a run ended.
pub(super) enum End<'a> {
    Success,
    /// It was stopped at a limit, and this is its failure.
    Limit(Box<Judgement>),
    Crash(Crash<'a>),
}

/// A program ended unsuccessfully, and not at a limit.
pub(super) struct Crash<'a> {
    evidence: Evidence<'a>,
    trace: &'a Trace,
    pub(super) is_panic: bool,
    /// What it did, to follow "it".
    description: String,
    /// The panic's or error's own message.
    pub(super) message: String,
    pub(super) at: Option<Location>,
}

pub(super) fn end<'a>(evidence: Evidence<'a>, trace: &'a Trace, limits: &Limits) -> End<'a> {
    match trace.ending {
        Ending::Exited(0) => End::Success,
        Ending::Limit(limit) => End::Limit(Box::new(at_limit(limit, limits, Stage::Running))),
        _ => End::Crash(Crash::new(evidence, trace)),
    }
}

/// The failure of a block that was stopped at one of these `limits`.
pub(super) fn at_limit(limit: Limit, limits: &Limits, stage: Stage) -> Judgement {
    let (failure, amount) = match limit {
        Limit::Time => (
            Failure::Timeout,
            format!("{} of time", humantime::format_duration(limits.time)),
        ),
        Limit::Memory => (
            Failure::OutOfMemory,
            format!("{} of memory", show_size(limits.memory)),
        ),
        Limit::Fuel => (Failure::OutOfFuel, format!("{} units of fuel", limits.fuel)),
        Limit::Output => (
            Failure::OutputLimit,
            format!("{} of output", show_size(limits.output)),
        ),
        Limit::Disk => (
            Failure::DiskLimit,
            format!("{} of disk", show_size(limits.disk)),
        ),
        Limit::Threads => (Failure::OutOfMemory, format!("{} threads", limits.threads)),
        Limit::ModuleSize => (
            Failure::OutOfMemory,
            format!("{} for a wasm module", show_size(MAX_MODULE_BYTES as u64)),
        ),
    };
    let what = match stage {
        Stage::Compiling => "compiling this block",
        Stage::Running => "this block",
    };
    let finding = Finding::new(format!("{what} was stopped at the limit of {amount}"), None);
    let mut judgement = Judgement::failed(failure, finding);
    if let Some(flag) = flag_that_raises(limit, stage) {
        judgement.help.push(format!(
            "if it needs more, `{flag}` raises the limit; a directive can only lower it"
        ));
    }
    judgement
}

impl<'a> Crash<'a> {
    fn new(evidence: Evidence<'a>, trace: &'a Trace) -> Self {
        let is_panic = is_panic(evidence, trace);
        let fault = if is_panic {
            trace.panics.last()
        } else {
            trace.error.as_ref()
        };
        let message = match fault {
            Some(fault) => fault.message.clone(),
            None => trace.stderr.trim().to_owned(),
        };
        let description = match (is_panic, fault) {
            (true, Some(_)) => format!("panicked: {message}"),
            (true, None) => "panicked".to_owned(),
            (false, Some(_)) => format!("returned an error: {message}"),
            (false, None) => describe_ending(&trace.ending, &message),
        };
        let at = fault.and_then(|fault| place_of(evidence, fault));
        Self {
            evidence,
            trace,
            is_panic,
            description,
            message,
            at,
        }
    }

    /// Whether the sandbox or the system caused it.
    pub(super) fn is_refusal(&self) -> bool {
        refusal::explains_crash(self.evidence, self.trace)
    }

    /// Whether a `?` at the top level met an error.
    pub(super) fn has_returned_error(&self) -> bool {
        self.trace.error.is_some()
    }

    /// Whether `message=` with this text describes it.
    pub(super) fn says(&self, text: &str) -> bool {
        self.description.contains(text)
            || self.message.contains(text)
            || self
                .trace
                .panics
                .iter()
                .any(|panic| panic.message.contains(text))
    }

    /// Places it here, unless it has a place of its own.
    pub(super) fn place_by_default(&mut self, at: Option<&Location>) {
        if self.at.is_none() {
            self.at = at.cloned();
        }
    }

    /// Makes `judgement` fail for this crash. `expected` is what follows "expected" in the message.
    pub(super) fn report(&self, failure: Failure, expected: &str, judgement: &mut Judgement) {
        let trace = self.trace;
        let mut finding = Finding::new(
            format!("expected {expected}, but it {}", self.description),
            self.at.clone(),
        );
        let earlier_panics = trace.panics.iter().rev().skip(usize::from(self.is_panic));
        for panic in earlier_panics.take(MOST_EARLIER_PANICS) {
            finding.notes.push(format!(
                "note: there was a panic before that: {}",
                panic.message
            ));
        }
        if let Some(Fault {
            spot: Some(Spot::File { path, line, column }),
            ..
        }) = trace.panics.last()
            && self.at.as_ref().is_none_or(|at| at.line != *line)
        {
            finding.notes.push(format!(
                "note: the panic is at {}:{line}:{column}",
                without_commit(path).display()
            ));
        }
        judgement.fail(failure, finding);
        hints::for_run(self.evidence, &trace.all_text(), judgement);
        judgement.output = trace.printed() + &trace.stderr;
    }
}

/// Whether it was a panic that ended a run, and not one that was caught or was on another thread.
fn is_panic(evidence: Evidence, trace: &Trace) -> bool {
    match trace.ending {
        Ending::Exited(PANIC_STATUS) => {
            trace.unwound || (trace.steps.is_empty() && !trace.panics.is_empty())
        }
        Ending::Aborted if !trace.panics.is_empty() => true,
        // Where nothing unwinds, the hook is the only witness. A block may have replaced it, and without the
        // harness there may be no stream for it to write to.
        Ending::Aborted if evidence.is_wasm() => {
            let sets_hook = evidence
                .planned
                .snippets()
                .any(|snippet| snippet.shape.mentions.sets_panic_hook);
            sets_hook || (!evidence.job().source.is_observed() && trace.stderr.is_empty())
        }
        _ => false,
    }
}

/// Describes a crash of which the harness has no record.
fn describe_ending(ending: &Ending, stderr: &str) -> String {
    match ending {
        // The standard library writes this line when a block's own `main` returns `Err`.
        Ending::Exited(status) => match stderr
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("Error: "))
        {
            Some(error) => format!("returned an error: {error}"),
            None => format!("exited with status {status}"),
        },
        Ending::Faulted(how) => format!("crashed ({how})"),
        Ending::Refused(why) => format!("was stopped: {why}"),
        Ending::Aborted | Ending::Limit(_) => "aborted".to_owned(),
    }
}

/// Where a fault happened. If that is not in a visible file, it is the statement that was running.
fn place_of(evidence: Evidence, fault: &Fault) -> Option<Location> {
    if let Some(spot) = &fault.spot
        && let Some(at) = evidence.location(spot)
    {
        return Some(at);
    }
    evidence.word_at(fault.statement?)
}

/// The standard library's paths start with `/rustc/` and the compiler's commit, which say nothing to a reader.
fn without_commit(path: &Path) -> &Path {
    let Ok(rest) = path.strip_prefix("/rustc") else {
        return path;
    };
    let mut parts = rest.components();
    parts.next();
    parts.as_path()
}
