//! Patterns for paths, as `dtrun.toml` and directives write them.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use crate::Error;

/// Globs, any of which may match a path or a folder above it.
#[derive(Debug, Default)]
pub(crate) struct Globs(Vec<GlobMatcher>);

/// Compiles one pattern. A `*` stays within one name, and `./docs/` means the same as `docs`.
pub(crate) fn glob(pattern: &str) -> Result<GlobMatcher, Error> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    match GlobBuilder::new(pattern).literal_separator(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(Error::Config(error.to_string())),
    }
}

impl Globs {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, Error> {
        let mut globs = Vec::new();
        for pattern in patterns {
            globs.push(glob(pattern)?);
        }
        Ok(Self(globs))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a glob matches this path or a folder above it.
    pub(crate) fn covers(&self, relative: &Path) -> bool {
        for glob in &self.0 {
            for path in relative.ancestors() {
                // The last ancestor of a relative path is empty, and names nothing.
                if !path.as_os_str().is_empty() && glob.is_match(path) {
                    return true;
                }
            }
        }
        false
    }
}
