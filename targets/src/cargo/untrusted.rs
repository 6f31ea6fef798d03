//! Confines cargo, build scripts and proc macros, for a checkout that is not trusted.
//!
//! cargo and rustup look for configuration upwards from their working folder, so both are run
//! from a folder of dtrun's own, and the checkout is named only by `--manifest-path`.
//! [`Confinement::new`] prepares that folder and the jail's policy.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use dtrun_sandbox::{Cancel, Finished, Folder, Jail, Limits, Policy, Program, run_trusted};
use parking_lot::Mutex;

use super::{CargoOptions, Workspace, downloads::UsersHome};
use crate::{Error, Toolchain, files::confined_folder, tools::users_tool};

/// The limits on one jailed command, which may build a whole project.
const LIMITS: Limits = Limits {
    time: Duration::from_mins(30),
    memory: 16 << 30,
    output: 256 << 20,
    disk: 32 << 30,
    threads: 4096,
    fuel: 0,
};

/// The operator's settings that change what is built, and hold no secrets.
const PASSED_ON: [&str; 5] = [
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_ENCODED_RUSTDOCFLAGS",
    "CARGO_BUILD_JOBS",
];

/// The jail in which an untrusted checkout is built.
#[derive(Debug)]
pub(super) struct Confinement {
    jail: Jail,
    /// What every jailed command may touch.
    policy: Policy,
    /// The whole environment of a jailed command.
    env: Vec<(OsString, OsString)>,
    /// The checkout.
    root: PathBuf,
    target_dir: PathBuf,
    users_home: UsersHome,
    /// The git dependencies of the lockfile. cargo's home may hold others, which are private.
    repositories: Mutex<Vec<PathBuf>>,
    /// An empty folder, where cargo is run from. No jailed program can write to it.
    neutral: PathBuf,
    /// This holds the neutral folder and cargo's own, and removes them when it is dropped.
    _folder: Folder,
}

impl Confinement {
    /// Of the checkout at `root`, only `visible` can be read. cargo's files are kept in `folder`,
    /// but what it builds goes to `target_dir` if the operator gave one.
    pub(super) fn new(
        toolchain: &Toolchain,
        jail: Jail,
        root: &Path,
        visible: Vec<PathBuf>,
        folder: Folder,
        target_dir: Option<&Path>,
    ) -> Result<Self, Error> {
        let users_home = UsersHome::find();
        require_outside_checkout("CARGO_HOME", users_home.path(), root)?;
        require_outside_checkout("TMPDIR", folder.path(), root)?;

        let neutral = folder.path().join("neutral");
        let writable = folder.path().join("own");
        let home = writable.join("home");
        let temporary = writable.join("tmp");
        let target_dir = match target_dir {
            Some(given) => given.to_owned(),
            None => writable.join("target"),
        };
        for path in [&neutral, &home, &temporary, &target_dir] {
            fs::create_dir_all(path).map_err(Error::io(path))?;
        }
        users_home.share_downloads_with(&home)?;

        let mut policy = toolchain.policy();
        policy.write = vec![writable, target_dir.clone()];
        policy.read.extend(visible);
        policy.execute.push(users_home.registry());
        // libgit2 opens no repository if this exists and cannot be read.
        policy.read.push("/etc/gitconfig".into());
        // cargo walks a package to see whether its build script must run again.
        policy.list.extend([root.to_owned(), neutral.clone()]);

        Ok(Self {
            jail,
            policy,
            env: environment(toolchain, &home, &temporary),
            root: root.to_owned(),
            target_dir,
            users_home,
            repositories: Mutex::default(),
            neutral,
            _folder: folder,
        })
    }

    pub(super) fn neutral_folder(&self) -> &Path {
        &self.neutral
    }

    pub(super) fn target_dir(&self) -> &Path {
        &self.target_dir
    }

