//! From the platforms that users name to rustc's targets, in [`Project::targets`].

use dtrun_document::text::{did_you_mean, nearest};
use dtrun_targets::{Platform, Target};

use super::Project;
use crate::{Error, config::platforms::KEYWORDS};

impl Project<'_> {
    /// What is wrong with a platform's name, if anything.
    pub(crate) fn unknown_platform(&self, name: &str) -> Result<Option<String>, Error> {
        let toolchain = self.host.toolchain()?;
        // Looking for an installed target's folder is quicker than asking rustc for its list.
        if KEYWORDS.contains(&name) || (is_plain(name) && toolchain.is_installed(name)) {
            return Ok(None);
        }
        let known = toolchain.known_targets()?;
        if known.iter().any(|target| target == name) {
            return Ok(None);
        }

        let suggestion = match name {
            "wasm" | "wasi" | "wasm32" => Some("wasm32-wasip1"),
            _ => nearest(name, known.iter().map(String::as_str).chain(KEYWORDS)),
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
        for platform in platforms {
            self.require_known(platform.name())?;
        }
        // A misspelt `[platform.NAME]` table would otherwise be ignored.
        for settings in self.all_settings() {
            for name in settings.configured_platforms() {
                self.require_known(name)?;
            }
        }
        self.install_missing(platforms, announce)?;

        let mut targets = Vec::new();
        for platform in platforms {
            targets.push(Target::resolve(
                toolchain,
                platform,
                self.host.tools_folder(),
            )?);
        }
        Ok(targets)
    }

    fn require_known(&self, name: &str) -> Result<(), Error> {
        match self.unknown_platform(name)? {
            Some(complaint) => Err(Error::Config(complaint)),
            None => Ok(()),
        }
    }

    /// Without `--install-targets`, a missing target is an error that says how to install it.
    fn install_missing(
        &self,
        platforms: &[Platform],
        announce: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let toolchain = self.host.toolchain()?;
        let mut missing = Vec::new();
        for platform in platforms {
            if *platform != Platform::Native && !toolchain.is_installed(platform.name()) {
                missing.push(platform.name());
            }
        }
        if missing.is_empty() {
            return Ok(());
        }

        let names = missing.join(" ");
        if !self.host.config.install_targets {
            return Err(Error::Toolchain(format!(
                "this toolchain lacks the target `{}`\n\
                 Run `rustup target add {names}`, or pass `--install-targets` to have that done.",
                missing.join("` and the target `")
            )));
        }
        announce(&format!("Installing {names}"));
        Ok(toolchain.install_targets(&missing)?)
    }
}

/// Whether a name, which may come from a document, can be joined to a path as one part.
fn is_plain(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
