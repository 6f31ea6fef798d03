//! A whole run: collect, plan, execute, judge, report.

mod audit;
mod notes;
mod schedule;
mod selection;
mod sink;

use std::{collections::HashSet, sync::Mutex, time::Instant};

use dtrun_sandbox::{Cancel, JobSlots};
use rayon::prelude::*;

use self::{selection::is_in_partition, sink::Sink};
use crate::{
    Config, Error, Event, Problem, Protections, Report,
    cache::Cache,
    collect::{self, Collection, Entry, Lines},
    execute::Executor,
    judge::Judged,
    links,
    plan::{Cluster, Lane, Material},
    project::{Project, paths},
};

/// Parsers recurse on what strangers write, within the stated limits on input.
const STACK_BYTES: usize = 256 << 20;

/// Is shown each cluster with its judgements, a lane's worth each, before they are reported.
pub(crate) type Inspector<'a> = &'a (dyn Fn(&Cluster, &[Judged]) + Sync);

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
        let jail = project.host.jail()?;
        let sink = Sink::new(observer);
        let announce = |activity: &str| sink.announce(activity);
        let mut collection = collect::collect(project, &announce)?;
        if crate::rewrite::format::in_place(project, &collection)? {
            collection = collect::collect(project, &announce)?;
        }

        let materials: Vec<_> = collection
            .entries
            .par_iter()
            .enumerate()
            .map(|(number, entry)| {
                Material::new(number, &entry.document, &entry.site, &entry.site.settings)
            })
            .collect();
        let clusters = collection
            .entries
            .par_iter()
            .zip(&materials)
            .map(|(entry, material)| plan(project, &collection, entry, material));
        let clusters: Vec<_> = clusters
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect();

        let (link_count, problems) = problems(project, &collection);
        let has_errors = problems
            .iter()
            .any(|problem| problem.severity == crate::Severity::Error);
        sink.problems(problems);

        let (cache, stop) = (Cache::new(project.host.started), cancel.child());
        if config.fail_fast && has_errors {
            stop.cancel();
        }
        let jobs = project.jobs;
        let executor = Executor::new(&project.host.work, jail, &stop, jobs);
        let scheduler = schedule::Scheduler {
            clusters: &clusters,
            executor,
            cache: &cache,
            sink: &sink,
            stop: config.fail_fast.then_some(&stop),
            inspector,
            pending: Mutex::default(),
        };
        let outcome = scheduler.run(jobs);
        cache.save();
        let due = match outcome {
            // `--fail-fast` has stopped the run, which is red whatever the other blocks would do.
            Err(Error::Interrupted)
                if config.fail_fast && !cancel.is_cancelled() && sink.has_failure() =>
            {
                Vec::new()
            }
            Err(error) => return Err(error),
            Ok(()) => selection::due(project, &collection.entries, &materials)?,
        };

        let grants: std::collections::BTreeSet<_> = materials
            .iter()
            .flat_map(|material| material.grant.words())
            .collect();
        let protections = Protections {
            landlock_abi: jail.landlock_abi(),
            untrusted: project.host.is_untrusted,
            grants: grants.into_iter().collect(),
        };
        let complete = |report: &mut Report| {
            audit::require_one_verdict_each(&due, &report.verdicts)?;
            report.summary.notes = notes::left_out(project, &collection, &clusters, report);
            report.summary.links = link_count;
            report.summary.protections = protections;
            report.summary.duration = started.elapsed();
            Ok(())
        };
        sink.finish(complete, config.deny_warnings)
    })
}

fn plan<'a>(
    project: &Project,
    collection: &'a Collection,
    entry: &Entry,
    material: &'a Material<'a>,
) -> Result<Vec<Cluster<'a>>, Error> {
    let host = project.host.toolchain()?.host();
    let cluster = |blocks: Vec<usize>| {
        let platforms: Vec<_> = blocks
            .iter()
            .map(|&index| selection::platforms(entry, index, host))
            .collect();
        let mut lanes = Vec::new();
        for target in &collection.builds.targets {
            let mut wanted = HashSet::new();
            for (&index, platforms) in blocks.iter().zip(&platforms) {
                if platforms.contains(&target.platform) {
                    wanted.insert(index);
                }
            }
            if !wanted.is_empty() {
                lanes.push(Lane::plan(
                    material,
                    &blocks,
                    wanted,
                    target,
                    &collection.builds,
                )?);
            }
        }
        Ok((!lanes.is_empty()).then_some(Cluster {
            material,
            blocks,
            lanes,
        }))
    };
    selection::clusters(project, material)
        .into_par_iter()
        .map(cluster)
        .filter_map(Result::transpose)
        .collect()
}

/// How many links were checked, and all that is wrong before any block is compiled.
fn problems(project: &Project, collection: &Collection) -> (usize, Vec<Problem>) {
    let checker = links::Checker::default();
    let pages = collection.pages.par_iter().filter(|page| {
        page.settings.links
            && page.lines == Lines::All
            && is_in_partition(project, &page.file.path, "")
    });
    let (counts, broken): (Vec<_>, Vec<_>) = pages
        .map(|page| {
            let (path, text) = (&page.file.path, &page.chapter.text);
            checker.check(&links::Subject {
                path,
                text,
                checkout: &page.checkout,
                book: page.book.as_deref(),
                ignored: &page.settings.links_ignore,
                is_rustdoc: page.is_included,
            })
        })
        .unzip();
    // A broken build blocks blocks in every partition, so none of them may end green.
    let is_ours = |problem: &&Problem| {
        let file = paths::normalized(&project.host.cwd.join(&problem.location.file));
        file.ends_with("Cargo.toml") || is_in_partition(project, &file, "")
    };
    (
        counts.into_iter().sum(),
        collection
            .problems
            .iter()
            .filter(is_ours)
            .cloned()
            .chain(broken.into_iter().flatten())
            .collect(),
    )
}
