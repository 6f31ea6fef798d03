//! Runs rustc in the jail.
//!
//! [`Rustc::new`] prepares what all the programs of one [`BuildSpec`] share, and [`Rustc::compile`]
//! turns one [`Invocation`] into a [`Compiled`].

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use dtrun_sandbox::{Cancel, Ending, Jail, Limit, Limits, Policy, Program};

use crate::{
    BuildSpec, DepInfo, Diagnostic, Error, files::confined_folder, object_file, tools::output_of,
    unstable,
};

// These are the names of rustc's outputs in an invocation's folder.
const EXECUTABLE: &str = "rust_out";
const OBJECT: &str = "rust_out.o";
const DEP_INFO: &str = "rust_out.d";

/// rustc's stack for a deeply nested program, in bytes. Its usual stack ends near 700 levels. Each
/// of its threads gets this one, and all count as memory, so other programs go without.
const DEEP_STACK_SIZE: usize = 256 << 20;

/// What a compilation should make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Emit {
    /// Machine code, so that errors at code generation show, but no executable.
    Object,
    /// An executable.
    Executable,
}

/// One program to compile.
#[derive(Debug)]
pub struct Invocation<'a> {
    /// The crate's root.
    pub source: &'a str,
    /// What rustc calls the root. Includes are relative to it.
    pub name: &'a Path,
    /// Its edition.
    pub edition: &'a str,
    /// What to make of it.
    pub emit: Emit,
    /// Whether it is built with `--test`.
    pub test_harness: bool,
    /// Whether to generate code for functions that nothing calls.
    pub keeps_dead_code: bool,
    /// Whether its braces nest hundreds deep.
    pub is_deep: bool,
    /// Where rustc may write.
    pub folder: &'a Path,
    /// Files that it may read, beyond the compiler's own.
    pub read: &'a [PathBuf],
    /// Variables, beyond the build's.
    pub env: &'a [(String, String)],
}

/// What came of an [`Invocation`].
#[derive(Debug)]
pub struct Compiled {
    /// How rustc ended.
    pub ending: Ending,
    /// Its errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// Whatever else it wrote, such as the report of a crash.
    pub other_output: String,
    /// What it read, if it got far enough to say.
    pub inputs: Option<DepInfo>,
    /// Where its outputs are.
    folder: PathBuf,
    /// Whether rustc was asked for an object file.
    has_object: bool,
}

/// rustc, set up for one target and one package's libraries.
#[derive(Debug)]
pub struct Rustc {
    /// The part of the command that is the same for every program.
    base: Program,
    policy: Policy,
    jail: Jail,
    limits: Limits,
    has_std: bool,
    has_lto: bool,
}

impl Rustc {
    /// The limits on one compilation, unless the operator gives others.
    pub const LIMITS: Limits = Limits {
        time: Duration::from_mins(2),
        memory: 4 << 30,
        output: 64 << 20,
        disk: 2 << 30,
        threads: 1024,
        fuel: 0,
    };

    /// Prepares the compiler that `spec` describes. It may read the toolchain and the libraries.
    pub fn new(spec: &BuildSpec) -> Self {
        let mut policy = spec.toolchain.policy();
        spec.target.allow_linker(&mut policy);
        policy.execute.extend_from_slice(&spec.libraries.readable);
        Self {
            base: base_command(spec),
            policy,
            jail: spec.jail,
            limits: spec.limits,
            has_std: spec.target.has_std,
            has_lto: spec.libraries.has_lto(),
        }
    }

    /// What `rustc --print cfg` lists for these programs.
    pub fn print_cfg(&self, cancel: &Cancel) -> Result<String, Error> {
        let mut program = self.base.clone();
        program.args(["--print=cfg"]);
        if self.jail == Jail::Off {
            return output_of(&program);
        }
        let finished = self
            .jail
            .run(&program, &self.policy, &self.limits, cancel)?;
        if !finished.succeeded() {
            return Err(Error::Toolchain(format!(
                "rustc failed:\n{}",
                String::from_utf8_lossy(&finished.stderr)
            )));
        }
        Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
    }

    /// Compiles one program. Its errors are in the result.
    pub fn compile(&self, invocation: &Invocation, cancel: &Cancel) -> Result<Compiled, Error> {
        let folder = invocation.folder;
        let program = self.command(invocation);
        let mut policy = self.policy.clone();
        policy.write.push(folder.to_owned());
        policy.read.extend_from_slice(invocation.read);
        let finished = self.jail.run(&program, &policy, &self.limits, cancel)?;

        let (diagnostics, other_output) = Diagnostic::parse_all(&finished.stderr);
        let inputs = match confined_folder(folder)?.read_to_string(DEP_INFO) {
            Ok(text) => Some(DepInfo::parse(&text, &program.cwd)),
            Err(_) => None,
        };
        let ending = if diagnostics.iter().any(is_refused_allocation) {
            Ending::Limit(Limit::Memory)
        } else {
            finished.ending
        };
        Ok(Compiled {
            ending,
            diagnostics,
            other_output,
            inputs,
            folder: folder.to_owned(),
            has_object: self.makes_object(invocation.emit),
        })
    }

