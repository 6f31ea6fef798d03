//! Finds the libraries that act on a whole program, and so on code that never names them.
//!
//! Blocks may only share an executable if they would each be linked with the same such libraries.
//! [`Build::libraries_with_global_effects`] is the entry point.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use memchr::memmem;
use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use crate::{
    Build, Target,
    files::{entries, file_name, has_extension},
    flags::Flags,
    object_file, unstable,
};

/// The member of an rlib that holds its metadata.
const METADATA: &[u8] = b"lib.rmeta";

/// A file `libNAME-HASH.rlib` or `libNAME.rlib`.
struct Rlib {
    path: PathBuf,
    name: String,
    hash: Option<String>,
}

impl Rlib {
    /// Reads a file's name. It gives `None` if the file is not named like an rlib.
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

/// A file inside an archive.
struct Member<'a> {
    name: &'a [u8],
    bytes: &'a [u8],
}

impl Build {
    /// For each of these crates, the libraries that come with it and have a constructor, an
    /// allocator, an unmangled symbol or a native library. One that cannot be examined counts as
    /// such.
    pub fn libraries_with_global_effects<'a>(
        &self,
        crates: &BTreeSet<&'a str>,
        target: &Target,
    ) -> BTreeMap<&'a str, Vec<PathBuf>> {
        let candidates = self.rlibs_in_search_folders();
        let core_hash = core_hash(target);

        // First, find every library that is linked when a program names each crate.
        let mut linked: BTreeMap<&str, Vec<PathBuf>> = BTreeMap::new();
        for name in crates {
            linked.insert(name, Vec::new());
        }
        let mut with_effects = BTreeSet::new();
        for (name, file) in self.externs() {
            // A procedural macro is not linked, and a shared library shows in the executable.
            if !has_extension(file, &["rlib", "rmeta"]) {
                continue;
            }
            let Some(files) = linked.get_mut(name) else {
                continue;
            };
            let file = self.cwd.join(file);
            if let Some(core_hash) = &core_hash
                && let Some(dependencies) = dependencies(&file, &candidates, core_hash)
            {
                files.extend(dependencies);
            } else {
                with_effects.insert(file.clone());
            }
            files.push(file);
        }

        // Then examine each of them once, however many crates it comes with.
        let all: BTreeSet<PathBuf> = linked.values().flatten().cloned().collect();
        with_effects.par_extend(
            all.into_par_iter()
                .filter(|file| self.has_global_effects(file)),
        );
        for files in linked.values_mut() {
            files.retain(|file| with_effects.contains(file));
        }
        linked
    }

    /// Every rlib that rustc could find as the dependency of another.
    fn rlibs_in_search_folders(&self) -> Vec<Rlib> {
        let mut folders = BTreeSet::new();
        for folder in Flags::parse(&self.flags).search_folders() {
            folders.insert(self.cwd.join(folder.path));
        }
        let mut rlibs = Vec::new();
        for folder in &folders {
            rlibs.extend(Rlib::all_in(folder));
        }
        rlibs
    }

    /// Whether one library has such an effect itself, or cannot be examined.
    fn has_global_effects(&self, file: &Path) -> bool {
        let Some(library) = Rlib::at(file) else {
            return true;
        };
        for link in &self.native_links {
            if link.crate_name == library.name {
                return true;
            }
        }
        let Ok(archive) = fs::read(file) else {
            return true;
        };
        let Some(members) = members(&archive) else {
            return true;
        };
        for member in members {
            if !member.name.starts_with(METADATA) && object_file::has_global_effects(member.bytes) {
                return true;
            }
        }
        false
    }

    /// Whether a program needs a shared library that no build script asked for, as after `#[link]`.
    /// Nothing says which of its crates that came with.
    pub fn links_unannounced_library(&self, executable: &[u8]) -> bool {
        object_file::other_shared_libraries(executable)
            .iter()
            .any(|file| !self.is_announced(file))
    }

    /// Whether the shared library with this file name is `std`, or one that a build script asked for.
    fn is_announced(&self, file: &str) -> bool {
        if file.starts_with("libstd-") {
            return true;
        }
        self.native_links
            .iter()
            .any(|link| file.starts_with(&format!("lib{}.", link.library)))
    }
}

/// The hash in the file name of the target's `core`, which every library depends on.
fn core_hash(target: &Target) -> Option<String> {
    for library in Rlib::all_in(target.libraries()) {
        if library.name == "core" {
            return library.hash;
        }
    }
    None
}

/// Those of `candidates` that a library depends on. Gives `None` if its metadata cannot be read, or
/// does not even name `core`, as it would not in a new format.
fn dependencies(library: &Path, candidates: &[Rlib], core_hash: &str) -> Option<Vec<PathBuf>> {
    let archive = fs::read(library).ok()?;
    let members = members(&archive)?;
    let metadata = members.iter().find(|member| member.name == METADATA)?.bytes;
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

/// The members of an archive, or `None` if it is damaged.
fn members(archive: &[u8]) -> Option<Vec<Member<'_>>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(archive).ok()?.members() {
        let member = member.ok()?;
        members.push(Member {
            name: member.name(),
            bytes: member.data(archive).ok()?,
        });
    }
    Some(members)
}
