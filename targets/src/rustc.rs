//! Runs rustc in the jail.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use dtrun_sandbox::{Cancel, Ending, Jail, Limit, Limits, Policy, Program};

use crate::{
    BuildSpec, DepInfo, Diagnostic, Error, confined_folder, object_file, toolchain::output_of,
    unstable,
};

const EXECUTABLE: &str = "rust_out";
const OBJECT: &str = "rust_out.o";
const DEP_INFO: &str = "rust_out.d";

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
    folder: PathBuf,
    has_object: bool,
}

/// rustc, set up for one target and one package's libraries.
#[derive(Debug)]
pub struct Rustc {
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

    /// It may read the toolchain and the libraries of `spec`.
    pub fn new(spec: &BuildSpec) -> Self {
        let BuildSpec {
            toolchain,
            target,
            tool,
            libraries: build,
            jail,
            limits,
        } = spec;
        let (jail, limits) = (*jail, *limits);
        let mut policy = toolchain.policy();
        target.allow_linker(&mut policy);
        policy.execute.extend(build.readable.iter().cloned());

        let mut base = Program::new(toolchain.tool(tool.name()), &build.cwd);
        base.args(target.flag()).args(
            target
                .linker
                .iter()
                .map(|linker| format!("-Clinker={}", linker.display())),
        );
        base.args(["-Ccodegen-units=1"])
            .args((!build.has_lto()).then_some("-Cembed-bitcode=no"))
            .args(&build.flags)
            .args(["-Cstrip=symbols"]);
        base.envs(build.env.iter().cloned())
            .env("PATH", toolchain.search_path());
        if cfg!(not(target_os = "linux")) {
            base.envs(
                ["PATH", "SystemRoot"]
                    .into_iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            );
        }
        Self {
            base,
            policy,
            jail,
            limits,
            has_std: target.has_std,
            has_lto: build.has_lto(),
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
        let mut program = self.base.clone();
        // rustc calls a crate from standard input `rust_out`, unless the crate names itself.
        program.args([
            "-",
            "--error-format=json",
            "--json=diagnostic-short",
            "--edition",
            invocation.edition,
        ]);
        program.args([match (invocation.test_harness, self.has_std) {
            (true, true) => "--test",
            (false, true) => "--crate-type=bin",
            (_, false) => "--crate-type=lib",
        }]);
        program.args(invocation.keeps_dead_code.then_some("-Clink-dead-code"));
        let link = (invocation.emit == Emit::Executable).then_some(("link", EXECUTABLE));
        // rustc crashes when link-time optimisation is asked for an object file.
        let object = (link.is_none() || !self.has_lto).then_some(("obj", OBJECT));
        program.args((link.is_none() && self.has_lto).then_some("-Clto=off"));
        for (kind, file) in [Some(("dep-info", DEP_INFO)), object, link]
            .into_iter()
            .flatten()
        {
            program.args([format!("--emit={kind}={}", folder.join(file).display())]);
        }
        program
            .args(["--out-dir"])
            .args([folder])
            .env("TMPDIR", folder)
            .envs(invocation.env.iter().cloned());
        unstable::name_standard_input(&mut program, invocation.name);
        // rustc's usual stack ends near 700 levels. Each of its threads gets this one, and all count as memory.
        program.envs(
            invocation
                .is_deep
                .then(|| ("RUST_MIN_STACK", (256 << 20).to_string())),
        );
        program.stdin = invocation.source.into();

        let mut policy = self.policy.clone();
        policy.write.push(folder.to_owned());
        policy.read.extend_from_slice(invocation.read);
        let finished = self.jail.run(&program, &policy, &self.limits, cancel)?;

        let (diagnostics, other_output) = Diagnostic::parse_all(&finished.stderr);
        let inputs = confined_folder(folder)?
            .read_to_string(DEP_INFO)
            .ok()
            .map(|text| DepInfo::parse(&text, &program.cwd));
        // Constant evaluation reports a refused allocation as an error of the program's.
        let is_starved = diagnostics.iter().any(|error| {
            error
                .message
                .contains("more memory than available to compiler")
        });
        let ending = if is_starved {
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
            has_object: object.is_some(),
        })
    }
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
