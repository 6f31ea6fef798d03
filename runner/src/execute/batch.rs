//! Builds many programs as modules of one crate, without letting that change a verdict.
//!
//! A batch only ever confirms what was hoped for. A program that has an error, crashes
//! unexpectedly, or shows any sign of its neighbours is built again alone, and that decides.

use std::{
    collections::BTreeSet,
    fs,
    sync::Mutex,
    time::{Duration, Instant},
};

use dtrun_sandbox::{Ending, Folder};
use dtrun_targets::{Compiled, Diagnostic, DiagnosticSpan, Emit, Level, has_no_constructors};
use rayon::prelude::*;

use super::{
    Done, Executor, Message, Outcome, Rejection, Trace,
    jobs::{self, Task},
    run::Executable,
};
use crate::{
    Error,
    plan::{
        Batching, Unit,
        program::{
            bypass::Reached,
            roots::{self, FILE_PREFIX, MODULE_PREFIX},
        },
    },
};

/// The number after `prefix` at the start of `text`.
fn number_after(text: &str, prefix: &str) -> Option<usize> {
    text.strip_prefix(prefix)?
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

fn module_of(span: &DiagnosticSpan) -> Option<usize> {
    number_after(span.file_name.rsplit(['/', '\\']).next()?, FILE_PREFIX)
}

fn modules_of(diagnostic: &Diagnostic) -> BTreeSet<usize> {
    let in_spans = |diagnostic: &Diagnostic| {
        diagnostic
            .spans
            .iter()
            .flat_map(DiagnosticSpan::with_callers)
            .filter_map(module_of)
            .collect::<BTreeSet<_>>()
    };
    // A suggestion may point at an innocent neighbour, so notes count only as a last resort.
    Some(in_spans(diagnostic))
        .filter(|own| !own.is_empty())
        .unwrap_or_else(|| diagnostic.children.iter().flat_map(in_spans).collect())
}

/// The programs whose module path is in the executable, as `type_name` or a logging macro puts it.
fn named_modules(executable: &[u8]) -> BTreeSet<usize> {
    let places = memchr::memmem::find_iter(executable, MODULE_PREFIX);
    places
        .filter_map(|at| {
            number_after(
                &String::from_utf8_lossy(&executable[at..executable.len().min(at + 32)]),
                MODULE_PREFIX,
            )
        })
        .collect()
}

fn batch_result_holds(unit: &Unit, traces: &[Trace]) -> bool {
    unit.runs
        .iter()
        .zip(traces)
        .all(|(run, trace)| match trace.ending {
            // No neighbour runs in this process, so none can have used up a limit.
            Ending::Limit(_) => true,
            Ending::Exited(0) => !trace.all_text().contains(FILE_PREFIX),
            _ => run.expects_crash && !trace.all_text().contains(FILE_PREFIX),
        })
}

/// What a caller knows a task by.
pub(crate) trait Id: Copy + Sync + Send {}
impl<T: Copy + Sync + Send> Id for T {}

/// Takes the outcome of a task.
pub(crate) trait Report<T>: Fn(T, Done) -> Result<(), Error> + Sync {}
impl<T, F: Fn(T, Done) -> Result<(), Error> + Sync> Report<T> for F {}

/// Programs that have been compiled as one crate.
struct Batch<'t, T> {
    tasks: &'t [Task<'t, T>],
    folder: Folder,
    emit: Emit,
    compiled: Compiled,
    started: Instant,
}

