//! Decides which `dtrun.toml` applies to a document: its package's, else its workspace's.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use dtrun_targets::Package;

use super::{MANIFEST, Project};
use crate::{Error, files::paths, workspace::settings::Settings};

/// The settings that have been read so far, by the folder of their `dtrun.toml`.
#[derive(Default)]
pub(super) struct LoadedSettings(Mutex<BTreeMap<PathBuf, Arc<Settings>>>);

impl Project<'_> {
    /// The settings of the members that have no `dtrun.toml`, and of the documents between them.
    pub(crate) fn shared_settings(&self) -> Result<Arc<Settings>, Error> {
        match self.own_workspace() {
            // A run that starts inside a member must not give that member's settings to the others.
            Some(workspace)
                if self.member_at(&self.settings.root).is_some()
                    && workspace.root.starts_with(&self.own_checkout().root) =>
            {
                self.settings_in(&workspace.root)
            }
            _ => Ok(self.settings.clone()),
        }
    }

    /// The settings of a member of the run's own workspace.
    pub(crate) fn member_settings(&self, member: &Package) -> Result<Arc<Settings>, Error> {
        self.settings_for(&member.folder, &self.shared_settings()?)
    }

    /// The settings of the documents in `folder`. `chosen_by` are those that selected the documents,
    /// which apply if no package claims the folder.
    pub(crate) fn settings_for(
        &self,
        folder: &Path,
        chosen_by: &Arc<Settings>,
    ) -> Result<Arc<Settings>, Error> {
        let checkout = self.own_checkout();
        let workspace_root = self
            .own_workspace()
            .map(|workspace| workspace.root.as_path());
        for above in folder
            .ancestors()
            .take_while(|above| above.starts_with(&checkout.root))
        {
            let is_workspace_root = Some(above) == workspace_root;
            if !is_workspace_root
                && paths::is_present(&above.join(crate::workspace::settings::FILE_NAME))
                && above.join(MANIFEST).exists()
            {
                return self.settings_in(above);
            }
            if self.member_at(above).is_some() {
                return self.shared_settings();
            }
            if is_workspace_root {
                break;
            }
        }
        Ok(chosen_by.clone())
    }

    /// The run's own settings, and all others that have been read.
    pub(super) fn all_settings(&self) -> Vec<Arc<Settings>> {
        let loaded = self
            .loaded_settings
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        std::iter::once(&self.settings)
            .chain(loaded.values())
            .cloned()
            .collect()
    }

    /// The member of the run's own workspace that a path lies in.
    pub(crate) fn member_around(&self, path: &Path) -> Option<&Package> {
        path.ancestors().find_map(|folder| self.member_at(folder))
    }

    fn member_at(&self, folder: &Path) -> Option<&Package> {
        let members = &self.own_workspace()?.members;
        members
            .iter()
            .find(|member| member.folder.as_os_str() == folder.as_os_str())
    }

    /// The flags laid over the `dtrun.toml` in `folder`, if there is one.
    fn settings_in(&self, folder: &Path) -> Result<Arc<Settings>, Error> {
        let has_file =
            |folder: &Path| paths::is_present(&folder.join(crate::workspace::settings::FILE_NAME));
        if folder == self.settings.root || !has_file(folder) && !has_file(&self.settings.root) {
            return Ok(self.settings.clone());
        }
        let mut loaded = self
            .loaded_settings
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = loaded.get(folder) {
            return Ok(known.clone());
        }

        let host = &self.host;
        let mut config = host.config.clone();
        let is_workspace_root = self
            .own_workspace()
            .is_some_and(|workspace| workspace.root == folder);
        if !is_workspace_root && self.member_at(folder).is_none() {
            // cargo's flags are about the run's own workspace, and this package is in another.
            config.cargo = crate::CargoFlags::default();
        }
        let settings = Settings::load(
            &config,
            &host.cwd,
            &[folder],
            self.own_checkout(),
            host.trust(),
        )?;
        let settings = Arc::new(settings);
        loaded.insert(folder.to_owned(), settings.clone());
        Ok(settings)
    }
}
