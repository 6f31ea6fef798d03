//! The user's choices that are passed on to cargo: [`CargoOptions`] and [`Features`].

use std::path::{Path, PathBuf};

use dtrun_sandbox::Program;

/// cargo's flags that hold for a whole run.
#[derive(Debug, Clone, Default)]
pub struct CargoOptions {
    /// `--target-dir`.
    pub target_dir: Option<PathBuf>,
    /// `--release`.
    pub release: bool,
    /// `--locked`.
    pub locked: bool,
    /// `--offline`.
    pub offline: bool,
}

/// Which features to build with.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Features {
    /// `--features`.
    pub named: Vec<String>,
    /// `--all-features`.
    pub all: bool,
    /// `--no-default-features`.
    pub no_default: bool,
}

impl CargoOptions {
    /// Adds a subcommand to `cargo`, with the options that every subcommand takes.
    pub(super) fn add_subcommand(&self, cargo: &mut Program, subcommand: &str, manifest: &Path) {
        cargo.args([subcommand, "--color=never"]);
        cargo.args(["--manifest-path"]).args([manifest]);
        if self.locked {
            cargo.args(["--locked"]);
        }
        if self.offline {
            cargo.args(["--offline"]);
        }
        // `cargo metadata` has no flag for this.
        if let Some(folder) = &self.target_dir {
            cargo.env("CARGO_TARGET_DIR", folder);
        }
    }
}

impl Features {
    /// cargo's flags for them.
    pub(super) fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for feature in &self.named {
            flags.push(format!("--features={feature}"));
        }
        if self.all {
            flags.push("--all-features".to_owned());
        }
        if self.no_default {
            flags.push("--no-default-features".to_owned());
        }
        flags
    }
}
