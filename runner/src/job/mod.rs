//! What passes between the stages: a [`Job`] goes from planning to executing, and an [`Outcome`] from
//! there to judging.
//!
//! A job owns all that can change its outcome, and knows nothing of documents. Its cache key comes from
//! the derived `Hash`, so a new field is part of the key without anyone having to remember that.

mod build_env;
pub(crate) mod bypass;
pub(crate) mod crate_root;
pub(crate) mod harness;
mod outcome;
mod source;

use std::{collections::BTreeSet, ops::Range, path::PathBuf, sync::Arc};

use dtrun_document::text::Edition;
use dtrun_sandbox::Limits;
use dtrun_targets::Emit;

pub(crate) use self::{
    build_env::BuildEnv,
    outcome::{Fault, Label, Message, Outcome, Rejection, Spot, Step, TimedOutcome, Trace},
    source::{EntryPoint, Source, WAYPOINT_BYTES},
};
use crate::{Grant, files::Digest};

/// One program to build, and the runs to make of it.
#[derive(Debug, Hash)]
pub(crate) struct Job {
    pub(crate) env: Arc<BuildEnv>,
    pub(crate) source: Source,
    /// What rustc calls the program. That is its document, so that includes are relative to it.
    pub(crate) name: PathBuf,
    pub(crate) edition: Edition,
    /// Whether it is built with `--test`.
    pub(crate) test_harness: bool,
    /// If there are none, it is compiled but not linked.
    pub(crate) runs: Vec<Run>,
    pub(crate) grant: Grant,
    /// The files to copy into the scratch folder. Where two have one name there, the later wins.
    pub(crate) files: Vec<FileRequest>,
    /// Whether its code includes other files, as with `include_str!`.
    pub(crate) includes_files: bool,
    /// Whether a procedural macro or the assembler may read files for it, which rustc does not list.
    pub(crate) reads_unlisted_files: bool,
    /// The libraries that its code names.
    pub(crate) named_crates: BTreeSet<String>,
    pub(crate) batching: Batching,
    /// A digest of what the documents expect. That cannot change the outcome, but it decides whether a
    /// run has passed, and only such a run may come from the cache.
    pub(crate) expectations: Digest,
}

/// One run of a program.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    /// The step that other runs pass over and that this one takes: a prompt that should panic.
    pub(crate) selected: Option<usize>,
    /// The step at which it ends, if the rest of the program is not needed.
    pub(crate) stop: Option<usize>,
    pub(crate) limits: Limits,
    /// Whether a crash in a batch is believed. If not, the program is run again alone.
    pub(crate) may_crash: bool,
}

/// Names of visible files, to be looked for in some folders.
#[derive(Debug, Hash)]
pub(crate) struct FileRequest {
    /// Each name is taken from the first of these that has it.
    pub(crate) folders: Vec<PathBuf>,
    /// Paths and globs from `files`, in `dtrun.toml` or on a fence.
    pub(crate) patterns: Vec<String>,
    /// The string literals of the code, any of which may be a path.
    pub(crate) literals: Vec<String>,
}

/// Whether an outcome may come from a crate that the program shares with others.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Batching {
    /// It may not, for this reason.
    Never(&'static str),
    /// It may, if the batch builds.
    IfItBuilds,
    /// It may, if the program has these errors in a batch of others that should not compile either.
    IfItFails(StatedErrors),
}

/// The errors that are believed when they come from a batch.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct StatedErrors {
    /// Every error must lie in one of these ranges of the source.
    pub(crate) within: Vec<Range<usize>>,
    /// Each of these codes must be among them.
    pub(crate) codes: Vec<String>,
}

impl Job {
    /// What rustc must make of it.
    pub(crate) fn emit(&self) -> Emit {
        if self.runs.is_empty() {
            Emit::Object
        } else {
            Emit::Executable
        }
    }
}
