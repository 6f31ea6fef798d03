//! A job as the executor holds it: with its files found and its cache key worked out.

use std::{fmt, path::Path, sync::Arc};

use dtrun_document::text::Position;

use super::staging::{self, StagedFiles};
use crate::{
    Error,
    files::{Digest, DigestBuilder, Store},
    job::{Job, harness},
};

/// A job that is ready to be executed.
pub(crate) struct Task {
    /// What the caller knows it by.
    pub(crate) id: usize,
    pub(crate) job: Arc<Job>,
    pub(super) staged: StagedFiles,
    /// `None` if its outcome is neither read from the cache nor written there.
    pub(super) slot: Option<CacheSlot>,
    /// Where its first block is. That is only for the log.
    place: Position,
}

/// Where the outcomes of one document's jobs are kept.
#[derive(Clone, Copy)]
pub(crate) struct CachePlace<'a> {
    pub(crate) store: &'a Store,
    /// The file that the document is in.
    pub(crate) file: &'a Path,
}

/// Where one outcome is kept.
pub(super) struct CacheSlot {
    pub(super) pack: PackId,
    pub(super) key: Digest,
}

/// One file of the cache. It holds the outcomes of one source file on one platform, so a warm run reads few.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PackId {
    pub(super) store: Store,
    pub(super) name: Digest,
}

impl Task {
    pub(crate) fn new(
        id: usize,
        job: Arc<Job>,
        place: Position,
        cache: Option<CachePlace>,
    ) -> Result<Self, Error> {
        let staged = staging::find(&job.files, &job.env.checkout);
        // What a block did with a grant, or outside the jail, depends on the world, so that is never kept.
        let is_confined = job.grant.is_empty() && job.env.spec.jail.confines();
        let slot = match cache {
            Some(cache) if is_confined => Some(CacheSlot {
                pack: pack(cache, &job),
                key: key(&job, &staged)?,
            }),
            _ => None,
        };
        Ok(Self {
            id,
            job,
            staged,
            slot,
            place,
        })
    }
}

fn pack(cache: CachePlace, job: &Job) -> PackId {
    let mut name = DigestBuilder::new();
    name.add(cache.file.as_os_str().as_encoded_bytes());
    name.add(job.env.target().platform.name());
    PackId {
        store: cache.store.clone(),
        name: name.finish(),
    }
}

/// A digest of the whole job, and of the files that it is known to read before it is built.
fn key(job: &Job, staged: &StagedFiles) -> Result<Digest, Error> {
    let checkout = &job.env.checkout;
    let mut key = DigestBuilder::new();
    key.add(Digest::of_value(job));
    key.add(*harness::DIGEST);
    // rustc does not know what a procedural macro or the assembler reads, so all files count.
    if job.reads_unlisted_files {
        key.add(checkout.data_stamp());
    }
    for (copy, file) in staged {
        key.add(copy.as_os_str().as_encoded_bytes());
        key.add(checkout.digest(file)?);
    }
    Ok(key.finish())
}

/// Its place and platform, quoted so that a file's name stays text in the log.
impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (file, line) = (self.place.file.shown.display(), self.place.line());
        format!("{file}:{line} on {}", self.job.env.target().platform).fmt(f)
    }
}
