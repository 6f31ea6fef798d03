//! The temporary folders of one run, and the removal of what killed runs left.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

const LOCK: &str = "lock";

/// One run's private folder, removed on drop. It holds a lock that the kernel releases however
/// the process ends, which tells later runs that the folder is litter.
#[derive(Debug)]
pub struct WorkDir {
    root: Folder,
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
        let litter: Vec<_> = fs::read_dir(&parent)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| {
                path.is_dir()
                    && File::open(path.join(LOCK)).map_or(true, |lock| lock.try_lock().is_ok())
            })
            .map(Folder)
            .collect();
        let root = Folder(
            tempfile::Builder::new()
                .prefix("run")
                .tempdir_in(&parent)?
                .keep(),
        );
        let lock = File::create(root.path().join(LOCK))?;
        lock.lock()?;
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
        let path = self
            .root
            .path()
            .join(self.next.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir(&path)?;
        Ok(Folder(path))
    }
}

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
    if !metadata.is_dir() || metadata.uid() != user || metadata.mode() & 0o022 != 0 {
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
        if fs::remove_dir(&self.0).is_err() && fs::remove_dir_all(&self.0).is_err() {
            open_up(&self.0);
            // What still remains is swept up by a later run.
            let _ = fs::remove_dir_all(&self.0);
        }
    }
}

/// A program can make folders that its own user may not enter.
fn open_up(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        #[cfg(unix)]
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        pending.extend(
            entries
                .filter(|e| e.file_type().is_ok_and(|t| t.is_dir()))
                .map(|e| e.path()),
        );
    }
}
