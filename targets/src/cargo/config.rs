//! What dtrun needs of cargo's own configuration, `.cargo/config.toml`.

use std::path::{Path, PathBuf};

use cargo_config2::Config;

use crate::Error;

/// The default is for a jailed cargo, which works in a folder that has none of the checkout's configuration.
#[derive(Debug, Default)]
pub(super) struct CargoConfig {
    /// Whether it sets `build.target`.
    pub(super) has_default_target: bool,
    /// The `[env]` table.
    pub(super) variables: Vec<(String, String)>,
    /// The folder that it is seen from.
    folder: Option<PathBuf>,
}

impl CargoConfig {
    pub(super) fn load(folder: &Path) -> Result<Self, Error> {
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

    /// Working these out may start rustc, so it is only done when they are needed.
    pub(super) fn rustdoc_flags(&self, triple: &str) -> Result<Vec<String>, Error> {
        let Some(folder) = &self.folder else {
            return Ok(Vec::new());
        };
        let config = Config::load_with_cwd(folder).map_err(|error| unreadable(&error))?;
        let flags = config
            .rustdocflags(triple)
            .map_err(|error| unreadable(&error))?;
        Ok(flags.map(|flags| flags.flags).unwrap_or_default())
    }
}

pub(crate) fn unreadable(error: &cargo_config2::Error) -> Error {
    Error::Toolchain(format!("cannot read cargo's configuration: {error}"))
}