    /// The folders that hold all that was built or downloaded.
    pub(super) fn built_files(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.target_dir.clone(), self.users_home.registry()];
        folders.extend_from_slice(&self.repositories.lock());
        folders
    }

    /// Reads a file in the target folder. The checkout's code may have chosen the path or planted a
    /// link, so nothing outside that folder is read.
    pub(super) fn read_built_file(&self, file: &Path) -> Option<Vec<u8>> {
        let relative = file.strip_prefix(&self.target_dir).ok()?;
        let folder = confined_folder(&self.target_dir).ok()?;
        // Reading a pipe would never end.
        if !folder.is_file(relative) {
            return None;
        }
        folder.read(relative).ok()
    }

    /// The command for a program, with the jail's environment.
    pub(super) fn program(&self, path: PathBuf, cwd: &Path) -> Program {
        let mut program = Program::new(path, cwd);
        program.envs(self.env.iter().cloned());
        program
    }

    /// Runs a program in the jail, where it may also write `folder`.
    pub(super) fn run(
        &self,
        program: &Program,
        folder: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let mut policy = self.policy.clone();
        if let Some(folder) = folder {
            policy.write.push(folder.to_owned());
        }
        policy.execute.extend(self.built_files());
        // A library's lockfile is often ignored by git, or has only just been made.
        if let Some(manifest) = manifest_of(program) {
            for ancestor in manifest.ancestors() {
                let lockfile = ancestor.join("Cargo.lock");
                if ancestor.starts_with(&self.root) && is_plain_file(&lockfile) {
                    policy.read.push(lockfile);
                }
            }
        }
        Ok(self.jail.run(program, &policy, &LIMITS, cancel)?)
    }

    /// Downloads the dependencies. This cargo needs the network, and runs nothing of the checkout's.
    pub(super) fn fetch(
        &self,
        toolchain: &Toolchain,
        workspace: &Workspace,
        options: &CargoOptions,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        let lockfile = workspace.root.join("Cargo.lock");
        let has_lockfile = lockfile.symlink_metadata().is_ok();
        if has_lockfile && !is_plain_file(&lockfile) {
            return Err(Error::Build(
                "with `--untrusted`, Cargo.lock must be a plain file".into(),
            ));
        }
        let options = CargoOptions {
            locked: has_lockfile || options.locked,
            offline: options.offline,
            ..CargoOptions::default()
        };
        let mut program = users_tool(toolchain.tool("cargo"), &self.neutral);
        program.env("RUSTC", toolchain.tool("rustc"));
        options.add_subcommand(&mut program, "fetch", &workspace.manifest);

        let finished = run_trusted(&program, cancel)?;
        if !finished.succeeded() {
            // The rest could quote a file outside the checkout that a manifest is a link to.
            let stderr = String::from_utf8_lossy(&finished.stderr);
            let headline = stderr
                .lines()
                .find(|line| line.starts_with("error"))
                .unwrap_or_default();
            return Err(Error::Build(format!(
                "`cargo fetch` failed; run it to see the whole message:\n{headline}"
            )));
        }
        let repositories = self.users_home.repositories_of(&lockfile)?;
        self.repositories.lock().extend(repositories);
        Ok(())
    }
}

/// cargo reads its configuration from its home, and from the folders above the one that it runs in.
fn require_outside_checkout(variable: &str, folder: &Path, root: &Path) -> Result<(), Error> {
    if let Ok(real) = folder.canonicalize()
        && real.starts_with(root)
    {
        return Err(Error::Build(format!(
            "{variable} is inside the checkout, which could then configure cargo; with \
             `--untrusted`, set it to a folder elsewhere"
        )));
    }
    Ok(())
}

/// The variables of a jailed command.
fn environment(toolchain: &Toolchain, home: &Path, temporary: &Path) -> Vec<(OsString, OsString)> {
    let mut variables = vec![
        ("CARGO_HOME".into(), home.into()),
        ("HOME".into(), home.into()),
        ("TMPDIR".into(), temporary.into()),
        ("PATH".into(), toolchain.search_path()),
        ("RUSTC".into(), toolchain.tool("rustc").into()),
        ("CARGO_INCREMENTAL".into(), "0".into()),
    ];
    for name in PASSED_ON {
        if let Some(value) = env::var_os(name) {
            variables.push((name.into(), value));
        }
    }
    variables
}

/// The manifest that a command names, if it is one of cargo's.
fn manifest_of(program: &Program) -> Option<&Path> {
    let flag = program
        .args
        .iter()
        .position(|arg| arg == "--manifest-path")?;
    program.args.get(flag + 1).map(Path::new)
}

/// Whether a path is a file, and not a link to one.
fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
}
