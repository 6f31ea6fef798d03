//! Looks up what the judge needs to know of the disk and the environment, since the judge cannot look for itself.
//!
//! None of this is cached with the outcome, so it is as fresh for a cached one as for any other.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::SourceFile;
use dtrun_sandbox::Ending;
use dtrun_targets::Execution;

use crate::job::{Job, Outcome, Spot};

/// The visible files that an outcome's messages and panics point into. No other file may be quoted.
pub(super) fn files_pointed_into(
    job: &Job,
    outcome: &Outcome,
) -> HashMap<PathBuf, Arc<SourceFile>> {
    let mut spots = Vec::new();
    for message in outcome.errors().iter().chain(&outcome.warnings) {
        spots.extend(message.labels.iter().map(|label| &label.spot));
    }
    for trace in &outcome.traces {
        for fault in trace.faults() {
            spots.extend(&fault.spot);
        }
    }

    let mut tried = HashSet::new();
    let mut files = HashMap::new();
    for spot in spots {
        if let Spot::File { path, .. } = spot
            && tried.insert(path)
            && let Ok(file) = job
                .env
                .checkout
                .load_visible(&job.env.libraries().cwd.join(path))
        {
            files.insert(path.clone(), file);
        }
    }
    files
}

/// Whether a wasm run failed, and the program has the absolute path of a file that exists out here.
pub(super) fn names_outside_file(job: &Job, outcome: &Outcome) -> bool {
    let is_wasm = matches!(job.env.target().execution, Execution::Wasm(_));
    if !is_wasm || !has_failed_run(outcome) {
        return false;
    }
    literals(job).any(|text| text.len() > 1 && text.starts_with('/') && Path::new(text).exists())
}

/// The literals of a program that has failed which name a variable that it would have seen under cargo.
pub(super) fn withheld_variables(job: &Job, outcome: &Outcome) -> Vec<String> {
    let mut withheld = Vec::new();
    if outcome.errors().is_empty() && !has_failed_run(outcome) {
        return withheld;
    }
    for name in literals(job) {
        let is_passed_on = job.grant.env.contains(name)
            || job.env.libraries().env.iter().any(|(own, _)| own == name);
        if !is_passed_on && std::env::var_os(name).is_some() {
            withheld.push(name.clone());
        }
    }
    withheld
}

fn has_failed_run(outcome: &Outcome) -> bool {
    outcome
        .traces
        .iter()
        .any(|trace| trace.ending != Ending::Exited(0))
}

fn literals(job: &Job) -> impl Iterator<Item = &String> {
    job.files.iter().flat_map(|request| &request.literals)
}
