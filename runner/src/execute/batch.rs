//! Builds many programs as modules of one crate, without letting that change a verdict.
//!
//! A batch only ever confirms what was hoped for. A program that has an error, crashes
//! unexpectedly, or shows any sign of its neighbours is built again alone, and that decides.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    sync::Mutex,
    time::{Duration, Instant},
};

use dtrun_sandbox::Ending;
use dtrun_targets::{Compiled, Diagnostic, DiagnosticSpan, Emit, Level, starts_plainly};
use rayon::prelude::*;

use super::{Done, Executor, Message, Outcome, Rejection, Trace, run::Executable};
use crate::{
    Error,
    plan::{Batching, Unit},
    program::roots::{self, FILE_PREFIX, MODULE_PREFIX},
};

/// Below this many bytes of source, starting another rustc costs more than it saves.
const SMALLEST_BATCH: usize = 6_000;
/// Above this, rustc's memory and the cost of a rebuild grow for no gain.
const LARGEST_BATCH: usize = 400_000;

/// A unit, with whatever its caller knows it by.
pub(crate) type Task<'t, T> = (&'t Unit<'t>, T);

/// A rough measure of how long rustc takes over a program.
fn weight(unit: &Unit) -> usize {
    unit.program.text.len() + 200
}

/// Deals tasks into jobs, each for one call of rustc, the largest first.
pub(crate) fn into_jobs<T>(tasks: Vec<Task<T>>, workers: usize) -> Vec<Vec<Task<T>>> {
    let (shared, lone): (Vec<_>, Vec<_>) =
        tasks.into_iter().partition(|(unit, _)| unit.batching != Batching::Never);
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for task @ (unit, _) in shared {
        let key = (
            unit.environment.id,
            unit.batching,
            unit.edition,
            roots::header(&unit.program),
            &unit.material.grant,
        );
        groups.entry(key).or_default().push(task);
    }

    let total: usize = groups.values().flatten().map(|(unit, _)| weight(unit)).sum();
    let rounds = total.div_ceil(LARGEST_BATCH * workers).max(1);
    let share = (total / (workers * rounds)).max(SMALLEST_BATCH);
    let mut jobs = Vec::new();
    for mut group in groups.into_values() {
        // Programs that are only compiled go together, so that their batch needs no linking.
        // One that sleeps goes first, to do that while the others work.
        group.sort_by_cached_key(|(unit, _)| {
            (unit.emit() == Emit::Object, !unit.program.text.as_str().contains("sleep("))
        });
        let size: usize = group.iter().map(|(unit, _)| weight(unit)).sum();
        let count = ((size + share / 2) / share).max(1);
        let mut batches: Vec<_> = (0..count).map(|_| Vec::new()).collect();
        let mut dealt = 0;
        for task in group {
            let own = weight(task.0);
            batches[(dealt + own / 2) * count / size].push(task);
            dealt += own;
        }
        jobs.extend(batches.into_iter().filter(|batch| !batch.is_empty()));
    }
    jobs.extend(lone.into_iter().map(|task| vec![task]));
    jobs.sort_by_cached_key(|job| std::cmp::Reverse(job.iter().map(|(unit, _)| weight(unit)).sum::<usize>()));
    jobs
}

