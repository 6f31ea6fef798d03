//! Says how a run ended, in the terms of expectations.

use dtrun_document::text::units::show_size;
use dtrun_sandbox::{Ending, Limit, Limits, wasm::MAX_MODULE_BYTES};
use dtrun_targets::Execution;

use super::{Judgement, hints, places};
use crate::{
    Failure, Finding, Location,
    execute::{Spot, Trace},
    plan::Unit,
};

/// How the system says that it refuses, or cannot do, what was asked. A program's own words, such
/// as "permission denied", are not among them.
const REFUSALS: &[&str] = &[
    "kind: PermissionDenied, message:",
    "kind: Unsupported, message:",
    "Operation not permitted (os error",
    "Permission denied (os error",
    "Function not implemented (os error",
    "Operation not supported (os error",
    "Not supported (os error",
    "Capabilities insufficient",
    "failed to lookup address information",
    "failed to spawn thread",
    "kind: WouldBlock, message: \"Resource temporarily unavailable\"",
    "Could not find incbin file",
    "can't spawn worker thread",
    "not supported on this platform",
    "not implemented on this platform",
    "not supported by WASI",
    "no filesystem on wasm",
    "no filesystem on this platform",
    "unsupported on wasm",
    "condvar wait not supported",
    "can't sleep",
];

pub(super) fn is_refusal(text: &str) -> bool {
    REFUSALS.iter().any(|refusal| text.contains(refusal))
}

/// A program ended unsuccessfully, and not at a limit.
#[derive(Debug)]
pub(super) struct Crash {
    pub(super) is_panic: bool,
    /// What it did, to follow "it".
    pub(super) description: String,
    /// The panic's or error's own message.
    pub(super) message: String,
    pub(super) at: Option<Location>,
    /// Whether the sandbox or the system caused it.
    pub(super) is_refusal: bool,
}

pub(super) enum End {
    Success,
    Limit(Box<Judgement>),
    Crash(Crash),
}

pub(super) fn at_limit(limit: Limit, limits: &Limits, is_compiling: bool) -> Judgement {
    let (failure, what, flag) = match limit {
        Limit::Time => (
            Failure::Timeout,
            format!("{} of time", humantime::format_duration(limits.time)),
            "timeout",
        ),
        Limit::Memory => (
            Failure::OutOfMemory,
            format!("{} of memory", show_size(limits.memory)),
            "memory",
        ),
        Limit::Fuel => (
            Failure::OutOfFuel,
            format!("{} units of fuel", limits.fuel),
            "fuel",
        ),
        Limit::Output => (
            Failure::OutputLimit,
            format!("{} of output", show_size(limits.output)),
            "output-limit",
        ),
        Limit::Disk => (
            Failure::DiskLimit,
            format!("{} of disk", show_size(limits.disk)),
            "disk-limit",
        ),
        Limit::Threads => (
            Failure::OutOfMemory,
            format!("{} threads", limits.threads),
            "threads",
        ),
        Limit::ModuleSize => (
            Failure::OutOfMemory,
            format!("{} for a wasm module", show_size(MAX_MODULE_BYTES as u64)),
            "",
        ),
    };
    let doing = if is_compiling {
        "compiling this block"
    } else {
        "this block"
    };
    let mut judgement = Judgement::failed(
        failure,
        Finding::new(format!("{doing} was stopped at the limit of {what}"), None),
    );
    let flag = if is_compiling {
        matches!(limit, Limit::Time | Limit::Memory).then(|| format!("compile-{flag}"))
    } else {
        Some(flag.to_owned())
    };
    judgement.help.extend(flag.map(|flag| {
        format!("if it needs more, `--{flag}` raises the limit; a directive can only lower it")
    }));
    judgement
}

