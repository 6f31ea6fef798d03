//! Checks the names of platforms, and that their targets are installed.

use dtrun_document::text::{did_you_mean, nearest};
use dtrun_targets::{Platform, Target};

use super::Project;
use crate::{Error, config::platforms::KEYWORDS};

impl Project<'_> {
    /// What is wrong with a platform's name, if anything.
    pub(crate) fn unknown_platform(&self, name: &str) -> Result<Option<String>, Error> {
        let toolchain = self.host.toolchain()?;
        let is_plain = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if KEYWORDS.contains(&name)
            || is_plain && toolchain.is_installed(name)
            || toolchain.known_targets()?.iter().any(|known| known == name)
        {
            return Ok(None);
        }
        let suggestion = match name {
            "wasm" | "wasi" | "wasm32" => Some("wasm32-wasip1"),
            _ => nearest(
                name,
                toolchain
                    .known_targets()?
                    .iter()
                    .map(String::as_str)
                    .chain(KEYWORDS),
            ),
        };
        Ok(Some(format!(
            "`{name}` is not a platform{}",
            did_you_mean(suggestion)
        )))
    }

    /// Resolves platforms, first installing those that are missing if the caller allows it.
    pub(crate) fn targets(
        &self,
        platforms: &[Platform],
        announce: &dyn Fn(&str),
    ) -> Result<Vec<Target>, Error> {
        let toolchain = self.host.toolchain()?;
        let all_settings = self.all_settings();
        let configured = all_settings
            .iter()
            .flat_map(|settings| settings.configured_platforms());
        for name in platforms.iter().map(Platform::name).chain(configured) {
            if let Some(complaint) = self.unknown_platform(name)? {
                return Err(Error::Config(complaint));
            }
        }
        let missing: Vec<_> = platforms
            .iter()
            .filter(|p| **p != Platform::Native)
            .map(Platform::name)
            .filter(|name| !toolchain.is_installed(name))
            .collect();
        if !missing.is_empty() {
            let names = missing.join(" ");
            if !self.host.config.install_targets {
                return Err(Error::Toolchain(format!(
                    "this toolchain lacks {}\nRun `rustup target add {names}`, or pass `--install-targets` to have that done.",
                    missing
                        .iter()
                        .map(|name| format!("the target `{name}`"))
                        .collect::<Vec<_>>()
                        .join(" and ")
                )));
            }
            announce(&format!("Installing {names}"));
            toolchain.install_targets(&missing)?;
        }
        platforms
            .iter()
            .map(|platform| {
                Ok(Target::resolve(
                    toolchain,
                    platform,
                    self.host.tools_folder(),
                )?)
            })
            .collect()
    }
}