impl Executor<'_> {
    /// Does a job, calling `report` once for each task, from any thread of the pool.
    pub(crate) fn job<T: Id>(
        &self,
        tasks: &[Task<T>],
        report: &impl Report<T>,
    ) -> Result<(), Error> {
        let [(first, _), _, ..] = tasks else {
            return self.each_alone(tasks, report);
        };
        let batch = self.compile_batch(tasks)?;
        if first.batching == Batching::ToFail {
            self.confirm_errors(&batch, report)
        } else if batch.compiled.succeeded() {
            self.confirm_runs(&batch, report)
        } else {
            self.single_out_culprits(&batch, report)
        }
    }

    fn each_alone<T: Id>(&self, tasks: &[Task<T>], report: &impl Report<T>) -> Result<(), Error> {
        tasks
            .par_iter()
            .with_max_len(1)
            .try_for_each(|&(unit, id)| report(id, self.alone(unit)?))
    }

    fn in_halves<T: Id>(&self, tasks: &[Task<T>], report: &impl Report<T>) -> Result<(), Error> {
        tasks
            .par_chunks(tasks.len().div_ceil(2))
            .try_for_each(|half| self.job(half, report))
    }

    fn compile_batch<'t, T>(&self, tasks: &'t [Task<'t, T>]) -> Result<Batch<'t, T>, Error> {
        let started = Instant::now();
        let (first, _) = tasks[0];
        let folder = self.folder()?;
        let programs: Vec<_> = tasks.iter().map(|(unit, _)| &unit.program).collect();
        for (index, program) in programs.iter().enumerate() {
            let path = folder.path().join(roots::module_file(index));
            fs::write(&path, roots::module(program, index)).map_err(Error::io(&path))?;
        }
        let emit = tasks
            .iter()
            .map(|(unit, _)| unit.emit())
            .max()
            .unwrap_or(Emit::Object);
        let root = roots::batch(
            &programs,
            &first.environment.target,
            emit == Emit::Executable,
        );
        let compiled =
            self.compile(first, &root, &folder.path().join("batch.rs"), emit, &folder)?;
        Ok(Batch {
            tasks,
            folder,
            emit,
            compiled,
            started,
        })
    }

    /// Reports the programs that fail to compile as they should.
    fn confirm_errors<T: Id>(
        &self,
        batch: &Batch<T>,
        report: &impl Report<T>,
    ) -> Result<(), Error> {
        // An error that belongs to no program, or a crash, may be the cause of all the others.
        let is_clear = batch.compiled.ending == Ending::Exited(1)
            && batch.errors().all(|error| !modules_of(error).is_empty());
        if !is_clear {
            return self.each_alone(batch.tasks, report);
        }
        let duration = batch.time_for_each();
        let mut rest = Vec::new();
        for (outcome, &(unit, id)) in batch.outcomes().into_iter().zip(batch.tasks) {
            match &outcome.rejection {
                Some(Rejection::Errors(errors)) if fails_as_stated(unit, errors) => {
                    self.require_usable_libraries(unit, errors)?;
                    report(
                        id,
                        Done {
                            outcome,
                            is_cached: false,
                            duration,
                        },
                    )?;
                }
                _ => rest.push((unit, id)),
            }
        }
        // rustc stops at the first phase with errors, so the rest get another round.
        if rest.len() < batch.tasks.len() {
            self.job(&rest, report)
        } else {
            self.each_alone(&rest, report)
        }
    }

    /// Builds alone the programs that have errors, and the rest together again.
    fn single_out_culprits<T: Id>(
        &self,
        batch: &Batch<T>,
        report: &impl Report<T>,
    ) -> Result<(), Error> {
        if let Ending::Limit(_) = batch.compiled.ending {
            // Each half could take as long again to reach the limit.
            return self.each_alone(batch.tasks, report);
        }
        let with_errors: BTreeSet<_> = batch.errors().flat_map(modules_of).collect();
        let (mut culprits, mut rest) = (Vec::new(), Vec::new());
        for (index, &task) in batch.tasks.iter().enumerate() {
            if with_errors.contains(&index) {
                culprits.push(task);
            } else {
                rest.push(task);
            }
        }
        if culprits.is_empty() {
            return self.in_halves(batch.tasks, report);
        }
        let (rest, culprits) = rayon::join(
            || self.job(&rest, report),
            || self.each_alone(&culprits, report),
        );
        rest.and(culprits)
    }

    /// Runs the programs of a batch that has built, and reports those that do as they should.
    fn confirm_runs<T: Id>(&self, batch: &Batch<T>, report: &impl Report<T>) -> Result<(), Error> {
        let (tasks, (first, _)) = (batch.tasks, batch.tasks[0]);
        let mut doubtful = batch.with_dead_ends()?;
        let mut executable = None;
        if batch.emit == Emit::Executable {
            if batch.compiled.has_global_effects()? {
                return self.in_halves(tasks, report);
            }
            let (path, bytes) = batch.compiled.executable()?;
            if first.environment.build.links_unannounced_library(&bytes) {
                let groups = jobs::by_named_crates(tasks);
                if groups.len() > 1 {
                    return groups
                        .par_iter()
                        .try_for_each(|group| self.job(group, report));
                }
            }
            let named = named_modules(&bytes);
            doubtful.extend(named.into_iter().filter(|&index| {
                tasks
                    .get(index)
                    .is_some_and(|(unit, _)| !unit.runs.is_empty())
            }));
            // An untrusted library could replace the functions that the server calls.
            let is_served = roots::can_serve(&first.program, &first.environment.target)
                && !first.environment.is_untrusted
                && has_no_constructors(&bytes);
            let loaded = if is_served {
                Ok(Executable::Served(path, Mutex::default()))
            } else {
                self.load(first, (path, bytes))?
            };
            let Ok(loaded) = loaded else {
                return self.in_halves(tasks, report);
            };
            executable = Some(loaded);
        }

        let compile_time = batch.time_for_each();
        let confirm = |(index, (mut outcome, &(unit, id))): (usize, (Outcome, &Task<T>))| {
            let started = Instant::now();
            if doubtful.contains(&index) {
                return report(id, self.alone(unit)?);
            }
            if let Some(executable) = &executable {
                let file = batch.folder.path().join(roots::module_file(index));
                outcome.traces = self.run_all(unit, executable, index, &file.to_string_lossy())?;
                if !batch_result_holds(unit, &outcome.traces) {
                    return report(id, self.alone(unit)?);
                }
            }
            report(
                id,
                Done {
                    outcome,
                    is_cached: false,
                    duration: compile_time + started.elapsed(),
                },
            )
        };
        batch
            .outcomes()
            .into_par_iter()
            .zip(tasks)
            .enumerate()
            .with_max_len(4)
            .try_for_each(confirm)
    }
}