/// The number after `prefix` at the start of `text`.
fn number_after(text: &str, prefix: &str) -> Option<usize> {
    text.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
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

fn can_stand(unit: &Unit, traces: &[Trace]) -> bool {
    unit.runs.iter().zip(traces).all(|(run, trace)| match trace.ending {
        // No neighbour runs in this process, so none can have used up a limit.
        Ending::Limit(_) => true,
        Ending::Exited(0) => !trace.all_text().contains(FILE_PREFIX),
        _ => run.expects_crash && !trace.all_text().contains(FILE_PREFIX),
    })
}

impl Executor<'_> {
    /// Does a job, calling `report` once for each task, from any thread of the pool.
    pub(crate) fn job<T: Copy + Sync + Send>(
        &self,
        tasks: &[Task<T>],
        report: &(impl Fn(T, Done) -> Result<(), Error> + Sync),
    ) -> Result<(), Error> {
        let each_alone = |tasks: &[Task<T>]| {
            tasks.par_iter().with_max_len(1).try_for_each(|&(unit, id)| report(id, self.alone(unit)?))
        };
        let halves = || tasks.par_chunks(tasks.len().div_ceil(2)).try_for_each(|half| self.job(half, report));
        let [(first, _), _, ..] = tasks else { return each_alone(tasks) };

        let started = Instant::now();
        let folder = self.folder()?;
        let programs: Vec<_> = tasks.iter().map(|(unit, _)| &unit.program).collect();
        for (index, program) in programs.iter().enumerate() {
            let path = folder.path().join(roots::module_file(index));
            fs::write(&path, roots::module(program)).map_err(Error::io(&path))?;
        }
        let emit = tasks.iter().map(|(unit, _)| unit.emit()).max().unwrap_or(Emit::Object);
        let root = roots::batch(&programs, &first.environment.target, emit == Emit::Executable);
        let compiled = self.compile(first, &root, &folder.path().join("batch.rs"), emit, &folder)?;

        let share = |started: Instant| started.elapsed() / u32::try_from(tasks.len()).unwrap_or(u32::MAX);
        if first.batching == Batching::ToFail {
            // rustc stops at the first phase with errors, so the rest get another round.
            let (mut rest, duration) = (Vec::new(), share(started));
            for (outcome, task) in outcomes(&compiled, tasks, folder.path()).into_iter().zip(tasks) {
                if fails_as_stated(task.0, &outcome) {
                    report(task.1, Done { outcome, is_cached: false, duration })?;
                } else {
                    rest.push(*task);
                }
            }
            return if rest.len() < tasks.len() { self.job(&rest, report) } else { each_alone(tasks) };
        }
        if !compiled.succeeded() {
            let errors = compiled.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error);
            let culprits: BTreeSet<_> = errors.flat_map(modules_of).collect();
            let among = |wanted| {
                tasks
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| culprits.contains(at) == wanted)
                    .map(|(_, task)| *task)
                    .collect::<Vec<_>>()
            };
            return match (among(true), compiled.ending) {
                // Each half could take as long again to reach the limit.
                (_, Ending::Limit(_)) => each_alone(tasks),
                (culprits, _) if culprits.is_empty() => halves(),
                (culprits, _) => {
                    let (rest, culprits) =
                        rayon::join(|| self.job(&among(false), report), || each_alone(&culprits));
                    rest.and(culprits)
                }
            };
        }

        let (mut executable, mut named) = (None, BTreeSet::new());
        if emit == Emit::Executable {
            if compiled.has_global_effects()? {
                return halves();
            }
            let file = compiled.executable()?;
            named = named_modules(&file.1);
            // An untrusted library could replace the functions that the server calls.
            let is_served = roots::can_serve(&first.program, &first.environment.target)
                && !first.environment.is_untrusted
                && starts_plainly(&file.1);
            let loaded = if is_served {
                Ok(Executable::Served(file.0, Mutex::default()))
            } else {
                self.load(first, file)?
            };
            let Ok(loaded) = loaded else { return halves() };
            executable = Some(loaded);
        }
        let (share, outcomes) = (share(started), outcomes(&compiled, tasks, folder.path()));
        outcomes.into_par_iter().zip(tasks).enumerate().with_max_len(4).try_for_each(
            |(index, (mut outcome, &(unit, id)))| {
                let started = Instant::now();
                if let Some(executable) = executable.as_ref().filter(|_| !unit.runs.is_empty()) {
                    if named.contains(&index) {
                        return report(id, self.alone(unit)?);
                    }
                    let file = folder.path().join(roots::module_file(index));
                    outcome.traces = self.run_all(unit, executable, index, &file.to_string_lossy())?;
                    if !can_stand(unit, &outcome.traces) {
                        return report(id, self.alone(unit)?);
                    }
                }
                report(
                    id,
                    Done {
                        outcome,
                        is_cached: false,
                        duration: Duration::saturating_add(share, started.elapsed()),
                    },
                )
            },
        )
    }
}

/// Whether a block has an error of its own with each code that it names.
fn fails_as_stated(unit: &Unit, outcome: &Outcome) -> bool {
    let (Some(Rejection::Errors(errors)), Some((index, block))) =
        (&outcome.rejection, unit.subjects().next())
    else {
        return false;
    };
    let is_own = |error: &Message| {
        error.involves.first().and_then(|&at| unit.program.owner_at(at)?.block()) == Some(index)
    };
    errors.iter().all(|error| is_own(error) && !error.full_text().contains(MODULE_PREFIX))
        && block.directives.error_codes.iter().all(|code| errors.iter().any(|error| error.has_code(&[code])))
}

/// What the compiler said of each task of a batch.
fn outcomes<T>(compiled: &Compiled, tasks: &[Task<T>], folder: &std::path::Path) -> Vec<Outcome> {
    // rustc does not say for which module a macro read a file, so it counts for all.
    let inputs = compiled
        .inputs
        .as_ref()
        .map(|inputs| inputs.files.iter().filter(|file| !file.starts_with(folder)).cloned().collect());
    let mut outcomes = vec![Outcome { inputs, ..Outcome::default() }; tasks.len()];
    for diagnostic in &compiled.diagnostics {
        for index in modules_of(diagnostic).into_iter().filter(|&index| index < tasks.len()) {
            let is_own = |span: &DiagnosticSpan| {
                module_of(span) == Some(index) && span.byte_start < tasks[index].0.program.text.len()
            };
            let (message, outcome) = (Message::new(diagnostic, is_own), &mut outcomes[index]);
            match (diagnostic.level, &mut outcome.rejection) {
                (Level::Error, Some(Rejection::Errors(errors))) => errors.push(message),
                (Level::Error, rejection) => *rejection = Some(Rejection::Errors(vec![message])),
                _ => outcome.warnings.push(message),
            }
        }
    }
    outcomes
}
