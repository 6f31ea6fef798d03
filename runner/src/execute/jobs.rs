//! Decides which programs share a call of rustc.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use dtrun_targets::Emit;

use crate::plan::{Batching, Unit, program::roots};

/// Below this many bytes of source, starting another rustc costs more than it saves.
const SMALLEST_BATCH: usize = 6_000;
/// Above this, rustc's memory and the cost of a rebuild grow for no gain.
const LARGEST_BATCH: usize = 400_000;

/// A unit, with whatever its caller knows it by.
pub(crate) type Task<'t, T> = (&'t Unit<'t>, T);

/// A rough measure of how long rustc takes over these programs.
fn weight<T>(tasks: &[Task<T>]) -> usize {
    tasks
        .iter()
        .map(|(unit, _)| unit.program.text.len() + 200)
        .sum()
}

/// Deals tasks into jobs, each for one call of rustc, the largest first.
pub(crate) fn into_jobs<T: Copy>(tasks: Vec<Task<T>>, workers: usize) -> Vec<Vec<Task<T>>> {
    let (shared, lone): (Vec<_>, Vec<_>) = tasks
        .into_iter()
        .partition(|(unit, _)| unit.batching != Batching::Never);
    let total = weight(&shared);
    let rounds = total.div_ceil(LARGEST_BATCH * workers).max(1);
    let share = (total / (workers * rounds)).max(SMALLEST_BATCH);

    let mut jobs = Vec::new();
    let compatible = grouped(&shared, |unit| {
        (
            unit.environment.id,
            unit.batching,
            unit.edition,
            roots::header(&unit.program),
            &unit.material.grant,
        )
    });
    for group in compatible
        .iter()
        .flat_map(|group| by_what_crates_lend(group))
    {
        jobs.extend(into_batches(group, share));
    }
    jobs.extend(lone.into_iter().map(|task| vec![task]));
    jobs.sort_by_cached_key(|job| std::cmp::Reverse(weight(job)));
    jobs
}

fn grouped<'t, T: Copy, K: Ord>(
    tasks: &[Task<'t, T>],
    key: impl Fn(&'t Unit<'t>) -> K,
) -> Vec<Vec<Task<'t, T>>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for &(unit, id) in tasks {
        groups.entry(key(unit)).or_default().push((unit, id));
    }
    groups.into_values().collect()
}

pub(super) fn by_named_crates<'t, T: Copy>(tasks: &[Task<'t, T>]) -> Vec<Vec<Task<'t, T>>> {
    grouped(tasks, Unit::named_crates)
}

/// rustc loads and links only the crates that a program names, but in a batch those of all programs.
/// This keeps programs apart where that could give one of them something that it lacks alone.
fn by_what_crates_lend<'t, T: Copy>(tasks: &[Task<'t, T>]) -> Vec<Vec<Task<'t, T>>> {
    let (first, _) = tasks[0];
    let exact = by_named_crates(tasks);
    let is_linked = tasks
        .iter()
        .any(|(unit, _)| unit.emit() == Emit::Executable);
    // Any crate's `impl`s can make a type ambiguous, and that error would satisfy `compile_fail`.
    // Files that an untrusted build has written are not opened outside the jail.
    if exact.len() == 1
        || first.batching == Batching::ToFail
        || is_linked && first.environment.is_untrusted
    {
        return exact;
    }
    if !is_linked {
        return vec![tasks.to_vec()];
    }

    let names: BTreeSet<_> = exact
        .iter()
        .flat_map(|group| group[0].0.named_crates())
        .collect();
    let environment = first.environment;
    let lenders = environment
        .build
        .libraries_with_global_effects(&names, &environment.target);
    grouped(tasks, |unit| {
        let mut files: BTreeSet<&Path> = BTreeSet::new();
        for name in unit.named_crates() {
            files.extend(lenders[name].iter().map(std::path::PathBuf::as_path));
        }
        files
    })
}

/// Deals programs that can share a crate into batches of about the weight `share`.
fn into_batches<T>(mut group: Vec<Task<T>>, share: usize) -> Vec<Vec<Task<T>>> {
    // Programs that are only compiled go together, so that their batch needs no linking.
    // One that sleeps goes first, to do that while the others work.
    group.sort_by_cached_key(|(unit, _)| {
        (
            unit.emit() == Emit::Object,
            !unit.program.text.as_str().contains("sleep("),
        )
    });
    let size = weight(&group);
    let count = ((size + share / 2) / share).max(1);
    let mut batches: Vec<_> = (0..count).map(|_| Vec::new()).collect();
    let mut dealt = 0;
    for task in group {
        let own = weight(std::slice::from_ref(&task));
        batches[(dealt + own / 2) * count / size].push(task);
        dealt += own;
    }
    batches.retain(|batch| !batch.is_empty());
    batches
}
