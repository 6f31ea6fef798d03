//! Calls cargo for one platform: once for each workspace and each choice of features.
//!
//! [`CargoRun::plan`] groups the requests into calls, and [`CargoRun::call_cargo`] makes one.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use dtrun_targets::{Build, Features, Package, Platform, Request, Target};

use super::{
    BuildRequest, PackageContext, Project,
    workspaces::{CargoProject, MemberId, WorkspaceId},
};
use crate::{Error, workspace::settings::Settings};

/// One call of cargo, and what came of it.
pub(super) struct CargoRun {
    workspace: WorkspaceId,
    features: Features,
    /// The package contexts that it is made for.
    contexts: Vec<Arc<PackageContext>>,
    /// For each member that those contexts see, its build or cargo's reason why there is none.
    pub(super) results: BTreeMap<MemberId, Result<Build, String>>,
}

impl CargoRun {
    /// The calls that `requests` need, with no results yet. A context outside a package needs none.
    pub(super) fn plan(
        project: &Project,
        requests: &[&BuildRequest],
        platform: &Platform,
    ) -> Result<Vec<Self>, Error> {
        let mut runs: Vec<Self> = Vec::new();
        for request in requests {
            let context = &request.package_context;
            let Some(package) = &context.package else {
                continue;
            };
            let workspace = package.first_member().workspace;
            let features = if project.workspaces.is_own(workspace) {
                features_in_own_workspace(project, context, platform)?
            } else {
                features_in_other_workspace(project, context, workspace, platform)
            };
            let same_call = runs
                .iter_mut()
                .find(|run| run.workspace == workspace && run.features == features);
            match same_call {
                Some(run) => run.contexts.push(context.clone()),
                None => runs.push(Self {
                    workspace,
                    features,
                    contexts: vec![context.clone()],
                    results: BTreeMap::new(),
                }),
            }
        }
        Ok(runs)
    }

    pub(super) fn is_for(&self, context: &PackageContext) -> bool {
        self.contexts.iter().any(|own| own.id == context.id)
    }

    /// Fills in the results.
    pub(super) fn call_cargo(
        &mut self,
        project: &Project,
        target: &Target,
        announce: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let mut needed = BTreeSet::new();
        for context in &self.contexts {
            needed.extend(context.members().iter().copied());
        }

        // cargo builds the selected members, and only the wanted ones' builds are kept.
        let companions = self.companions(project, &target.platform)?;
        let mut selected = Vec::new();
        let mut wanted = Vec::new();
        for member in project.workspaces.members(self.workspace) {
            let package = project.workspaces.package(member);
            if needed.contains(&member) {
                selected.push(package);
                wanted.push(package);
            } else if companions
                .iter()
                .any(|other| other.folder == package.folder)
            {
                selected.push(package);
            }
        }
        let features = self.features_to_pass(project, &selected)?;

        let names: Vec<_> = selected.iter().copied().map(Package::name).collect();
        announce(&format!(
            "Building {} for {}",
            names.join(", "),
            target.platform
        ));
        let CargoProject { cargo, workspace } = &project.workspaces[self.workspace];
        let request = Request {
            workspace,
            selected: &selected,
            target,
            features: &features,
            cancel: project.host.cancel,
        };
        let builds = cargo.build(&request, &wanted, &project.host.work)?;
        self.results = needed.into_iter().zip(builds).collect();
        Ok(())
    }

    /// `-F` may name a feature of a member that another call builds, which cargo would refuse here.
    /// A feature that no member has stays, for cargo to report.
    fn features_to_pass(
        &self,
        project: &Project,
        selected: &[&Package],
    ) -> Result<Features, Error> {
        let mut features = self.features.clone();
        if project.workspaces.is_own(self.workspace) {
            let all_selected = project.selected()?;
            features
                .named
                .retain(|name| has_feature(selected, name) || !has_feature(&all_selected, name));
        }
        Ok(features)
    }

    /// The selected members to build as well. cargo unifies features over all that is selected, so the
    /// selection is the one that `cargo test` would make, unless a few files were asked for and no
    /// flag says more. Members whose own settings choose other features or platforms stay out.
    fn companions<'p>(
        &self,
        project: &'p Project,
        platform: &Platform,
    ) -> Result<Vec<&'p Package>, Error> {
        let config = project.host.config;
        let is_only_files = !config.sources.is_empty()
            && self.features.named.is_empty()
            && !config.cargo.workspace
            && config.cargo.packages.is_empty();
        if is_only_files || !project.workspaces.is_own(self.workspace) {
            return Ok(Vec::new());
        }

        let mut companions = Vec::new();
        for member in project.selected()? {
            let settings = project.member_settings(member)?;
            // A block may have asked for a platform that its settings do not list.
            let is_for_platform = settings.platforms.contains(platform) || self.serves(&settings);
            if is_for_platform && settings.features_for(platform) == self.features {
                companions.push(member);
            }
        }
        Ok(companions)
    }

    /// Whether this call is made for some documents with these settings.
    fn serves(&self, settings: &Arc<Settings>) -> bool {
        self.contexts
            .iter()
            .any(|context| Arc::ptr_eq(&context.settings, settings))
    }
}

/// Whether one of the packages has a feature, written `FEATURE` or `PACKAGE/FEATURE`.
fn has_feature(packages: &[&Package], feature: &str) -> bool {
    for package in packages {
        let has_it = match feature.split_once('/') {
            Some((owner, _)) => package.name() == owner.trim_end_matches('?'),
            None => package.features().any(|own| own == feature),
        };
        if has_it {
            return true;
        }
    }
    false
}

/// The features that a context's members choose for themselves. Libraries only fit together if they
/// are built together, so where the members disagree, the context's own settings decide.
fn features_in_own_workspace(
    project: &Project,
    context: &PackageContext,
    platform: &Platform,
) -> Result<Features, Error> {
    let mut choices = Vec::new();
    for &member in context.members() {
        let settings = project.member_settings(project.workspaces.package(member))?;
        choices.push(settings.features_for(platform));
    }
    choices.dedup();
    if choices.len() == 1 {
        Ok(choices.remove(0))
    } else {
        Ok(context.settings.features_for(platform))
    }
}

/// The run's choice of features is about its own workspace. Another has its default features, unless
/// a `dtrun.toml` of its own says otherwise.
fn features_in_other_workspace(
    project: &Project,
    context: &PackageContext,
    workspace: WorkspaceId,
    platform: &Platform,
) -> Features {
    let root = &project.workspaces[workspace].workspace.root;
    let settings = &context.settings;
    if settings.root.starts_with(root) && !Arc::ptr_eq(settings, &project.settings) {
        settings.features_for(platform)
    } else {
        Features::default()
    }
}
