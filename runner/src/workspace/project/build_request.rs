//! A [`BuildRequest`], by which documents ask for their libraries to be built.

use std::sync::Arc;

use dtrun_document::markdown::directive::Name;
use dtrun_targets::{Platform, Target};

use super::PackageContext;
use crate::config::platforms;

/// What must be built for the documents of one package context.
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

impl BuildRequest {
    /// Whether anything is to be built for this target.
    pub(super) fn is_for(&self, target: &Target) -> bool {
        if !self.platforms.contains(&target.platform) {
            return false;
        }
        match &self.only_for {
            Some(names) => platforms::is_for(names, target),
            None => true,
        }
    }
}
