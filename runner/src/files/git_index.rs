//! The files that git tracks, read from its index so that no git process runs in a stranger's checkout.
//!
//! [`GitIndex::below`] lists them.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use gix_index::{File, decode::Options, hash::Kind};

use super::paths;

/// The index of one repository, worktree or submodule.
#[derive(Debug)]
pub(super) struct GitIndex {
    root: PathBuf,
    /// `None` until something has been added to the repository.
    file: Option<File>,
}

/// A path that git tracks. It need not exist.
pub(super) struct Tracked {
    pub(super) path: PathBuf,
    pub(super) is_submodule: bool,
}

impl GitIndex {
    /// Opens the index of the repository whose `.git` is in `root`.
    pub(super) fn open(root: &Path) -> io::Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            file: read_index(&git_folder(root)?)?,
        })
    }

    /// What is tracked inside `folder`, which is the repository's root or lies in it.
    pub(super) fn below(&self, folder: &Path) -> Vec<Tracked> {
        let Some(file) = &self.file else {
            return Vec::new();
        };
        // The index has paths from the root, with `/` on every system.
        let mut prefix = Vec::new();
        for part in paths::relative(folder, &self.root).components() {
            prefix.extend_from_slice(part.as_os_str().as_encoded_bytes());
            prefix.push(b'/');
        }
        let mut tracked = Vec::new();
        let entries = file.prefixed_entries(prefix.as_slice().into());
        for entry in entries.unwrap_or_default() {
            let relative = path_of(&entry.path(file)[prefix.len()..]);
            if relative.components().all(is_ordinary) {
                tracked.push(Tracked {
                    path: folder.join(relative),
                    is_submodule: entry.mode.is_submodule(),
                });
            }
        }
        tracked
    }
}

/// `None` if the repository has no index yet.
fn read_index(git_folder: &Path) -> io::Result<Option<File>> {
    let path = git_folder.join("index");
    if !is_plain_file(&path)? {
        return Ok(None);
    }
    // git does not verify the checksum when it reads, and that would double the time.
    let skip_checksum = true;
    let options = Options {
        thread_limit: Some(1),
        ..Options::default()
    };
    match File::at(path, hash_kind(git_folder)?, skip_checksum, options) {
        Ok(file) => Ok(Some(file)),
        Err(error) => Err(io::Error::other(format!("git's index is damaged: {error}"))),
    }
}

/// git never writes any other kind of path, but a forged index could name a private file.
fn is_ordinary(part: Component) -> bool {
    matches!(part, Component::Normal(name) if name != ".git")
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    Path::new(&*String::from_utf8_lossy(bytes))
        .components()
        .collect()
}

/// In a worktree or submodule, `.git` is a file that names the folder with git's data.
fn git_folder(root: &Path) -> io::Result<PathBuf> {
    let dot_git = root.join(".git");
    let text = read_if_plain_file(&dot_git)?;
    match text.trim_ascii().strip_prefix(b"gitdir:") {
        Some(named) => Ok(root.join(path_of(named.trim_ascii()))),
        None => Ok(dot_git),
    }
}

/// The index does not say how long its hashes are. The configuration, which worktrees share, does.
fn hash_kind(git_folder: &Path) -> io::Result<Kind> {
    let named = read_if_plain_file(&git_folder.join("commondir"))?;
    let shared_folder = git_folder.join(path_of(named.trim_ascii()));
    let config = read_if_plain_file(&shared_folder.join("config"))?;
    for line in String::from_utf8_lossy(&config).lines() {
        if let Some((key, value)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("objectformat")
            && value.contains("sha256")
        {
            return Ok(Kind::Sha256);
        }
    }
    Ok(Kind::Sha1)
}

/// Opening anything else, such as a pipe, could wait for ever.
fn is_plain_file(path: &Path) -> io::Result<bool> {
    match path.metadata() {
        Ok(metadata) => Ok(metadata.is_file()),
        Err(error) if paths::is_absence(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Anything else, and a file that is missing, reads as empty.
fn read_if_plain_file(path: &Path) -> io::Result<Vec<u8>> {
    if is_plain_file(path)? {
        fs::read(path)
    } else {
        Ok(Vec::new())
    }
}
