//! Confines cargo, build scripts and proc macros, for a checkout that is not trusted.
//!
//! cargo and rustup look for configuration upwards from their working folder, so both are run
//! from a folder of dtrun's own, and the checkout is named only by `--manifest-path`.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use dtrun_sandbox::{Cancel, Finished, Folder, Jail, Limits, Policy, Program, run_trusted};

use super::{CargoOptions, Workspace};
use crate::{Error, Toolchain, entries, file_name, toolchain::users_tool};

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

/// The folders of cargo's home that hold downloaded packages, and no credentials.
#[cfg(unix)]
const DOWNLOADS: [&str; 2] = ["registry", "git"];

#[derive(Debug)]
pub(super) struct Confinement {
    jail: Jail,
    policy: Policy,
    env: Vec<(std::ffi::OsString, std::ffi::OsString)>,
    root: PathBuf,
    built: Vec<PathBuf>,
    users_git: PathBuf,
    /// The git dependencies of the lockfile. cargo's home may hold others, which are private.
    repositories: Mutex<Vec<PathBuf>>,
    /// An empty folder, where cargo is run from. No jailed program can write to it.
    neutral: PathBuf,
    _folder: Folder,
}

impl Confinement {
    pub(super) fn new(
        toolchain: &Toolchain,
        jail: Jail,
        root: &Path,
        visible: Vec<PathBuf>,
        folder: Folder,
        options: &mut CargoOptions,
    ) -> Result<Self, Error> {
        let users_home = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        let users_home = users_home
            .and_then(|home| std::path::absolute(home).ok())
            .unwrap_or_default();
        for (name, path) in [
            ("CARGO_HOME", users_home.as_path()),
            ("TMPDIR", folder.path()),
        ] {
            if path.canonicalize().is_ok_and(|path| path.starts_with(root)) {
                return Err(Error::Build(format!(
                    "{name} is inside the checkout, which could then configure cargo; with `--untrusted`, set it to a folder elsewhere"
                )));
            }
        }
        let [neutral, own] = ["neutral", "own"].map(|name| folder.path().join(name));
        let [home, temporary] = ["home", "tmp"].map(|name| own.join(name));
        let target = options
            .target_dir
            .get_or_insert_with(|| own.join("target"))
            .clone();
        for path in [&neutral, &home, &temporary, &target] {
            fs::create_dir_all(path).map_err(Error::io(path))?;
        }
        #[cfg(unix)]
        for name in DOWNLOADS {
            std::os::unix::fs::symlink(users_home.join(name), home.join(name))
                .map_err(Error::io(&home))?;
        }
        fs::write(home.join("config.toml"), sources_of(&users_home)).map_err(Error::io(&home))?;

        let registry = users_home.join("registry");
        let mut policy = toolchain.policy();
        policy.write = vec![own, target.clone()];
        policy.read.extend(visible);
        policy.execute.push(registry.clone());
        // libgit2 opens no repository if this exists and cannot be read.
        policy.read.push("/etc/gitconfig".into());
        // cargo walks a package to see whether its build script must run again.
        policy.list.extend([root.to_owned(), neutral.clone()]);

        let own = [
            ("CARGO_HOME", home.clone().into()),
            ("HOME", home.into()),
            ("TMPDIR", temporary.into()),
            ("PATH", toolchain.search_path()),
            ("RUSTC", toolchain.tool("rustc").into()),
            ("CARGO_INCREMENTAL", "0".into()),
        ];
        let passed_on = PASSED_ON
            .into_iter()
            .filter_map(|name| Some((name, env::var_os(name)?)));
        let env = own
            .into_iter()
            .chain(passed_on)
            .map(|(name, value)| (name.into(), value))
            .collect();
        let (built, users_git) = (vec![target, registry], users_home.join("git"));
        Ok(Self {
            jail,
            policy,
            env,
            root: root.to_owned(),
            built,
            users_git,
            repositories: Mutex::default(),
            neutral,
            _folder: folder,
        })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.neutral
    }

    /// Where all that was built or downloaded lies.
    pub(super) fn built_files(&self) -> Vec<PathBuf> {
        [
            &self.built[..],
            &self
                .repositories
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        ]
        .concat()
    }

