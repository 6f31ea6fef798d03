//! Finds the Rust toolchain, and installs its targets. [`Toolchain::find`] is the entry point.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use dtrun_sandbox::Policy;

use crate::{
    Error,
    files::{entries, file_name, stamp},
    tools::{find_program, output_of, tool_folders, users_tool},
};

/// Where a jailed compiler looks for programs, after the folders of rustc and the C compiler.
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// The toolchain that cargo would use in some folder.
#[derive(Debug)]
pub struct Toolchain {
    /// The folder that it is installed in.
    sysroot: PathBuf,
    host: String,
    /// The folder that it was found from. rustup is run there too, so that it picks this toolchain.
    cwd: PathBuf,
    /// rustc's list of targets, which is only asked for when it is needed.
    known_targets: OnceLock<Vec<String>>,
}

impl Toolchain {
    /// Asks `$RUSTC`, or the `rustc` in `PATH`, from `cwd`, so that rustup's overrides apply.
    pub fn find(cwd: &Path) -> Result<Self, Error> {
        let name = env::var_os("RUSTC").unwrap_or(OsString::from("rustc"));
        let Some(rustc) = find_program(&name) else {
            return Err(Error::Toolchain(format!(
                "cannot find `{}`; install Rust with rustup, and put it in PATH",
                name.display()
            )));
        };
        let mut program = users_tool(rustc, cwd);
        program.args(["--print=sysroot", "--print=host-tuple"]);
        let answer = output_of(&program)?;
        let lines: Vec<&str> = answer.lines().collect();
        let [sysroot, host] = lines[..] else {
            return Err(Error::Toolchain(format!(
                "rustc gave no sysroot and host, but: {answer}"
            )));
        };
        Ok(Self {
            sysroot: sysroot.into(),
            host: host.into(),
            cwd: cwd.into(),
            known_targets: OnceLock::new(),
        })
    }

    /// rustc's name for this machine.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The path of one of its programs. It is the real one, since rustup's proxy cannot work in
    /// the jail.
    pub fn tool(&self, name: &str) -> PathBuf {
        let file = format!("{name}{}", env::consts::EXE_SUFFIX);
        self.sysroot.join("bin").join(file)
    }

    /// What rustc prints when it is given only this flag.
    fn ask_rustc(&self, flag: &str) -> Result<String, Error> {
        let mut program = users_tool(self.tool("rustc"), &self.cwd);
        program.args([flag]);
        output_of(&program)
    }

    /// What `rustc --version` says.
    pub fn version(&self) -> Result<String, Error> {
        Ok(self.ask_rustc("--version")?.trim().to_owned())
    }

    /// Text that changes when the compiler does.
    pub fn fingerprint(&self) -> String {
        stamp([self.tool("rustc"), self.sysroot.join("lib")])
    }

    /// The folder of a target's standard library.
    pub(crate) fn libraries(&self, triple: &str) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(triple).join("lib")
    }

    /// Whether a target's standard library has this crate, such as `std`.
    pub(crate) fn has_library(&self, triple: &str, name: &str) -> bool {
        let prefix = format!("lib{name}-");
        entries(&self.libraries(triple))
            .iter()
            .any(|path| file_name(path).starts_with(&prefix))
    }

    /// Whether the target's standard library is installed.
    pub fn is_installed(&self, triple: &str) -> bool {
        self.has_library(triple, "core")
    }

    /// The targets that are installed.
    pub fn installed_targets(&self) -> Vec<String> {
        let mut triples = Vec::new();
        for folder in entries(&self.sysroot.join("lib/rustlib")) {
            let triple = file_name(&folder);
            if self.is_installed(triple) {
                triples.push(triple.to_owned());
            }
        }
        triples
    }

    /// Every target that rustc knows.
    pub fn known_targets(&self) -> Result<&[String], Error> {
        if let Some(known) = self.known_targets.get() {
            return Ok(known);
        }
        let list = self.ask_rustc("--print=target-list")?;
        let triples = list.lines().map(str::to_owned).collect();
        Ok(self.known_targets.get_or_init(|| triples))
    }

    /// Runs `rustup target add`.
    pub fn install_targets(&self, triples: &[&str]) -> Result<(), Error> {
        let Some(rustup) = find_program("rustup") else {
            return Err(Error::Toolchain(format!(
                "rustup is not in PATH; install {} the way that Rust was installed",
                triples.join(" and ")
            )));
        };
        let mut program = users_tool(rustup, &self.cwd);
        program.args(["target", "add"]).args(triples);
        output_of(&program)?;
        Ok(())
    }

    /// Runs rustfmt in `folder`, where it looks for its configuration. Gives what it printed, or
    /// its complaint. Only a missing rustfmt is an [`Error`].
    pub fn rustfmt(
        &self,
        folder: &Path,
        args: &[&str],
        input: &str,
    ) -> Result<Result<String, String>, Error> {
        let Some(rustfmt) = find_program(self.tool("rustfmt")) else {
            return Err(Error::Toolchain(
                "this toolchain has no rustfmt; run `rustup component add rustfmt`".into(),
            ));
        };
        let mut program = users_tool(rustfmt, folder);
        program.args(args);
        program.stdin = input.into();
        Ok(output_of(&program).map_err(|error| error.to_string()))
    }

    /// What rustc needs in order to compile and link.
    pub fn policy(&self) -> Policy {
        let mut policy = Policy::build_tools();
        for compiler in self.compilers() {
            policy.execute.extend(tool_folders(&compiler));
        }
        policy
    }

    /// The `PATH` of a jailed compiler.
    pub(crate) fn search_path(&self) -> OsString {
        let mut folders = Vec::new();
        for compiler in self.compilers() {
            if let Some(folder) = compiler.parent() {
                folders.push(folder.to_owned());
            }
        }
        folders.extend(SYSTEM_PATH.map(PathBuf::from));
        env::join_paths(folders).unwrap_or_default()
    }

    /// rustc, and the C compiler that it links with, if there is one.
    fn compilers(&self) -> Vec<PathBuf> {
        let mut compilers = vec![self.tool("rustc")];
        if let Some(cc) = find_program("cc") {
            compilers.push(cc);
        }
        compilers
    }
}
