//! [`Request`]: what cargo is asked to build, and the command that says so.

use std::path::Path;

use dtrun_sandbox::{Cancel, Program};

use super::{Cargo, Features, Package, Workspace};
use crate::{Error, Target};

/// What cargo is asked to build.
#[derive(Debug)]
pub struct Request<'a> {
    /// The workspace.
    pub workspace: &'a Workspace,
    /// The members that cargo is told of, and unifies features over.
    pub selected: &'a [&'a Package],
    /// What to build for.
    pub target: &'a Target,
    /// The features.
    pub features: &'a Features,
    /// Calls the build off.
    pub cancel: &'a Cancel,
}

impl Request<'_> {
    /// Whether a file of cargo's was built for the target, and not for the host that builds for it.
    /// cargo keeps the files of a named target in a folder of that name.
    pub(super) fn is_for_target(&self, file: &Path) -> bool {
        if !self.target.is_named() {
            return true;
        }
        file.iter().any(|part| *part == *self.target.triple)
    }

    /// Whether the selected members are those that cargo selects when no flag says otherwise.
    fn selects_the_defaults(&self) -> bool {
        let mut defaults = Vec::new();
        for member in &self.workspace.members {
            if member.is_default {
                defaults.push(member.name());
            }
        }
        let selected = self.selected.iter().map(|package| package.name());
        selected.eq(defaults)
    }
}

impl Cargo {
    /// The command for a subcommand that builds what `request` asks for, and reports in JSON.
    pub(super) fn build_command(
        &self,
        subcommand: &str,
        request: &Request,
    ) -> Result<Program, Error> {
        let mut command = self.command(subcommand, &request.workspace.manifest)?;
        command.args(["--message-format=json"]);
        command.args(request.features.flags());
        command.args([format!("--profile={}", self.profile().name())]);
        if self.names_target(request.target) {
            command.args([request.target.flag()]);
        }
        // With resolver 1, naming a package changes which package `--features` applies to.
        if !request.selects_the_defaults() {
            for package in request.selected {
                command.args([format!("--package={}", package.metadata.id)]);
            }
        }
        Ok(command)
    }

    /// Whether cargo is given `--target`. Left to itself, it would build for the `build.target` of
    /// its configuration, so even native is named then.
    pub(super) fn names_target(&self, target: &Target) -> bool {
        target.is_named() || self.config.has_default_target
    }

    pub(super) fn profile(&self) -> Profile {
        if self.options.release {
            Profile::Release
        } else {
            Profile::Test
        }
    }
}

/// The profiles that `cargo test` builds with.
#[derive(Debug, Clone, Copy)]
pub(super) enum Profile {
    Test,
    Release,
}

impl Profile {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Test => "test",
            Self::Release => "release",
        }
    }

    /// The profile that gives it the settings that it does not have itself.
    pub(super) fn base(self) -> &'static str {
        match self {
            Self::Test => "dev",
            Self::Release => "release",
        }
    }
}