/// Whether a block has an error of its own with each code that it names.
fn fails_as_stated(unit: &Unit, errors: &[Message]) -> bool {
    let Some((index, block)) = unit.subjects().next() else {
        return false;
    };
    let is_own = |error: &Message| {
        error
            .involves
            .first()
            .and_then(|&at| unit.program.owner_at(at)?.block())
            == Some(index)
    };
    errors
        .iter()
        .all(|error| is_own(error) && !error.full_text().contains(MODULE_PREFIX))
        && block
            .directives
            .error_codes
            .iter()
            .all(|code| errors.iter().any(|error| error.has_code(&[code])))
}

impl<T> Batch<'_, T> {
    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.compiled
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.level == Level::Error)
    }

    /// Each program's share of the time so far.
    fn time_for_each(&self) -> Duration {
        self.started.elapsed() / u32::try_from(self.tasks.len()).unwrap_or(u32::MAX)
    }

    /// The programs in which a statement that never finishes has kept rustc from checking the rest.
    fn with_dead_ends(&self) -> Result<BTreeSet<usize>, Error> {
        let mut found = BTreeSet::new();
        if self
            .tasks
            .iter()
            .any(|(unit, _)| unit.program.room.has_checkpoints())
        {
            let reached = Reached::in_machine_code(&self.compiled.machine_code()?);
            for (index, (unit, _)) in self.tasks.iter().enumerate() {
                if unit
                    .program
                    .room
                    .first_attempt(index)
                    .first_dead_end(&reached)
                    .is_some()
                {
                    found.insert(index);
                }
            }
        }
        Ok(found)
    }

    /// What the compiler said of each program.
    fn outcomes(&self) -> Vec<Outcome> {
        // rustc does not say for which module a macro read a file, so it counts for all.
        let inputs = self.compiled.inputs.as_ref().map(|inputs| {
            inputs
                .files
                .iter()
                .filter(|file| !file.starts_with(self.folder.path()))
                .cloned()
                .collect()
        });
        let mut outcomes = vec![
            Outcome {
                inputs,
                ..Outcome::default()
            };
            self.tasks.len()
        ];
        for diagnostic in &self.compiled.diagnostics {
            for index in modules_of(diagnostic)
                .into_iter()
                .filter(|&index| index < self.tasks.len())
            {
                let is_own = |span: &DiagnosticSpan| {
                    module_of(span) == Some(index)
                        && span.byte_start < self.tasks[index].0.program.text.len()
                };
                let (message, outcome) = (Message::new(diagnostic, is_own), &mut outcomes[index]);
                match (diagnostic.level, &mut outcome.rejection) {
                    (Level::Error, Some(Rejection::Errors(errors))) => errors.push(message),
                    (Level::Error, rejection) => {
                        *rejection = Some(Rejection::Errors(vec![message]));
                    }
                    _ => outcome.warnings.push(message),
                }
            }
        }
        outcomes
    }
}
