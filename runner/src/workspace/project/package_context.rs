//! Where a document lives: which package's libraries its blocks see, and which files.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::Edition;
use dtrun_targets::Package;
use etcetera::BaseStrategy;

use super::{Project, manifest_folder};
use crate::{
    Error,
    files::{Checkout, Store, paths},
    workspace::settings::Settings,
};

#[derive(Debug)]
pub(crate) struct PackageContext {
    pub(crate) id: usize,
    pub(crate) checkout: Arc<Checkout>,
    /// The settings that apply to its documents.
    pub(crate) settings: Arc<Settings>,
    /// Where `cargo test` would run its blocks.
    pub(crate) folder: PathBuf,
    pub(crate) edition: Edition,
    pub(crate) package: Option<VisiblePackage>,
    pub(crate) cache: Option<Store>,
}

#[derive(Debug)]
pub(crate) struct VisiblePackage {
    /// Its number among the project's workspaces.
    pub(crate) workspace: usize,
    /// The members whose libraries blocks see. The first gives the features and variables.
    pub(crate) members: Vec<usize>,
    pub(crate) name: String,
    pub(crate) library_name: String,
    pub(crate) features: Vec<String>,
    /// The crates that only a feature brings in, each with such a feature.
    pub(crate) optional_crates: Vec<(String, String)>,
}

impl VisiblePackage {
    /// The member that gives the features and variables.
    pub(crate) fn first_member(&self) -> (usize, usize) {
        (self.workspace, self.members[0])
    }
}

impl Project<'_> {
    /// The site of the documents in `folder`. `page` is a Markdown file there, with its code.
    pub(crate) fn package_context(
        &mut self,
        folder: &Path,
        settings: &Arc<Settings>,
        page: Option<(&Path, &str)>,
    ) -> Result<Arc<PackageContext>, Error> {
        let checkout = self.checkout(folder)?;
        let package = manifest_folder(folder, &checkout)
            .map(|manifest| self.members_at(manifest, settings, page, &checkout))
            .transpose()?;
        let package = package.filter(|(_, members)| !members.is_empty());
        let is_same = |package_context: &&Arc<PackageContext>| {
            Arc::ptr_eq(&package_context.checkout, &checkout)
                && Arc::ptr_eq(&package_context.settings, settings)
                && package_context
                    .package
                    .as_ref()
                    .map(|p| (p.workspace, &p.members))
                    == package.as_ref().map(|(w, m)| (*w, m))
        };
        if let Some(known) = self.package_contexts.iter().find(is_same) {
            return Ok(known.clone());
        }

        let workspace = package
            .as_ref()
            .map(|(at, _)| &self.workspaces[*at].workspace);
        let first = workspace
            .zip(package.as_ref())
            .map(|(workspace, (_, members))| &workspace.members[members[0]]);
        let package_context = PackageContext {
            id: self.package_contexts.len(),
            settings: settings.clone(),
            folder: first.map_or_else(
                || {
                    if settings.root.starts_with(&checkout.root) {
                        &settings.root
                    } else {
                        &checkout.root
                    }
                    .clone()
                },
                |first| first.folder.clone(),
            ),
            edition: first
                .map_or(Ok(Edition::default()), |first| first.edition().parse())
                .map_err(Error::Build)?,
            cache: self
                .cache(workspace.map(|workspace| workspace.target_dir.as_path()))
                .filter(|_| !self.host.config.fresh),
            package: first
                .zip(package)
                .map(|(first, (workspace, members))| VisiblePackage {
                    workspace,
                    members,
                    name: first.name().to_owned(),
                    library_name: first.crate_name(),
                    features: first.features().map(str::to_owned).collect(),
                    optional_crates: first
                        .optional_crates()
                        .into_iter()
                        .map(|(name, feature)| (name, feature.to_owned()))
                        .collect(),
                }),
            checkout,
        };
        self.package_contexts.push(Arc::new(package_context));
        Ok(self.package_contexts[self.package_contexts.len() - 1].clone())
    }

    /// The cache, given the workspace's target folder. An untrusted run has none unless the operator
    /// names one: a checkout could have planted entries in any that it has been near.
    pub(crate) fn cache(&self, target_dir: Option<&Path>) -> Option<Store> {
        let usual = || match target_dir {
            _ if self.host.is_untrusted => None,
            Some(folder) => Some(folder.join("dtrun")),
            None => Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .cache_dir()
                    .join("dtrun"),
            ),
        };
        self.settings.cache_dir.clone().or_else(usual).map(Store)
    }

    /// The workspace of the manifest in `folder`, and the members that a document there sees.
    fn members_at(
        &mut self,
        folder: &Path,
        settings: &Settings,
        page: Option<(&Path, &str)>,
        checkout: &Checkout,
    ) -> Result<(usize, Vec<usize>), Error> {
        let holds = |known: &super::CargoProject| {
            known.workspace.root == folder
                || known
                    .workspace
                    .members
                    .iter()
                    .any(|member| member.folder == folder)
        };
        let at = match self.workspaces.iter().position(holds) {
            Some(at) => at,
            None => {
                self.workspaces.push(self.host.workspace(folder, checkout)?);
                self.workspaces.len() - 1
            }
        };
        let members = &self.workspaces[at].workspace.members;
        if let Some(own) = members.iter().position(|member| member.folder == folder) {
            return Ok((at, vec![own]));
        }
        // The root of a workspace that is no package: a document there is about the members that
        // its code names or that include it, and first about one that calls it its README.
        let Some((file, code)) = page else {
            return Ok((at, Vec::new()));
        };
        let code: Vec<_> = settings
            .predef
            .iter()
            .map(|predef| predef.as_str())
            .chain([code])
            .collect();
        let words: HashSet<_> = code
            .iter()
            .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .collect();
        let is_meant = |member: &Package| {
            member.has_library()
                && (words.contains(member.crate_name().as_str())
                    || may_include(&member.folder, file))
        };
        let selected = if self.is_own_workspace(at) {
            self.selected()?
        } else {
            members.iter().filter(|member| member.is_default).collect()
        };
        let is_readme = |member: &Package| {
            member
                .readme()
                .is_some_and(|readme| paths::normalized(&readme) == file)
        };
        let mut seen: Vec<_> = (0..members.len())
            .filter(|&at| {
                is_meant(&members[at])
                    && (is_readme(&members[at])
                        || selected
                            .iter()
                            .any(|other| other.folder == members[at].folder))
            })
            .collect();
        seen.sort_by_key(|&at| !is_readme(&members[at]));
        Ok((at, seen))
    }
}

/// Whether the root of a package's library names a file, as it would to include it. This is a guess,
/// for deciding what is worth building.
pub(crate) fn may_include(package: &Path, file: &Path) -> bool {
    let source = std::fs::read_to_string(package.join("src/lib.rs")).unwrap_or_default();
    let named = source.split('"').filter(|text| {
        file.file_name()
            .is_some_and(|name| Path::new(text).ends_with(name))
    });
    source.contains("CARGO_PKG_README")
        || named.into_iter().any(|text| {
            [package.join("src"), package.to_owned()]
                .iter()
                .any(|base| paths::normalized(&base.join(text.trim_start_matches('/'))) == file)
        })
}
