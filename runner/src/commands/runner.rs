//! [`Runner`], and the steps that several commands share.

use std::{collections::HashSet, fmt};

use dtrun_sandbox::Cancel;
use parking_lot::Mutex;

use super::pool;
use crate::{
    Config, Edit, EditKind, Error, Event, Problem, Severity,
    rewrite::{self, Applied, Change, Rewrite},
    workspace::{
        collect::{self, Collection},
        project::Project,
    },
};

/// Is called with each event, one at a time.
pub(super) type Observer<'a> = dyn FnMut(&Event) + Send + 'a;

/// Runs one command, which can be watched while it runs and cancelled from another thread.
///
/// The [crate's documentation](crate) has an example.
#[must_use = "a runner does nothing until it is given a command"]
pub struct Runner<'a> {
    pub(super) config: &'a Config,
    pub(super) cancel: Cancel,
    pub(super) observer: Box<Observer<'a>>,
}

impl<'a> Runner<'a> {
    /// A runner for the documents that `config` selects, which nothing watches or cancels.
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            cancel: Cancel::default(),
            observer: Box::new(|_| {}),
        }
    }

    /// Lets `cancel`, or a clone of it, stop the command from any thread.
    ///
    /// The command then ends the programs that it started, begins no more edits, and gives
    /// [`Error::Interrupted`]. One that had nothing left to wait for may still give its result.
    pub fn cancelled_by(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    /// Has `observer` called with each [`Event`] as it happens, one at a time.
    pub fn observed_by(mut self, observer: impl FnMut(&Event) + Send + 'a) -> Self {
        self.observer = Box::new(observer);
        self
    }

    pub(super) fn emit(&mut self, event: &Event) {
        (self.observer)(event);
    }

    /// Tells the observer each problem once, and gives those that it was told.
    pub(super) fn emit_problems(&mut self, problems: &[Problem]) -> Vec<Problem> {
        let mut seen = HashSet::new();
        let mut distinct = Vec::new();
        for problem in problems {
            if seen.insert(problem) {
                self.emit(&Event::Problem(problem));
                distinct.push(problem.clone());
            }
        }
        distinct
    }

    /// Whether a command succeeds in spite of these problems, by the rule of a check.
    pub(super) fn tolerates(&self, problems: &[Problem]) -> bool {
        if self.config.deny_warnings {
            return problems.is_empty();
        }
        problems
            .iter()
            .all(|problem| problem.severity == Severity::Warning)
    }

    /// Gathers the documents, and calls `work` on the project's pool of threads.
    pub(super) fn with_collection<T: Send>(
        &mut self,
        work: impl FnOnce(&Project, &Collection) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        pool::with_project(self.config, &self.cancel, |project| {
            let collection = collect_documents(project, &mut *self.observer)?;
            work(project, &collection)
        })
    }

    /// Makes the rewrites that are safe, and tells the observer of each.
    pub(super) fn apply(&mut self, rewrites: &[Rewrite], kind: EditKind) -> Result<Edits, Error> {
        pool::stop_if_cancelled(&self.cancel)?;
        let edits = Edits::new(rewrite::apply(rewrites)?, kind);
        for edit in &edits.made {
            self.emit(&Event::Edited(edit));
        }
        Ok(edits)
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Runner")
            .field("config", self.config)
            .finish_non_exhaustive()
    }
}

/// What came of some rewrites, in the library's public types.
pub(super) struct Edits {
    pub(super) made: Vec<Edit>,
    /// A warning for each block that was left as it is.
    pub(super) left: Vec<Problem>,
}

impl Edits {
    pub(super) fn new(applied: Applied, kind: EditKind) -> Self {
        let mut made = Vec::new();
        for fence in applied.done {
            let (Change::Info(text) | Change::Body(text)) = fence.change;
            made.push(Edit {
                location: fence.location,
                kind,
                text,
            });
        }
        Self {
            made,
            left: applied.refused,
        }
    }
}

/// Gathers the documents, and tells the observer of each slow step on the way.
pub(super) fn collect_documents(
    project: &mut Project,
    observer: &mut Observer,
) -> Result<Collection, Error> {
    // Several platforms are built at once, and the observer takes one event at a time.
    let observer = Mutex::new(observer);
    let announce = |activity: &str| (observer.lock())(&Event::Activity(activity));
    let collection = collect::collect(project, &announce)?;
    pool::stop_if_cancelled(project.host.cancel)?;
    Ok(collection)
}
