//! Builds many jobs as modules of one crate, without letting that change an outcome.
//!
//! A batch only ever confirms what was hoped for. A job that has an error, crashes unexpectedly, or shows
//! any sign of its neighbours is built again alone, and that decides.

mod compiled;

use std::{collections::BTreeMap, fs, time::Instant};

use dtrun_sandbox::Ending;
use dtrun_targets::{Emit, has_no_constructors};
use rayon::prelude::*;
use tracing::debug;

use self::compiled::CompiledBatch;
use super::{Deliver, Executor, Task, run::Executable, timed};
use crate::{
    Error,
    job::{
        Batching, Job, Message, Outcome, StatedErrors, Trace,
        crate_root::{self, FILE_PREFIX, MODULE_PREFIX},
    },
};

impl Executor<'_> {
    /// Gets each of these tasks its outcome. [`grouping`](super::grouping) must have found that they can share a crate.
    pub(super) fn run_batch(&self, tasks: &[&Task], deliver: Deliver) -> Result<(), Error> {
        if tasks.len() < 2 {
            return self.each_alone(tasks, deliver);
        }
        let batch = self.compile_batch(tasks)?;
        if matches!(tasks[0].job.batching, Batching::IfItFails(_)) {
            self.confirm_errors(&batch, deliver)
        } else if batch.compiled.succeeded() {
            self.confirm_runs(&batch, deliver)
        } else {
            self.single_out_culprits(&batch, deliver)
        }
    }

    fn each_alone(&self, tasks: &[&Task], deliver: Deliver) -> Result<(), Error> {
        tasks
            .par_iter()
            .with_max_len(1)
            .try_for_each(|task| deliver(task, self.run_alone(task)?))
    }

    fn leave_batch(&self, tasks: &[&Task], reason: &str, deliver: Deliver) -> Result<(), Error> {
        for task in tasks {
            debug!(block = ?task, reason, "a block leaves its batch");
        }
        self.each_alone(tasks, deliver)
    }

    /// For a fault that does not say which of the tasks caused it.
    fn in_halves(&self, tasks: &[&Task], reason: &str, deliver: Deliver) -> Result<(), Error> {
        debug!(first = ?tasks[0], blocks = tasks.len(), reason, "a batch is halved");
        tasks
            .par_chunks(tasks.len().div_ceil(2))
            .try_for_each(|half| self.run_batch(half, deliver))
    }

    fn compile_batch<'t>(&self, tasks: &'t [&'t Task]) -> Result<CompiledBatch<'t>, Error> {
        debug!(first = ?tasks[0], blocks = tasks.len(), "building a batch");
        let started = Instant::now();
        let folder = self.folder()?;
        let mut sources = Vec::new();
        let mut emit = Emit::Object;
        for (index, task) in tasks.iter().enumerate() {
            let path = folder.path().join(crate_root::module_file(index));
            fs::write(&path, crate_root::module(&task.job.source, index))
                .map_err(Error::io(&path))?;
            sources.push(&task.job.source);
            emit = emit.max(task.job.emit());
        }

        let first = &tasks[0].job;
        let root = crate_root::batch(&sources, first.env.target(), emit == Emit::Executable);
        let compiled =
            self.compile(first, &root, &folder.path().join("batch.rs"), emit, &folder)?;
        Ok(CompiledBatch {
            tasks,
            folder,
            emit,
            compiled,
            started,
        })
    }

    /// Delivers the jobs that fail to compile as they should.
    fn confirm_errors(&self, batch: &CompiledBatch, deliver: Deliver) -> Result<(), Error> {
        // An error that belongs to no program, or a crash, may be the cause of all the others.
        if batch.compiled.ending != Ending::Exited(1) || batch.has_error_outside_modules() {
            return self.leave_batch(
                batch.tasks,
                "the batch did not fail in its blocks alone",
                deliver,
            );
        }
        let duration = batch.time_for_each();
        let mut rest = Vec::new();
        for (&task, outcome) in batch.tasks.iter().zip(batch.outcomes()) {
            if let Batching::IfItFails(stated) = &task.job.batching
                && are_as_stated(outcome.errors(), stated)
            {
                self.require_usable_libraries(&task.job, outcome.errors())?;
                deliver(task, timed(task, outcome, duration))?;
            } else {
                rest.push(task);
            }
        }
        // rustc stops at the first phase with errors, so the rest get another round.
        if rest.len() < batch.tasks.len() {
            self.run_batch(&rest, deliver)
        } else {
            self.leave_batch(&rest, "it does not fail there as it should", deliver)
        }
    }

    /// Builds alone the jobs that have errors, and the rest together again.
    fn single_out_culprits(&self, batch: &CompiledBatch, deliver: Deliver) -> Result<(), Error> {
        if let Ending::Limit(_) = batch.compiled.ending {
            // Each half could take as long again to reach the limit.
            return self.leave_batch(batch.tasks, "rustc reached a limit", deliver);
        }
        let with_errors = batch.modules_with_errors();
        let mut culprits = Vec::new();
        let mut rest = Vec::new();
        for (index, &task) in batch.tasks.iter().enumerate() {
            if with_errors.contains(&index) {
                culprits.push(task);
            } else {
                rest.push(task);
            }
        }
        if culprits.is_empty() {
            return self.in_halves(
                batch.tasks,
                "it has an error that points at no block",
                deliver,
            );
        }
        let (rest, culprits) = rayon::join(
            || self.run_batch(&rest, deliver),
            || self.leave_batch(&culprits, "it has an error", deliver),
        );
        rest.and(culprits)
    }

    /// Checks a batch that has built as a whole, and then each of its jobs.
    fn confirm_runs(&self, batch: &CompiledBatch, deliver: Deliver) -> Result<(), Error> {
        let tasks = batch.tasks;
        let mut doubtful = BTreeMap::new();
        for index in batch.modules_with_dead_ends()? {
            doubtful.insert(index, "a statement in it never finishes");
        }
        if batch.emit == Emit::Object {
            return self.confirm_each(batch, None, &doubtful, deliver);
        }

        if batch.compiled.has_global_effects()? {
            return self.in_halves(
                tasks,
                "it has a constructor, allocator or unmangled symbol",
                deliver,
            );
        }
        let first = &tasks[0].job;
        let (path, bytes) = batch.compiled.executable()?;
        for index in batch.running_modules_named_in(&bytes) {
            doubtful.insert(index, "its module path is in the executable");
        }

        let executable = if can_be_served(first, &bytes) {
            Executable::served(path)
        } else {
            match self.load(first, path, &bytes)? {
                Ok(executable) => executable,
                Err(_) => return self.in_halves(tasks, "it cannot be loaded", deliver),
            }
        };
        self.confirm_each(batch, Some(&executable), &doubtful, deliver)
    }

    /// Makes each job's runs, and delivers it if they go as they should. `doubtful` has the numbers of the
    /// jobs that must be built alone anyway, each with the reason.
    fn confirm_each(
        &self,
        batch: &CompiledBatch,
        executable: Option<&Executable>,
        doubtful: &BTreeMap<usize, &str>,
        deliver: Deliver,
    ) -> Result<(), Error> {
        let compile_time = batch.time_for_each();
        let outcomes = batch.outcomes().into_par_iter().enumerate().with_max_len(4);
        outcomes.try_for_each(|(index, mut outcome): (usize, Outcome)| {
            let task = batch.tasks[index];
            if let Some(reason) = doubtful.get(&index) {
                return self.leave_batch(&[task], reason, deliver);
            }
            if outcome.warnings.iter().any(may_come_of_being_a_module) {
                return self.leave_batch(
                    &[task],
                    "it has a warning that may be about its module",
                    deliver,
                );
            }
            let started = Instant::now();
            if let Some(executable) = executable {
                let file = batch.folder.path().join(crate_root::module_file(index));
                outcome.traces =
                    self.make_runs(task, executable, index, &file.to_string_lossy())?;
                if !batch_result_holds(&task.job, &outcome.traces) {
                    return self.leave_batch(
                        &[task],
                        "it crashed, or showed its file's name",
                        deliver,
                    );
                }
            }
            deliver(task, timed(task, outcome, compile_time + started.elapsed()))
        })
    }
}