    pub(super) fn program(&self, path: PathBuf, cwd: &Path) -> Program {
        Program {
            env: self.env.clone(),
            ..Program::new(path, cwd)
        }
    }

    pub(super) fn run(
        &self,
        program: &Program,
        folder: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let mut policy = self.policy.clone();
        policy.write.extend(folder.map(Path::to_owned));
        policy.execute.extend(self.built_files());
        // A library's lockfile is often ignored by git, or has only just been made.
        let manifest = program
            .args
            .iter()
            .skip_while(|arg| *arg != "--manifest-path")
            .nth(1);
        let folders = manifest
            .into_iter()
            .flat_map(|path| Path::new(path).ancestors())
            .filter(|f| f.starts_with(&self.root));
        policy.read.extend(
            folders
                .map(|folder| folder.join("Cargo.lock"))
                .filter(|lock| is_plain_file(lock)),
        );
        Ok(self.jail.run(program, &policy, &LIMITS, cancel)?)
    }

    fn admit_repositories(&self, lock: &Path) -> Result<(), Error> {
        let lock: toml::Table = fs::read_to_string(lock)
            .map_err(Error::io(lock))?
            .parse()
            .unwrap_or_default();
        let packages = lock
            .get("package")
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten();
        let sources: BTreeSet<_> = packages
            .filter_map(|package| {
                package
                    .get("source")?
                    .as_str()?
                    .strip_prefix("git+")?
                    .rsplit_once('#')
            })
            .collect();
        let mut granted = self
            .repositories
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for (url, commit) in sources {
            if url.to_lowercase().starts_with("file:") {
                return Err(Error::Build(format!(
                    "with `--untrusted`, a dependency cannot be a repository on this machine: {url}"
                )));
            }
            // cargo names a checkout by the start of its commit.
            for checkouts in entries(&self.users_git.join("checkouts")) {
                for checkout in entries(&checkouts)
                    .into_iter()
                    .filter(|checkout| commit.starts_with(file_name(checkout)))
                {
                    granted.extend([
                        checkout,
                        self.users_git.join("db").join(file_name(&checkouts)),
                    ]);
                }
            }
        }
        Ok(())
    }

    /// Downloads the dependencies. This cargo needs the network, and runs nothing of the checkout's.
    pub(super) fn fetch(
        &self,
        toolchain: &Toolchain,
        workspace: &Workspace,
        options: &CargoOptions,
        cancel: &Cancel,
    ) -> Result<(), Error> {
        let lock = workspace.root.join("Cargo.lock");
        let has_lock = lock.symlink_metadata().is_ok();
        if has_lock && !is_plain_file(&lock) {
            return Err(Error::Build(
                "with `--untrusted`, Cargo.lock must be a plain file".into(),
            ));
        }
        let mut program = users_tool(toolchain.tool("cargo"), &self.neutral);
        program.env("RUSTC", toolchain.tool("rustc"));
        program
            .args(["fetch", "--color=never", "--manifest-path"])
            .args([&workspace.manifest]);
        program
            .args((has_lock || options.locked).then_some("--locked"))
            .args(options.offline.then_some("--offline"));
        let finished = run_trusted(&program, cancel)?;
        if finished.succeeded() {
            return self.admit_repositories(&lock);
        }
        // The rest could quote a file outside the checkout that a manifest is a link to.
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let headline = stderr
            .lines()
            .find(|line| line.starts_with("error"))
            .unwrap_or_default();
        Err(Error::Build(format!(
            "`cargo fetch` failed; run it to see the whole message:\n{headline}"
        )))
    }
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
}

/// The parts of the operator's configuration that say where packages come from, without tokens.
fn sources_of(home: &Path) -> String {
    let text = fs::read_to_string(home.join("config.toml")).unwrap_or_default();
    let mut config: toml::Table = text.parse().unwrap_or_default();
    config.retain(|key, _| key == "source" || key == "registries");
    let registries = config
        .get_mut("registries")
        .and_then(toml::Value::as_table_mut)
        .into_iter()
        .flatten();
    for registry in registries.filter_map(|(_, registry)| registry.as_table_mut()) {
        registry.retain(|key, _| key == "index" || key == "protocol");
    }
    config.to_string()
}
