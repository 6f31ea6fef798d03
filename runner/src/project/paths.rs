//! Arithmetic on paths, without asking the file system.

use std::path::{Component, Path, PathBuf};

/// The path without `.` and `..`.
pub(crate) fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            _ => result.push(part),
        }
    }
    result
}

/// The way from the folder `base` to `path`. Both are absolute and normalized.
pub(crate) fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    has_extension(path, &["md", "markdown"])
}

/// The nearest folder, from `start` upwards, that holds `name`.
pub(crate) fn above<'p>(start: &'p Path, name: &str) -> Option<&'p Path> {
    start.ancestors().find(|folder| folder.join(name).exists())
}
