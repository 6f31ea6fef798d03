//! The [`Reader`] of the files that the compiler says a library came from.

use std::{path::Path, sync::Arc};

use dtrun_document::text::SourceFile;
use dtrun_targets::Build;

use crate::{
    files::{Checkout, Digest, changed_since, paths},
    workspace::project::Host,
};

/// Reads one library's files, and knows which of them may be read, cached and quoted.
pub(super) struct Reader<'a> {
    host: &'a Host<'a>,
    checkout: &'a Checkout,
    build: &'a Build,
}

impl<'a> Reader<'a> {
    pub(super) fn new(host: &'a Host<'a>, checkout: &'a Checkout, build: &'a Build) -> Self {
        Self {
            host,
            checkout,
            build,
        }
    }

    /// A file, with the digest of its bytes. `None` if it cannot be read, or must not be.
    pub(super) fn read(&self, path: &Path) -> Option<(Arc<SourceFile>, Digest)> {
        // An untrusted macro can put any name on the compiler's list.
        let bytes = if self.host.is_untrusted && !self.is_built(&path.canonicalize().ok()?) {
            self.checkout.read_visible(path).ok()?
        } else {
            std::fs::read(path).ok()?
        };
        let digest = Digest::of(&bytes);
        // What `include_bytes!` reads need not be text.
        let text = String::from_utf8(bytes).unwrap_or_default();
        let file = SourceFile::new(path.to_owned(), self.checkout.shown(path), text);
        Some((file, digest))
    }

    /// Whether dtrun can be sure to have read the same bytes as the compiler. What the build made is
    /// newer than the run's start, but was finished before either of them read it.
    pub(super) fn is_settled(&self, path: &Path) -> bool {
        self.is_built(path) || !changed_since(path, self.host.started)
    }

    /// A change to documents alone, such as making the README a link, must not get a private file
    /// quoted in the report.
    pub(super) fn may_be_docs(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else {
            return false;
        };
        let is_own_page =
            real == path && real.starts_with(&self.checkout.root) && paths::is_markdown(&real);
        paths::has_extension(&real, &["rs"])
            || is_own_page
            || self.is_built(&real)
            || self.checkout.is_visible(&real)
    }

    /// Whether a file lies among what cargo has built, as the output of a build script does.
    fn is_built(&self, real: &Path) -> bool {
        self.build
            .readable
            .iter()
            .any(|folder| real.starts_with(folder))
    }
}
