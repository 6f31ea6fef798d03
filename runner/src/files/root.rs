//! Finds where a checkout starts, in [`root_of`].

use std::path::Path;

use super::paths;

/// The root of the checkout that a folder lies in, and whether anything marks it as one.
///
/// It is the git repository, else the workspace, else the package, else the book. If there is none
/// of those, it is the folder itself, unmarked.
pub(crate) fn root_of(folder: &Path) -> (&Path, bool) {
    match marked_root(folder) {
        Some(root) => (root, true),
        None => (folder, false),
    }
}

fn marked_root(folder: &Path) -> Option<&Path> {
    if let Some(repository) = paths::above(folder, ".git") {
        return Some(repository);
    }
    for above in folder.ancestors() {
        if is_workspace_root(above) {
            return Some(above);
        }
    }
    paths::above(folder, "Cargo.toml").or_else(|| paths::above(folder, "book.toml"))
}

/// This goes by the manifest's text, since the root must be known before cargo may be run.
fn is_workspace_root(folder: &Path) -> bool {
    // cargo reports a manifest that cannot be read, if the run needs it.
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    manifest
        .trim_start_matches('\u{feff}')
        .lines()
        .any(|line| line.trim_start().starts_with("[workspace"))
}
