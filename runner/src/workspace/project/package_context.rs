//! Where a document lives: which package's libraries its blocks see, and which files.
//!
//! [`Project::package_context`] gives one [`PackageContext`] to all the documents that agree in this.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::Edition;
use dtrun_targets::Package;
use etcetera::BaseStrategy;

use super::{Project, manifest_folder, visible_members::PageCode, workspaces::MemberId};
use crate::{
    Error,
    files::{Checkout, Store},
    workspace::settings::Settings,
};

/// What some documents have in common, so that their blocks are compiled alike.
#[derive(Debug)]
pub(crate) struct PackageContext {
    /// No other context of the project has this number.
    pub(crate) id: usize,
    pub(crate) checkout: Arc<Checkout>,
    /// The settings that apply to its documents.
    pub(crate) settings: Arc<Settings>,
    /// Where `cargo test` would run its blocks.
    pub(crate) folder: PathBuf,
    /// The package's edition, or the default if there is no package.
    pub(crate) edition: Edition,
    /// `None` if its blocks see only the standard library.
    pub(crate) package: Option<VisiblePackage>,
    /// `None` if the run neither reads nor writes a cache.
    pub(crate) cache: Option<Store>,
}

/// The members whose libraries blocks see. All but `members` describes the first of them.
#[derive(Debug)]
pub(crate) struct VisiblePackage {
    /// There is at least one, and all are in one workspace.
    pub(super) members: Vec<MemberId>,
    pub(crate) name: String,
    /// The name by which code refers to its library.
    pub(crate) library_name: String,
    /// The features that it declares, whether or not they are on.
    pub(crate) features: Vec<String>,
    /// The crates that only a feature brings in, each with such a feature.
    pub(crate) optional_crates: Vec<(String, String)>,
}

impl PackageContext {
    /// The members whose libraries its blocks see, which are none outside a package.
    pub(super) fn members(&self) -> &[MemberId] {
        match &self.package {
            Some(package) => &package.members,
            None => &[],
        }
    }
}

impl VisiblePackage {
    fn new(members: Vec<MemberId>, first: &Package) -> Self {
        let mut optional_crates = Vec::new();
        for (name, feature) in first.optional_crates() {
            optional_crates.push((name, feature.to_owned()));
        }
        Self {
            members,
            name: first.name().to_owned(),
            library_name: first.crate_name(),
            features: first.features().map(str::to_owned).collect(),
            optional_crates,
        }
    }

    /// The member that gives the features and variables.
    pub(crate) fn first_member(&self) -> MemberId {
        self.members[0]
    }
}

impl Project<'_> {
    /// The context of the documents in `folder`. `page` is the document, if it is a Markdown file.
    pub(crate) fn package_context(
        &mut self,
        folder: &Path,
        settings: &Arc<Settings>,
        page: Option<PageCode>,
    ) -> Result<Arc<PackageContext>, Error> {
        let checkout = self.checkout(folder)?;
        let mut members = Vec::new();
        if let Some(folder) = manifest_folder(folder, &checkout) {
            let workspace = self
                .workspaces
                .find_or_open(&self.host, folder, &checkout)?;
            members = self.visible_members(workspace, folder, settings, page)?;
        }

        for known in &self.package_contexts {
            if Arc::ptr_eq(&known.checkout, &checkout)
                && Arc::ptr_eq(&known.settings, settings)
                && known.members() == members
            {
                return Ok(known.clone());
            }
        }
        let context = Arc::new(self.new_context(checkout, settings.clone(), members)?);
        self.package_contexts.push(context.clone());
        Ok(context)
    }

    fn new_context(
        &self,
        checkout: Arc<Checkout>,
        settings: Arc<Settings>,
        members: Vec<MemberId>,
    ) -> Result<PackageContext, Error> {
        let id = self.package_contexts.len();
        let Some(&first) = members.first() else {
            let folder = if settings.root.starts_with(&checkout.root) {
                settings.root.clone()
            } else {
                checkout.root.clone()
            };
            return Ok(PackageContext {
                id,
                checkout,
                settings,
                folder,
                edition: Edition::default(),
                package: None,
                cache: self.cache_in_use(None),
            });
        };

        let workspace = &self.workspaces[first.workspace].workspace;
        let package = self.workspaces.package(first);
        Ok(PackageContext {
            id,
            checkout,
            settings,
            folder: package.folder.clone(),
            edition: package.edition().parse().map_err(Error::Build)?,
            package: Some(VisiblePackage::new(members, package)),
            cache: self.cache_in_use(Some(&workspace.target_dir)),
        })
    }

    fn cache_in_use(&self, target_dir: Option<&Path>) -> Option<Store> {
        if self.host.config.fresh {
            return None;
        }
        self.cache(target_dir)
    }

    /// Where the cache is, given the workspace's target folder.
    pub(crate) fn cache(&self, target_dir: Option<&Path>) -> Option<Store> {
        if let Some(named) = &self.settings.cache_dir {
            return Some(Store(named.clone()));
        }
        // An untrusted run has none unless the operator names one: a checkout could have planted
        // entries in any that it has been near.
        if self.host.is_untrusted {
            return None;
        }
        let parent = match target_dir {
            Some(folder) => folder.to_owned(),
            None => etcetera::choose_base_strategy().ok()?.cache_dir(),
        };
        Some(Store(parent.join("dtrun")))
    }
}
