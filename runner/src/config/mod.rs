//! What the caller asks for: a [`Config`]. The workspace lays it over the project's `dtrun.toml`.
//!
//! The rules that several stages share are here too: what a limit is, in [`limits`], and what a
//! list of platforms means, in [`platforms`].

mod grant;
pub(crate) mod limits;
mod partition;
pub(crate) mod platforms;

use std::path::PathBuf;

use crate::Expect;

pub(crate) use self::limits::{Stage, flag_that_raises};
pub use self::{grant::Grant, limits::Limits, partition::Partition};

/// The name of a project's configuration file.
pub(crate) const FILE_NAME: &str = "dtrun.toml";

/// The settings of a run. The default is `dtrun` with no arguments.
///
/// Each field is the flag or `dtrun.toml` key of the same name, and wins over that file. Later
/// versions may add fields, so end a literal with `..Config::default()`.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The folder to work in, if not the current one. Paths, given and reported, are relative to it.
    pub dir: Option<PathBuf>,
    /// Markdown files, folders, books, `.rs` files and `FILE:LINE`.
    pub sources: Vec<PathBuf>,
    /// Takes only doc comments.
    pub doc: bool,
    /// `native`, `all`, or targets.
    pub platforms: Vec<String>,
    /// Installs missing targets with rustup.
    pub install_targets: bool,
    /// Only compiles the blocks, on every platform.
    pub no_run: bool,
    /// The expectation of blocks that state none.
    pub expect: Option<Expect>,
    /// The edition of blocks that name none.
    pub edition: Option<String>,
    /// Code that every block sees, after that of `dtrun.toml`.
    pub predef: Vec<String>,
    /// More flags for rustc.
    pub rustc_flags: Vec<String>,
    /// More libraries, as `NAME=PATH`.
    pub externs: Vec<String>,
    /// Does not check links.
    pub no_links: bool,
    /// Makes a warning fail the run.
    pub deny_warnings: bool,
    /// Checks only one share of the blocks.
    pub partition: Option<Partition>,
    /// Stops at the first failure.
    pub fail_fast: bool,
    /// How many programs to compile or run at once.
    pub jobs: Option<usize>,
    /// Builds every block by itself.
    pub isolate: bool,
    /// Neither reads nor writes the cache.
    pub fresh: bool,
    /// Where the cache is.
    pub cache_dir: Option<PathBuf>,
    /// Limits other than the defaults.
    pub limits: Limits,
    /// What every block may do beyond the sandbox's defaults.
    pub grant: Grant,
    /// Distrusts the whole checkout, and not only its documents.
    pub untrusted: bool,
    /// Goes without the jail.
    pub no_jail: bool,
    /// Which packages to check, and how to build them.
    pub cargo: CargoFlags,
}

/// cargo's own selection flags.
#[derive(Debug, Clone, Default)]
pub struct CargoFlags {
    /// `--manifest-path`.
    pub manifest_path: Option<PathBuf>,
    /// `--package`.
    pub packages: Vec<String>,
    /// `--workspace`.
    pub workspace: bool,
    /// `--exclude`.
    pub exclude: Vec<String>,
    /// `--features`.
    pub features: Vec<String>,
    /// `--all-features`.
    pub all_features: bool,
    /// `--no-default-features`.
    pub no_default_features: bool,
    /// `--target-dir`.
    pub target_dir: Option<PathBuf>,
    /// `--release`.
    pub release: bool,
    /// `--locked`.
    pub locked: bool,
    /// `--offline`.
    pub offline: bool,
}
