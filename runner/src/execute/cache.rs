//! Keeps outcomes between runs, each under the key that its [`Task`] has worked out.
//!
//! The files that rustc reads are only known afterwards, so they are no part of the key. An entry lists
//! them, and they are checked on each use.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{
    Task,
    task::{KeyParts, PackId},
};
use crate::{
    files::{Digest, changed_since},
    job::{Batching, BuildEnv, Job, Message, Outcome, Rejection},
};

/// Outcomes that hold more text than this are cheaper to make again than to keep.
const MOST_TEXT: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct CachedOutcome {
    key: Digest,
    parts: KeyParts,
    outcome: Outcome,
    inputs: Vec<Input>,
}

/// A file that the compiler read, as it was then.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Input {
    file: PathBuf,
    digest: Digest,
}

/// The contents of one file of the cache.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Pack {
    /// The most entries that one run has used.
    most_used: usize,
    /// The most recently used come first.
    entries: Vec<CachedOutcome>,
}

/// A pack during a run.
#[derive(Default)]
struct OpenPack {
    /// What the file had, once that has been read.
    stored: Option<HashMap<Digest, CachedOutcome>>,
    /// The keys that this run has asked for.
    used: HashSet<Digest>,
    added: HashMap<Digest, CachedOutcome>,
}

/// The outcomes of earlier runs, and those of this one until they are saved.
pub(super) struct Cache {
    packs: Mutex<HashMap<PackId, Arc<Mutex<OpenPack>>>>,
    started: SystemTime,
}

impl Cache {
    /// `started` is a time before any file of this run was read.
    pub(super) fn new(started: SystemTime) -> Self {
        Self {
            packs: Mutex::default(),
            started,
        }
    }

    pub(super) fn get(&self, task: &Task) -> Option<Outcome> {
        let Some(slot) = &task.slot else {
            debug!(block = ?task, "the cache is not used: it is off, or the block has a grant or no jail");
            return None;
        };
        let pack = self.open(&slot.pack);
        let found = pack.lock().find(&slot.pack, slot.key);
        let Some(entry) = found else {
            debug!(block = ?task, "cache miss: {}", pack.lock().reason_for_miss(slot.parts));
            return None;
        };
        for input in &entry.inputs {
            if input_digest(&task.job.env, &input.file) != Some(input.digest) {
                debug!(block = ?task, file = ?input.file, "cache miss: a file that it includes has changed");
                return None;
            }
        }
        Some(entry.outcome)
    }

    /// Keeps an outcome, unless something that is not recorded may have shaped it.
    pub(super) fn put(&self, task: &Task, outcome: &Outcome) {
        let Some(slot) = &task.slot else { return };
        match self.inputs_to_record(task, outcome) {
            Ok(inputs) => {
                let entry = CachedOutcome {
                    key: slot.key,
                    parts: slot.parts,
                    outcome: outcome.clone(),
                    inputs,
                };
                self.open(&slot.pack).lock().added.insert(slot.key, entry);
            }
            Err(reason) => debug!(block = ?task, reason, "an outcome is not cached"),
        }
    }

    /// Writes the packs that have new entries.
    pub(super) fn save(&self) {
        let mut changed = Vec::new();
        for (id, pack) in self.packs.lock().drain() {
            let pack = std::mem::take(&mut *pack.lock());
            if !pack.added.is_empty() {
                changed.push((id, pack));
            }
        }
        let stores: HashSet<_> = changed.iter().map(|(id, _)| id.store.clone()).collect();
        changed
            .into_par_iter()
            .for_each(|(id, pack)| pack.save(&id));
        for store in stores {
            store.prune();
        }
    }

    fn open(&self, id: &PackId) -> Arc<Mutex<OpenPack>> {
        self.packs.lock().entry(id.clone()).or_default().clone()
    }

    /// The files that an outcome depends on, or the reason why it cannot be kept.
    fn inputs_to_record(&self, task: &Task, outcome: &Outcome) -> Result<Vec<Input>, &'static str> {
        require_repeatable(outcome)?;
        let files =
            files_read(&task.job, outcome).ok_or("rustc did not say which files it read")?;
        let mut inputs = Vec::new();
        for file in files {
            let digest =
                input_digest(&task.job.env, file).ok_or("it read a file that dtrun may not")?;
            inputs.push(Input {
                file: file.clone(),
                digest,
            });
        }
        if files
            .iter()
            .chain(task.staged.values())
            .any(|file| changed_since(file, self.started))
        {
            return Err("one of its files changed during the run");
        }
        Ok(inputs)
    }
}

