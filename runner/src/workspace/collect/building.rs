//! Decides which libraries to build for which platforms, and has cargo build them. See [`Builder`].
//!
//! This is the only part of `collect` that starts a build. The readers are given the finished [`Builds`].

use std::{collections::BTreeMap, sync::Arc};

use dtrun_targets::Platform;

use super::{Page, SelectedDocument, rust_sources::RustSource, sources::Source};
use crate::{
    Error, Expect,
    config::platforms::named_platforms,
    workspace::project::{BuildRequest, Builds, PackageContext, Project},
};

/// Drives the builds of one run.
pub(super) struct Builder<'a> {
    project: &'a Project<'a>,
    announce: &'a (dyn Fn(&str) + Sync),
    /// What each package context needs on the platforms that its settings choose, in the order of their ids.
    requests: Vec<BuildRequest>,
    /// What has been built so far.
    pub(super) builds: Builds,
}

impl<'a> Builder<'a> {
    /// Works out what the sources need, and builds nothing yet.
    pub(super) fn new(
        project: &'a Project<'a>,
        pages: &[Page],
        rust: &[RustSource],
        announce: &'a (dyn Fn(&str) + Sync),
    ) -> Self {
        let mut requests = BTreeMap::new();
        for page in pages {
            let Some(code) = &page.code else {
                continue;
            };
            let request = request_for(&mut requests, &code.package_context);
            // A book's dialect does not depend on the library's docs.
            request.docs |= page.book.is_none();
            match (&mut request.only_for, &code.only_for) {
                (Some(names), Some(more)) => names.extend_from_slice(more),
                _ => request.only_for = None,
            }
        }
        for source in rust {
            // Nothing is known of a doc comment's blocks until its library has been built.
            let request = request_for(&mut requests, &source.package_context);
            request.docs = true;
            request.only_for = None;
        }
        Self {
            project,
            announce,
            requests: requests.into_values().collect(),
            builds: Builds::default(),
        }
    }

    /// Builds what the sources need on the [`configured_platforms`].
    pub(super) fn build_for(&mut self, platforms: &[Platform]) -> Result<(), Error> {
        self.builds
            .add(self.project, &self.requests, platforms, self.announce)
    }

    /// What must also be built, for the blocks that name a platform which their settings do not.
    pub(super) fn requests_for_named_platforms(
        &self,
        documents: &[SelectedDocument],
    ) -> Result<Vec<BuildRequest>, Error> {
        let host = self.project.host.toolchain()?.host();
        let mut named: BTreeMap<_, Vec<Platform>> = BTreeMap::new();
        for selected in documents {
            let platforms = named.entry(selected.package_context.id).or_default();
            add_distinct(platforms, &further_platforms(selected, host));
        }

        let mut further = Vec::new();
        for request in &self.requests {
            if let Some(platforms) = named.remove(&request.package_context.id)
                && !platforms.is_empty()
            {
                further.push(BuildRequest {
                    platforms,
                    ..request.clone()
                });
            }
        }
        Ok(further)
    }

    /// Builds what [`Self::requests_for_named_platforms`] gave.
    pub(super) fn build_further(&mut self, requests: &[BuildRequest]) -> Result<(), Error> {
        let mut platforms = Vec::new();
        for request in requests {
            add_distinct(&mut platforms, &request.platforms);
        }
        self.builds
            .add(self.project, requests, &platforms, self.announce)
    }

    /// The contexts that builds were requested for.
    pub(super) fn package_contexts(&self) -> Vec<Arc<PackageContext>> {
        let mut package_contexts = Vec::new();
        for request in &self.requests {
            package_contexts.push(request.package_context.clone());
        }
        package_contexts
    }
}

/// The platforms that the sources' settings choose.
pub(super) fn configured_platforms(project: &Project, sources: &[Source]) -> Vec<Platform> {
    if sources.is_empty() {
        return project.settings.platforms.clone();
    }
    let mut platforms = Vec::new();
    for source in sources {
        add_distinct(&mut platforms, &source.settings.platforms);
    }
    platforms
}

/// A context's request among `requests`, which are by id. A new one asks for nothing yet.
fn request_for<'r>(
    requests: &'r mut BTreeMap<usize, BuildRequest>,
    package_context: &Arc<PackageContext>,
) -> &'r mut BuildRequest {
    requests
        .entry(package_context.id)
        .or_insert_with(|| BuildRequest {
            package_context: package_context.clone(),
            platforms: package_context.settings.platforms.clone(),
            docs: false,
            only_for: Some(Vec::new()),
        })
}

/// The platforms that a document's blocks name, beyond those of its settings.
fn further_platforms(selected: &SelectedDocument, host: &str) -> Vec<Platform> {
    let settings = &selected.package_context.settings;
    if !settings.follows_named_platforms {
        return Vec::new();
    }
    let mut platforms = Vec::new();
    for block in selected.wanted_blocks() {
        if block.expect != Expect::Skipped {
            add_distinct(&mut platforms, &named_platforms(block, host));
        }
    }
    platforms.retain(|platform| !settings.platforms.contains(platform));
    platforms
}

/// Appends those of `more` that are not there yet, so that platforms keep the order of first mention.
fn add_distinct(platforms: &mut Vec<Platform>, more: &[Platform]) {
    for platform in more {
        if !platforms.contains(platform) {
            platforms.push(platform.clone());
        }
    }
}
