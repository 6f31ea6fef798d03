//! The temporary folders of one run, and the removal of what killed runs left.
//!
//! [`WorkDir::create`] makes the run's folder, and [`WorkDir::folder`] one inside it for each job.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

/// The name of the lock file, both in the user's folder and in each run's.
const LOCK: &str = "lock";

/// One run's private folder, removed on drop. It holds a lock that the kernel releases however
/// the process ends, which tells later runs that the folder is litter.
#[derive(Debug)]
pub struct WorkDir {
    root: Folder,
    /// The number that names the next folder inside.
    next: AtomicU64,
    _lock: File,
}

impl WorkDir {
    /// Makes the folder in the system's temporary folder, and sweeps up after killed runs.
    pub fn create() -> io::Result<Self> {
        let parent = users_folder()?;
        // Without this, a sweep could take a new folder before its owner has locked it.
        let turn = File::create(parent.join(LOCK))?;
        turn.lock()?;
        let litter = abandoned_folders(&parent)?;
        let root = tempfile::Builder::new().prefix("run").tempdir_in(&parent)?;
        let root = Folder(root.keep());
        let lock = File::create(root.path().join(LOCK))?;
        lock.lock()?;
        // Removing the litter can take long, and other runs need not wait for it.
        drop(turn);
        drop(litter);
        Ok(Self {
            root,
            next: AtomicU64::new(0),
            _lock: lock,
        })
    }

    /// A new, empty folder inside.
    pub fn folder(&self) -> io::Result<Folder> {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        let path = self.root.path().join(number.to_string());
        fs::create_dir(&path)?;
        Ok(Folder(path))
    }
}

/// The folders in `parent` whose lock no process holds.
fn abandoned_folders(parent: &Path) -> io::Result<Vec<Folder>> {
    let mut abandoned = Vec::new();
    for entry in fs::read_dir(parent)?.flatten() {
        let path = entry.path();
        if path.is_dir() && !is_locked(&path) {
            abandoned.push(Folder(path));
        }
    }
    Ok(abandoned)
}

fn is_locked(folder: &Path) -> bool {
    match File::open(folder.join(LOCK)) {
        Ok(lock) => lock.try_lock().is_err(),
        Err(_) => false,
    }
}

/// The folder that holds all of this user's runs. Its name is easy to guess, so it is refused if
/// another user made it first or can write to it.
#[cfg(unix)]
fn users_folder() -> io::Result<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    let user = rustix::process::geteuid().as_raw();
    let path = std::env::temp_dir()
        .canonicalize()?
        .join(format!("dtrun-{user}"));
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&path)?;
    let metadata = fs::symlink_metadata(&path)?;
    let others_can_write = metadata.mode() & 0o022 != 0;
    if !metadata.is_dir() || metadata.uid() != user || others_can_write {
        return Err(io::Error::other(format!(
            "`{}` is not this user's own folder; remove it, or set TMPDIR",
            path.display()
        )));
    }
    Ok(path)
}

#[cfg(not(unix))]
fn users_folder() -> io::Result<PathBuf> {
    let path = std::env::temp_dir().join("dtrun");
    fs::create_dir_all(&path)?;
    Ok(path)
}

/// A folder that is removed on drop.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Most folders are left empty, and one call removes those.
        if fs::remove_dir(&self.0).is_err() && fs::remove_dir_all(&self.0).is_err() {
            open_up(&self.0);
            // What still remains is swept up by a later run.
            let _ = fs::remove_dir_all(&self.0);
        }
    }
}

/// Lets the user into every folder below `root`. A program can make folders that its own user may
/// not enter.
fn open_up(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        #[cfg(unix)]
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let Ok(entries) = fs::read_dir(folder) else {
            continue;
        };
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
}
