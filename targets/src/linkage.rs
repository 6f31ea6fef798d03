//! Finds which libraries rustc loads together. [`Build::loaded_with`] is the entry point.

use std::{fs::File, path::Path};

use object::read::{ReadCache, archive::ArchiveFile};

use crate::{Build, files::file_name, unstable};

/// The member of an rlib that holds its metadata.
const METADATA: &[u8] = b"lib.rmeta";

impl Build {
    /// The names of the other libraries that a block could name, and that rustc is sure to load and link
    /// as soon as it names this one. Where that cannot be told, they are left out.
    pub fn loaded_with(&self, library: &str) -> Vec<&str> {
        let Some((_, file)) = self.externs().find(|(name, _)| *name == library) else {
            return Vec::new();
        };
        let Some(metadata) = metadata(&self.cwd.join(file)) else {
            return Vec::new();
        };
        let hashes = unstable::dependency_hashes(&metadata);

        let mut loaded = Vec::new();
        for (name, file) in self.externs() {
            if hash_in_name(file).is_some_and(|hash| hashes.contains(hash.as_bytes())) {
                loaded.push(name);
            }
        }
        loaded
    }
}

/// The `HASH` of a file `libNAME-HASH.rlib`.
fn hash_in_name(file: &Path) -> Option<&str> {
    let (_, hash) = file_name(file).strip_suffix(".rlib")?.split_once('-')?;
    Some(hash)
}

/// The metadata of a library, if it is an rlib that can be read. Its machine code, which is most of it, is not read.
fn metadata(library: &Path) -> Option<Vec<u8>> {
    let file = ReadCache::new(File::open(library).ok()?);
    for member in ArchiveFile::parse(&file).ok()?.members() {
        let member = member.ok()?;
        if member.name() == METADATA {
            return Some(member.data(&file).ok()?.to_vec());
        }
    }
    None
}
