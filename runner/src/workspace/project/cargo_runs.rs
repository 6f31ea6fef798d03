//! Calls cargo for one platform: once for each workspace and each choice of features.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_targets::{Build, Features, Package, Platform, Request, Target};

use super::{CargoProject, PackageContext, Project, package_context::VisiblePackage};
use crate::Error;

/// One call of cargo, and what came of it.
pub(super) struct CargoRun {
    /// Its number among the project's workspaces.
    pub(super) workspace: usize,
    features: Features,
    /// The sites that it is made for.
    pub(super) package_contexts: Vec<Arc<PackageContext>>,
    /// For each member that those sites see, its build or cargo's reason why there is none.
    pub(super) results: BTreeMap<usize, Result<Build, String>>,
}

/// A library whose file has one name whatever its features, as cargo gives a `cdylib` or `dylib`.
pub(super) struct UnversionedLibrary {
    file: PathBuf,
    stamp: String,
}

/// Builds the libraries of `sites`. `unversioned` holds those of earlier calls for this platform.
pub(super) fn build(
    project: &Project,
    package_contexts: &[Arc<PackageContext>],
    target: &Target,
    unversioned: &mut Vec<UnversionedLibrary>,
    announce: &dyn Fn(&str),
) -> Result<Vec<CargoRun>, Error> {
    let mut runs: Vec<CargoRun> = Vec::new();
    for package_context in package_contexts {
        let Some(package) = &package_context.package else {
            continue;
        };
        let features = features_of_site(project, package_context, package, &target.platform)?;
        match runs
            .iter_mut()
            .find(|run| run.workspace == package.workspace && run.features == features)
        {
            Some(run) => run.package_contexts.push(package_context.clone()),
            None => runs.push(CargoRun {
                workspace: package.workspace,
                features,
                package_contexts: vec![package_context.clone()],
                results: BTreeMap::new(),
            }),
        }
    }
    for run in &mut runs {
        run.call_cargo(project, target, announce)?;
        require_unchanged(project, unversioned)?;
        for build in run.results.values().flatten() {
            unversioned.extend(unversioned_libraries(build));
        }
    }
    Ok(runs)
}

impl CargoRun {
    fn call_cargo(
        &mut self,
        project: &Project,
        target: &Target,
        announce: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let CargoProject { cargo, workspace } = &project.workspaces[self.workspace];
        let mut needed = BTreeSet::new();
        for package in self
            .package_contexts
            .iter()
            .filter_map(|package_context| package_context.package.as_ref())
        {
            needed.extend(package.members.iter().copied());
        }
        let companions = self.companions(project, &target.platform)?;
        let mut selected = Vec::new();
        for (number, member) in workspace.members.iter().enumerate() {
            if needed.contains(&number)
                || companions.iter().any(|other| other.folder == member.folder)
            {
                selected.push(member);
            }
        }

        let mut features = self.features.clone();
        if project.is_own_workspace(self.workspace) {
            // `-F` may name a feature of a member that another call builds, which cargo would refuse here.
            let all_selected = project.selected()?;
            features
                .named
                .retain(|name| has_feature(&selected, name) || !has_feature(&all_selected, name));
        }

        let names: Vec<_> = selected.iter().map(|package| package.name()).collect();
        announce(&format!(
            "Building {} for {}",
            names.join(", "),
            target.platform
        ));
        let host = &project.host;
        let request = Request {
            workspace,
            selected: &selected,
            target,
            features: &features,
            cancel: host.cancel,
        };
        let wanted: Vec<_> = needed
            .iter()
            .map(|&member| &workspace.members[member])
            .collect();
        self.results = needed
            .into_iter()
            .zip(cargo.build(&request, &wanted, &host.work)?)
            .collect();
        Ok(())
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
        let mut companions = Vec::new();
        if is_only_files || !project.is_own_workspace(self.workspace) {
            return Ok(companions);
        }
        for member in project.selected()? {
            let settings = project.member_settings(member)?;
            let is_for_platform = settings.platforms.contains(platform)
                || self
                    .package_contexts
                    .iter()
                    .any(|package_context| Arc::ptr_eq(&package_context.settings, &settings));
            if is_for_platform && settings.features_for(platform) == self.features {
                companions.push(member);
            }
        }
        Ok(companions)
    }
}

/// Whether one of the packages has a feature, written `FEATURE` or `PACKAGE/FEATURE`.
fn has_feature(packages: &[&Package], feature: &str) -> bool {
    match feature.split_once('/') {
        Some((owner, _)) => packages
            .iter()
            .any(|package| package.name() == owner.trim_end_matches('?')),
        None => packages
            .iter()
            .any(|package| package.features().any(|own| own == feature)),
    }
}

/// The features that a site's members choose for themselves. Libraries only fit together if they are
/// built together, so where the members disagree, the site's own settings decide.
fn features_of_site(
    project: &Project,
    package_context: &PackageContext,
    package: &VisiblePackage,
    platform: &Platform,
) -> Result<Features, Error> {
    let workspace = &project.workspaces[package.workspace].workspace;
    if !project.is_own_workspace(package.workspace) {
        let is_its_own_file = package_context.settings.root.starts_with(&workspace.root)
            && !Arc::ptr_eq(&package_context.settings, &project.settings);
        return Ok(if is_its_own_file {
            package_context.settings.features_for(platform)
        } else {
            Features::default()
        });
    }
    let mut choices = Vec::new();
    for &member in &package.members {
        choices.push(
            project
                .member_settings(&workspace.members[member])?
                .features_for(platform),
        );
    }
    choices.dedup();
    Ok(if choices.len() == 1 {
        choices.remove(0)
    } else {
        package_context.settings.features_for(platform)
    })
}

fn unversioned_libraries(build: &Build) -> Vec<UnversionedLibrary> {
    let mut libraries = Vec::new();
    for pair in build.flags.windows(2).filter(|pair| pair[0] == "--extern") {
        let Some((_, file)) = pair[1].split_once('=') else {
            continue;
        };
        // Other libraries are named `libNAME-HASH`, and a crate's name has no hyphen.
        if Path::new(file)
            .file_name()
            .is_some_and(|name| !name.as_encoded_bytes().contains(&b'-'))
        {
            let file = build.cwd.join(file);
            libraries.push(UnversionedLibrary {
                stamp: dtrun_targets::stamp([&file]),
                file,
            });
        }
    }
    libraries
}

/// Blocks must not be checked against a library that a later build has given other features.
fn require_unchanged(project: &Project, libraries: &[UnversionedLibrary]) -> Result<(), Error> {
    match libraries
        .iter()
        .find(|library| dtrun_targets::stamp([&library.file]) != library.stamp)
    {
        Some(library) => Err(Error::Build(format!(
            "members with different features in their dtrun.toml each rebuild `{}`; check them one at a time, with `-p`",
            project.own_checkout().shown(&library.file).display()
        ))),
        None => Ok(()),
    }
}
