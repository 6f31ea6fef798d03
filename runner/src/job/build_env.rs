//! What the jobs of one package on one platform have in common.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use dtrun_targets::{Build, BuildSpec, Rustc, Target};

use crate::files::{Checkout, Digest};

/// How jobs are built, and which of the project's files they may read.
#[derive(Debug)]
pub(crate) struct BuildEnv {
    pub(crate) spec: BuildSpec,
    /// The compiler, set up as `spec` says.
    pub(crate) rustc: Rustc,
    pub(crate) checkout: Arc<Checkout>,
    /// Whether the libraries come from a stranger, and not only the documents.
    pub(crate) is_untrusted: bool,
    digest: Digest,
}

impl BuildEnv {
    pub(crate) fn new(spec: BuildSpec, checkout: Arc<Checkout>, is_untrusted: bool) -> Self {
        // Thousands of jobs share this, so it is hashed only once.
        let digest = Digest::of_value(&(&spec, &checkout.root, is_untrusted));
        Self {
            rustc: Rustc::new(&spec),
            spec,
            checkout,
            is_untrusted,
            digest,
        }
    }

    /// Changes whenever anything here could change an outcome.
    pub(crate) fn digest(&self) -> Digest {
        self.digest
    }

    pub(crate) fn target(&self) -> &Target {
        &self.spec.target
    }

    pub(crate) fn libraries(&self) -> &Build {
        &self.spec.libraries
    }
}

impl Hash for BuildEnv {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}
