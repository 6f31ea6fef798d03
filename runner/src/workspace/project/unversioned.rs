//! Notices when one call of cargo overwrites a library that an earlier call has built.
//!
//! cargo gives a `cdylib` or `dylib` one file name whatever its features. Blocks must not be checked
//! against such a library once a later build has given it other features.

use std::path::{Path, PathBuf};

use dtrun_targets::{Build, stamp};

use crate::{Error, files::Checkout};

/// The libraries of one platform whose files have no hash in their names.
#[derive(Default)]
pub(super) struct UnversionedLibraries(Vec<UnversionedLibrary>);

struct UnversionedLibrary {
    file: PathBuf,
    /// The file's [`stamp`] just after it was built.
    stamp: String,
}

impl UnversionedLibraries {
    pub(super) fn add_those_of(&mut self, build: &Build) {
        for pair in build.flags.windows(2) {
            if pair[0] == "--extern"
                && let Some((_, file)) = pair[1].split_once('=')
                && is_unversioned(Path::new(file))
            {
                let file = build.cwd.join(file);
                self.0.push(UnversionedLibrary {
                    stamp: stamp([&file]),
                    file,
                });
            }
        }
    }

    pub(super) fn require_unchanged(&self, checkout: &Checkout) -> Result<(), Error> {
        for library in &self.0 {
            if stamp([&library.file]) != library.stamp {
                return Err(Error::Build(format!(
                    "members with different features in their dtrun.toml each rebuild `{}`; \
                     check them one at a time, with `-p`",
                    checkout.shown(&library.file).display()
                )));
            }
        }
        Ok(())
    }
}

/// Other libraries are named `libNAME-HASH`, and a crate's name has no hyphen.
fn is_unversioned(file: &Path) -> bool {
    match file.file_name() {
        Some(name) => !name.as_encoded_bytes().contains(&b'-'),
        None => false,
    }
}
