//! Keeps outcomes between runs, under a key made of all that could change them.
//!
//! The outcomes of one source file on one platform share a file, so a warm run reads few files.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    execute::{Outcome, Rejection},
    files::{Digest, DigestBuilder, Store, changed_since},
    plan::Unit,
};

/// Outcomes that hold more text than this are cheaper to make again than to keep.
const MOST_TEXT: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct CachedOutcome {
    outcome: Outcome,
    /// The files that the compiler read, with their digests.
    inputs: Vec<(PathBuf, Digest)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Pack {
    /// The most entries that one run has used. A few times as many are kept, for undone edits.
    most_used: usize,
    /// The most recently used first.
    entries: Vec<(Digest, CachedOutcome)>,
}

/// A pack during a run.
#[derive(Default)]
struct OpenPack {
    stored: Option<HashMap<Digest, CachedOutcome>>,
    used: HashSet<Digest>,
    added: HashMap<Digest, CachedOutcome>,
}

type SharedPack = Arc<Mutex<OpenPack>>;

pub(crate) struct Cache {
    packs: Mutex<HashMap<(Store, Digest), SharedPack>>,
    started: SystemTime,
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    /// `started` is a time before any file of this run was read.
    pub(crate) fn new(started: SystemTime) -> Self {
        Self {
            packs: Mutex::default(),
            started,
        }
    }

    /// What a block did with a grant depends on the world outside, so that is never kept.
    fn pack_of(&self, unit: &Unit) -> Option<(Store, Digest, SharedPack)> {
        let store = unit
            .material
            .package_context
            .cache
            .clone()
            .filter(|_| unit.material.grant.is_empty() && !unit.material.settings.no_jail)?;
        let name = DigestBuilder::new()
            .add(unit.cache_group().as_os_str().as_encoded_bytes())
            .add(unit.environment.target.platform.name())
            .finish();
        let pack = locked(&self.packs)
            .entry((store.clone(), name))
            .or_default()
            .clone();
        Some((store, name, pack))
    }

    pub(crate) fn get(&self, unit: &Unit) -> Option<Outcome> {
        let (store, name, pack) = self.pack_of(unit)?;
        let entry = {
            let mut pack = locked(&pack);
            pack.used.insert(unit.key);
            let stored = pack.stored.get_or_insert_with(|| {
                store
                    .read::<Pack>(name)
                    .unwrap_or_default()
                    .entries
                    .into_iter()
                    .collect()
            });
            stored.get(&unit.key)?.clone()
        };
        let checkout = &unit.material.package_context.checkout;
        let is_current = |(file, digest): &(PathBuf, Digest)| {
            unit.environment.input_digest(checkout, file) == Some(*digest)
        };
        entry.inputs.iter().all(is_current).then_some(entry.outcome)
    }

    /// Keeps an outcome that gave no failed run, unless something unrecorded may have shaped it.
    pub(crate) fn put(&self, unit: &Unit, outcome: &Outcome) {
        let is_repeatable = match &outcome.rejection {
            None => {
                outcome
                    .traces
                    .iter()
                    .map(|trace| trace.all_text().len())
                    .sum::<usize>()
                    <= MOST_TEXT
            }
            // rustc does not list a file that it failed to read, and a linker lists nothing.
            Some(Rejection::Errors(errors)) => errors.iter().all(|error| {
                !error.involves.is_empty()
                    && !error.has_code(&["E0583"])
                    && !["os error", "couldn't read", "Os {"]
                        .iter()
                        .any(|text| error.full_text().contains(text))
            }),
            Some(Rejection::Limit(_) | Rejection::Broken(_)) => false,
        };
        // A syntax error stops rustc before it lists its inputs, and before any macro runs.
        let inputs = outcome
            .inputs
            .as_deref()
            .or_else(|| (!unit.reads_files() && !unit.program.can_share_crate).then_some(&[]));
        let (Some(inputs), Some((_, _, pack)), true) = (inputs, self.pack_of(unit), is_repeatable)
        else {
            return;
        };

        let checkout = &unit.material.package_context.checkout;
        let digests = inputs
            .iter()
            .map(|file| Some((file.clone(), unit.environment.input_digest(checkout, file)?)));
        let Some(digests) = digests.collect() else {
            return;
        };
        if !inputs
            .iter()
            .chain(unit.staged.values())
            .any(|file| changed_since(file, self.started))
        {
            locked(&pack).added.insert(
                unit.key,
                CachedOutcome {
                    outcome: outcome.clone(),
                    inputs: digests,
                },
            );
        }
    }

    /// Writes the packs that have new entries.
    pub(crate) fn save(&self) {
        let mut packs: Vec<_> = std::mem::take(&mut *locked(&self.packs))
            .into_iter()
            .collect();
        packs.retain(|(_, pack)| !locked(pack).added.is_empty());
        packs.par_iter().for_each(|((store, name), open)| {
            let OpenPack { used, added, .. } = std::mem::take(&mut *locked(open));
            // It is read again, in case another run has written it meanwhile.
            let mut pack: Pack = store.read(*name).unwrap_or_default();
            pack.most_used = pack.most_used.max(used.len());
            pack.entries.retain(|(key, _)| !added.contains_key(key));
            pack.entries.splice(0..0, added);
            pack.entries.sort_by_key(|(key, _)| !used.contains(key));
            pack.entries.truncate(pack.most_used * 3 + 16);
            store.write(*name, &pack);
        });
        for store in packs
            .iter()
            .map(|((store, _), _)| store)
            .collect::<HashSet<_>>()
        {
            store.prune();
        }
    }
}
