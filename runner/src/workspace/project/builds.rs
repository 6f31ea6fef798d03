//! What has been built for each site and platform, and the problems that the builds gave.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use dtrun_document::markdown::directive::Name;
use dtrun_targets::{Build, Package, Platform, Target};
use rayon::prelude::*;

use super::{
    BuildEnv, MANIFEST, PackageContext, Project,
    cargo_runs::{self, CargoRun, UnversionedLibrary},
    library_docs::LibraryDocs,
};
use crate::{Error, Location, Problem, config::platforms::is_for};

/// A member of one of the project's workspaces.
pub(crate) type Member = (usize, usize);

/// What has been built so far.
#[derive(Default)]
pub(crate) struct Builds {
    pub(crate) targets: Vec<Arc<Target>>,
    /// By site and platform. One is missing where a library does not build.
    environments: HashMap<(usize, Platform), BuildEnv>,
    docs: HashMap<(Member, Platform), LibraryDocs>,
    /// The libraries that do not build, each with its error among the problems.
    broken: HashMap<(Member, Platform), Problem>,
    unversioned: HashMap<Platform, Vec<UnversionedLibrary>>,
    /// Libraries that do not build, and dev-dependencies that are left out.
    pub(crate) problems: Vec<Problem>,
}

/// What a site's documents need to be built.
#[derive(Clone)]
pub(crate) struct BuildRequest {
    pub(crate) package_context: Arc<PackageContext>,
    /// The platforms to build it for.
    pub(crate) platforms: Vec<Platform>,
    /// Whether the docs of its libraries are to be collected.
    pub(crate) docs: bool,
    /// The only platforms that its blocks are for, if each of them names some.
    pub(crate) only_for: Option<Vec<Name>>,
}

/// What was made for one platform.
struct Prepared {
    target: Arc<Target>,
    package_contexts: Vec<Arc<PackageContext>>,
    runs: Vec<CargoRun>,
    docs: Vec<(Member, LibraryDocs)>,
    unversioned: Vec<UnversionedLibrary>,
}

impl BuildRequest {
    fn is_for(&self, target: &Target) -> bool {
        self.platforms.contains(&target.platform)
            && self
                .only_for
                .as_ref()
                .is_none_or(|names| is_for(names, target))
    }
}

impl Builds {
    pub(crate) fn environment(
        &self,
        package_context: &PackageContext,
        platform: &Platform,
    ) -> Option<&BuildEnv> {
        self.environments
            .get(&(package_context.id, platform.clone()))
    }

    /// The errors of a site's libraries that do not build for a platform.
    pub(crate) fn errors(
        &self,
        package_context: &PackageContext,
        platform: &Platform,
    ) -> Vec<Problem> {
        let mut errors = Vec::new();
        if let Some(package) = &package_context.package {
            for &member in &package.members {
                errors.extend(
                    self.broken
                        .get(&((package.workspace, member), platform.clone()))
                        .cloned(),
                );
            }
        }
        errors
    }

    /// The docs of a member's library on each platform where it builds.
    pub(crate) fn docs(&self, member: Member) -> impl Iterator<Item = (&Platform, &LibraryDocs)> {
        self.targets.iter().filter_map(move |target| {
            Some((
                &target.platform,
                self.docs.get(&(member, target.platform.clone()))?,
            ))
        })
    }

    /// The platforms where a member's library does not build, so that its docs there are unknown.
    pub(crate) fn platforms_without_docs(&self, member: Member) -> Vec<Platform> {
        let mut platforms = Vec::new();
        for target in &self.targets {
            let key = (member, target.platform.clone());
            if self.broken.contains_key(&key) && !self.docs.contains_key(&key) {
                platforms.push(target.platform.clone());
            }
        }
        platforms
    }

    /// The docs of every library on every platform, in a fixed order.
    pub(crate) fn all_docs(&self) -> impl Iterator<Item = &LibraryDocs> {
        let members: BTreeSet<_> = self.docs.keys().map(|(member, _)| *member).collect();
        members
            .into_iter()
            .flat_map(|member| self.docs(member))
            .map(|(_, docs)| docs)
    }

