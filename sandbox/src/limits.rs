//! What a program may use. [`Limits`] holds the caps, and [`crate::Limit`] names the one it reached.

use std::time::Duration;

/// How often a running program is checked against the limits that the kernel cannot enforce.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// Caps on one run of one program. Sizes are in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Limits {
    /// Wall-clock time.
    pub time: Duration,
    /// Memory, of all its processes together.
    pub memory: u64,
    /// Standard output and standard error together.
    pub output: u64,
    /// What it keeps in its own folder.
    pub disk: u64,
    /// Threads and processes alive at once.
    pub threads: u64,
    /// WebAssembly instructions, roughly.
    pub fuel: u64,
}
