//! Finds the libraries that act on a whole program, and so on code that never names them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use memchr::memmem;
use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use super::{Build, flags::Flags};
use crate::{Target, entries, file_name, object_file, unstable};

/// The member of an rlib that holds its metadata.
const METADATA: &[u8] = b"lib.rmeta";

/// A crate whose build script asks for a native library to be linked.
#[derive(Debug, Clone, Hash)]
pub struct NativeLink {
    pub(super) crate_name: String,
    pub(super) library: String,
}

/// A file `libNAME-HASH.rlib` or `libNAME.rlib`.
struct Rlib {
    path: PathBuf,
    name: String,
    hash: Option<String>,
}

impl Rlib {
    fn at(path: &Path) -> Option<Self> {
        let stem = file_name(path).strip_prefix("lib")?.strip_suffix(".rlib")?;
        let (name, hash) = match stem.split_once('-') {
            Some((name, hash)) => (name, Some(hash.to_owned())),
            None => (stem, None),
        };
        Some(Self {
            path: path.to_owned(),
            name: name.to_owned(),
            hash,
        })
    }

    fn all_in(folder: &Path) -> Vec<Self> {
        entries(folder)
            .iter()
            .filter_map(|path| Self::at(path))
            .collect()
    }
}

impl Build {
    /// For each of these crates, the libraries that come with it and have a constructor, an allocator,
    /// an unmangled symbol or a native library. One that cannot be examined counts as such.
    pub fn libraries_with_global_effects<'a>(
        &self,
        crates: &BTreeSet<&'a str>,
        target: &Target,
    ) -> BTreeMap<&'a str, Vec<PathBuf>> {
        let folders: BTreeSet<_> = Flags::from_rustdoc(&self.flags)
            .search_folders()
            .map(|(_, folder)| self.cwd.join(folder))
            .collect();
        let candidates: Vec<_> = folders
            .iter()
            .flat_map(|folder| Rlib::all_in(folder))
            .collect();
        let core = Rlib::all_in(target.libraries())
            .into_iter()
            .find(|library| library.name == "core");
        let core_hash = core.and_then(|core| core.hash);

        let mut linked: BTreeMap<&str, Vec<PathBuf>> =
            crates.iter().map(|&name| (name, Vec::new())).collect();
        let mut with_effects = BTreeSet::new();
        for (name, file) in self.externs() {
            let file = self.cwd.join(file);
            // A procedural macro is not linked, and a shared library shows in the executable.
            let is_archive = file
                .extension()
                .is_some_and(|kind| kind == "rlib" || kind == "rmeta");
            let Some(files) = linked.get_mut(name).filter(|_| is_archive) else {
                continue;
            };
            match core_hash
                .as_deref()
                .and_then(|core_hash| dependencies(&file, &candidates, core_hash))
            {
                Some(dependencies) => files.extend(dependencies),
                None => {
                    with_effects.insert(file.clone());
                }
            }
            files.push(file);
        }

        let all: BTreeSet<_> = linked.values().flatten().cloned().collect();
        with_effects.par_extend(
            all.into_par_iter()
                .filter(|file| self.has_global_effects(file)),
        );
        for files in linked.values_mut() {
            files.retain(|file| with_effects.contains(file));
        }
        linked
    }

    fn has_global_effects(&self, file: &Path) -> bool {
        let Some(library) = Rlib::at(file) else {
            return true;
        };
        if self
            .native_links
            .iter()
            .any(|link| link.crate_name == library.name)
        {
            return true;
        }
        let Ok(bytes) = fs::read(file) else {
            return true;
        };
        let Some(members) = members(&bytes) else {
            return true;
        };
        members.into_iter().any(|(name, object)| {
            !name.starts_with(METADATA) && object_file::has_global_effects(object)
        })
    }

    /// Whether a program needs a shared library that no build script asked for, as after `#[link]`.
    /// Nothing says which of its crates that came with.
    pub fn links_unannounced_library(&self, executable: &[u8]) -> bool {
        let is_announced = |file: &str| {
            file.starts_with("libstd-")
                || self
                    .native_links
                    .iter()
                    .any(|link| file.starts_with(&format!("lib{}.", link.library)))
        };
        object_file::other_shared_libraries(executable)
            .iter()
            .any(|file| !is_announced(file))
    }
}

/// Those of `candidates` that a library depends on. Gives `None` if its metadata cannot be read, or does
/// not even name `core`, as it would not in a new format.
fn dependencies(library: &Path, candidates: &[Rlib], core_hash: &str) -> Option<Vec<PathBuf>> {
    let bytes = fs::read(library).ok()?;
    let (_, metadata) = members(&bytes)?
        .into_iter()
        .find(|(name, _)| *name == METADATA)?;
    let hashes = unstable::dependency_hashes(metadata);
    if !hashes.contains(core_hash.as_bytes()) {
        return None;
    }
    let mut found = Vec::new();
    for candidate in candidates {
        let is_named = match &candidate.hash {
            Some(hash) => hashes.contains(hash.as_bytes()),
            None => memmem::find(metadata, candidate.name.as_bytes()).is_some(),
        };
        if is_named {
            found.push(candidate.path.clone());
        }
    }
    Some(found)
}

/// The name and bytes of each member of an archive.
fn members(archive: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(archive).ok()?.members() {
        let member = member.ok()?;
        members.push((member.name(), member.data(archive).ok()?));
    }
    Some(members)
}
