//! Decides which `dtrun.toml` applies to a document: its package's, else its workspace's.
//!
//! [`Project::settings_for`] is the entry point. A file is read only when a document needs it, so a
//! mistake in one member's file does not stop the runs that leave that member out.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_targets::Package;
use parking_lot::Mutex;

use super::{MANIFEST, Project};
use crate::{
    CargoFlags, Error,
    workspace::settings::{Settings, has_file},
};

/// The settings that have been read so far, by the folder of their `dtrun.toml`. Each folder's are
/// made once, so two documents have the same settings exactly if their `Arc`s are the same.
#[derive(Default)]
pub(super) struct LoadedSettings(Mutex<BTreeMap<PathBuf, Arc<Settings>>>);

impl Project<'_> {
    /// The settings of the members that have no `dtrun.toml`, and of the documents between them.
    pub(crate) fn shared_settings(&self) -> Result<Arc<Settings>, Error> {
        // A run that starts inside a member must not give that member's settings to the others.
        if let Some(workspace) = self.own_workspace()
            && self.member_at(&self.settings.root).is_some()
            && workspace.root.starts_with(&self.own_checkout().root)
        {
            return self.settings_in(&workspace.root);
        }
        Ok(self.settings.clone())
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
        for above in folder.ancestors() {
            if !above.starts_with(&self.own_checkout().root) {
                break;
            }
            let is_workspace_root = self.is_workspace_root(above);
            if !is_workspace_root && has_file(above) && above.join(MANIFEST).exists() {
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
        let mut all = vec![self.settings.clone()];
        all.extend(self.loaded_settings.0.lock().values().cloned());
        all
    }

    /// The member of the run's own workspace that a path lies in.
    pub(crate) fn member_around(&self, path: &Path) -> Option<&Package> {
        path.ancestors().find_map(|folder| self.member_at(folder))
    }

    fn member_at(&self, folder: &Path) -> Option<&Package> {
        // This is asked for every folder above every document, and bytes are much quicker to compare
        // than components.
        let members = &self.own_workspace()?.members;
        members
            .iter()
            .find(|member| member.folder.as_os_str() == folder.as_os_str())
    }

    fn is_workspace_root(&self, folder: &Path) -> bool {
        match self.own_workspace() {
            Some(workspace) => workspace.root == folder,
            None => false,
        }
    }

    /// The flags laid over the `dtrun.toml` in `folder`, if there is one.
    fn settings_in(&self, folder: &Path) -> Result<Arc<Settings>, Error> {
        let own_folder = &self.settings.root;
        if folder == own_folder || (!has_file(folder) && !has_file(own_folder)) {
            return Ok(self.settings.clone());
        }
        let mut loaded = self.loaded_settings.0.lock();
        if let Some(known) = loaded.get(folder) {
            return Ok(known.clone());
        }

        let host = &self.host;
        let mut config = host.config.clone();
        if !self.is_workspace_root(folder) && self.member_at(folder).is_none() {
            // cargo's flags are about the run's own workspace, and this package is in another.
            config.cargo = CargoFlags::default();
        }
        let checkout = self.own_checkout();
        let settings = Settings::load(&config, &host.cwd, &[folder], checkout, host.trust())?;
        let settings = Arc::new(settings);
        loaded.insert(folder.to_owned(), settings.clone());
        Ok(settings)
    }
}
