//! The threads that a command works on. [`with_project`] is the entry point.

use std::{fmt::Display, panic, thread};

use dtrun_sandbox::{Cancel, JobSlots};

use crate::{Config, Error, workspace::project::Project};

/// Parsers recurse on what strangers write, within the stated limits on input.
const STACK_BYTES: usize = 256 << 20;

/// Opens the project, and calls `work` on its pool of threads.
pub(crate) fn with_project<T: Send>(
    config: &Config,
    cancel: &Cancel,
    work: impl FnOnce(&mut Project) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    stop_if_cancelled(cancel)?;
    // Even opening happens on a new thread, so that the caller's thread keeps its stack, and its own
    // state in proc-macro2.
    let result = thread::scope(|scope| {
        let thread = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || open_and_work(config, cancel, work))
            .map_err(cannot_start_thread)?;
        match thread.join() {
            Ok(result) => result,
            Err(payload) => panic::resume_unwind(payload),
        }
    });
    // A tool that was stopped halfway can fail in any way, and that is not the news.
    if result.is_err() {
        stop_if_cancelled(cancel)?;
    }
    result
}

/// Gives [`Error::Interrupted`] once the command has been called off.
pub(super) fn stop_if_cancelled(cancel: &Cancel) -> Result<(), Error> {
    if cancel.is_cancelled() {
        return Err(Error::Interrupted);
    }
    Ok(())
}

fn open_and_work<T: Send>(
    config: &Config,
    cancel: &Cancel,
    work: impl FnOnce(&mut Project) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let mut project = Project::open(config, cancel)?;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    // A parent's jobserver gets its tokens back when this is dropped, after the work.
    let slots = JobSlots::take(project.settings.jobs.unwrap_or(cores));
    project.jobs = slots.count();

    // Spare threads keep the cores busy while blocks sleep, unless the jobs have been capped.
    let is_capped = project.settings.jobs.is_some() || slots.count() < cores;
    let threads = if is_capped { slots.count() } else { 2 * cores };
    tracing::debug!(jobs = project.jobs, threads, "opened the project");

    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build()
        .map_err(cannot_start_thread)?;
    pool.install(|| work(&mut project))
}

fn cannot_start_thread(error: impl Display) -> Error {
    Error::Config(format!("cannot start a thread: {error}"))
}
