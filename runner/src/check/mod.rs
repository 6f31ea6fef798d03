//! A whole run: collect, plan, execute, judge, report.

mod audit;
mod inspect;
mod notes;
mod schedule;
mod selection;
mod sink;

use std::{collections::HashSet, sync::Mutex, time::Instant};

use rayon::prelude::*;

use self::{selection::is_in_partition, sink::Sink};
use crate::{
    Error, Event, Problem, Protections, Report,
    execute::{Executor, cache::Cache},
    files::paths,
    plan::{AnalyzedDocument, BlockGroup, PlatformPlan},
    workspace::{
        collect::{Collection, Lines, SelectedDocument},
        links,
        project::Project,
    },
};

pub(crate) use inspect::{Inspector, JudgedBlock};

/// Checks the documents of a collection. `started` is when the run began.
pub(crate) fn run(
    project: &Project,
    collection: &Collection,
    started: Instant,
    observer: &mut (dyn FnMut(&Event) + Send),
    inspector: Inspector,
) -> Result<Report, Error> {
    let (config, cancel) = (project.host.config, project.host.cancel);
    let jail = project.host.jail()?;
    let sink = Sink::new(observer);
    let materials: Vec<_> = collection
        .entries
        .par_iter()
        .enumerate()
        .map(|(number, entry)| {
            AnalyzedDocument::new(
                number,
                &entry.document,
                &entry.package_context,
                &entry.package_context.settings,
            )
        })
        .collect();
    let clusters = collection
        .entries
        .par_iter()
        .zip(&materials)
        .map(|(entry, material)| plan(project, collection, entry, material));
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
        report.summary.notes = notes::left_out(project, collection, &clusters, report);
        report.summary.links = link_count;
        report.summary.protections = protections;
        report.summary.duration = started.elapsed();
        Ok(())
    };
    sink.finish(complete, config.deny_warnings)
}

fn plan<'a>(
    project: &Project,
    collection: &'a Collection,
    entry: &SelectedDocument,
    material: &'a AnalyzedDocument<'a>,
) -> Result<Vec<BlockGroup<'a>>, Error> {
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
                lanes.push(PlatformPlan::plan(
                    material,
                    &blocks,
                    wanted,
                    target,
                    &collection.builds,
                )?);
            }
        }
        Ok((!lanes.is_empty()).then_some(BlockGroup {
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
