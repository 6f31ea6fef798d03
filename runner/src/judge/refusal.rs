//! Recognises a failure that the sandbox or the system caused. Such a failure satisfies no expectation.

use dtrun_sandbox::Ending;

use super::evidence::Evidence;
use crate::job::{Message, Trace};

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

const READS_OF_VARIABLES: [&str; 5] = ["var(", "var_os(", "vars(", "vars_os(", "option_env!"];

/// Whether a text has the system's words for a refusal.
pub(super) fn is_in(text: &str) -> bool {
    REFUSALS.iter().any(|refusal| text.contains(refusal))
}

/// Whether a refusal may be why the compiler reported an error.
pub(super) fn explains_error(evidence: Evidence, error: &Message) -> bool {
    // `env!` can be given any message, and the `None` of `option_env!` can cause any error.
    let reads_variable = evidence.job().source.text.contains("env!");
    is_in(&error.full_text()) || (reads_variable && !evidence.timed.withheld_variables.is_empty())
}

/// Whether a refusal may be why a run crashed.
pub(super) fn explains_crash(evidence: Evidence, trace: &Trace) -> bool {
    matches!(trace.ending, Ending::Refused(_)) || explains_text(evidence, &trace.all_text())
}

/// Whether a refusal may be why a program that crashed said this.
pub(super) fn explains_text(evidence: Evidence, text: &str) -> bool {
    // WASI says that a file outside the sandbox does not exist, where the jail would refuse it.
    let misses_outside_file =
        evidence.timed.names_outside_file && text.contains("No such file or directory");
    is_in(text) || misses_outside_file || missed_variable(evidence, text).is_some()
}

/// The variable that a program which said this may have crashed for lack of, if dtrun has withheld one.
pub(super) fn missed_variable<'a>(evidence: Evidence<'a>, text: &str) -> Option<&'a str> {
    let code = &evidence.job().source.text;
    if code.contains("remove_var(") {
        return None;
    }
    // Code that reads a variable need leave no word of it, as with `var("A").is_ok()`.
    let reads_variable = READS_OF_VARIABLES.iter().any(|call| code.contains(call));
    if reads_variable || says_variable_is_missing(text) {
        return evidence
            .timed
            .withheld_variables
            .first()
            .map(String::as_str);
    }
    None
}

/// Whether a text has the `Debug` or the `Display` form of the error that `env::var` gives.
pub(super) fn says_variable_is_missing(text: &str) -> bool {
    text.contains("NotPresent") || text.contains("environment variable not found")
}