impl OpenPack {
    fn find(&mut self, id: &PackId, key: Digest) -> Option<CachedOutcome> {
        self.used.insert(key);
        if self.stored.is_none() {
            let entries = Pack::read(id).entries.into_iter();
            self.stored = Some(entries.map(|entry| (entry.key, entry)).collect());
        }
        self.stored.as_ref()?.get(&key).cloned()
    }

    /// Says how a key that is not here differs from that of the entry which is most like it.
    fn reason_for_miss(&self, wanted: KeyParts) -> &'static str {
        let mut same_program = Vec::new();
        for entry in self.stored.iter().flat_map(HashMap::values) {
            if entry.parts.program == wanted.program {
                same_program.push(entry.parts);
            }
        }
        if same_program.is_empty() {
            return "its code or scope is new, or its last outcome was not kept";
        }
        same_program.retain(|parts| parts.build == wanted.build);
        if same_program.is_empty() {
            return "its libraries, flags or toolchain have changed";
        }
        same_program.retain(|parts| parts.files == wanted.files);
        if same_program.is_empty() {
            return "a file that it names or may read has changed";
        }
        "its directives, limits or expected text have changed"
    }

    fn save(self, id: &PackId) {
        // It is read again, in case another run has written it meanwhile.
        let mut pack = Pack::read(id);
        pack.most_used = pack.most_used.max(self.used.len());
        pack.entries
            .retain(|entry| !self.added.contains_key(&entry.key));
        pack.entries.splice(0..0, self.added.into_values());
        pack.entries
            .sort_by_key(|entry| !self.used.contains(&entry.key));
        // A few times as many as one run uses are kept, for edits that get undone.
        pack.entries.truncate(pack.most_used * 3 + 16);
        id.store.write(id.name, &pack);
    }
}

impl Pack {
    /// A pack that is missing or damaged is an empty one.
    fn read(id: &PackId) -> Self {
        id.store.read(id.name).unwrap_or_default()
    }
}

fn require_repeatable(outcome: &Outcome) -> Result<(), &'static str> {
    match &outcome.rejection {
        None => {
            let text: usize = outcome
                .traces
                .iter()
                .map(|trace| trace.all_text().len())
                .sum();
            if text > MOST_TEXT {
                Err("it printed too much")
            } else {
                Ok(())
            }
        }
        Some(Rejection::Errors(errors)) if errors.iter().any(may_depend_on_unlisted_file) => {
            Err("one of its errors may come from a file that rustc does not list")
        }
        Some(Rejection::Errors(_)) => Ok(()),
        Some(Rejection::Limit(_) | Rejection::Broken(_)) => Err("rustc reached a limit, or broke"),
    }
}

/// rustc does not list a file that it failed to read, and a linker lists nothing.
fn may_depend_on_unlisted_file(error: &Message) -> bool {
    const MISSING_MODULE: &str = "E0583";
    let text = error.full_text();
    error.involves.is_empty()
        || error.has_code(&[MISSING_MODULE])
        || ["os error", "couldn't read", "Os {"]
            .iter()
            .any(|sign| text.contains(sign))
}

/// The files that rustc read for a job, if that is known.
fn files_read<'o>(job: &Job, outcome: &'o Outcome) -> Option<&'o [PathBuf]> {
    match &outcome.inputs {
        Some(files) => Some(files),
        // A syntax error stops rustc before it lists its inputs, and before any macro runs. Code that dtrun
        // cannot parse is never batched.
        None if !job.includes_files && matches!(job.batching, Batching::Never(_)) => Some(&[]),
        None => None,
    }
}

/// The digest of a file that the compiler read, if it could still read it.
fn input_digest(env: &BuildEnv, file: &Path) -> Option<Digest> {
    let real = file.canonicalize().ok()?;
    if env
        .libraries()
        .readable
        .iter()
        .any(|folder| real.starts_with(folder))
    {
        return std::fs::read(real).ok().map(Digest::of);
    }
    env.checkout.digest(&real).ok()
}
