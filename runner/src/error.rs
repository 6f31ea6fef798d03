//! [`Error`]: what stops a whole run, and how the other crates' errors become one.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::Problem;

/// The run could not be done. A failing block or link is not an error: it is in the
/// [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// rustc, cargo, a target or a linker is missing or does not work.
    #[error("{0}")]
    Toolchain(String),
    /// cargo could not read the project, or its library builds for none of the platforms.
    #[error("{0}")]
    Build(String),
    /// A source does not exist.
    #[error("`{}` does not exist", .0.display())]
    SourceNotFound(PathBuf),
    /// There is nothing to check, or a selection matches nothing.
    #[error("{0}")]
    NoSources(String),
    /// Mistakes in directives or in `dtrun.toml`: all of them, each with its file and line.
    #[error("{}", one_a_line(.0))]
    Parse(Vec<Problem>),
    /// A setting has a value that cannot be used.
    #[error("{0}")]
    Config(String),
    /// The jail cannot be had on this system.
    #[error(
        "cannot confine rustc and native blocks: {0}\nIf you trust the documents, `--no-jail` goes on without the jail."
    )]
    SandboxUnavailable(String),
    /// A file could not be read or written, or is not text.
    #[error("cannot use `{}`: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        source: io::Error,
    },
    /// dtrun's own check of its verdicts failed, so the run proves nothing.
    #[error(
        "internal error: {0}\nThis is a bug in dtrun, and the run proves nothing. Please report it."
    )]
    Internal(String),
    /// The run was called off through its [`Cancel`](crate::Cancel).
    #[error("interrupted")]
    Interrupted,
}

fn one_a_line(problems: &[Problem]) -> String {
    let lines: Vec<_> = problems.iter().map(Problem::to_string).collect();
    lines.join("\n")
}

impl Error {
    /// For `map_err`: makes an I/O error into one that names its file.
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            path: path.to_owned(),
            source,
        }
    }
}

impl From<dtrun_sandbox::Error> for Error {
    fn from(error: dtrun_sandbox::Error) -> Self {
        match error {
            dtrun_sandbox::Error::Unavailable(why) => Self::SandboxUnavailable(why),
            dtrun_sandbox::Error::Cancelled => Self::Interrupted,
            dtrun_sandbox::Error::Start { ref source, .. }
                if source.kind() == io::ErrorKind::PermissionDenied =>
            {
                Self::Toolchain(format!(
                    "{error}\nIf the temporary folder is mounted `noexec`, set TMPDIR to one that is not."
                ))
            }
            _ => Self::Toolchain(error.to_string()),
        }
    }
}

impl From<dtrun_targets::Error> for Error {
    fn from(error: dtrun_targets::Error) -> Self {
        match error {
            dtrun_targets::Error::Toolchain(why) => Self::Toolchain(why),
            dtrun_targets::Error::Build(why) => Self::Build(why),
            dtrun_targets::Error::Sandbox(error) => error.into(),
            dtrun_targets::Error::Io { path, source } => Self::Io { path, source },
        }
    }
}
