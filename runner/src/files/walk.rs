//! Lists a folder as git sees it: what is tracked, and what is neither tracked nor ignored.
//!
//! [`Walker::walk`] first follows the ignore rules, and then adds what git tracks in spite of them.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
};

use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;

use super::{
    git_index::GitIndex,
    listing::{Listed, Listing, Unreadable},
    paths,
};

/// Whether a walk takes the names that start with a dot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    Take,
    Leave,
}

/// Walks folders, and reads each repository's index only once.
#[derive(Debug, Default)]
pub(crate) struct Walker {
    /// By the root of their repository.
    indexes: Mutex<HashMap<PathBuf, Arc<GitIndex>>>,
}

/// What git's ignore rules leave of a folder.
struct NotIgnored {
    listing: Listing,
    /// The repositories that lie in the folder. Each has an index of its own.
    nested_repositories: Vec<PathBuf>,
}

impl Walker {
    /// Lists a folder. git's own folder is left out, and so is what is untracked in a build folder.
    pub(crate) fn walk(&self, folder: &Path, hidden: Hidden) -> Listing {
        let NotIgnored {
            mut listing,
            nested_repositories,
        } = not_ignored(folder, hidden);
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
        let mut indexes = self.indexes.lock();
        if let Some(known) = indexes.get(repository) {
            return Ok(known.clone());
        }
        let index = Arc::new(GitIndex::open(repository)?);
        indexes.insert(repository.to_owned(), index.clone());
        Ok(index)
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
/// `real_folders` are the steps that have been added before, which need no second look.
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

fn not_ignored(folder: &Path, hidden: Hidden) -> NotIgnored {
    // Outside a repository a `.gitignore` still counts, but not one above the folder.
    let in_repository = paths::above(folder, ".git").is_some();
    let mut builder = WalkBuilder::new(folder);
    builder
        .hidden(false)
        .ignore(false)
        .require_git(in_repository)
        .parents(in_repository)
        .filter_entry(move |entry| is_kept(entry, hidden));

    let (sender, results) = mpsc::channel();
    builder.build_parallel().run(|| {
        Box::new(|result| {
            // This looks at the disk, so it is done on the walker's threads.
            let is_repository =
                matches!(&result, Ok(entry) if entry.depth() > 0 && is_folder_with(entry, ".git"));
            sender
                .send((result, is_repository))
                .expect("the receiver outlives the walk");
            WalkState::Continue
        })
    });

    let mut listing = Listing::default();
    let mut nested_repositories = Vec::new();
    for (result, is_repository) in results.try_iter() {
        match result {
            Ok(entry) => {
                if is_repository {
                    nested_repositories.push(entry.path().to_owned());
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
    NotIgnored {
        listing,
        nested_repositories,
    }
}

fn is_kept(entry: &DirEntry, hidden: Hidden) -> bool {
    let name = entry.file_name();
    // The walker's own rule for hidden files would let a `.gitignore` bring one back.
    if name == ".git" || (hidden == Hidden::Leave && paths::is_hidden_name(name)) {
        return false;
    }
    // cargo and other tools mark their build folders with this file.
    !is_folder_with(entry, "CACHEDIR.TAG")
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
