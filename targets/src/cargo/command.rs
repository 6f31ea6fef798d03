//! [`Cargo`]: makes and runs cargo's commands, as the user would or in the jail.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use cargo_metadata::Metadata;
use dtrun_sandbox::{Cancel, Ending, Finished, Folder, Jail, Program, run_trusted};

use super::{CargoOptions, Workspace, untrusted::Confinement};
use crate::{
    Build, CfgSet, Error, Library, Toolchain,
    cargo_config::CargoConfig,
    tools::{find_program, users_tool},
};

const METADATA_FORMAT: &str = "--format-version=1";

/// cargo for one checkout: as the user would run it, or jailed.
#[derive(Debug)]
pub struct Cargo {
    pub(super) toolchain: Arc<Toolchain>,
    pub(super) options: CargoOptions,
    /// The folder that it runs in, which decides what configuration it finds.
    cwd: PathBuf,
    pub(super) config: CargoConfig,
    /// The jail that it runs in, if the checkout is not trusted.
    pub(super) confinement: Option<Confinement>,
}

impl Cargo {
    /// cargo as it runs in `cwd`, with the configuration that it finds there.
    pub fn trusting(
        toolchain: Arc<Toolchain>,
        options: CargoOptions,
        cwd: &Path,
    ) -> Result<Self, Error> {
        Ok(Self {
            toolchain,
            options,
            cwd: cwd.to_owned(),
            config: CargoConfig::load(cwd)?,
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
        let target_dir = options.target_dir.as_deref();
        let confinement = Confinement::new(&toolchain, jail, root, visible, folder, target_dir)?;
        options.target_dir = Some(confinement.target_dir().to_owned());
        Ok(Self {
            toolchain,
            options,
            cwd: confinement.neutral_folder().to_owned(),
            config: CargoConfig::default(),
            confinement: Some(confinement),
        })
    }

    /// The command for a program of the toolchain's that will run the checkout's code.
    fn tool(&self, name: &str, cwd: &Path) -> Program {
        let path = self.toolchain.tool(name);
        match &self.confinement {
            Some(confinement) => confinement.program(path, cwd),
            None => users_tool(path, cwd),
        }
    }

    /// The command for rustc with a library's flags, and the `cfg`s that rustdoc sets while it
    /// collects doctests.
    pub(crate) fn rustc_for_docs(&self, library: &Library, build: &Build) -> Program {
        let mut program = self.tool("rustc", &build.cwd);
        program.args(&library.flags);
        program.args(["--cfg=doc", "--cfg=doctest"]);
        program
    }

    /// The command for one of cargo's subcommands.
    pub(super) fn command(&self, subcommand: &str, manifest: &Path) -> Result<Program, Error> {
        let mut options = self.options.clone();
        let mut program = if self.confinement.is_some() {
            // The jail has no network. The dependencies were fetched with the workspace.
            options.offline = true;
            self.tool("cargo", &self.cwd)
        } else {
            users_cargo(&self.cwd)?
        };
        options.add_subcommand(&mut program, subcommand, manifest);
        Ok(program)
    }

    /// Runs a command that this value made. Jailed, it may also write `folder`.
    ///
    /// A command that fails is not an error here, but one that is stopped at a limit is.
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
        if let Ending::Limit(limit) = finished.ending {
            return Err(Error::Build(format!(
                "the jailed build was stopped at a limit ({limit:?})"
            )));
        }
        Ok(finished)
    }

    /// Reads a file that a build wrote, if it is there.
    pub(super) fn read_built_file(&self, file: &Path) -> Option<Vec<u8>> {
        match &self.confinement {
            Some(confinement) => confinement.read_built_file(file),
            None => std::fs::read(file).ok(),
        }
    }

    /// Runs `cargo metadata` with these further arguments.
    pub(super) fn metadata(
        &self,
        manifest: &Path,
        args: &[&str],
        cancel: &Cancel,
    ) -> Result<Metadata, Error> {
        let mut program = self.command("metadata", manifest)?;
        program.args([METADATA_FORMAT]).args(args);
        let finished = self.run(&program, None, cancel)?;
        read_metadata(&finished, manifest)
    }

    /// The workspace that a manifest belongs to. For a jailed cargo, its dependencies are fetched.
    pub fn workspace(&self, manifest: &Path, cancel: &Cancel) -> Result<Workspace, Error> {
        let metadata = self.metadata(manifest, &["--no-deps"], cancel)?;
        let workspace = Workspace::new(metadata, manifest);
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
        let mut program = users_cargo(cwd)?;
        self.add_subcommand(&mut program, "metadata", manifest);
        program.args([METADATA_FORMAT, "--no-deps"]);
        let finished = run_trusted(&program, cancel)?;
        let metadata = read_metadata(&finished, manifest)?;
        Ok(Workspace::new(metadata, manifest))
    }
}

impl Library {
    /// The `cfg` options that are set while its docs are collected.
    pub fn cfg(&self, cargo: &Cargo, build: &Build, cancel: &Cancel) -> Result<CfgSet, Error> {
        let mut program = cargo.rustc_for_docs(self, build);
        program.args(["--print=cfg"]);
        let finished = cargo.run(&program, None, cancel)?;
        Ok(CfgSet::parse(&String::from_utf8_lossy(&finished.stdout)))
    }
}

/// The command for the `cargo` in `PATH`, with no arguments yet.
fn users_cargo(cwd: &Path) -> Result<Program, Error> {
    let Some(cargo) = find_program("cargo") else {
        return Err(Error::Toolchain(
            "cannot find `cargo`; install Rust with rustup, and put it in PATH".into(),
        ));
    };
    Ok(users_tool(cargo, cwd))
}

fn read_metadata(finished: &Finished, manifest: &Path) -> Result<Metadata, Error> {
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
