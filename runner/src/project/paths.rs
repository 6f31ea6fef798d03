//! Small questions about paths.

use std::{
    ffi::OsStr,
    io,
    path::{Component, Path, PathBuf},
};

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
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    has_extension(path, &["md", "markdown", "mdx"])
}

pub(crate) fn is_rust(path: &Path) -> bool {
    has_extension(path, &["rs"])
}

pub(crate) fn is_hidden_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The folder that a file is in.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Whether anything has this name. A link that leads nowhere counts, so that reading it is an error
/// and it is not taken for a file that was never there.
pub(crate) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether an error only says that there is no such file.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// The nearest folder, from `start` upwards, that holds `name`.
pub(crate) fn above<'p>(start: &'p Path, name: &str) -> Option<&'p Path> {
    start
        .ancestors()
        .find(|folder| is_present(&folder.join(name)))
}