/// Whether a batch can be started once, and fork for each run.
fn can_be_served(job: &Job, executable: &[u8]) -> bool {
    // An untrusted library could replace the functions that the server calls.
    crate_root::can_serve(&job.source, job.env.target())
        && !job.env.is_untrusted
        && has_no_constructors(executable)
}

/// At a crate's root a private item is as visible as a `pub(crate)` one, and in a module it is not.
fn may_come_of_being_a_module(warning: &Message) -> bool {
    warning.has_code(&["private_interfaces", "private_bounds"])
}

/// Whether a job's runs in a batch can be taken for what they would be alone.
fn batch_result_holds(job: &Job, traces: &[Trace]) -> bool {
    for (run, trace) in job.runs.iter().zip(traces) {
        // No neighbour runs in this process, so none can have used up a limit.
        if matches!(trace.ending, Ending::Limit(_)) {
            continue;
        }
        let has_crashed = trace.ending != Ending::Exited(0);
        if (has_crashed && !run.may_crash) || trace.all_text().contains(FILE_PREFIX) {
            return false;
        }
    }
    true
}

/// Whether there are errors, all in the block's own code and none about its module, with each code that it names.
fn are_as_stated(errors: &[Message], stated: &StatedErrors) -> bool {
    for error in errors {
        let Some(cause) = error.involves.first() else {
            return false;
        };
        if !stated.within.iter().any(|range| range.contains(cause))
            || error.full_text().contains(MODULE_PREFIX)
        {
            return false;
        }
    }
    for code in &stated.codes {
        if !errors.iter().any(|error| error.has_code(&[code])) {
            return false;
        }
    }
    !errors.is_empty()
}
