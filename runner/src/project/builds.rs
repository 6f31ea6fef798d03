//! Has cargo build what the sites need, a platform at a time.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use dtrun_targets::{Build, Features, Package, Platform, Target};
use rayon::prelude::*;

use super::{Environment, MANIFEST, Project, Site, library_docs::LibraryDocs};
use crate::{
    Error, Location, Problem,
    directive::{Name, is_for},
};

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

/// What a site's documents need to be built.
#[derive(Clone)]
pub(crate) struct Need {
    pub(crate) site: Arc<Site>,
    /// Whether the docs of its libraries are to be collected.
    pub(crate) docs: bool,
    /// The only platforms that its blocks are for, if each of them names some.
    pub(crate) only_for: Option<Vec<Name>>,
}

type Built = BTreeMap<Member, Result<Build, String>>;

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

    /// The docs of every library on every platform, in a fixed order.
    pub(crate) fn all_docs(&self) -> impl Iterator<Item = &LibraryDocs> {
        let members: BTreeSet<_> = self.docs.keys().map(|(member, _)| *member).collect();
        members.into_iter().flat_map(|member| self.docs(member)).map(|(_, docs)| docs)
    }

    /// Builds for more platforms.
    pub(crate) fn add(
        &mut self,
        project: &Project,
        needs: &[Need],
        targets: Vec<Target>,
        announce: &(dyn Fn(&str) + Sync),
    ) -> Result<(), Error> {
        let targets: Vec<_> = targets.into_iter().map(Arc::new).collect();
        let prepare = |target: &Arc<Target>| {
            let needs: Vec<_> = needs
                .iter()
                .filter(|need| need.only_for.as_ref().is_none_or(|names| is_for(names, target)))
                .collect();
            let members = |with_docs: bool| -> BTreeMap<Member, &Site> {
                let sites = needs
                    .iter()
                    .filter(|need| need.docs || !with_docs)
                    .filter_map(|need| Some((&*need.site, need.site.package.as_ref()?)));
                sites
                    .flat_map(|(site, package)| {
                        package.members.iter().map(move |&member| ((package.workspace, member), site))
                    })
                    .collect()
            };
            let built = build(project, &members(false).into_keys().collect(), target, announce)?;
            let collect = |(member, site): (Member, &Site)| {
                Some((
                    member,
                    LibraryDocs::collect(project, site, member, target, built[&member].as_ref().ok()?)
                        .transpose()?,
                ))
            };
            let docs: Vec<_> = members(true).into_par_iter().filter_map(collect).collect();
            Ok((needs, built, docs))
        };
        let results: Vec<_> = targets.par_iter().map(prepare).collect::<Result<_, Error>>()?;

        let mut failures = Vec::new();
        for (target, (needs, mut built, docs)) in targets.iter().zip(results) {
            for (member, docs) in docs {
                match docs {
                    Ok(docs) => drop(self.docs.insert((member, target.platform.clone()), docs)),
                    Err(Error::Build(why)) => drop(built.insert(member, Err(why))),
                    Err(error) => return Err(error),
                }
            }
            for (&member, result) in &built {
                match result {
                    Ok(build) => self.warn_of_absent(project, member, target, build),
                    Err(why) => failures.push(Problem::error(manifest(project, member), why)),
                }
            }
            for Need { site, .. } in needs {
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
