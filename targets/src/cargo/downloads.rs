//! [`UsersHome`]: what a jailed cargo gets of the operator's own cargo home.
//!
//! It gets the downloaded packages and the addresses that they came from. It gets no credentials,
//! and no git repository that its lockfile does not name.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use toml::{Table, Value};

use crate::{
    Error,
    files::{entries, file_name},
};

/// The operator's `CARGO_HOME`.
#[derive(Debug)]
pub(super) struct UsersHome(PathBuf);

/// A git dependency in a lockfile.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GitSource<'a> {
    url: &'a str,
    commit: &'a str,
}

impl UsersHome {
    /// Finds it as cargo does. Its path is empty if the operator has no home at all.
    pub(super) fn find() -> Self {
        let path = if let Some(set) = env::var_os("CARGO_HOME") {
            PathBuf::from(set)
        } else if let Some(home) = env::home_dir() {
            home.join(".cargo")
        } else {
            PathBuf::new()
        };
        Self(std::path::absolute(path).unwrap_or_default())
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// The folder of the packages that came from registries.
    pub(super) fn registry(&self) -> PathBuf {
        self.0.join("registry")
    }

    /// Makes an empty folder into a cargo home that has the same downloads as this one.
    pub(super) fn share_downloads_with(&self, home: &Path) -> Result<(), Error> {
        // These two folders hold downloaded packages, and no credentials.
        #[cfg(unix)]
        for name in ["registry", "git"] {
            std::os::unix::fs::symlink(self.0.join(name), home.join(name))
                .map_err(Error::io(home))?;
        }
        fs::write(home.join("config.toml"), self.sources()).map_err(Error::io(home))
    }

    /// The parts of the operator's configuration that say where packages come from, without tokens.
    fn sources(&self) -> String {
        let text = fs::read_to_string(self.0.join("config.toml")).unwrap_or_default();
        let mut config: Table = text.parse().unwrap_or_default();
        config.retain(|key, _| key == "source" || key == "registries");
        if let Some(Value::Table(registries)) = config.get_mut("registries") {
            for (_name, registry) in registries {
                if let Value::Table(settings) = registry {
                    settings.retain(|key, _| key == "index" || key == "protocol");
                }
            }
        }
        config.to_string()
    }

    /// The folders that hold the git dependencies of a lockfile, once they have been fetched.
    pub(super) fn repositories_of(&self, lockfile: &Path) -> Result<Vec<PathBuf>, Error> {
        let text = fs::read_to_string(lockfile).map_err(Error::io(lockfile))?;
        let lock: Table = text.parse().unwrap_or_default();
        let git = self.0.join("git");
        let mut folders = Vec::new();
        for GitSource { url, commit } in git_sources(&lock) {
            if url.to_lowercase().starts_with("file:") {
                return Err(Error::Build(format!(
                    "with `--untrusted`, a dependency cannot be a repository on this machine: {url}"
                )));
            }
            for repository in entries(&git.join("checkouts")) {
                for checkout in entries(&repository) {
                    // cargo names a checkout by the start of its commit.
                    if commit.starts_with(file_name(&checkout)) {
                        folders.push(checkout);
                        folders.push(git.join("db").join(file_name(&repository)));
                    }
                }
            }
        }
        Ok(folders)
    }
}

/// The sources of the form `git+URL#COMMIT` in a lockfile, each once.
fn git_sources(lock: &Table) -> BTreeSet<GitSource<'_>> {
    let mut sources = BTreeSet::new();
    let Some(Value::Array(packages)) = lock.get("package") else {
        return sources;
    };
    for package in packages {
        if let Some(Value::String(source)) = package.get("source")
            && let Some(rest) = source.strip_prefix("git+")
            && let Some((url, commit)) = rest.rsplit_once('#')
        {
            sources.insert(GitSource { url, commit });
        }
    }
    sources
}
