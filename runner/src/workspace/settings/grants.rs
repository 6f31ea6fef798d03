//! The grants of the caller and of `dtrun.toml`. [`Grants::for_source`] adds up a document's.

use std::path::{Path, PathBuf};

use super::file::{Allow, GrantTable};
use crate::{
    Error, Grant,
    files::{Globs, paths},
};

/// Every path in these grants is absolute.
#[derive(Debug)]
pub(super) struct Grants {
    /// The caller's grant, which every document gets.
    general: Grant,
    selective: Vec<SelectiveGrant>,
}

/// A grant for only some documents.
#[derive(Debug)]
struct SelectiveGrant {
    sources: Globs,
    grant: Grant,
}

impl Grants {
    /// The paths in `given` are relative to `cwd`, and those in `tables` to `root`.
    pub(super) fn new(
        given: &Grant,
        cwd: &Path,
        tables: &[GrantTable],
        root: &Path,
    ) -> Result<Self, Error> {
        let general = Grant {
            read: absolute(cwd, &given.read),
            ..given.clone()
        };
        if let Some(missing) = general.read.iter().find(|path| !path.exists()) {
            return Err(Error::Config(format!(
                "`--allow-read` names `{}`, which does not exist",
                missing.display()
            )));
        }

        let mut selective = Vec::new();
        for table in tables {
            selective.push(SelectiveGrant {
                sources: Globs::new(&table.sources)?,
                grant: Grant {
                    net: table.allow.contains(&Allow::Net),
                    spawn: table.allow.contains(&Allow::Spawn),
                    read: absolute(root, &table.read),
                    env: table.env.clone(),
                },
            });
        }
        Ok(Self { general, selective })
    }

    /// All that the blocks of one file may do. `root` is the folder of `dtrun.toml`.
    pub(super) fn for_source(&self, source: &Path, root: &Path) -> Grant {
        let mut sum = self.general.clone();
        for SelectiveGrant { sources, grant } in &self.selective {
            if sources.covers(&paths::relative(source, root)) {
                sum.add(grant);
            }
        }
        sum
    }
}

fn absolute(base: &Path, relative: &[PathBuf]) -> Vec<PathBuf> {
    relative
        .iter()
        .map(|path| paths::normalized(&base.join(path)))
        .collect()
}
