//! The sandboxes of dtrun: a program and a policy go in, and how it ended comes out.
//!
//! [`Jail`] confines native programs with Landlock and seccomp, and [`wasm`] runs WebAssembly in
//! wasmtime. This crate knows nothing of Markdown or cargo. It is dtrun's own: its interface may
//! change in any release.

mod disk;
mod ending;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "no_jail.rs"
)]
mod jail;
mod jobs;
mod limits;
mod policy;
mod process;
mod server;
pub mod wasm;
mod workdir;

use std::{io, path::PathBuf};

pub use ending::{Ending, Finished, Limit};
pub use jobs::JobSlots;
pub use limits::{Cancel, Limits};
pub use policy::Policy;
pub use process::{Program, run_trusted};
pub use server::{SERVER_SOURCE, Server};
pub use workdir::{Folder, WorkDir};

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
    /// The run was called off through its [`Cancel`].
    #[error("interrupted")]
    Cancelled,
}

/// How native programs are confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Jail {
    /// No confinement: the policy is ignored, and only limits apply.
    Off,
    /// Landlock and seccomp.
    Landlock {
        /// The Landlock ABI in use.
        abi: u8,
    },
}

impl Jail {
    /// The jail that this kernel offers, using no Landlock ABI above `abi_cap`.
    pub fn detect(abi_cap: Option<u8>) -> Result<Self, Error> {
        jail::detect(abi_cap).map(|abi| Self::Landlock { abi })
    }

    /// The Landlock ABI in use, if that is the back end. This is for reports.
    pub fn landlock_abi(self) -> Option<u8> {
        match self {
            Self::Off => None,
            Self::Landlock { abi } => Some(abi),
        }
    }

    /// Runs a program to its end. The first folder that `policy` may write counts against the
    /// disk limit.
    pub fn run(
        self,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let mut finished = match self {
            Self::Landlock { abi } => jail::run(abi, program, policy, limits, cancel),
            Self::Off => process::run_limited(program, policy, limits, cancel),
        }?;
        finished.name_hidden_limits(policy.scratch(), limits);
        Ok(finished)
    }
}
