//! What dtrun needs of cargo's own configuration, `.cargo/config.toml` and its variables.
//!
//! [`CargoConfig`] holds what is the same for every target, and [`TargetConfig`] the rest.

use std::{
    env,
    path::{Path, PathBuf},
};

use cargo_config2::{Config, Flags, PathAndArgs};

use crate::Error;

/// The settings that do not depend on the target.
///
/// The default is for a jailed cargo, which works in a folder that has none of the checkout's
/// configuration.
#[derive(Debug, Default)]
pub(crate) struct CargoConfig {
    /// Whether it sets `build.target`.
    pub(crate) has_default_target: bool,
    /// The `[env]` table.
    pub(crate) variables: Vec<(String, String)>,
    /// The folder that it is seen from. A jailed cargo has none.
    folder: Option<PathBuf>,
}

/// The settings for one target.
#[derive(Debug, Default)]
pub(crate) struct TargetConfig {
    pub(crate) linker: Option<PathBuf>,
    /// The command that runs the target's programs.
    pub(crate) runner: Option<PathAndArgs>,
    pub(crate) rustdoc_flags: Vec<String>,
}

impl CargoConfig {
    /// Reads the configuration as cargo would in `folder`.
    pub(crate) fn load(folder: &Path) -> Result<Self, Error> {
        let config = Config::load_with_cwd(folder).map_err(|error| unreadable(&error))?;
        let mut variables = Vec::new();
        for (name, entry) in config.env {
            variables.push((name, entry.value.to_string_lossy().into_owned()));
        }
        Ok(Self {
            has_default_target: config.build.target.is_some(),
            variables,
            folder: Some(folder.to_owned()),
        })
    }

    /// Working these settings out may start rustc, so it is only done when they are needed.
    pub(crate) fn for_target(&self, triple: &str) -> Result<TargetConfig, Error> {
        match &self.folder {
            Some(folder) => TargetConfig::load(folder, triple),
            // A jailed cargo is still given the operator's variables for rustdoc's flags.
            None => Ok(TargetConfig {
                rustdoc_flags: rustdoc_flags_from_variables(),
                ..TargetConfig::default()
            }),
        }
    }
}

impl TargetConfig {
    /// Reads a target's settings as cargo would in `folder`.
    pub(crate) fn load(folder: &Path, triple: &str) -> Result<Self, Error> {
        let config = Config::load_with_cwd(folder).map_err(|error| unreadable(&error))?;
        let target = config.target(triple).map_err(|error| unreadable(&error))?;
        Ok(Self {
            linker: target.linker,
            runner: target.runner,
            rustdoc_flags: target.rustdocflags.unwrap_or_default().flags,
        })
    }
}

fn rustdoc_flags_from_variables() -> Vec<String> {
    if let Ok(encoded) = env::var("CARGO_ENCODED_RUSTDOCFLAGS") {
        return Flags::from_encoded(&encoded).flags;
    }
    let words = env::var("RUSTDOCFLAGS").unwrap_or_default();
    Flags::from_space_separated(&words).flags
}

fn unreadable(error: &cargo_config2::Error) -> Error {
    Error::Toolchain(format!("cannot read cargo's configuration: {error}"))
}
