//! Decides which jobs share a call of rustc. [`into_batches`] is the entry point.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use dtrun_document::text::Edition;
use dtrun_targets::Emit;
use tracing::debug;

use super::Task;
use crate::{
    Grant,
    files::Digest,
    job::{Batching, Job},
};

/// Starting another rustc and linker takes about as long as compiling this weight.
const WEIGHT_OF_A_BATCH: usize = 6_000;
/// Above this weight, rustc's memory and the cost of a rebuild grow for no gain.
const LARGEST_BATCH: usize = 400_000;
/// What a program weighs beyond the bytes of its source.
const WEIGHT_OF_A_MODULE: usize = 200;

/// What jobs must have in common to be one crate.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CrateSettings<'a> {
    env: Digest,
    should_fail: bool,
    edition: Edition,
    header: String,
    grant: &'a Grant,
}

impl<'a> CrateSettings<'a> {
    fn of(job: &'a Job) -> Self {
        // A batch is compiled with the settings of its first job. Every field is named here, so that a new
        // one cannot be shared by mistake.
        let Job {
            env,
            source,
            edition,
            grant,
            batching,
            // These are looked at afterwards, or rule a batch out altogether.
            named_crates: _,
            test_harness: _,
            includes_files: _,
            name: _,
            // These do not change how a program is compiled.
            runs: _,
            files: _,
            reads_unlisted_files: _,
            expectations: _,
        } = job;
        Self {
            env: env.digest(),
            should_fail: matches!(batching, Batching::IfItFails(_)),
            edition: *edition,
            header: source.header_text(),
            grant,
        }
    }
}

/// Deals tasks into batches that keep so many cores busy, the largest first. A task that must be built
/// alone is a batch of one.
pub(super) fn into_batches<'t>(tasks: &[&'t Task], cores: usize) -> Vec<Vec<&'t Task>> {
    let mut batchable = Vec::new();
    let mut lone = Vec::new();
    for &task in tasks {
        if let Batching::Never(reason) = task.job.batching {
            debug!(block = ?task, reason, "a block is built alone");
            lone.push(vec![task]);
        } else {
            batchable.push(task);
        }
    }

    let mut groups = Vec::new();
    for compatible in grouped(&batchable, CrateSettings::of) {
        groups.extend(by_loaded_crates(&compatible));
    }
    let mut batches = split(groups, cores);
    batches.append(&mut lone);
    batches.sort_by_cached_key(|batch| Reverse(weight(batch)));
    batches
}

/// rustc loads only the crates that a program names, but in a batch those of all programs. Another crate
/// could lend a program a symbol or an `impl`, or make one of its types ambiguous. So programs only go
/// together if they load the same crates.
fn by_loaded_crates<'t>(tasks: &[&'t Task]) -> Vec<Vec<&'t Task>> {
    let env = &tasks[0].job.env;
    let by_name = grouped(tasks, |job| &job.named_crates);
    // Files that an untrusted build has written are not opened outside the jail.
    if by_name.len() == 1 || env.is_untrusted {
        return by_name;
    }

    let mut dependencies = BTreeMap::new();
    for group in &by_name {
        for name in &group[0].job.named_crates {
            dependencies
                .entry(name)
                .or_insert_with(|| env.libraries().loaded_with(name));
        }
    }
    let groups = grouped(tasks, |job| {
        let mut loaded = BTreeSet::new();
        for name in &job.named_crates {
            loaded.insert(name.as_str());
            loaded.extend(&dependencies[name]);
        }
        loaded
    });
    if groups.len() > 1 {
        debug!(first = ?tasks[0], groups = groups.len(), "blocks are kept apart, since they load different crates");
    }
    groups
}

/// Splits groups, each of which could be one crate, so that every core gets about as much work.
///
/// The groups are laid end to end, and that line is cut into equal shares. A core that gets several small
/// groups so gets less of a large one.
fn split(mut groups: Vec<Vec<&Task>>, cores: usize) -> Vec<Vec<&Task>> {
    groups.sort_by_cached_key(|group| weight(group));
    let between_groups = groups.len().saturating_sub(1) * WEIGHT_OF_A_BATCH;
    let total = groups.iter().map(|group| weight(group)).sum::<usize>() + between_groups;
    let rounds = total.div_ceil(LARGEST_BATCH * cores).max(1);
    let share = (total / (cores * rounds)).max(WEIGHT_OF_A_BATCH);
    let shares = ((total + share / 2) / share).max(1);

    let mut batches = Vec::new();
    let mut laid = 0;
    for mut group in groups {
        let is_worth_cutting = weight(&group) > WEIGHT_OF_A_BATCH;
        sort_for_cutting(&mut group);
        let mut by_share: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for task in group {
            // A task belongs to the share in which its middle lies.
            let own = weight(&[task]);
            let number = if is_worth_cutting {
                (laid + own / 2) * shares / total
            } else {
                0
            };
            by_share.entry(number).or_default().push(task);
            laid += own;
        }
        batches.extend(by_share.into_values());
        laid += WEIGHT_OF_A_BATCH;
    }
    batches
}

/// Programs that are only compiled go together, so that their batch needs no linking. One that sleeps goes
/// first, to do that while the others work.
fn sort_for_cutting(tasks: &mut [&Task]) {
    tasks.sort_by_cached_key(|task| {
        let is_only_compiled = task.job.emit() == Emit::Object;
        let stays_awake = !task.job.source.text.contains("sleep(");
        (is_only_compiled, stays_awake)
    });
}

/// A rough measure of how long rustc takes over these programs.
fn weight(tasks: &[&Task]) -> usize {
    tasks
        .iter()
        .map(|task| task.job.source.text.len() + WEIGHT_OF_A_MODULE)
        .sum()
}

/// Groups of tasks whose jobs have the same key.
fn grouped<'t, K: Ord>(tasks: &[&'t Task], key: impl Fn(&'t Job) -> K) -> Vec<Vec<&'t Task>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for &task in tasks {
        groups.entry(key(&task.job)).or_default().push(task);
    }
    groups.into_values().collect()
}
