//! What dtrun knows of platforms, the toolchain and cargo.
//!
//! A [`Toolchain`] resolves a [`Platform`] into a [`Target`]. [`Cargo`] builds a package's library
//! for it, which gives a [`Build`], and [`Rustc`] compiles programs against that. This crate knows
//! nothing of Markdown. It is dtrun's own: its interface may change in any release.

mod cargo;
mod cfg;
mod dep_info;
mod diagnostic;
mod object_file;
mod platform;
mod rustc;
mod spec;
mod target;
mod toolchain;
pub mod unstable;

use std::{
    fmt::Write,
    io,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

pub use cargo::{
    AbsentCrate, Build, Cargo, CargoOptions, Features, Library, Package, Request, Workspace,
};
pub use cfg::CfgSet;
pub use dep_info::DepInfo;
pub use diagnostic::{Diagnostic, DiagnosticSpan, Level};
pub use object_file::has_no_constructors;
pub use platform::Platform;
pub use rustc::{Compiled, Emit, Invocation, Rustc};
pub use spec::{BuildSpec, Tool};
pub use target::{Execution, Target};
pub use toolchain::Toolchain;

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
    fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            path: path.to_owned(),
            source,
        }
    }
}

/// Text that changes whenever one of these files is rewritten, appears or goes.
pub fn stamp<P: AsRef<Path>>(files: impl IntoIterator<Item = P>) -> String {
    let mut stamp = String::new();
    for file in files {
        let state = file.as_ref().metadata().ok().map(|metadata| {
            (
                metadata.len(),
                metadata
                    .modified()
                    .ok()
                    .and_then(|time| time.duration_since(UNIX_EPOCH).ok()),
            )
        });
        let _ = writeln!(stamp, "{} {state:?}", file.as_ref().display());
    }
    stamp
}

/// The entries of a folder, sorted; none if it cannot be read.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// Opens a folder that a jailed tool has written, so that no link it planted leads outside.
fn confined_folder(folder: &Path) -> Result<cap_std::fs::Dir, Error> {
    cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority())
        .map_err(Error::io(folder))
}
