//! What has been built for each package context and platform, and the problems that the builds gave.
//!
//! [`Builds::add`] builds more, with all platforms at once. The other methods only look things up.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    sync::Arc,
};

use dtrun_targets::{Build, Platform, Target};
use rayon::prelude::*;

use super::{
    BuildRequest, MANIFEST, PackageContext, PreparedPlatform, Project, library_docs::LibraryDocs,
    platform_build::PlatformBuild, unversioned::UnversionedLibraries, workspaces::MemberId,
};
use crate::{Error, Location, Problem, Severity};

/// What has been built so far.
#[derive(Default)]
pub(crate) struct Builds {
    /// The targets of the run, in the order in which they were first asked for.
    pub(crate) targets: Vec<Arc<Target>>,
    by_platform: HashMap<Platform, Built>,
    /// Libraries that do not build, and dev-dependencies that are left out.
    pub(crate) problems: Vec<Problem>,
}

/// What has been built for one platform.
#[derive(Default)]
struct Built {
    /// By [`PackageContext::id`]. One is missing where a library does not build.
    prepared: HashMap<usize, PreparedPlatform>,
    docs: HashMap<MemberId, LibraryDocs>,
    /// The libraries that do not build, each with its error among the problems.
    broken: HashMap<MemberId, Problem>,
    unversioned: UnversionedLibraries,
}

impl Builds {
    /// What a context's blocks are compiled with. If it was asked for and there is none,
    /// [`Self::errors`] says why.
    pub(crate) fn prepared(
        &self,
        package_context: &PackageContext,
        platform: &Platform,
    ) -> Option<&PreparedPlatform> {
        self.by_platform
            .get(platform)?
            .prepared
            .get(&package_context.id)
    }

    /// The errors of a context's libraries that do not build for a platform.
    pub(crate) fn errors(
        &self,
        package_context: &PackageContext,
        platform: &Platform,
    ) -> Vec<Problem> {
        let Some(built) = self.by_platform.get(platform) else {
            return Vec::new();
        };
        let mut errors = Vec::new();
        for member in package_context.members() {
            if let Some(error) = built.broken.get(member) {
                errors.push(error.clone());
            }
        }
        errors
    }

    /// The docs of a member's library on each platform where it builds.
    pub(crate) fn docs(&self, member: MemberId) -> impl Iterator<Item = (&Platform, &LibraryDocs)> {
        let mut found = Vec::new();
        for target in &self.targets {
            if let Some(built) = self.by_platform.get(&target.platform)
                && let Some(docs) = built.docs.get(&member)
            {
                found.push((&target.platform, docs));
            }
        }
        found.into_iter()
    }

    /// The platforms where a member's library does not build, so that its docs there are unknown.
    pub(crate) fn platforms_without_docs(&self, member: MemberId) -> Vec<Platform> {
        let mut platforms = Vec::new();
        for target in &self.targets {
            if let Some(built) = self.by_platform.get(&target.platform)
                && built.broken.contains_key(&member)
                && !built.docs.contains_key(&member)
            {
                platforms.push(target.platform.clone());
            }
        }
        platforms
    }

    /// The docs of every library on every platform, in a fixed order.
    pub(crate) fn all_docs(&self) -> impl Iterator<Item = &LibraryDocs> {
        let mut members = BTreeSet::new();
        for built in self.by_platform.values() {
            members.extend(built.docs.keys().copied());
        }
        let mut all = Vec::new();
        for member in members {
            for (_, docs) in self.docs(member) {
                all.push(docs);
            }
        }
        all.into_iter()
    }

    /// Builds what `requests` ask for on these platforms. Some of the platforms may have been built
    /// for before, on behalf of other contexts.
    pub(crate) fn add(
        &mut self,
        project: &Project,
        requests: &[BuildRequest],
        platforms: &[Platform],
        announce: &(dyn Fn(&str) + Sync),
    ) -> Result<(), Error> {
        let mut new_platforms = platforms.to_vec();
        new_platforms.retain(|platform| !self.by_platform.contains_key(platform));
        for target in project.targets(&new_platforms, announce)? {
            self.targets.push(Arc::new(target));
        }

        let mut builds = Vec::new();
        for target in &self.targets {
            if platforms.contains(&target.platform) {
                let built = self.by_platform.entry(target.platform.clone()).or_default();
                let unversioned = mem::take(&mut built.unversioned);
                builds.push(PlatformBuild::new(target.clone(), requests, unversioned));
            }
        }
        builds
            .par_iter_mut()
            .try_for_each(|build| build.run(project, announce))?;
        for build in builds {
            self.record(project, build)?;
        }

        // A broken library only blocks its own documents, unless nothing at all can be checked.
        if self
            .by_platform
            .values()
            .all(|built| built.prepared.is_empty())
        {
            for problem in &self.problems {
                if problem.severity == Severity::Error {
                    return Err(Error::Build(problem.message.clone()));
                }
            }
        }
        Ok(())
    }

    /// Prepares each context for a platform. A context is left out only if an error says why.
    fn record(&mut self, project: &Project, build: PlatformBuild) -> Result<(), Error> {
        let target = &build.target;
        let built = self.by_platform.entry(target.platform.clone()).or_default();
        for run in &build.runs {
            for (&member, result) in &run.results {
                let at = manifest(project, member);
                let problem = match result {
                    Ok(libraries) => absent_warning(at, target, libraries),
                    Err(why) => {
                        let error = Problem::error(at, why);
                        built.broken.insert(member, error.clone());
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

        for request in &build.requests {
            let context = &request.package_context;
            if let Some(libraries) = build.libraries_of(context) {
                let prepared = PreparedPlatform::new(project, context, target.clone(), libraries)?;
                built.prepared.insert(context.id, prepared);
            }
        }

        for (member, docs) in build.docs {
            built.docs.entry(member).or_insert(docs);
        }
        built.unversioned = build.unversioned;
        Ok(())
    }
}

/// The warning about a build's dev-dependencies that were left out because they are broken, if any.
fn absent_warning(at: Location, target: &Target, build: &Build) -> Option<Problem> {
    let mut broken = Vec::new();
    for absent in &build.absent {
        if absent.is_broken {
            broken.push(format!("`{}`", absent.name));
        }
    }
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

/// The place where a problem with a member's build is reported.
fn manifest(project: &Project, member: MemberId) -> Location {
    let file = project.workspaces.package(member).folder.join(MANIFEST);
    Location::start_of(project.own_checkout().shown(&file))
}
