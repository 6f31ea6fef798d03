//! The sandboxes of dtrun: a program and a policy go in, and how it ended comes out.
//!
//! - [`Jail::run`] runs a native [`Program`] under a [`Policy`] and [`Limits`].
//! - A [`Server`] does the same many times over for one program, with a fork for each run.
//! - [`wasm`] runs WebAssembly in wasmtime.
//! - [`run_trusted`] runs one of the user's own tools.
//!
//! Each of them gives a [`Finished`], can be stopped by a [`Cancel`], and logs the run.
//!
//! This crate knows nothing of Markdown or cargo. It is dtrun's own: its interface may change in
//! any release.

mod cancel;
mod disk;
mod ending;
mod error;
mod jail;
mod jobs;
mod limits;
mod log;
mod output;
mod policy;
mod program;
mod server;
mod unconfined;
pub mod wasm;
mod workdir;

// These two make Linux's own system calls. Elsewhere, stand-ins with the same interface take their
// place, so that the code that calls them needs no `cfg`.
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "unsupported/landlock.rs"
)]
mod landlock;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "unsupported/tether.rs"
)]
mod tether;

pub use self::{
    cancel::Cancel,
    ending::{Ending, Finished, Limit},
    error::Error,
    jail::Jail,
    jobs::JobSlots,
    landlock::Landlock,
    limits::Limits,
    policy::Policy,
    program::Program,
    server::{SERVER_SOURCE, Server},
    unconfined::run_trusted,
    workdir::{Folder, WorkDir},
};
