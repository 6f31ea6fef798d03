//! The work for one platform: cargo builds the libraries, and then their docs are collected.
//!
//! [`PlatformBuild::run`] changes nothing but its own value, so all platforms can run at once.

use std::{collections::BTreeMap, sync::Arc};

use dtrun_targets::{Build, Target};
use rayon::prelude::*;

use super::{
    BuildRequest, PackageContext, Project, cargo_runs::CargoRun, library_docs::LibraryDocs,
    unversioned::UnversionedLibraries, workspaces::MemberId,
};
use crate::Error;

/// What is to be built for one platform and, after [`Self::run`], what came of it.
pub(super) struct PlatformBuild<'r> {
    pub(super) target: Arc<Target>,
    /// The requests that are for this platform.
    pub(super) requests: Vec<&'r BuildRequest>,
    /// This starts with the libraries of earlier builds for the platform.
    pub(super) unversioned: UnversionedLibraries,
    pub(super) runs: Vec<CargoRun>,
    pub(super) docs: BTreeMap<MemberId, LibraryDocs>,
}

impl<'r> PlatformBuild<'r> {
    pub(super) fn new(
        target: Arc<Target>,
        requests: &'r [BuildRequest],
        unversioned: UnversionedLibraries,
    ) -> Self {
        Self {
            requests: requests
                .iter()
                .filter(|request| request.is_for(&target))
                .collect(),
            target,
            unversioned,
            runs: Vec::new(),
            docs: BTreeMap::new(),
        }
    }

    /// A library that does not build is no error here. It is among the results of its run.
    pub(super) fn run(&mut self, project: &Project, announce: &dyn Fn(&str)) -> Result<(), Error> {
        self.runs = CargoRun::plan(project, &self.requests, &self.target.platform)?;
        for run in &mut self.runs {
            run.call_cargo(project, &self.target, announce)?;
            self.unversioned.require_unchanged(project.own_checkout())?;
            for build in run.results.values().flatten() {
                self.unversioned.add_those_of(build);
            }
        }
        self.collect_docs(project)
    }

    /// The libraries that a context's blocks see. `None` if one of them does not build.
    pub(super) fn libraries_of(&self, context: &PackageContext) -> Option<Build> {
        let Some((first, others)) = context.members().split_first() else {
            return Some(Build {
                cwd: context.folder.clone(),
                ..Build::default()
            });
        };
        let results = &self.runs[self.run_index(context)].results;
        let mut build = results[first].as_ref().ok()?.clone();
        for member in others {
            build.add_libraries_of(results[member].as_ref().ok()?);
        }
        Some(build)
    }

    fn collect_docs(&mut self, project: &Project) -> Result<(), Error> {
        let documented = self.documented_members();
        let collected: Vec<_> = documented
            .par_iter()
            .map(|(&member, context)| self.docs_of(project, member, context))
            .collect();

        for ((member, context), result) in documented.into_iter().zip(collected) {
            match result {
                Ok(Some(docs)) => {
                    self.docs.insert(member, docs);
                }
                Ok(None) => {}
                // A library whose docs cannot be expanded counts as one that does not build.
                Err(Error::Build(why)) => {
                    let run = self.run_index(context);
                    self.runs[run].results.insert(member, Err(why));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The members whose docs are wanted, each with the context whose build is to give them.
    fn documented_members(&self) -> BTreeMap<MemberId, &'r PackageContext> {
        let mut documented = BTreeMap::new();
        for request in &self.requests {
            if !request.docs {
                continue;
            }
            let context = request.package_context.as_ref();
            // A member may have been built twice. Its docs come from the build that was made for
            // it alone.
            let is_alone = context.members().len() == 1;
            for &member in context.members() {
                if is_alone || !documented.contains_key(&member) {
                    documented.insert(member, context);
                }
            }
        }
        documented
    }

    /// `None` if the member has no library, or it does not build.
    fn docs_of(
        &self,
        project: &Project,
        member: MemberId,
        context: &PackageContext,
    ) -> Result<Option<LibraryDocs>, Error> {
        match &self.runs[self.run_index(context)].results[&member] {
            Ok(build) => LibraryDocs::collect(project, context, member, &self.target, build),
            Err(_) => Ok(None),
        }
    }

    /// Which of the runs was made for a context. The context must be in a package.
    fn run_index(&self, context: &PackageContext) -> usize {
        self.runs
            .iter()
            .position(|run| run.is_for(context))
            .expect("cargo was called for every context in a package")
    }
}
