//! What to check and how: the caller's [`Config`], laid over the project's `dtrun.toml`.

use std::{path::PathBuf, str::FromStr, time::Duration};

use crate::Expect;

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

/// Limits on each block; `None` keeps the default. Sizes are in bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// Time to run.
    pub timeout: Option<Duration>,
    /// Memory to run in.
    pub memory: Option<u64>,
    /// WebAssembly fuel.
    pub fuel: Option<u64>,
    /// What it prints.
    pub output: Option<u64>,
    /// What it stores.
    pub disk: Option<u64>,
    /// Threads and processes at once.
    pub threads: Option<u64>,
    /// Time to compile.
    pub compile_timeout: Option<Duration>,
    /// Memory to compile in.
    pub compile_memory: Option<u64>,
}

/// What blocks may do beyond the sandbox's defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    /// Use the network.
    pub net: bool,
    /// Start the system's programs, in the same jail.
    pub spawn: bool,
    /// Read these files and folders.
    pub read: Vec<PathBuf>,
    /// See these variables of the caller's environment.
    pub env: Vec<String>,
}

impl Grant {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        self.env
            .iter()
            .filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)))
            .collect()
    }

    /// Each of its parts, as the summary records them.
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        let switches = [(self.net, "net"), (self.spawn, "spawn")]
            .into_iter()
            .filter(|(on, _)| *on)
            .map(|(_, word)| word.to_owned());
        let read = self
            .read
            .iter()
            .map(|path| format!("read:{}", path.display()));
        switches
            .chain(read)
            .chain(self.env.iter().map(|name| format!("env:{name}")))
    }
}

/// One of several shares of a run, written `hash:M/N`. The shares add up to the whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Partition {
    share: u64,
    count: u64,
}

impl Partition {
    pub(crate) fn holds(self, name: &str) -> bool {
        crate::files::Digest::of(name).number() % self.count + 1 == self.share
    }
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .strip_prefix("hash:")
            .and_then(|rest| rest.split_once('/'));
        let partition = numbers.and_then(|(share, count)| {
            Some(Self {
                share: share.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        partition
            .filter(|p| (1..=p.count).contains(&p.share))
            .ok_or_else(|| "write `hash:M/N`, with M from 1 to N".to_owned())
    }
}
