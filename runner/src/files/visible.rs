//! Works out, from a listing of the visible files, what the jail must grant: [`Visible::survey`].

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::{listing::Listed, paths};

/// The files of a checkout that documents may see.
#[derive(Debug, Default)]
pub(super) struct Visible {
    /// The plain files, and the links that lead to one of them.
    pub(super) files: BTreeSet<PathBuf>,
    /// The fewest paths that cover those files and no others.
    pub(super) cover: Vec<PathBuf>,
}

impl Visible {
    /// `entries` are all that is visible below `root`, with the folders and `root` itself.
    pub(super) fn survey(root: &Path, entries: &[Listed]) -> Self {
        Self {
            cover: cover(root, entries),
            files: files(entries),
        }
    }
}

fn files(entries: &[Listed]) -> BTreeSet<PathBuf> {
    let mut plain_files = Vec::new();
    for entry in entries {
        if entry.kind.is_file() {
            plain_files.push(entry.path.clone());
        }
    }
    // A set is much quicker to build all at once than an entry at a time.
    let mut files = BTreeSet::from_iter(plain_files);
    for entry in entries {
        if entry.kind.is_symlink()
            && let Ok(real) = entry.path.canonicalize()
            && files.contains(&real)
        {
            files.insert(entry.path.clone());
        }
    }
    files
}

/// Landlock can only grant a folder whole, so one with anything invisible in it is granted an
/// entry at a time. A link needs no grant: the kernel checks what it leads to.
fn cover(root: &Path, entries: &[Listed]) -> Vec<PathBuf> {
    let partial = partly_visible_folders(root, entries);
    let mut cover = Vec::new();
    for Listed { path, kind } in entries {
        let is_topmost =
            !partial.contains(path.as_path()) && partial.contains(paths::folder_of(path));
        if is_topmost && (kind.is_dir() || kind.is_file()) {
            cover.push(path.clone());
        }
    }
    cover
}

/// The folders that have something invisible in them, at any depth.
fn partly_visible_folders<'e>(root: &Path, entries: &'e [Listed]) -> HashSet<&'e Path> {
    let mut visible_counts: HashMap<&Path, usize> = HashMap::new();
    for Listed { path, kind } in entries {
        if kind.is_dir() || kind.is_file() || kind.is_symlink() {
            *visible_counts.entry(paths::folder_of(path)).or_default() += 1;
        }
    }

    let mut partial = HashSet::new();
    for Listed { path: folder, kind } in entries {
        if !kind.is_dir() {
            continue;
        }
        let visible_count = visible_counts.get(folder.as_path()).copied().unwrap_or(0);
        let is_all_visible = match folder.read_dir() {
            Ok(all) => all.count() == visible_count,
            Err(_) => false,
        };
        // dtrun itself, or a build, may yet make something hidden at the root.
        if folder == root || !is_all_visible {
            partial.extend(
                folder
                    .ancestors()
                    .take_while(|above| above.starts_with(root)),
            );
        }
    }
    partial
}
