//! Small questions about paths, answered from their text alone.

use std::{
    ffi::OsStr,
    path::{Component, Path, PathBuf},
};

/// The path without `.` and `..`.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                result.pop();
            }
            _ => result.push(part),
        }
    }
    result
}

/// The way from the folder `base` to `path`. Both are absolute and normalized.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let pairs = path.components().zip(base.components());
    let shared = pairs.take_while(|(own, other)| own == other).count();
    let mut way = PathBuf::new();
    for _ in base.components().skip(shared) {
        way.push(Component::ParentDir);
    }
    way.extend(path.components().skip(shared));
    way
}

/// Whether its extension is one of these, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(own) = path.extension() else {
        return false;
    };
    extensions
        .iter()
        .any(|extension| own.eq_ignore_ascii_case(extension))
}

/// Whether it is named as a Markdown file.
pub fn is_markdown(path: &Path) -> bool {
    has_extension(path, &["md", "markdown", "mdx"])
}

/// Whether it is named as a Rust source file.
pub fn is_rust(path: &Path) -> bool {
    has_extension(path, &["rs"])
}

/// Whether a file or folder of this name is hidden, as `.git` is.
pub fn is_hidden_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The folder that a file is in.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
