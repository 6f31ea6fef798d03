//! What dtrun knows of platforms, the toolchain and cargo.
//!
//! A [`Toolchain`] resolves a [`Platform`] into a [`Target`]. [`Cargo`] builds a package's library
//! for it, which gives a [`Build`]. A [`BuildSpec`] holds all of these, and [`Rustc`] compiles
//! programs as that says.
//!
//! This crate knows nothing of Markdown. It is dtrun's own: its interface may change in any release.

mod build;
mod cargo;
mod cargo_config;
mod cfg;
mod dep_info;
mod diagnostic;
mod error;
mod files;
mod flags;
mod linkage;
mod object_file;
mod platform;
mod rustc;
mod spec;
mod target;
mod toolchain;
mod tools;
pub mod unstable;

pub use build::{AbsentCrate, Build, Library};
pub use cargo::{Cargo, CargoOptions, Features, Package, Request, Workspace};
pub use cfg::CfgSet;
pub use dep_info::DepInfo;
pub use diagnostic::{Diagnostic, DiagnosticSpan, Level};
pub use error::Error;
pub use files::stamp;
pub use object_file::has_no_constructors;
pub use platform::Platform;
pub use rustc::{Compiled, Emit, Invocation, Rustc};
pub use spec::{BuildSpec, Tool};
pub use target::{Execution, Target};
pub use toolchain::Toolchain;
