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

/// Whether a text has the system's words for a refusal.
pub(super) fn is_in(text: &str) -> bool {
    REFUSALS.iter().any(|refusal| text.contains(refusal))
}

/// Whether a refusal may be why the compiler reported an error.
pub(super) fn explains_error(_evidence: Evidence, error: &Message) -> bool {
    is_in(&error.full_text())
}

/// Whether a refusal may be why a run crashed.
pub(super) fn explains_crash(evidence: Evidence, trace: &Trace) -> bool {
    let text = trace.all_text();
    // WASI says that a file outside the sandbox does not exist, where the jail would refuse it.
    let misses_outside_file =
        evidence.timed.names_outside_file && text.contains("No such file or directory");
    matches!(trace.ending, Ending::Refused(_)) || is_in(&text) || misses_outside_file
}
