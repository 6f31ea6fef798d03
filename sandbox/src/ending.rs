//! How a program ended. Every kind of run gives a [`Finished`].

use std::{path::Path, process::ExitStatus};

use serde::{Deserialize, Serialize};

use crate::{Limits, disk};

/// A limit that stopped a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    /// [`Limits::time`].
    Time,
    /// [`Limits::memory`].
    Memory,
    /// [`Limits::output`].
    Output,
    /// [`Limits::disk`].
    Disk,
    /// [`Limits::threads`].
    Threads,
    /// [`Limits::fuel`].
    Fuel,
    /// [`crate::wasm::MAX_MODULE_BYTES`].
    ModuleSize,
}

/// Why a program is no longer running.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// It exited with this status.
    Exited(i32),
    /// It aborted: `SIGABRT`, or WebAssembly's `unreachable`. A panic that cannot unwind ends so.
    Aborted,
    /// Another signal or trap, described.
    Faulted(String),
    /// Something outside the program ended it, described. This says nothing about the program.
    Refused(String),
    /// The sandbox stopped it.
    Limit(Limit),
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        match std::os::unix::process::ExitStatusExt::signal(&status) {
            Some(libc::SIGABRT) => return Self::Aborted,
            Some(libc::SIGXFSZ) => return Self::Limit(Limit::Disk),
            Some(libc::SIGSYS) => {
                return Self::Refused("it made a system call of another architecture".into());
            }
            Some(libc::SIGKILL) => {
                return Self::Refused("it was killed, perhaps for want of memory".into());
            }
            _ => {}
        }
        match status.code() {
            Some(code) => Self::Exited(code),
            None => Self::Faulted(status.to_string()),
        }
    }
}

/// A program's ending, and what it wrote.
#[derive(Debug, Clone)]
pub struct Finished {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

/// What Rust's and LLVM's runtimes say when the kernel refuses memory, or a thread's stack.
const OUT_OF_MEMORY: [&str; 6] = [
    "memory allocation of ",
    "LLVM ERROR: out of memory",
    "kind: AllocError",
    "Os { code: 12, kind: OutOfMemory",
    "Cannot allocate memory (os error 12)",
    "failed to spawn thread: Os { code: 11,",
];

impl Finished {
    /// Whether it exited with status 0.
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// The kernel enforces some limits by failing a call, which the program then reports as a
    /// crash of its own. Those endings must be named for the limit.
    pub(crate) fn name_hidden_limits(&mut self, scratch: Option<&Path>, limits: &Limits) {
        if matches!(self.ending, Ending::Limit(_)) {
            return;
        }
        if disk::is_full(scratch, limits.disk) {
            self.ending = Ending::Limit(Limit::Disk);
        } else if !self.succeeded() && self.reports_lack_of_memory() {
            self.ending = Ending::Limit(Limit::Memory);
        }
    }

    fn reports_lack_of_memory(&self) -> bool {
        for line in String::from_utf8_lossy(&self.stderr).lines() {
            // rustc quotes the user's source in lines of JSON, which prove nothing.
            if line.starts_with("{\"$message_type") {
                continue;
            }
            if OUT_OF_MEMORY.iter().any(|text| line.contains(text)) {
                return true;
            }
        }
        false
    }
}
