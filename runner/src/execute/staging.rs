//! Finds the project's files that are copied into a run's scratch folder.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use crate::{
    files::{Checkout, glob},
    job::FileRequest,
};

/// A literal that names a folder with more files than this is taken to be a coincidence.
const MOST_IN_NAMED_FOLDER: usize = 1000;

/// Each copy's path in the scratch folder, with the file that it copies.
pub(super) type StagedFiles = BTreeMap<PathBuf, PathBuf>;

/// A way to look a name up in one folder.
type Search = fn(&Checkout, &Path, &str) -> StagedFiles;

pub(super) fn find(requests: &[FileRequest], checkout: &Checkout) -> StagedFiles {
    let mut staged = StagedFiles::new();
    for request in requests {
        for pattern in &request.patterns {
            staged.extend(in_first_folder(
                matching,
                checkout,
                &request.folders,
                pattern,
            ));
        }
        for literal in &request.literals {
            let files = in_first_folder(at_or_below, checkout, &request.folders, literal);
            if files.len() <= MOST_IN_NAMED_FOLDER {
                staged.extend(files);
            }
        }
    }
    staged
}

/// Whether an entry of `files=` would have anything copied.
pub(crate) fn lists_visible_file(checkout: &Checkout, folders: &[PathBuf], pattern: &str) -> bool {
    !in_first_folder(matching, checkout, folders, pattern).is_empty()
}

/// What `search` finds in the first of the folders where it finds anything.
fn in_first_folder(
    search: Search,
    checkout: &Checkout,
    folders: &[PathBuf],
    name: &str,
) -> StagedFiles {
    for folder in folders {
        let files = search(checkout, folder, name);
        if !files.is_empty() {
            return files;
        }
    }
    StagedFiles::new()
}

/// The visible files at or below a relative path.
fn at_or_below(checkout: &Checkout, folder: &Path, name: &str) -> StagedFiles {
    let mut files = StagedFiles::new();
    let mut path = folder.to_owned();
    for part in Path::new(name).components() {
        match part {
            Component::Normal(part) => path.push(part),
            Component::CurDir => {}
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return files,
        }
    }
    // Most literals are no paths, and asking the disk spares a walk of the whole checkout.
    if path == folder || !path.exists() {
        return files;
    }
    for file in checkout.visible_below(&path) {
        if let Ok(relative) = file.strip_prefix(folder) {
            files.insert(relative.to_owned(), file.to_owned());
        }
    }
    files
}

/// The visible files that a path or a glob names. A glob that is not valid names none.
fn matching(checkout: &Checkout, folder: &Path, pattern: &str) -> StagedFiles {
    if !pattern.contains(['*', '?', '[', '{']) {
        return at_or_below(checkout, folder, pattern);
    }
    let mut files = StagedFiles::new();
    let Ok(glob) = glob(pattern) else {
        return files;
    };
    for file in checkout.visible_below(folder) {
        if let Ok(relative) = file.strip_prefix(folder)
            && glob.is_match(relative)
        {
            files.insert(relative.to_owned(), file.to_owned());
        }
    }
    files
}
