//! A platform as this machine can serve it: its linker, and what runs its programs.
//!
//! [`Target::resolve`] is the entry point.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use dtrun_sandbox::{Policy, Program, wasm::Interface};

use crate::{
    Error, Platform, Toolchain,
    cargo_config::TargetConfig,
    files::stamp,
    platform::{self, CrossTools, Engine, Linker},
    tools::{find_program, tool_folders},
};

/// The linker that comes with the toolchain. rustc finds it by this name, outside `PATH`.
const BUNDLED_LINKER: &str = "rust-lld";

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
    /// The folder of its standard library.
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
        if triple == toolchain.host() {
            target.execution = Execution::Process(Vec::new());
            return Ok(target);
        }
        match platform::engine(triple) {
            Some(Engine::Wasmtime(interface)) => target.execution = Execution::Wasm(interface),
            Some(Engine::Linux(linker)) if cfg!(target_os = "linux") => {
                let config = TargetConfig::load(config_folder, triple)?;
                target.find_cross_tools(linker, &config, toolchain);
            }
            _ => {}
        }
        Ok(target)
    }

    /// Sets the linker and the execution of a Linux target that is not the host.
    fn find_cross_tools(&mut self, usual: Linker, config: &TargetConfig, toolchain: &Toolchain) {
        let tools = CrossTools::for_target(&self.triple);
        if matches!(usual, Linker::CrossGcc) {
            self.system_root = Some(Path::new("/usr").join(&tools.gcc_prefix));
        }

        let linker = match (&config.linker, usual) {
            (Some(configured), _) => configured.clone(),
            (None, Linker::Bundled) => PathBuf::from(BUNDLED_LINKER),
            (None, Linker::CrossGcc) => PathBuf::from(format!("{}-gcc", tools.gcc_prefix)),
        };
        self.linker = if linker == Path::new(BUNDLED_LINKER) {
            Some(linker.clone())
        } else {
            find_program(&linker)
        };

        self.execution = if self.linker.is_none() {
            Execution::Needs(format!("the linker `{}`", linker.display()))
        } else if let Some(runner) = &config.runner {
            through_runner(&runner.path, &runner.args)
        } else if platform::architecture(&self.triple) == platform::architecture(toolchain.host()) {
            Execution::Process(Vec::new())
        } else {
            self.through_emulator(&tools.emulator)
        };
    }

    /// Runs programs in qemu, if that is installed under this name or as its static build.
    fn through_emulator(&self, name: &str) -> Execution {
        let found = find_program(name).or_else(|| find_program(format!("{name}-static")));
        let Some(emulator) = found else {
            return Execution::Needs(format!("`{name}` (the package qemu-user)"));
        };
        let mut words = vec![OsString::from(emulator)];
        if let Some(root) = &self.system_root {
            words.push("-L".into());
            words.push(root.into());
        }
        Execution::Process(words)
    }

    /// The folder of its standard library.
    pub(crate) fn libraries(&self) -> &Path {
        &self.libraries
    }

    /// Whether its programs can run here.
    pub fn runs(&self) -> bool {
        matches!(self.execution, Execution::Process(_) | Execution::Wasm(_))
    }

    /// Whether cargo and rustc are told of it with `--target`. They are not told of native, so
    /// that cargo's builds are the ones that `cargo test` makes.
    pub(crate) fn is_named(&self) -> bool {
        self.platform != Platform::Native
    }

    /// `--target` and its name, for cargo and rustc.
    pub(crate) fn flag(&self) -> String {
        format!("--target={}", self.triple)
    }

    /// Text that changes when its standard library, linker or runner does.
    pub fn fingerprint(&self) -> String {
        let mut files = vec![self.libraries.as_path()];
        if let Some(linker) = &self.linker {
            files.push(linker);
        }
        if let Some(runner) = self.runner().first() {
            files.push(Path::new(runner));
        }
        format!("{} {:?} {}", self.triple, self.execution, stamp(files))
    }

    /// The words that come before a program's path in the command that runs it.
    fn runner(&self) -> &[OsString] {
        match &self.execution {
            Execution::Process(runner) => runner,
            _ => &[],
        }
    }

    /// Lets a jailed rustc use the target's linker and C library.
    pub(crate) fn allow_linker(&self, policy: &mut Policy) {
        // The bundled linker has no path here, and is granted with the toolchain.
        if let Some(linker) = &self.linker
            && linker.is_absolute()
        {
            policy.execute.extend(tool_folders(linker));
        }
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

/// Runs programs through the `runner` of cargo's configuration, if that is installed.
fn through_runner(runner: &Path, args: &[OsString]) -> Execution {
    let Some(path) = find_program(runner) else {
        return Execution::Needs(format!("cargo's runner for it, `{}`", runner.display()));
    };
    let mut words = vec![OsString::from(path)];
    words.extend_from_slice(args);
    Execution::Process(words)
}
