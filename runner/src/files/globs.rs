//! Patterns for paths, as `dtrun.toml` and directives write them.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use crate::Error;

/// Globs, any of which may match a path or a folder above it.
#[derive(Debug, Default)]
pub(crate) struct Globs(Vec<GlobMatcher>);

pub(crate) fn glob(pattern: &str) -> Result<GlobMatcher, Error> {
    let glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'))
        .literal_separator(true)
        .build();
    Ok(glob
        .map_err(|error| Error::Config(error.to_string()))?
        .compile_matcher())
}

impl Globs {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, Error> {
        patterns
            .iter()
            .map(|pattern| glob(pattern))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn covers(&self, relative: &Path) -> bool {
        self.0.iter().any(|glob| {
            relative
                .ancestors()
                .any(|path| !path.as_os_str().is_empty() && glob.is_match(path))
        })
    }
}
