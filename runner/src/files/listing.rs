//! A [`Listing`]: the result of walking a folder, sorted so that it can be searched.

use std::{
    fs::FileType,
    path::{Path, PathBuf},
};

/// A file, folder or symbolic link. Links are listed, and not followed.
#[derive(Debug, Clone)]
pub(crate) struct Listed {
    pub(crate) path: PathBuf,
    pub(crate) kind: FileType,
}

/// Something that could not be read, so that files may be missing from a listing.
#[derive(Debug, Clone)]
pub(crate) struct Unreadable {
    pub(crate) path: PathBuf,
    pub(crate) why: String,
}

/// A folder and all that lies in it.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// In the order of their paths' bytes, which is much quicker to sort by than their components.
    pub(crate) entries: Vec<Listed>,
    pub(crate) unreadable: Vec<Unreadable>,
}

impl Listed {
    /// What entries are sorted by.
    fn bytes(&self) -> &[u8] {
        bytes_of(&self.path)
    }
}

impl Listing {
    /// All that lies in a folder, at any depth.
    pub(crate) fn below(&self, folder: &Path) -> &[Listed] {
        // The separator keeps out the neighbours whose names only start alike.
        let with_separator = folder.join("");
        let prefix = bytes_of(&with_separator);
        let start = self.entries.partition_point(|entry| entry.bytes() < prefix);
        let rest = &self.entries[start..];
        let count = rest.partition_point(|entry| entry.bytes().starts_with(prefix));
        &rest[..count]
    }

    pub(crate) fn contains(&self, path: &Path) -> bool {
        self.entries
            .binary_search_by_key(&bytes_of(path), Listed::bytes)
            .is_ok()
    }

    /// Puts the entries in order, each once. They cannot be searched until then.
    pub(super) fn sort(&mut self) {
        self.entries.sort_by(|a, b| a.bytes().cmp(b.bytes()));
        self.entries.dedup_by(|a, b| a.bytes() == b.bytes());
        self.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    }

    pub(super) fn append(&mut self, mut other: Self) {
        self.entries.append(&mut other.entries);
        self.unreadable.append(&mut other.unreadable);
    }
}

fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
