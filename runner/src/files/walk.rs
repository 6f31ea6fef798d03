//! Lists a folder as git sees it: what is tracked, and what is neither tracked nor ignored.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs::FileType,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError, mpsc},
};

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{git_index::GitIndex, paths};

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

/// Whether a walk takes the names that start with a dot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    Take,
    Leave,
}

/// Walks folders, and reads each repository's index only once.
#[derive(Debug, Default)]
pub(crate) struct Walker {
    indexes: Mutex<HashMap<PathBuf, Arc<GitIndex>>>,
}

impl Listing {
    /// All that lies in a folder, at any depth.
    pub(crate) fn below(&self, folder: &Path) -> &[Listed] {
        let with_separator = folder.join("");
        let prefix = with_separator.as_os_str();
        let rest = &self.entries[self
            .entries
            .partition_point(|entry| entry.path.as_os_str() < prefix)..];
        let is_inside = |entry: &Listed| {
            entry
                .path
                .as_os_str()
                .as_encoded_bytes()
                .starts_with(prefix.as_encoded_bytes())
        };
        &rest[..rest.partition_point(is_inside)]
    }

    pub(crate) fn contains(&self, path: &Path) -> bool {
        self.entries
            .binary_search_by(|entry| entry.path.as_os_str().cmp(path.as_os_str()))
            .is_ok()
    }

    fn sort(&mut self) {
        self.entries
            .sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        self.entries
            .dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
        self.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    }

    fn append(&mut self, mut other: Self) {
        self.entries.append(&mut other.entries);
        self.unreadable.append(&mut other.unreadable);
    }
}

impl Walker {
    /// Lists a folder. git's own folder is left out, and so is what is untracked in a build folder.
    pub(crate) fn walk(&self, folder: &Path, hidden: Hidden) -> Listing {
        let (mut listing, nested_repositories) = not_ignored(folder, hidden);
        let mut tracked = Listing::default();
        if let Some(repository) = paths::above(folder, ".git") {
            tracked.append(self.tracked_but_ignored(repository, folder, &listing, hidden));
        }
        for repository in &nested_repositories {
            tracked.append(self.tracked_but_ignored(repository, repository, &listing, hidden));
        }
        listing.append(tracked);
        listing.sort();
        listing
    }

    fn index(&self, repository: &Path) -> io::Result<Arc<GitIndex>> {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        if !indexes.contains_key(repository) {
            indexes.insert(repository.to_owned(), Arc::new(GitIndex::open(repository)?));
        }
        Ok(indexes[repository].clone())
    }

    /// What a repository tracks in `folder` and `known` lacks, with the folders on the way to it.
    fn tracked_but_ignored(
        &self,
        repository: &Path,
        folder: &Path,
        known: &Listing,
        hidden: Hidden,
    ) -> Listing {
        let mut found = Listing::default();
        let index = match self.index(repository) {
            Ok(index) => index,
            Err(error) => {
                found.unreadable.push(Unreadable {
                    path: repository.join(".git"),
                    why: error.to_string(),
                });
                return found;
            }
        };
        let mut real_folders = HashSet::new();
        for tracked in index.below(folder) {
            if known.contains(&tracked.path) {
                continue;
            }
            let relative = paths::relative(&tracked.path, folder);
            if hidden == Hidden::Leave && relative.iter().any(paths::is_hidden_name) {
                continue;
            }
            let is_folder = add_with_folders(&mut found, &mut real_folders, folder, &relative);
            if is_folder && tracked.is_submodule {
                found.append(self.walk(&tracked.path, hidden));
            }
        }
        found
    }
}

/// Adds each step of a path, and gives whether it ends in a folder. It stops at a step that has been
/// deleted, and at one that has become a link, which could lead out of the repository.
fn add_with_folders(
    listing: &mut Listing,
    real_folders: &mut HashSet<OsString>,
    base: &Path,
    relative: &Path,
) -> bool {
    let mut path = base.to_owned();
    for name in relative {
        path.push(name);
        if real_folders.contains(path.as_os_str()) {
            continue;
        }
        let kind = match path.symlink_metadata() {
            Ok(metadata) => metadata.file_type(),
            Err(error) => {
                if !paths::is_absence(&error) {
                    listing.unreadable.push(Unreadable {
                        path,
                        why: error.to_string(),
                    });
                }
                return false;
            }
        };
        listing.entries.push(Listed {
            path: path.clone(),
            kind,
        });
        if !kind.is_dir() {
            return false;
        }
        real_folders.insert(path.clone().into_os_string());
    }
    path != base
}

/// What git's ignore rules leave of a folder, and the repositories that lie in it.
fn not_ignored(folder: &Path, hidden: Hidden) -> (Listing, Vec<PathBuf>) {
    let keep = move |entry: &DirEntry| {
        // The walker's own rule would let a `.gitignore` bring a hidden file back.
        let is_left_out = hidden == Hidden::Leave && paths::is_hidden_name(entry.file_name());
        entry.file_name() != ".git" && !is_left_out && !is_folder_with(entry, "CACHEDIR.TAG")
    };
    let in_repository = paths::above(folder, ".git").is_some();
    let mut builder = WalkBuilder::new(folder);
    builder
        .hidden(false)
        .ignore(false)
        .require_git(in_repository)
        .parents(in_repository)
        .filter_entry(keep);

    let (sender, results) = mpsc::channel();
    builder.build_parallel().run(|| {
        Box::new(|result| {
            let is_repository =
                matches!(&result, Ok(entry) if entry.depth() > 0 && is_folder_with(entry, ".git"));
            sender
                .send((result, is_repository))
                .expect("the receiver outlives the walk");
            WalkState::Continue
        })
    });

    let (mut listing, mut repositories) = (Listing::default(), Vec::new());
    for (result, is_repository) in results.try_iter() {
        match result {
            Ok(entry) => {
                if is_repository {
                    repositories.push(entry.path().to_owned());
                }
                let kind = entry.file_type().expect("only standard input has no type");
                listing.entries.push(Listed {
                    path: entry.into_path(),
                    kind,
                });
            }
            Err(error) => listing.unreadable.extend(unreadable(folder, &error)),
        }
    }
    listing.sort();
    (listing, repositories)
}

fn is_folder_with(entry: &DirEntry, name: &str) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.path().join(name).exists()
}

/// `None` for a fault in a `.gitignore`. git passes over those too, and they can only add to a listing.
fn unreadable(folder: &Path, error: &ignore::Error) -> Option<Unreadable> {
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(folder, err),
        ignore::Error::WithPath { path, .. } if path.ends_with(".gitignore") => None,
        ignore::Error::WithPath { path, err } => unreadable(path, err),
        ignore::Error::Io(error) => Some(Unreadable {
            path: folder.to_owned(),
            why: error.to_string(),
        }),
        // The other kinds are about the patterns in ignore files, or about following links.
        _ => None,
    }
}