    /// The whole command for one program.
    fn command(&self, invocation: &Invocation) -> Program {
        let mut program = self.base.clone();
        // rustc calls a crate from standard input `rust_out`, unless the crate names itself.
        program.args(["-", "--error-format=json", "--json=diagnostic-short"]);
        program.stdin = invocation.source.into();
        program.args(["--edition", invocation.edition]);
        if !self.has_std {
            program.args(["--crate-type=lib"]);
        } else if invocation.test_harness {
            program.args(["--test"]);
        } else {
            program.args(["--crate-type=bin"]);
        }
        if invocation.keeps_dead_code {
            program.args(["-Clink-dead-code"]);
        }
        self.ask_for_outputs(&mut program, invocation);

        program.env("TMPDIR", invocation.folder);
        program.envs(invocation.env.iter().cloned());
        unstable::name_standard_input(&mut program, invocation.name);
        if invocation.is_deep {
            program.env("RUST_MIN_STACK", DEEP_STACK_SIZE.to_string());
        }
        program
    }

    fn ask_for_outputs(&self, program: &mut Program, invocation: &Invocation) {
        let folder = invocation.folder;
        if invocation.emit == Emit::Object && self.has_lto {
            program.args(["-Clto=off"]);
        }
        program.args([emit_flag("dep-info", &folder.join(DEP_INFO))]);
        if self.makes_object(invocation.emit) {
            program.args([emit_flag("obj", &folder.join(OBJECT))]);
        }
        if invocation.emit == Emit::Executable {
            program.args([emit_flag("link", &folder.join(EXECUTABLE))]);
        }
        program.args(["--out-dir"]).args([folder]);
    }

    /// rustc crashes when link-time optimisation is asked for an object file. So an executable
    /// comes without its object then, and an object alone is made with the optimisation off.
    fn makes_object(&self, emit: Emit) -> bool {
        emit == Emit::Object || !self.has_lto
    }
}

/// The compiler with the flags and variables that all the programs of `spec` have.
fn base_command(spec: &BuildSpec) -> Program {
    let build = &spec.libraries;
    let mut program = Program::new(spec.toolchain.tool(spec.tool.name()), &build.cwd);
    if spec.target.is_named() {
        program.args([spec.target.flag()]);
    }
    if let Some(linker) = &spec.target.linker {
        program.args([format!("-Clinker={}", linker.display())]);
    }
    program.args(["-Ccodegen-units=1"]);
    if !build.has_lto() {
        program.args(["-Cembed-bitcode=no"]);
    }
    // Of two values for one option the later counts, so the build's flags override those above.
    program.args(&build.flags);
    program.args(["-Cstrip=symbols"]);

    program.envs(build.env.iter().cloned());
    program.env("PATH", spec.toolchain.search_path());
    // On other systems, rustc finds its linker through the user's own variables.
    if cfg!(not(target_os = "linux")) {
        for name in ["PATH", "SystemRoot"] {
            if let Some(value) = env::var_os(name) {
                program.env(name, value);
            }
        }
    }
    program
}

/// The flag that has rustc write one kind of output to a file.
fn emit_flag(kind: &str, file: &Path) -> String {
    format!("--emit={kind}={}", file.display())
}

/// Constant evaluation reports a refused allocation as an error of the program's.
fn is_refused_allocation(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .message
        .contains("more memory than available to compiler")
}

impl Compiled {
    /// Whether rustc accepted the program.
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// The executable's path and bytes.
    pub fn executable(&self) -> Result<(PathBuf, Vec<u8>), Error> {
        let path = self.folder.join(EXECUTABLE);
        let folder = confined_folder(&self.folder)?;
        let bytes = folder.read(EXECUTABLE).map_err(Error::io(&path))?;
        // GNU ld sets the mode with `chmod`, which the jail refuses.
        #[cfg(unix)]
        folder
            .set_permissions(EXECUTABLE, cap_std::fs::PermissionsExt::from_mode(0o700))
            .map_err(Error::io(&path))?;
        Ok((path, bytes))
    }

    /// The program's own object file, or its executable where link-time optimisation leaves none.
    pub fn machine_code(&self) -> Result<Vec<u8>, Error> {
        let name = if self.has_object { OBJECT } else { EXECUTABLE };
        confined_folder(&self.folder)?
            .read(name)
            .map_err(Error::io(&self.folder.join(name)))
    }

    /// Whether the program's own code has a constructor, an allocator or an unmangled symbol,
    /// any of which acts on all the code that is linked with it.
    pub fn has_global_effects(&self) -> Result<bool, Error> {
        Ok(object_file::has_global_effects(&self.machine_code()?))
    }
}
