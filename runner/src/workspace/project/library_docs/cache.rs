//! Keeps a library's docs between runs, in a [`DocsCache`].
//!
//! An entry holds only while the build is the same, and so is every file and variable that the
//! compiler read.

use std::{path::PathBuf, sync::Arc};

use dtrun_document::{rust::doc_comments::Stored, text::SourceFile};
use dtrun_targets::{Build, Library, Platform};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{Expanded, reader::Reader};
use crate::{
    Error,
    files::{Digest, DigestBuilder, Store},
    workspace::project::Host,
};

/// The place in the cache for the docs of one library, with one platform and choice of features.
pub(super) struct DocsCache<'a> {
    store: Option<&'a Store>,
    /// This stays the same when the library changes, so that a new entry replaces the old one.
    name: Digest,
    /// This covers the toolchain, the libraries and the flags.
    key: Digest,
}

/// What the compiler read to expand a library.
pub(super) struct Inputs {
    pub(super) files: Vec<PathBuf>,
    /// These are in the order of `files`, but one that dtrun could not read has none.
    pub(super) digests: Vec<Digest>,
    pub(super) variables: Vec<String>,
}

/// Why the docs cannot be taken from the cache.
#[derive(Debug, thiserror::Error)]
pub(super) enum Miss {
    #[error("this run has no cache")]
    NoCache,
    #[error("the cache has no entry for them")]
    NoEntry,
    #[error("the toolchain, a library or a flag has changed")]
    BuildChanged,
    #[error("the variable `{0}` has changed")]
    VariableChanged(String),
    #[error("`{}` has changed", .0.display())]
    FileChanged(PathBuf),
}

#[derive(Serialize, Deserialize)]
struct CachedDocs {
    key: Digest,
    /// The files that the library reads, each with the digest of its bytes.
    files: Vec<(PathBuf, Digest)>,
    /// The variables that the library reads, each with the digest of its value.
    variables: Vec<(String, Digest)>,
    docs: Stored,
}

impl<'a> DocsCache<'a> {
    pub(super) fn new(
        host: &Host,
        store: Option<&'a Store>,
        platform: &Platform,
        build: &Build,
        library: &Library,
    ) -> Result<Self, Error> {
        let name = DigestBuilder::new()
            .add(library.root.as_os_str().as_encoded_bytes())
            .add(platform.name())
            .add(build.features.join(","))
            .finish();
        let key = DigestBuilder::new()
            .add(host.toolchain()?.fingerprint())
            .add(&build.fingerprint)
            .add(format!("{:?}", (&library.flags, &build.env)))
            .finish();
        Ok(Self { store, name, key })
    }

    pub(super) fn read(&self, reader: &Reader) -> Result<Expanded, Miss> {
        let store = self.store.ok_or(Miss::NoCache)?;
        let entry: CachedDocs = store.read(self.name).ok_or(Miss::NoEntry)?;
        if entry.key != self.key {
            return Err(Miss::BuildChanged);
        }
        for (name, digest) in entry.variables {
            if variable_digest(&name) != digest {
                return Err(Miss::VariableChanged(name));
            }
        }
        let files: Vec<_> = entry
            .files
            .into_par_iter()
            .map(|(path, digest)| read_unchanged(reader, path, digest))
            .collect::<Result<_, _>>()?;
        Ok(Expanded {
            items: entry.docs.restore(&files),
            files,
        })
    }

    /// Stores the docs, provided that a later run could tell whether they still hold.
    pub(super) fn write(&self, expanded: &Expanded, inputs: Inputs, reader: &Reader) {
        let Some(store) = self.store else {
            return;
        };
        if inputs.digests.len() != inputs.files.len() {
            debug!("a library's docs are not cached, because one of its files cannot be read");
            return;
        }
        for path in &inputs.files {
            if !reader.is_settled(path) {
                let path = path.display();
                debug!("a library's docs are not cached, because `{path}` changed during the run");
                return;
            }
        }

        let mut variables = Vec::new();
        for name in inputs.variables {
            let digest = variable_digest(&name);
            variables.push((name, digest));
        }
        let entry = CachedDocs {
            key: self.key,
            files: inputs.files.into_iter().zip(inputs.digests).collect(),
            variables,
            docs: Stored::new(&expanded.items, &expanded.files),
        };
        store.write(self.name, &entry);
    }
}

fn read_unchanged(reader: &Reader, path: PathBuf, digest: Digest) -> Result<Arc<SourceFile>, Miss> {
    match reader.read(&path) {
        Some((file, now)) if now == digest => Ok(file),
        _ => Err(Miss::FileChanged(path)),
    }
}

/// A variable may hold a secret, so only this digest is stored. An unset one differs from an empty one.
fn variable_digest(name: &str) -> Digest {
    Digest::of(format!("{:?}", std::env::var_os(name)))
}
