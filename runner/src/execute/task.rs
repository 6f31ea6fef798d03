//! A job as the executor holds it: with its files found and its cache key worked out.

use std::{fmt, path::Path, sync::Arc};

use dtrun_document::text::Position;
use serde::{Deserialize, Serialize};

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
    pub(super) parts: KeyParts,
}

/// Short digests of some of what went into a key. They only serve to say in the log why a key is new.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct KeyParts {
    pub(super) program: u64,
    pub(super) build: u64,
    pub(super) files: u64,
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
            Some(cache) if is_confined => Some(slot(cache, &job, &staged)?),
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

    /// Puts its place before what is logged meanwhile, such as the commands that are run for it.
    pub(super) fn log_span(&self) -> tracing::Span {
        tracing::debug_span!("block", at = ?self)
    }
}

/// The key is a digest of the whole job, and of the files that it is known to read before it is built.
fn slot(cache: CachePlace, job: &Job, staged: &StagedFiles) -> Result<CacheSlot, Error> {
    let files = digest_of_files(job, staged)?;
    let parts = KeyParts {
        program: Digest::of(&job.source.text).number(),
        build: job.env.digest().number(),
        files: files.number(),
    };
    Ok(CacheSlot {
        pack: pack(cache, job),
        key: Digest::of_value(&(job, files, *harness::DIGEST)),
        parts,
    })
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

fn digest_of_files(job: &Job, staged: &StagedFiles) -> Result<Digest, Error> {
    let checkout = &job.env.checkout;
    let mut digest = DigestBuilder::new();
    // rustc does not know what a procedural macro or the assembler reads, so all files count.
    if job.reads_unlisted_files {
        digest.add(checkout.data_stamp());
    }
    for (copy, file) in staged {
        digest.add(copy.as_os_str().as_encoded_bytes());
        digest.add(checkout.digest(file)?);
    }
    Ok(digest.finish())
}

/// Its place and platform, quoted so that a file's name stays text in the log.
impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (file, line) = (self.place.file.shown.display(), self.place.line());
        format!("{file}:{line} on {}", self.job.env.target().platform).fmt(f)
    }
}