    /// Builds what `needs` ask for on these platforms. Some may have been built for other sites before.
    pub(crate) fn add(
        &mut self,
        project: &Project,
        needs: &[BuildRequest],
        platforms: &[Platform],
        announce: &(dyn Fn(&str) + Sync),
    ) -> Result<(), Error> {
        let mut new_platforms = platforms.to_vec();
        new_platforms.retain(|platform| {
            self.targets
                .iter()
                .all(|target| target.platform != *platform)
        });
        self.targets.extend(
            project
                .targets(&new_platforms, announce)?
                .into_iter()
                .map(Arc::new),
        );

        let mut pending = Vec::new();
        for target in self
            .targets
            .iter()
            .filter(|target| platforms.contains(&target.platform))
        {
            pending.push((
                target.clone(),
                self.unversioned
                    .remove(&target.platform)
                    .unwrap_or_default(),
            ));
        }
        let prepared: Vec<_> = pending
            .into_par_iter()
            .map(|(target, unversioned)| prepare(project, needs, target, unversioned, announce))
            .collect::<Result<_, _>>()?;
        for platform in prepared {
            self.record(project, platform)?;
        }

        let first_failure = self
            .problems
            .iter()
            .find(|problem| problem.severity == crate::Severity::Error);
        match first_failure {
            Some(failure) if self.environments.is_empty() => {
                Err(Error::Build(failure.message.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Gives each site its environment. A site goes without one only if an error says why.
    fn record(&mut self, project: &Project, prepared: Prepared) -> Result<(), Error> {
        let Prepared {
            target,
            package_contexts,
            runs,
            docs,
            unversioned,
        } = prepared;
        self.unversioned
            .insert(target.platform.clone(), unversioned);
        for (member, docs) in docs {
            self.docs
                .entry((member, target.platform.clone()))
                .or_insert(docs);
        }
        for run in &runs {
            for (&member, result) in &run.results {
                let at = manifest(project, (run.workspace, member));
                let problem = match result {
                    Ok(build) => absent_warning(at, &target, build),
                    Err(why) => {
                        let error = Problem::error(at, why);
                        self.broken.insert(
                            ((run.workspace, member), target.platform.clone()),
                            error.clone(),
                        );
                        Some(error)
                    }
                };
                if let Some(problem) = problem
                    && !self.problems.contains(&problem)
                {
                    self.problems.push(problem);
                }
            }
        }
        for package_context in package_contexts {
            if let Some(build) = build_of(&package_context, &runs) {
                let environment = BuildEnv::new(
                    self.environments.len(),
                    project,
                    &package_context,
                    target.clone(),
                    build,
                )?;
                self.environments
                    .insert((package_context.id, target.platform.clone()), environment);
            }
        }
        Ok(())
    }
}

fn prepare(
    project: &Project,
    needs: &[BuildRequest],
    target: Arc<Target>,
    mut unversioned: Vec<UnversionedLibrary>,
    announce: &dyn Fn(&str),
) -> Result<Prepared, Error> {
    let needs: Vec<_> = needs.iter().filter(|need| need.is_for(&target)).collect();
    let package_contexts: Vec<_> = needs
        .iter()
        .map(|need| need.package_context.clone())
        .collect();
    let mut runs = cargo_runs::build(
        project,
        &package_contexts,
        &target,
        &mut unversioned,
        announce,
    )?;

    // A member may have been built twice. Its docs come from the build that was made for it alone.
    let mut documented: BTreeMap<Member, &PackageContext> = BTreeMap::new();
    for need in needs.iter().filter(|need| need.docs) {
        let Some(package) = &need.package_context.package else {
            continue;
        };
        for &member in &package.members {
            if package.members.len() == 1 || !documented.contains_key(&(package.workspace, member))
            {
                documented.insert((package.workspace, member), &need.package_context);
            }
        }
    }
    let collect_docs = |(member, package_context): (Member, &PackageContext)| {
        let run = run_for(package_context, &runs);
        let docs = match &runs[run].results[&member.1] {
            Ok(build) => LibraryDocs::collect(project, package_context, member, &target, build),
            Err(_) => Ok(None),
        };
        (member, run, docs)
    };
    let collected: Vec<_> = documented.into_par_iter().map(collect_docs).collect();

    let mut docs = Vec::new();
    for (member, run, result) in collected {
        match result {
            Ok(Some(found)) => docs.push((member, found)),
            Ok(None) => {}
            // A library whose docs cannot be expanded counts as one that does not build.
            Err(Error::Build(why)) => {
                runs[run].results.insert(member.1, Err(why));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(Prepared {
        target,
        package_contexts,
        runs,
        docs,
        unversioned,
    })
}

/// The number of the call of cargo that was made for a site in a package.
fn run_for(package_context: &PackageContext, runs: &[CargoRun]) -> usize {
    let is_for_site = |run: &CargoRun| {
        run.package_contexts
            .iter()
            .any(|other| other.id == package_context.id)
    };
    runs.iter()
        .position(is_for_site)
        .expect("cargo was called for every package_context in a package")
}

/// `None` if one of the site's libraries does not build.
fn build_of(package_context: &PackageContext, runs: &[CargoRun]) -> Option<Build> {
    let Some(package) = &package_context.package else {
        return Some(Build {
            cwd: package_context.folder.clone(),
            ..Build::default()
        });
    };
    let results = &runs[run_for(package_context, runs)].results;
    let mut build = results[&package.members[0]].as_ref().ok()?.clone();
    for member in &package.members[1..] {
        build.add_libraries_of(results[member].as_ref().ok()?);
    }
    Some(build)
}

fn absent_warning(at: Location, target: &Target, build: &Build) -> Option<Problem> {
    let broken: Vec<_> = build
        .absent
        .iter()
        .filter(|absent| absent.is_broken)
        .map(|absent| format!("`{}`", absent.name))
        .collect();
    if broken.is_empty() {
        return None;
    }
    let message = format!(
        "left out on {}, as dev-dependencies that do not build there: {}",
        target.platform,
        broken.join(", ")
    );
    Some(Problem::warning(at, message))
}

pub(super) fn package<'p>(project: &'p Project, (workspace, member): Member) -> &'p Package {
    &project.workspaces[workspace].workspace.members[member]
}

fn manifest(project: &Project, member: Member) -> Location {
    Location::start_of(
        project
            .own_checkout()
            .shown(&package(project, member).folder.join(MANIFEST)),
    )
}
