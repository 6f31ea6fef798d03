//! What dtrun can be asked to do, for the library and the command line alike.

use std::{sync::Mutex, time::Instant};

use dtrun_sandbox::{Cancel, JobSlots};

use crate::{
    Config, Error, Event, Report,
    check::{self, Inspector},
    rewrite,
    workspace::{collect, project::Project},
};

/// Parsers recurse on what strangers write, within the stated limits on input.
const STACK_BYTES: usize = 256 << 20;

/// Opens the project, and calls `work` on its pool of threads.
pub(crate) fn with_project<T: Send>(
    config: &Config,
    cancel: &Cancel,
    work: impl FnOnce(&mut Project) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let no_thread =
        |error: &dyn std::fmt::Display| Error::Config(format!("cannot start a thread: {error}"));
    let run = || {
        let mut project = Project::open(config, cancel)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let slots = JobSlots::take(project.settings.jobs.unwrap_or(cores));
        // Spare threads keep the cores busy while blocks sleep, unless the jobs have been capped.
        let is_capped = project.settings.jobs.is_some() || slots.count() < cores;
        project.jobs = slots.count();
        let threads = if is_capped { slots.count() } else { 2 * cores };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .build();
        pool.map_err(|error| no_thread(&error))?
            .install(|| work(&mut project))
    };
    // The caller's thread keeps its stack, and its own state in proc-macro2.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, run)
            .map_err(|error| no_thread(&error))?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(crate) fn run(
    config: &Config,
    cancel: &Cancel,
    observer: &mut (dyn FnMut(&Event) + Send),
    inspector: Inspector,
) -> Result<Report, Error> {
    let started = Instant::now();
    with_project(config, cancel, |project| {
        project.host.jail()?;
        let collection = {
            let observer = Mutex::new(&mut *observer);
            let announce =
                |activity: &str| (observer.lock().expect("no panic"))(&Event::Activity(activity));
            let mut collection = collect::collect(project, &announce)?;
            if rewrite::format::in_place(project, &collection)? {
                collection = collect::collect(project, &announce)?;
            }
            collection
        };
        check::run(project, &collection, started, observer, inspector)
    })
}
