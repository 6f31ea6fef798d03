//! The description of a native program to run. Start from [`Program::new`].

use std::{ffi::OsString, io, path::PathBuf};

use crate::Error;

/// A command line with all that it starts from.
#[derive(Debug, Clone, Default)]
pub struct Program {
    /// The executable. No search of `PATH` is made for a jailed one.
    pub path: PathBuf,
    /// Its arguments, without its own name.
    pub args: Vec<OsString>,
    /// Its whole environment; of two entries with one name, the later counts.
    pub env: Vec<(OsString, OsString)>,
    /// Its working folder.
    pub cwd: PathBuf,
    /// What it reads on standard input.
    pub stdin: Vec<u8>,
}

impl Program {
    /// A program with no arguments and an empty environment.
    pub fn new(path: impl Into<PathBuf>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            cwd: cwd.into(),
            ..Self::default()
        }
    }

    /// Adds arguments.
    pub fn args(&mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable.
    pub fn env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> &mut Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sets variables.
    pub fn envs(
        &mut self,
        pairs: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> &mut Self {
        for (name, value) in pairs {
            self.env(name, value);
        }
        self
    }

    /// The error for a system call that failed while this program was started or watched.
    pub(crate) fn failed(&self, source: io::Error) -> Error {
        Error::Start {
            program: self.path.clone(),
            source,
        }
    }
}
