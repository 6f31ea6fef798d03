//! Finds the Rust toolchain, and installs its targets.

use std::{
    env,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use dtrun_sandbox::{Cancel, Policy, Program, run_trusted};

use crate::{Error, entries, file_name, stamp};

/// The toolchain that cargo would use in some folder.
#[derive(Debug)]
pub struct Toolchain {
    sysroot: PathBuf,
    host: String,
    cwd: PathBuf,
    known_targets: OnceLock<Vec<String>>,
}

/// The first file of this name in `PATH`. Relative entries would lead into the checkout.
pub(crate) fn which(name: impl AsRef<Path>) -> Option<PathBuf> {
    let name = name.as_ref();
    if name.is_absolute() {
        return name.is_file().then(|| name.to_owned());
    }
    let mut file = name.as_os_str().to_owned();
    file.push(env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_absolute() && path.is_file())
}

/// One of the user's tools, with the user's environment.
pub(crate) fn users_tool(path: impl Into<PathBuf>, cwd: &Path) -> Program {
    let mut program = Program::new(path, cwd);
    // Under `cargo test` or `cargo run` these describe the caller, and would make cargo rerun
    // the build scripts that watch them.
    let describes_caller = |name: &str| {
        ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
            || name == "OUT_DIR"
    };
    program.envs(env::vars_os().filter(|(name, _)| !describes_caller(&name.to_string_lossy())));
    program
}

/// What a tool printed, or why it failed.
pub(crate) fn output_of(program: &Program) -> Result<String, Error> {
    let finished =
        run_trusted(program, &Cancel::default()).map_err(|e| Error::Toolchain(e.to_string()))?;
    if !finished.succeeded() {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        return Err(Error::Toolchain(format!(
            "`{}` failed:\n{}",
            file_name(&program.path),
            stderr.trim_end()
        )));
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}

impl Toolchain {
    /// Asks `$RUSTC`, or the `rustc` in `PATH`, from `cwd`, so that rustup's overrides apply.
    pub fn find(cwd: &Path) -> Result<Self, Error> {
        let name = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let rustc = which(&name).ok_or_else(|| {
            Error::Toolchain(format!(
                "cannot find `{}`; install Rust with rustup, and put it in PATH",
                name.display()
            ))
        })?;
        let answer =
            output_of(users_tool(rustc, cwd).args(["--print=sysroot", "--print=host-tuple"]))?;
        let [sysroot, host] = answer.lines().collect::<Vec<_>>()[..] else {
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

    /// One of its programs: the real one, since rustup's proxy cannot work in the jail.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.sysroot
            .join("bin")
            .join(format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    /// What `rustc --version` says.
    pub fn version(&self) -> Result<String, Error> {
        Ok(
            output_of(users_tool(self.tool("rustc"), &self.cwd).args(["--version"]))?
                .trim()
                .to_owned(),
        )
    }

    /// Text that changes when the compiler does.
    pub fn fingerprint(&self) -> String {
        stamp([self.tool("rustc"), self.sysroot.join("lib")])
    }

    pub(crate) fn libraries(&self, triple: &str) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(triple).join("lib")
    }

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
        let folders = entries(&self.sysroot.join("lib/rustlib"));
        folders
            .iter()
            .map(|path| file_name(path).to_owned())
            .filter(|triple| self.is_installed(triple))
            .collect()
    }

    /// Every target that rustc knows.
    pub fn known_targets(&self) -> Result<&[String], Error> {
        if let Some(known) = self.known_targets.get() {
            return Ok(known);
        }
        let list =
            output_of(users_tool(self.tool("rustc"), &self.cwd).args(["--print=target-list"]))?;
        Ok(self
            .known_targets
            .get_or_init(|| list.lines().map(str::to_owned).collect()))
    }

    /// Runs `rustup target add`.
    pub fn install_targets(&self, triples: &[&str]) -> Result<(), Error> {
        let rustup = which("rustup").ok_or_else(|| {
            Error::Toolchain(format!(
                "rustup is not in PATH; install {} the way that Rust was installed",
                triples.join(" and ")
            ))
        })?;
        output_of(
            users_tool(rustup, &self.cwd)
                .args(["target", "add"])
                .args(triples),
        )
        .map(drop)
    }

    /// Runs rustfmt in `folder`, where it looks for its configuration. Gives what it printed, or
    /// its complaint.
    pub fn rustfmt(
        &self,
        folder: &Path,
        args: &[&str],
        input: &str,
    ) -> Result<Result<String, String>, Error> {
        let missing = || {
            Error::Toolchain(
                "this toolchain has no rustfmt; run `rustup component add rustfmt`".into(),
            )
        };
        let mut program = users_tool(which(self.tool("rustfmt")).ok_or_else(missing)?, folder);
        program.args(args).stdin = input.into();
        Ok(output_of(&program).map_err(|error| error.to_string()))
    }

    /// What rustc needs in order to compile and link.
    pub fn policy(&self) -> Policy {
        let mut policy = Policy::build_tools();
        policy.execute.extend(tool_folders(&self.tool("rustc")));
        policy
            .execute
            .extend(which("cc").iter().flat_map(|cc| tool_folders(cc)));
        policy
    }

    /// The `PATH` of a jailed compiler.
    pub(crate) fn search_path(&self) -> std::ffi::OsString {
        let own = [Some(self.tool("rustc")), which("cc")]
            .into_iter()
            .flatten()
            .filter_map(|tool| tool.parent().map(Path::to_owned));
        env::join_paths(own.chain(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from)))
            .unwrap_or_default()
    }
}

/// An installed program, with the folders beside its `bin` that it loads its parts from.
pub(crate) fn tool_folders(program: &Path) -> Vec<PathBuf> {
    let program = program
        .canonicalize()
        .unwrap_or_else(|_| program.to_owned());
    match program
        .parent()
        .filter(|folder| folder.ends_with("bin"))
        .and_then(Path::parent)
    {
        Some(prefix) => ["bin", "lib", "lib64", "libexec"]
            .map(|name| prefix.join(name))
            .into(),
        None => vec![program],
    }
}
