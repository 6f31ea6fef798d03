//! [`Build`]: the libraries that a package's blocks are compiled against, with the flags for that.
//!
//! [`Cargo::build`](crate::Cargo::build) makes one. Blocks outside any package start from the
//! default, which has no libraries.

use std::path::{Path, PathBuf};

use crate::{
    files::{entries, has_extension, stamp},
    flags::{Extern, Flags, before_equals},
};

/// What the blocks of one package are compiled against, on one target.
#[derive(Debug, Clone, Default, Hash)]
pub struct Build {
    /// rustc's flags for a block.
    pub flags: Vec<String>,
    /// What cargo and the build script set for the crate.
    pub env: Vec<(String, String)>,
    /// The folder that paths in the flags are relative to.
    pub cwd: PathBuf,
    /// The libraries, and what else compiling against them reads.
    pub readable: Vec<PathBuf>,
    /// Native libraries that programs load when they start.
    pub shared_libraries: Vec<PathBuf>,
    /// The features that are on.
    pub features: Vec<String>,
    /// The dependencies that this target does not have.
    pub absent: Vec<AbsentCrate>,
    /// Whether any of the libraries is a procedural macro.
    pub has_proc_macros: bool,
    /// The package's own library.
    pub library: Option<Library>,
    /// Text that changes when any library does.
    pub fingerprint: String,
}

/// A dependency that blocks cannot use on some target.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AbsentCrate {
    /// Its name in code.
    pub name: String,
    /// Whether it failed to build, and was not just declared for other targets.
    pub is_broken: bool,
}

/// A package's library.
#[derive(Debug, Clone, Hash)]
pub struct Library {
    /// Its name in code.
    pub name: String,
    /// Its root source file.
    pub root: PathBuf,
    /// rustc's flags for the library itself.
    pub flags: Vec<String>,
}

impl AbsentCrate {
    /// A dependency that did not build for the target.
    pub(crate) fn broken(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_broken: true,
        }
    }

    /// A dependency that cargo only builds for other targets.
    pub(crate) fn for_other_targets(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_broken: false,
        }
    }
}

impl Build {
    /// Whether programs are linked with link-time optimisation, which leaves no object file to
    /// inspect.
    pub fn has_lto(&self) -> bool {
        const TURNS_ON: [&str; 6] = [
            "lto", "lto=fat", "lto=thin", "lto=yes", "lto=true", "lto=on",
        ];
        self.flags
            .iter()
            .any(|flag| TURNS_ON.contains(&flag.trim_start_matches("-C")))
    }

    /// Whether the flags turn on the lint that looks at which libraries a whole crate leaves unused.
    pub fn lints_unused_crates(&self) -> bool {
        self.flags
            .iter()
            .any(|flag| flag.replace('-', "_").contains("unused_crate_dependencies"))
    }

    /// The name and file of each library that a block can name.
    pub fn externs(&self) -> impl Iterator<Item = (&str, &Path)> {
        let mut externs = Vec::new();
        for (index, word) in self.flags.iter().enumerate() {
            // The user's own flags are kept as they were written, so both spellings occur.
            let value = if word == "--extern" {
                self.flags.get(index + 1).map(String::as_str)
            } else {
                word.strip_prefix("--extern=")
            };
            if let Some(library) = value.and_then(Extern::parse) {
                externs.push((library.name, library.file));
            }
        }
        externs.into_iter()
    }

    /// Adds the libraries of another member, for a document that belongs to the whole workspace.
    /// Of two libraries with one name, the first stays.
    ///
    /// This must come before [`Self::add_flags`], while each flag is still two words.
    pub fn add_libraries_of(&mut self, other: &Self) {
        for [name, value] in other.flags.as_chunks::<2>().0 {
            let is_for_libraries = name == "--extern" || name == "-L";
            if is_for_libraries && !self.has_flag_like(name, value) {
                self.flags.push(name.clone());
                self.flags.push(value.clone());
            }
        }
        self.readable.extend_from_slice(&other.readable);
        self.shared_libraries
            .extend_from_slice(&other.shared_libraries);
        self.fingerprint.push_str(&other.fingerprint);
        self.has_proc_macros |= other.has_proc_macros;
    }

    /// Whether this flag is there already. An `--extern` is if its crate's name is taken.
    fn has_flag_like(&self, name: &str, value: &str) -> bool {
        for [own_name, own_value] in self.flags.as_chunks::<2>().0 {
            if own_name != name {
                continue;
            }
            if own_value == value {
                return true;
            }
            if name == "--extern" && before_equals(own_value) == before_equals(value) {
                return true;
            }
        }
        false
    }

    /// Adds flags of the user's own, and `NAME=PATH` pairs for `--extern`. The files that they
    /// name become readable only if `grant` is set.
    pub fn add_flags(
        &mut self,
        rustc_flags: &[String],
        externs: &[(String, PathBuf)],
        grant: bool,
    ) {
        let mut for_externs = Flags::default();
        for (name, file) in externs {
            for_externs.push_extern(name, file);
            // The crates that a library depends on are expected to lie beside it.
            if let Some(folder) = file.parent() {
                for_externs.push_crate_folder(folder);
            }
        }
        let mut added = rustc_flags.to_vec();
        added.extend(for_externs.for_blocks());

        let files = self.libraries_named_by(&Flags::parse(&added));
        self.fingerprint.push_str(&stamp(&files));
        if grant {
            self.readable.extend(files);
        }
        self.flags.extend(added);
    }

    /// The files of `--extern`, and the libraries in the folders of `-L`.
    fn libraries_named_by(&self, flags: &Flags) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for library in flags.externs() {
            files.push(self.cwd.join(library.file));
        }
        for folder in flags.search_folders() {
            for file in entries(&self.cwd.join(folder.path)) {
                if has_extension(&file, &["rlib", "rmeta", "so", "a"]) {
                    files.push(file);
                }
            }
        }
        files
    }
}