pub(super) fn end(unit: &Unit, trace: &Trace, limits: &Limits) -> End {
    let is_wasm = matches!(unit.environment.target.execution, Execution::Wasm(_));
    let sets_hook = || {
        unit.parts
            .iter()
            .flat_map(|part| part.snippets)
            .any(|snippet| snippet.shape.mentions.sets_panic_hook)
    };
    let is_panic = match trace.ending {
        Ending::Exited(0) => return End::Success,
        Ending::Limit(limit) => return End::Limit(Box::new(at_limit(limit, limits, false))),
        // Where nothing unwinds, the hook is the only witness, and a block may have replaced it.
        Ending::Aborted => {
            !trace.panics.is_empty()
                || is_wasm
                    && (sets_hook() || !unit.program.is_observed() && trace.stderr.is_empty())
        }
        Ending::Exited(101) => trace.unwound || trace.steps.is_empty() && !trace.panics.is_empty(),
        _ => false,
    };
    let fault = if is_panic {
        trace.panics.last()
    } else {
        trace.error.as_ref()
    };
    let message = fault.map_or_else(
        || trace.stderr.trim().to_owned(),
        |fault| fault.message.clone(),
    );
    let description = match &trace.ending {
        _ if is_panic && fault.is_none() => "panicked".to_owned(),
        _ if is_panic => format!("panicked: {message}"),
        _ if fault.is_some() => format!("returned an error: {message}"),
        Ending::Exited(status) => match message.lines().rfind(|line| line.starts_with("Error: ")) {
            Some(error) => format!("returned an error: {}", &error["Error: ".len()..]),
            None => format!("exited with status {status}"),
        },
        Ending::Faulted(how) => format!("crashed ({how})"),
        Ending::Refused(why) => format!("was stopped: {why}"),
        Ending::Aborted | Ending::Limit(_) => "aborted".to_owned(),
    };
    let place = |spot: Option<&Spot>| places::location(unit, spot?);
    let statement =
        fault.and_then(|fault| place(fault.statement.map(|at| Spot::Program(at..at)).as_ref()));
    let at = fault
        .and_then(|fault| place(fault.spot.as_ref()))
        .or(statement);
    let is_refusal = matches!(trace.ending, Ending::Refused(_))
        || is_refusal(&trace.all_text())
        || is_wasm && misses_outside_file(unit, trace);
    End::Crash(Crash {
        is_panic,
        description,
        message,
        at,
        is_refusal,
    })
}

/// Makes `judgement` fail for this crash. `expected` follows "expected".
pub(super) fn report(
    unit: &Unit,
    trace: &Trace,
    crash: &Crash,
    failure: Failure,
    expected: &str,
    judgement: &mut Judgement,
) {
    let mut finding = Finding::new(
        format!("expected {expected}, but it {}", crash.description),
        crash.at.clone(),
    );
    let earlier = trace
        .panics
        .iter()
        .rev()
        .skip(usize::from(crash.is_panic))
        .take(3);
    finding.notes.extend(
        earlier.map(|panic| format!("note: there was a panic before that: {}", panic.message)),
    );
    if let Some(Spot::File { path, line, column }) =
        trace.panics.last().and_then(|panic| panic.spot.as_ref())
        && crash.at.as_ref().is_none_or(|at| at.line != *line)
    {
        // The standard library's paths start with the compiler's commit.
        let path = path
            .strip_prefix("/rustc")
            .map_or(path.clone(), |rest| rest.iter().skip(1).collect());
        finding.notes.push(format!(
            "note: the panic is at {}:{line}:{column}",
            path.display()
        ));
    }
    judgement.fail(failure, finding);
    hints::for_run(unit, &trace.all_text(), judgement);
    judgement.output = [trace.printed(), trace.stderr.clone()].concat();
}

/// WASI says that a file outside the sandbox does not exist, where the jail would refuse it.
fn misses_outside_file(unit: &Unit, trace: &Trace) -> bool {
    let mut literals = unit
        .parts
        .iter()
        .flat_map(|part| part.snippets)
        .flat_map(|snippet| &snippet.shape.mentions.strings);
    let is_outside = |text: &String| {
        text.len() > 1 && text.starts_with('/') && std::path::Path::new(text).exists()
    };
    trace.all_text().contains("No such file or directory") && literals.any(is_outside)
}
