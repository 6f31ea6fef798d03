//! The third stage: from [jobs](crate::job::Job) to their outcomes. [`Executor::run_all`] is the entry point.
//!
//! An outcome comes from the [`cache`], from a [`batch`] of many jobs in one call of rustc, or from building
//! the job [`alone`]. All three give the same. This stage knows nothing of documents or verdicts.

mod alone;
mod batch;
mod breakage;
mod cache;
mod diagnostics;
mod grouping;
mod permits;
mod run;
mod staging;
mod surroundings;
mod task;
mod trace;

use std::{
    path::Path,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use dtrun_sandbox::{Cancel, Folder, Jail, WorkDir, wasm::Wasm};
use dtrun_targets::{Compiled, Emit, Invocation};
use parking_lot::Mutex;
use rayon::prelude::*;

use self::{breakage::Trials, cache::Cache, permits::Permits};
pub(crate) use self::{
    staging::lists_visible_file,
    task::{CachePlace, Task},
};
use crate::{
    Error,
    job::{Job, Outcome, TimedOutcome},
};

/// Takes the outcome of a task. It is called once for each, from any thread of the pool.
pub(crate) type Deliver<'a> = &'a (dyn Fn(&Task, TimedOutcome) -> Result<(), Error> + Sync);

/// Compiles and runs jobs, on the current pool of threads.
pub(crate) struct Executor<'a> {
    work: &'a WorkDir,
    jail: Jail,
    cancel: &'a Cancel,
    /// How many compilers may run at once.
    cores: usize,
    compilers: Permits,
    /// It is set up when the first wasm program needs it.
    wasm: OnceLock<Wasm>,
    cache: Cache,
    trials: Trials,
}

impl<'a> Executor<'a> {
    /// `started` is a time before any file of this run was read.
    pub(crate) fn new(
        work: &'a WorkDir,
        jail: Jail,
        cancel: &'a Cancel,
        cores: usize,
        started: SystemTime,
    ) -> Self {
        Self {
            work,
            jail,
            cancel,
            cores,
            compilers: Permits::new(cores),
            wasm: OnceLock::new(),
            cache: Cache::new(started),
            trials: Trials::default(),
        }
    }

    /// Gets each task its outcome, in as few calls of rustc as keep the cores busy.
    pub(crate) fn run_all(&self, tasks: &[Task], deliver: Deliver) -> Result<(), Error> {
        let misses: Vec<Option<&Task>> = tasks
            .par_iter()
            .map(|task| self.deliver_if_cached(task, deliver))
            .collect::<Result<_, _>>()?;
        let misses: Vec<&Task> = misses.into_iter().flatten().collect();

        // Each worker takes the next batch in turn, so the long ones start first.
        let queue = Mutex::new(grouping::into_batches(&misses, self.cores).into_iter());
        (0..rayon::current_num_threads())
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(|_| {
                loop {
                    let Some(batch) = queue.lock().next() else {
                        return Ok(());
                    };
                    if let Err(error) = self.run_batch(&batch, deliver) {
                        // After an error, no other worker need start anything.
                        *queue.lock() = Vec::new().into_iter();
                        return Err(error);
                    }
                }
            })
    }

    /// Gets one task its outcome, without waiting for others to share a batch with.
    pub(crate) fn run_one(&self, task: &Task) -> Result<TimedOutcome, Error> {
        match self.cached(task) {
            Some(outcome) => Ok(outcome),
            None => self.run_alone(task),
        }
    }

    /// Keeps an outcome for later runs. The caller must know that none of its runs has failed.
    pub(crate) fn keep(&self, task: &Task, outcome: &TimedOutcome) {
        if !outcome.is_cached {
            self.cache.put(task, &outcome.outcome);
        }
    }

    /// Writes what has been kept to the disk.
    pub(crate) fn save_cache(&self) {
        self.cache.save();
    }

    /// Gives the task back if the cache does not have its outcome.
    fn deliver_if_cached<'t>(
        &self,
        task: &'t Task,
        deliver: Deliver,
    ) -> Result<Option<&'t Task>, Error> {
        let Some(outcome) = self.cached(task) else {
            return Ok(Some(task));
        };
        deliver(task, outcome)?;
        Ok(None)
    }

    fn cached(&self, task: &Task) -> Option<TimedOutcome> {
        let mut timed = timed(task, self.cache.get(task)?, Duration::ZERO);
        timed.is_cached = true;
        Some(timed)
    }

    /// A new, empty folder that is removed when it is dropped.
    fn folder(&self) -> Result<Folder, Error> {
        self.work.folder().map_err(Error::io(&std::env::temp_dir()))
    }

    /// Compiles `root`, a crate that rustc calls `name`, with the settings of `job`.
    fn compile(
        &self,
        job: &Job,
        root: &str,
        name: &Path,
        emit: Emit,
        folder: &Folder,
    ) -> Result<Compiled, Error> {
        let invocation = Invocation {
            source: root,
            name,
            edition: job.edition.as_str(),
            emit,
            test_harness: job.test_harness,
            is_deep: job.source.is_deep,
            keeps_dead_code: !job.env.target().has_std && !job.source.entry_point.can_be_named(),
            folder: folder.path(),
            read: &[job.env.checkout.readable(), &job.grant.read].concat(),
            env: &job.grant.variables(),
        };
        let permit = self.compilers.take();
        let compiled = job.env.rustc.compile(&invocation, self.cancel)?;
        drop(permit);
        breakage::require_working_machine(&compiled, folder.path())?;
        Ok(compiled)
    }
}

/// A fresh outcome, in the form that the judge takes.
fn timed(task: &Task, outcome: Outcome, duration: Duration) -> TimedOutcome {
    TimedOutcome {
        is_cached: false,
        duration,
        files: surroundings::files_pointed_into(&task.job, &outcome),
        names_outside_file: surroundings::names_outside_file(&task.job, &outcome),
        withheld_variables: surroundings::withheld_variables(&task.job, &outcome),
        outcome,
    }
}
