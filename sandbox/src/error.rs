//! The ways in which the sandbox itself can fail. A program that fails is an [`crate::Ending`].

use std::{io, path::PathBuf};

/// The sandbox itself failed, so nothing is known about the program.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This system cannot confine native programs.
    #[error("{0}")]
    Unavailable(String),
    /// The program could not be started or watched.
    #[error("cannot run `{}`: {source}", program.display())]
    Start {
        /// The program.
        program: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// wasmtime could not be set up.
    #[error("wasmtime failed: {0}")]
    Wasmtime(String),
    /// The run was called off through its [`crate::Cancel`].
    #[error("interrupted")]
    Cancelled,
}
