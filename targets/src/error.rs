//! The crate's [`Error`]. A program that does not compile is not one: that is a value.

use std::{
    io,
    path::{Path, PathBuf},
};

/// A tool or the environment is broken.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// rustc, a target or a linker is missing or unusable.
    #[error("{0}")]
    Toolchain(String),
    /// cargo could not read or build the project.
    #[error("{0}")]
    Build(String),
    /// A tool could not be run.
    #[error(transparent)]
    Sandbox(#[from] dtrun_sandbox::Error),
    /// A file could not be read or written.
    #[error("cannot use `{}`: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    /// Gives a function for `map_err` that says which file an error is about.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            path: path.to_owned(),
            source,
        }
    }
}
