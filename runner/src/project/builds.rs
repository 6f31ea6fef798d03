//! Has cargo build what the sites need, a platform at a time.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use dtrun_targets::{Build, Features, Package, Platform, Target};
use rayon::prelude::*;

use super::{Environment, MANIFEST, Project, Site, library_docs::LibraryDocs};
use crate::{Error, Location, Problem};

/// A member of one of the project's workspaces.
pub(crate) type Member = (usize, usize);

/// What has been built so far.
#[derive(Default)]
pub(crate) struct Builds {
    pub(crate) targets: Vec<Arc<Target>>,
    /// By site and platform. One is missing where a library does not build.
    environments: HashMap<(usize, Platform), Environment>,
    docs: HashMap<(Member, Platform), LibraryDocs>,
    /// Libraries that do not build, and dev-dependencies that are left out.
    pub(crate) problems: Vec<Problem>,
}

type Built = HashMap<Member, Result<Build, String>>;

impl Builds {
    pub(crate) fn environment(&self, site: &Site, platform: &Platform) -> Option<&Environment> {
        self.environments.get(&(site.id, platform.clone()))
    }

    /// The docs of a member's library on each platform where it builds.
    pub(crate) fn docs(&self, member: Member) -> impl Iterator<Item = (&Platform, &LibraryDocs)> {
        self.targets.iter().filter_map(move |target| {
            Some((&target.platform, self.docs.get(&(member, target.platform.clone()))?))
        })
    }

    /// Builds for more platforms. The docs of the sites marked `true` are collected as well.
    pub(crate) fn add(
        &mut self,
        project: &Project,
        sites: &[(Arc<Site>, bool)],
        targets: Vec<Target>,
        announce: &(dyn Fn(&str) + Sync),
    ) -> Result<(), Error> {
        let targets: Vec<_> = targets.into_iter().map(Arc::new).collect();
        let members = |with_docs: bool| -> BTreeSet<Member> {
            let packages = sites
                .iter()
                .filter(|(_, docs)| *docs || !with_docs)
                .filter_map(|(site, _)| site.package.as_ref());
            packages
                .flat_map(|package| package.members.iter().map(|&member| (package.workspace, member)))
                .collect()
        };
        let (needed, documented) = (members(false), members(true));
        let results: Vec<_> = targets
            .par_iter()
            .map(|target| {
                let built = build(project, &needed, target, announce)?;
                let collect = |&member: &Member| {
                    Some((
                        member,
                        LibraryDocs::collect(project, sites, member, target, built[&member].as_ref().ok()?)
                            .transpose()?,
                    ))
                };
                let docs: Vec<_> = documented.par_iter().filter_map(collect).collect();
                Ok::<_, Error>((built, docs))
            })
            .collect::<Result<_, _>>()?;

        let mut failures = Vec::new();
        for (target, (mut built, docs)) in targets.iter().zip(results) {
            for (member, docs) in docs {
                match docs {
                    Ok(docs) => drop(self.docs.insert((member, target.platform.clone()), docs)),
                    Err(Error::Build(why)) => drop(built.insert(member, Err(why))),
                    Err(error) => return Err(error),
                }
            }
            for &member in &needed {
                match &built[&member] {
                    Ok(build) => self.warn_of_absent(project, member, target, build),
                    Err(why) => failures.push(Problem::error(manifest(project, member), why)),
                }
            }
            for (site, _) in sites {
                if let Some(build) = build_of(site, &built) {
                    let environment =
                        Environment::new(self.environments.len(), project, site, target.clone(), build)?;
                    self.environments.insert((site.id, target.platform.clone()), environment);
                }
            }
        }
        if let Some(first) = failures.first().filter(|_| self.environments.is_empty()) {
            return Err(Error::Build(first.message.clone()));
        }
        self.problems.extend(failures);
        self.targets.extend(targets);
        Ok(())
    }

    fn warn_of_absent(&mut self, project: &Project, member: Member, target: &Target, build: &Build) {
        let broken: Vec<_> = build
            .absent
            .iter()
            .filter(|absent| absent.is_broken)
            .map(|absent| format!("`{}`", absent.name))
            .collect();
        if !broken.is_empty() {
            let message = format!(
                "left out on {}, as dev-dependencies that do not build there: {}",
                target.platform,
                broken.join(", ")
            );
            self.problems.push(Problem::warning(manifest(project, member), message));
        }
    }
}

pub(super) fn package<'p>(project: &'p Project, (workspace, member): Member) -> &'p Package {
    &project.workspaces[workspace].workspace.members[member]
}

fn manifest(project: &Project, member: Member) -> Location {
    Location {
        file: project.own_checkout().shown(&package(project, member).folder.join(MANIFEST)),
        line: 1,
        column: 1,
        excerpt: None,
    }
}

fn build_of(site: &Site, built: &Built) -> Option<Build> {
    let Some(package) = &site.package else {
        return Some(Build { cwd: site.folder.clone(), ..Build::default() });
    };
    let mut builds = package.members.iter().map(|&member| built[&(package.workspace, member)].as_ref().ok());
    let mut first = builds.next()??.clone();
    for other in builds {
        first.add_libraries_of(other?);
    }
    Some(first)
}

fn build(
    project: &Project,
    needed: &BTreeSet<Member>,
    target: &Target,
    announce: &dyn Fn(&str),
) -> Result<Built, Error> {
    let mut by_workspace: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for &(workspace, member) in needed {
        by_workspace.entry(workspace).or_default().insert(member);
    }
    let (host, mut built) = (&project.host, Built::new());
    for (at, mut members) in by_workspace {
        let super::CargoProject { cargo, workspace } = &project.workspaces[at];
        let is_own = at == 0 && project.own_workspace().is_some();
        let features =
            if is_own { project.settings.features_for(&target.platform) } else { Features::default() };
        // cargo unifies features over all that is selected, so the same selection is made as
        // `cargo test` would make, unless a few files were asked for and no flag says more.
        let flags = &host.config.cargo;
        if is_own
            && (host.config.sources.is_empty()
                || !features.named.is_empty()
                || flags.workspace
                || !flags.packages.is_empty())
        {
            let selected = project.selected()?;
            let is_selected = |member: &Package| selected.iter().any(|other| other.folder == member.folder);
            members.extend(
                (0..workspace.members.len()).filter(|&member| is_selected(&workspace.members[member])),
            );
        }
        let packages: Vec<_> = members.iter().map(|&member| &workspace.members[member]).collect();
        let wanted: Vec<_> = members.iter().filter(|&&member| needed.contains(&(at, member))).collect();
        announce(&format!(
            "Building {} for {}",
            packages.iter().map(|package| package.name()).collect::<Vec<_>>().join(", "),
            target.platform
        ));
        let request = dtrun_targets::Request {
            workspace,
            selected: &packages,
            target,
            features: &features,
            cancel: host.cancel,
        };
        let results = cargo.build(
            &request,
            &wanted.iter().map(|&&member| &workspace.members[member]).collect::<Vec<_>>(),
            &host.work,
        )?;
        for (&member, result) in wanted.into_iter().zip(results) {
            built.insert((at, member), result);
        }
    }
    Ok(built)
}
