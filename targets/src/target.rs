//! A platform as this machine can serve it: its linker, and what runs its programs.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use dtrun_sandbox::{Policy, Program, wasm::Interface};

use crate::{
    Error, Platform, Toolchain,
    platform::{self, Engine, Linker},
    stamp,
    toolchain::{tool_folders, which},
};

/// How a platform's programs run here.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Execution {
    /// As a process, after these words if there are any: an emulator, or cargo's `runner`.
    Process(Vec<OsString>),
    /// In wasmtime.
    Wasm(Interface),
    /// Not at all: no machine like this one runs them.
    Never,
    /// Not until this is installed.
    Needs(String),
}

/// A platform, resolved for one toolchain.
#[derive(Debug, Clone)]
pub struct Target {
    /// The platform, as the user named it.
    pub platform: Platform,
    /// rustc's name for it.
    pub triple: String,
    /// Whether it has `std`, and not only `core`.
    pub has_std: bool,
    /// How its programs run.
    pub execution: Execution,
    /// The linker, where rustc's default would not do.
    pub linker: Option<PathBuf>,
    /// Where a cross gcc keeps the target's C library.
    system_root: Option<PathBuf>,
    libraries: PathBuf,
}

impl Target {
    /// Resolves an installed platform. cargo's configuration, as seen from `config_folder`, may
    /// name the linker and the runner of another Linux target.
    pub fn resolve(
        toolchain: &Toolchain,
        platform: &Platform,
        config_folder: &Path,
    ) -> Result<Self, Error> {
        let triple = match platform {
            Platform::Native => toolchain.host(),
            Platform::Triple(triple) => triple,
        };
        let mut target = Self {
            platform: platform.clone(),
            triple: triple.to_owned(),
            has_std: toolchain.has_library(triple, "std"),
            execution: Execution::Never,
            linker: None,
            system_root: None,
            libraries: toolchain.libraries(triple),
        };
        match platform::engine(triple) {
            _ if triple == toolchain.host() => target.execution = Execution::Process(Vec::new()),
            Some(Engine::Wasmtime(interface)) => target.execution = Execution::Wasm(interface),
            Some(Engine::Linux(linker)) if cfg!(target_os = "linux") => {
                target.execution = target.find_cross_tools(linker, toolchain, config_folder)?;
            }
            _ => {}
        }
        Ok(target)
    }

    fn find_cross_tools(
        &mut self,
        linker: Linker,
        toolchain: &Toolchain,
        config_folder: &Path,
    ) -> Result<Execution, Error> {
        let unreadable = |error| crate::cargo::config::unreadable(&error);
        let config = cargo_config2::Config::load_with_cwd(config_folder).map_err(unreadable)?;
        let (qemu, gcc_prefix) = platform::cross_tools(&self.triple);
        if matches!(linker, Linker::CrossGcc) {
            self.system_root = Some(Path::new("/usr").join(&gcc_prefix));
        }

        let linker = config
            .linker(&self.triple)
            .map_err(unreadable)?
            .unwrap_or_else(|| match linker {
                Linker::Bundled => "rust-lld".into(),
                Linker::CrossGcc => format!("{gcc_prefix}-gcc").into(),
            });
        // rustc finds its own linker.
        self.linker = if linker == Path::new("rust-lld") {
            Some(linker.clone())
        } else {
            which(&linker)
        };
        if self.linker.is_none() {
            return Ok(Execution::Needs(format!(
                "the linker `{}`",
                linker.display()
            )));
        }

        if let Some(runner) = config.runner(&self.triple).map_err(unreadable)? {
            let Some(path) = which(&runner.path) else {
                return Ok(Execution::Needs(format!(
                    "cargo's runner for it, `{}`",
                    runner.path.display()
                )));
            };
            return Ok(Execution::Process(
                [path.into()].into_iter().chain(runner.args).collect(),
            ));
        }
        if platform::architecture(&self.triple) == platform::architecture(toolchain.host()) {
            return Ok(Execution::Process(Vec::new()));
        }
        let Some(emulator) = which(&qemu).or_else(|| which(format!("{qemu}-static"))) else {
            return Ok(Execution::Needs(format!(
                "`{qemu}` (the package qemu-user)"
            )));
        };
        let root = self
            .system_root
            .iter()
            .flat_map(|root| ["-L".into(), root.into()]);
        Ok(Execution::Process(
            [emulator.into()].into_iter().chain(root).collect(),
        ))
    }

    /// The folder of its standard library.
    pub(crate) fn libraries(&self) -> &Path {
        &self.libraries
    }

    /// Whether its programs can run here.
    pub fn runs(&self) -> bool {
        matches!(self.execution, Execution::Process(_) | Execution::Wasm(_))
    }

    /// `--target` and its name, for cargo and rustc. Native has none, so that cargo's builds
    /// are the ones that `cargo test` makes.
    pub(crate) fn flag(&self) -> Option<String> {
        (self.platform != Platform::Native).then(|| format!("--target={}", self.triple))
    }

    /// Text that changes when its standard library, linker or runner does.
    pub fn fingerprint(&self) -> String {
        let runner = self.runner().first().map(PathBuf::from);
        let files = [Some(self.libraries.clone()), self.linker.clone(), runner];
        format!(
            "{} {:?} {}",
            self.triple,
            self.execution,
            stamp(files.into_iter().flatten())
        )
    }

    fn runner(&self) -> &[OsString] {
        match &self.execution {
            Execution::Process(runner) => runner,
            _ => &[],
        }
    }

    pub(crate) fn allow_linker(&self, policy: &mut Policy) {
        policy.execute.extend(
            self.linker
                .iter()
                .filter(|path| path.is_absolute())
                .flat_map(|path| tool_folders(path)),
        );
        policy.execute.extend(self.system_root.clone());
    }

    /// The command that runs `executable` as a process, and what it needs added to `policy`.
    pub fn command(&self, executable: &Path, cwd: &Path, policy: &mut Policy) -> Program {
        policy.execute.push(executable.to_owned());
        let Some((runner, args)) = self.runner().split_first() else {
            return Program::new(executable, cwd);
        };
        // A runner may be a script that ends in `exec`.
        policy.allow_programs();
        policy.is_emulator = true;
        policy.execute.extend(tool_folders(Path::new(runner)));
        policy.execute.extend(self.system_root.clone());
        let mut program = Program::new(runner, cwd);
        program.args(args).args([executable]);
        program
    }
}
