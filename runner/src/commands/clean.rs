//! `dtrun clean`: [`Runner::clean`].

use std::path::PathBuf;

use super::{pool, runner::Runner};
use crate::Error;

/// What [`clean`](crate::clean) removed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cleaned {
    /// The folder of the cache.
    pub folder: PathBuf,
    /// How many files were removed from it.
    pub files: usize,
}

impl Runner<'_> {
    /// Does what [`clean`](crate::clean) does.
    pub fn clean(self) -> Result<Option<Cleaned>, Error> {
        let store = pool::with_project(self.config, &self.cancel, |project| {
            let workspace = project.own_workspace();
            let target_dir = workspace.map(|workspace| workspace.target_dir.as_path());
            Ok(project.cache(target_dir))
        })?;
        let Some(store) = store else {
            return Ok(None);
        };
        let folder = store.0.clone();
        let files = store.clear().map_err(Error::io(&folder))?;
        Ok(Some(Cleaned { folder, files }))
    }
}
