//! Small questions about files and folders, which the whole crate asks.

use std::{
    ffi::OsStr,
    fmt::Write,
    path::{Path, PathBuf},
    time::SystemTime,
};

use cap_std::fs::Dir;

use crate::Error;

/// Text that changes whenever one of these files is rewritten, appears or goes.
pub fn stamp<P: AsRef<Path>>(files: impl IntoIterator<Item = P>) -> String {
    let mut stamp = String::new();
    for file in files {
        let file = file.as_ref();
        // Writing to a string cannot fail.
        let _ = writeln!(stamp, "{} {:?}", file.display(), version(file));
    }
    stamp
}

/// What tells one version of a file from another, without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileVersion {
    size: u64,
    /// Not every file system records this.
    modified: Option<SystemTime>,
}

/// The version of a file, or `None` if there is no such file.
pub(crate) fn version(file: &Path) -> Option<FileVersion> {
    let metadata = file.metadata().ok()?;
    Some(FileVersion {
        size: metadata.len(),
        modified: metadata.modified().ok(),
    })
}

/// The entries of a folder, sorted. A folder that cannot be read has none.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(listing) = folder.read_dir() else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in listing.filter_map(Result::ok) {
        paths.push(entry.path());
    }
    paths.sort();
    paths
}

/// The last part of a path. It is empty if there is none, or if it is not UTF-8.
pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// Whether a path ends in one of these extensions, which are given without their dot.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    match path.extension().and_then(OsStr::to_str) {
        Some(extension) => extensions.contains(&extension),
        None => false,
    }
}

/// Opens a folder that a jailed tool has written, so that no link it planted leads outside.
pub(crate) fn confined_folder(folder: &Path) -> Result<Dir, Error> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority()).map_err(Error::io(folder))
}
