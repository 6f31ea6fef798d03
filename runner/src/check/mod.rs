//! Drives the stages. [`run`] takes the documents that the workspace has collected, and has them planned,
//! executed, judged and reported. It is the only module that knows all of those.

mod audit;
mod inspect;
mod notes;
mod planning;
mod problems;
mod results;
mod schedule;
mod selection;
mod sink;

use std::{collections::BTreeSet, time::Instant};

pub(crate) use self::inspect::{Inspector, JudgedBlock};
use self::{schedule::Scheduler, sink::Sink};
use crate::{
    Error, Event, Protections, Report,
    execute::Executor,
    plan::AnalyzedDocument,
    workspace::{collect::Collection, project::Project},
};

/// Checks the documents of a collection. `started` is when the run began.
pub(crate) fn run(
    project: &Project,
    collection: &Collection,
    started: Instant,
    observer: &mut (dyn FnMut(&Event) + Send),
    inspector: Inspector,
) -> Result<Report, Error> {
    let host = &project.host;
    let jail = host.jail()?;
    let documents = planning::analyze(collection);
    let groups = planning::plan(project, collection, &documents)?;

    let sink = Sink::new(observer);
    let links = problems::check_links(project, collection);
    sink.problems(problems::in_partition(project, collection));
    sink.problems(links.broken);

    // This switch stops only the blocks, so that the caller's own can still be told from it.
    let stop = host.cancel.child();
    if host.config.fail_fast && sink.has_failure() {
        stop.cancel();
    }
    let executor = Executor::new(&host.work, jail, &stop, project.jobs, host.started);
    let scheduler = Scheduler {
        collection,
        groups: &groups,
        executor: &executor,
        sink: &sink,
        stop_at_failure: host.config.fail_fast.then_some(&stop),
        inspector,
    };
    let ending = scheduler.run();
    executor.save_cache();

    let is_stopped_by_failure =
        host.config.fail_fast && !host.cancel.is_cancelled() && sink.has_failure();
    let due = match ending {
        Ok(()) => selection::due(project, collection, &documents)?,
        // The run is red, whatever the other blocks would do.
        Err(Error::Interrupted) if is_stopped_by_failure => Vec::new(),
        Err(error) => return Err(error),
    };
    let mut report = sink.finish(host.config.deny_warnings);
    audit::require_one_verdict_each(&due, &report.verdicts)?;

    report.summary.notes = notes::left_out(host.config, collection, &groups, &report);
    report.summary.links = links.count;
    report.summary.protections = Protections {
        jail: jail.confines(),
        landlock_abi: jail.landlock_abi(),
        untrusted: host.is_untrusted,
        grants: grants(&documents),
    };
    report.summary.duration = started.elapsed();
    observer(&Event::Summary(&report.summary));
    Ok(report)
}

/// Each grant that some document had, as the summary gives it.
fn grants(documents: &[AnalyzedDocument]) -> Vec<String> {
    let mut words = BTreeSet::new();
    for document in documents {
        words.extend(document.settings.grant.words());
    }
    words.into_iter().collect()
}
