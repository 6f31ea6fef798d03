//! Asks cargo what a workspace holds, and has it build the libraries that blocks use.

mod build;
pub(crate) mod config;
mod fallback;
mod flags;
mod linkage;
mod messages;
mod reach;
mod stand_in;
mod untrusted;
mod workspace;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use build::{AbsentCrate, Build, Library, Request};
use dtrun_sandbox::{Cancel, Ending, Finished, Folder, Jail, Program, run_trusted};
pub use workspace::{Package, Workspace};

use self::{config::CargoConfig, untrusted::Confinement};
use crate::{
    Error, Toolchain,
    toolchain::{users_tool, which},
};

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

impl Features {
    fn flags(&self) -> impl Iterator<Item = String> {
        let named = self
            .named
            .iter()
            .map(|feature| format!("--features={feature}"));
        let switches = [
            (self.all, "--all-features"),
            (self.no_default, "--no-default-features"),
        ];
        named.chain(
            switches
                .into_iter()
                .filter(|(on, _)| *on)
                .map(|(_, flag)| flag.to_owned()),
        )
    }
}

/// cargo for one checkout: as the user would run it, or jailed.
#[derive(Debug)]
pub struct Cargo {
    toolchain: Arc<Toolchain>,
    options: CargoOptions,
    cwd: PathBuf,
    config: CargoConfig,
    confinement: Option<Confinement>,
}

impl Cargo {
    /// cargo as it runs in `cwd`, with the configuration that it finds there.
    pub fn trusting(
        toolchain: Arc<Toolchain>,
        options: CargoOptions,
        cwd: &Path,
    ) -> Result<Self, Error> {
        let config = CargoConfig::load(cwd)?;
        Ok(Self {
            toolchain,
            options,
            cwd: cwd.to_owned(),
            config,
            confinement: None,
        })
    }

    /// cargo in the jail. Of the checkout at `root` it reads only `visible`, and it keeps its
    /// files in `folder`.
    pub fn distrusting(
        toolchain: Arc<Toolchain>,
        mut options: CargoOptions,
        jail: Jail,
        root: &Path,
        visible: Vec<PathBuf>,
        folder: Folder,
    ) -> Result<Self, Error> {
        let confinement = Confinement::new(&toolchain, jail, root, visible, folder, &mut options)?;
        Ok(Self {
            toolchain,
            options,
            cwd: confinement.folder().to_owned(),
            config: CargoConfig::default(),
            confinement: Some(confinement),
        })
    }

    /// A program of the toolchain's that will run the checkout's code.
    pub(crate) fn tool(&self, name: &str, cwd: &Path) -> Program {
        let path = self.toolchain.tool(name);
        match &self.confinement {
            Some(confinement) => confinement.program(path, cwd),
            None => users_tool(path, cwd),
        }
    }

    /// Runs what [`Self::tool`] or [`Self::command`] made. Jailed, it may also write `folder`.
    pub(crate) fn run(
        &self,
        program: &Program,
        folder: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let finished = match &self.confinement {
            Some(confinement) => confinement.run(program, folder, cancel)?,
            None => run_trusted(program, cancel)?,
        };
        match finished.ending {
            Ending::Limit(limit) => Err(Error::Build(format!(
                "the jailed build was stopped at a limit ({limit:?})"
            ))),
            _ => Ok(finished),
        }
    }

    fn command(&self, subcommand: &str, manifest: &Path) -> Result<Program, Error> {
        let program = if self.confinement.is_some() {
            self.tool("cargo", &self.cwd)
        } else {
            users_cargo(&self.cwd)?
        };
        let options = CargoOptions {
            offline: self.options.offline || self.confinement.is_some(),
            ..self.options.clone()
        };
        Ok(options.command(program, subcommand, manifest))
    }

    fn metadata(
        &self,
        manifest: &Path,
        args: &[String],
        cancel: &Cancel,
    ) -> Result<cargo_metadata::Metadata, Error> {
        read_metadata(
            &self.run(
                self.command("metadata", manifest)?
                    .args([METADATA_FORMAT])
                    .args(args),
                None,
                cancel,
            )?,
            manifest,
        )
    }

    /// The workspace that a manifest belongs to. For a jailed cargo, its dependencies are fetched.
    pub fn workspace(&self, manifest: &Path, cancel: &Cancel) -> Result<Workspace, Error> {
        let workspace = Workspace::new(
            self.metadata(manifest, &["--no-deps".into()], cancel)?,
            manifest,
        );
        if let Some(confinement) = &self.confinement {
            confinement.fetch(&self.toolchain, &workspace, &self.options, cancel)?;
        }
        Ok(workspace)
    }
}

impl CargoOptions {
    /// [`Cargo::workspace`] for a trusted checkout, which need not wait for the toolchain to be found.
    pub fn workspace(
        &self,
        manifest: &Path,
        cwd: &Path,
        cancel: &Cancel,
    ) -> Result<Workspace, Error> {
        let mut program = self.command(users_cargo(cwd)?, "metadata", manifest);
        let finished = run_trusted(program.args([METADATA_FORMAT, "--no-deps"]), cancel)?;
        Ok(Workspace::new(
            read_metadata(&finished, manifest)?,
            manifest,
        ))
    }

    fn command(&self, mut cargo: Program, subcommand: &str, manifest: &Path) -> Program {
        cargo
            .args([subcommand, "--color=never", "--manifest-path"])
            .args([manifest]);
        cargo
            .args(self.locked.then_some("--locked"))
            .args(self.offline.then_some("--offline"));
        cargo.envs(
            self.target_dir
                .iter()
                .map(|folder| ("CARGO_TARGET_DIR", folder)),
        );
        cargo
    }
}

const METADATA_FORMAT: &str = "--format-version=1";

fn users_cargo(cwd: &Path) -> Result<Program, Error> {
    let missing = || {
        Error::Toolchain("cannot find `cargo`; install Rust with rustup, and put it in PATH".into())
    };
    Ok(users_tool(which("cargo").ok_or_else(missing)?, cwd))
}

fn read_metadata(finished: &Finished, manifest: &Path) -> Result<cargo_metadata::Metadata, Error> {
    if !finished.succeeded() {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        return Err(Error::Build(format!(
            "cargo cannot read `{}`:\n{}",
            manifest.display(),
            stderr.trim_end()
        )));
    }
    serde_json::from_slice(&finished.stdout)
        .map_err(|error| Error::Build(format!("cannot read cargo's metadata: {error}")))
}
