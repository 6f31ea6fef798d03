//! Asks cargo what a workspace holds, and has it build the libraries that blocks use.
//!
//! [`Cargo::workspace`] lists the packages, and [`Cargo::build`] gives a [`Build`](crate::Build) for
//! each. A package's flags come from [`stand_in`], which records what cargo gives rustdoc. Where
//! cargo does not get that far, [`fallback`] builds what it can and [`derive`](mod@derive) works the
//! flags out. Either way, [`describe`] makes the build from them.

mod artifact;
mod build;
mod command;
mod derive;
mod describe;
mod downloads;
mod fallback;
mod manifest;
mod messages;
mod options;
mod package;
mod readable;
mod request;
mod stand_in;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod untrusted;
mod workspace;

pub use command::Cargo;
pub use options::{CargoOptions, Features};
pub use package::Package;
pub use request::Request;
pub use workspace::Workspace;
