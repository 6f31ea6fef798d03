//! What became of one block on one platform.

use std::{fmt, time::Duration};

use crate::{Expect, Location};

/// One block's result on one platform.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Verdict {
    /// The block's opening fence.
    pub location: Location,
    /// The item that it documents, else the heading above it. It may be empty.
    pub title: String,
    /// `native`, or a target.
    pub platform: String,
    /// What was expected of it.
    pub expect: Expect,
    /// What came of it.
    pub status: Status,
    /// Whether it was run, now or when it was cached.
    pub ran: bool,
    /// Whether nothing was compiled or run for it.
    pub cached: bool,
    /// Its share of the time spent compiling and running.
    pub duration: Duration,
    /// What is wrong with it; empty unless it failed.
    pub findings: Vec<Finding>,
    /// What to do about it.
    pub help: Vec<String>,
    /// What a failed block wrote.
    pub output: String,
    /// The prompts of a transcript that were checked, each with whether it was right.
    pub prompts: Vec<(Location, bool)>,
    /// Whether it fails as a deliberate fragment would, so that a brief report is enough.
    pub is_fragment: bool,
    /// Whether it passed a run in which its `fn main` was never called.
    pub(crate) has_uncalled_main: bool,
    /// Which block of the run it is about.
    pub(crate) block: BlockId,
}

/// Tells a block from all others of its run. Its location does not, since a macro can copy docs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BlockId {
    /// The number of its document in the run.
    pub(crate) document: usize,
    /// Its number in that document.
    pub(crate) index: usize,
}

impl Verdict {
    /// Whether the block failed.
    pub fn is_failure(&self) -> bool {
        matches!(self.status, Status::Failed(_))
    }

    /// Where the error, panic or wrong expected text is.
    pub fn at(&self) -> Option<&Location> {
        self.findings.first()?.at.as_ref()
    }

    /// Where to show one of its findings: at the finding's own place, else at the block's fence.
    pub fn place_of<'a>(&'a self, finding: &'a Finding) -> &'a Location {
        finding.at.as_ref().unwrap_or(&self.location)
    }

    /// The findings as plain text.
    pub fn message(&self) -> String {
        let mut paragraphs = Vec::new();
        for finding in &self.findings {
            paragraphs.push(finding.message.trim_end());
            if let Some(diff) = &finding.diff {
                paragraphs.push(diff.trim_end());
            }
        }
        paragraphs.join("\n")
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = self.at().unwrap_or(&self.location);
        match self.status {
            Status::Failed(_) => {
                write!(f, "{place}: error: {} [{}]", self.message(), self.platform)
            }
            status => write!(f, "{place}: {} [{}]", status.as_str(), self.platform),
        }
    }
}

/// One thing that is wrong with a block.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub message: String,
    /// Where.
    pub at: Option<Location>,
    /// Remarks on places in the source.
    pub labels: Vec<(Location, String)>,
    /// The compiler's notes and advice.
    pub notes: Vec<String>,
    /// Expected text, marked `-`, against actual text, marked `+`.
    pub diff: Option<String>,
}

impl Finding {
    pub(crate) fn new(message: impl Into<String>, at: Option<Location>) -> Self {
        Self {
            message: message.into(),
            at,
            ..Self::default()
        }
    }
}

/// Whether a block met its expectation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// It did.
    Passed,
    /// It did not.
    Failed(Failure),
    /// It was not judged.
    Skipped(Skip),
}

impl Status {
    /// Its word in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed(_) => "failed",
            Self::Skipped(_) => "skipped",
        }
    }

    /// The word for why it failed or was skipped.
    pub fn reason(self) -> Option<&'static str> {
        Some(match self {
            Self::Passed => return None,
            Self::Failed(Failure::CompileError) => "compile-error",
            Self::Failed(Failure::Compiled) => "compiled",
            Self::Failed(Failure::NoWarning) => "no-warning",
            Self::Failed(Failure::Crashed) => "crashed",
            Self::Failed(Failure::NoCrash) => "no-crash",
            Self::Failed(Failure::WrongFailure) => "wrong-failure",
            Self::Failed(Failure::Mismatch) => "mismatch",
            Self::Failed(Failure::Invalid) => "invalid",
            Self::Failed(Failure::OutOfFuel) => "out-of-fuel",
            Self::Failed(Failure::Timeout) => "timeout",
            Self::Failed(Failure::OutOfMemory) => "out-of-memory",
            Self::Failed(Failure::OutputLimit) => "output-limit",
            Self::Failed(Failure::DiskLimit) => "disk-limit",
            Self::Skipped(Skip::Ignored) => "ignored",
            Self::Skipped(Skip::Platform) => "platform",
            Self::Skipped(Skip::Feature) => "feature",
            Self::Skipped(Skip::Dependency) => "dependency",
            Self::Skipped(Skip::Cfg) => "cfg",
            Self::Skipped(Skip::Blocked) => "blocked",
        })
    }
}

/// Why a block failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// It does not compile or link.
    CompileError,
    /// It compiles, and should not.
    Compiled,
    /// It should warn, and does not.
    NoWarning,
    /// It ended unsuccessfully.
    Crashed,
    /// It should crash, and does not.
    NoCrash,
    /// It fails, but with another code, message or kind of failure than it should.
    WrongFailure,
    /// Its output or a value is not the expected text.
    Mismatch,
    /// It cannot be tested as it is written.
    Invalid,
    /// It used up its WebAssembly fuel.
    OutOfFuel,
    /// It ran out of time.
    Timeout,
    /// It reached the limit on memory, threads or module size.
    OutOfMemory,
    /// It printed too much.
    OutputLimit,
    /// It stored too much.
    DiskLimit,
}

/// Why a block was not judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skip {
    /// It says `ignore`, `ignore-TARGET` or `expect=skipped`.
    Ignored,
    /// It is for other platforms.
    Platform,
    /// A feature that it names is off.
    Feature,
    /// It needs a dependency that this platform does not have.
    Dependency,
    /// A `#[cfg]` removes all of it.
    Cfg,
    /// Something that it depends on is broken, and is reported.
    Blocked,
}
