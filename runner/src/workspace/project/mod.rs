//! The [`Project`] that a run is about: its settings, its checkouts, and its Cargo workspaces.
//!
//! [`Project::open`] finds it. [`Project::package_context`] then says what the documents in a folder
//! are compiled against, and [`Builds::add`] has cargo build that for each platform.

mod build_request;
mod builds;
mod cargo_runs;
mod host;
mod library_docs;
mod member_settings;
mod package_context;
mod platform_build;
mod prepared;
mod selection;
mod targets;
mod unversioned;
mod visible_members;
mod workspaces;

use std::{path::Path, sync::Arc};

use dtrun_sandbox::Cancel;
use dtrun_targets::Workspace;

use self::{
    member_settings::LoadedSettings,
    workspaces::{CargoProject, Workspaces},
};
use crate::{
    Config, Error,
    files::{Checkout, paths, root_of},
    workspace::settings::Settings,
};

pub(crate) use self::{
    build_request::BuildRequest,
    builds::Builds,
    host::Host,
    package_context::PackageContext,
    prepared::PreparedPlatform,
    visible_members::{PageCode, may_include},
    workspaces::MemberId,
};

pub(crate) const MANIFEST: &str = "Cargo.toml";

/// What is known so far of the place where a run's documents are. It grows as documents are found.
pub(crate) struct Project<'c> {
    pub(crate) host: Host<'c>,
    /// The settings of the folder that the run starts in. A document has those of its own package.
    pub(crate) settings: Arc<Settings>,
    loaded_settings: LoadedSettings,
    /// How many programs may be compiled or run at once.
    pub(crate) jobs: usize,
    workspaces: Workspaces,
    /// The first is the run's own. The others hold sources that lie outside it.
    checkouts: Vec<Arc<Checkout>>,
    /// Each is at the index that is its `id`.
    package_contexts: Vec<Arc<PackageContext>>,
}

impl<'c> Project<'c> {
    pub(crate) fn open(config: &'c Config, cancel: &'c Cancel) -> Result<Self, Error> {
        let host = Host::new(config, cancel)?;
        let (root, is_marked) = root_of(&host.anchor);
        let checkout = Checkout::open(root, is_marked, &host.cwd)?;
        let package_folder = manifest_folder(&host.anchor, &checkout);
        let own_workspace = match package_folder {
            Some(folder) => Some(CargoProject::open(&host, folder, &checkout)?),
            None => None,
        };

        // The run's `dtrun.toml` is its package's, else its workspace's, else the working folder's.
        let mut folders = Vec::new();
        folders.extend(package_folder);
        if let Some(own) = &own_workspace {
            folders.push(&own.workspace.root);
        }
        folders.push(&host.cwd);
        folders.retain(|folder| folder.starts_with(&checkout.root));
        let settings = Settings::load(config, &host.cwd, &folders, &checkout, host.trust())?;
        checkout.set_listed_files(&settings.root, &settings.files)?;

        Ok(Self {
            host,
            settings: Arc::new(settings),
            loaded_settings: LoadedSettings::default(),
            jobs: 1,
            workspaces: Workspaces::new(own_workspace),
            checkouts: vec![Arc::new(checkout)],
            package_contexts: Vec::new(),
        })
    }

    /// The checkout that the run is about.
    pub(crate) fn own_checkout(&self) -> &Arc<Checkout> {
        &self.checkouts[0]
    }

    /// The workspace that the run starts in, which cargo's flags are about.
    pub(crate) fn own_workspace(&self) -> Option<&Workspace> {
        self.workspaces.own()
    }

    /// Whether the manifest that the run starts from is the workspace's, and not that of a member
    /// below it.
    pub(crate) fn starts_at_workspace_root(&self) -> bool {
        let Some(workspace) = self.own_workspace() else {
            return false;
        };
        manifest_folder(&self.host.anchor, self.own_checkout()) == Some(&workspace.root)
    }

    /// The checkout that a folder lies in. It is opened if it is new.
    pub(crate) fn checkout(&mut self, folder: &Path) -> Result<Arc<Checkout>, Error> {
        let (root, is_marked) = root_of(folder);
        for known in &self.checkouts {
            // A submodule's documents see no more and no less than those around them. Only a
            // project inside a plain folder gets a checkout of its own.
            if folder.starts_with(&known.root) && (known.is_marked() || !is_marked) {
                return Ok(known.clone());
            }
        }
        let checkout = Arc::new(Checkout::open(root, is_marked, &self.host.cwd)?);
        self.checkouts.push(checkout.clone());
        Ok(checkout)
    }
}

/// The folder of the nearest manifest, if it is inside the checkout.
fn manifest_folder<'p>(folder: &'p Path, checkout: &Checkout) -> Option<&'p Path> {
    paths::above(folder, MANIFEST).filter(|found| found.starts_with(&checkout.root))
}
