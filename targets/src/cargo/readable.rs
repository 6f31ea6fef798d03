//! Which files a trusted build lets the compiler of a block read. See [`readable_paths`].

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::messages::{Messages, linked_libraries};
use crate::{
    files::{entries, file_name},
    flags::Flags,
    tools::{find_program, tool_folders},
};

/// The files in `-L` folders that a linker may want. The folders are not granted whole, since a
/// build script often names the package's root.
pub(super) fn native_libraries(flags: &Flags, cwd: &Path, messages: &Messages) -> Vec<PathBuf> {
    let mut requested_prefixes = Vec::new();
    for script in &messages.scripts {
        for name in linked_libraries(script) {
            requested_prefixes.push(format!("lib{name}."));
        }
    }

    let mut libraries = Vec::new();
    for folder in flags.search_folders() {
        if folder.holds_crates {
            continue;
        }
        let folder = cwd.join(folder.path);
        // The system's folders hold thousands of libraries, so only the requested ones count there.
        let is_system_folder = folder.starts_with("/usr/lib") || folder.starts_with("/lib");
        for file in entries(&folder) {
            let name = file_name(&file);
            let is_wanted = if is_system_folder {
                requested_prefixes
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
            } else {
                is_linker_input(name)
            };
            if is_wanted {
                libraries.push(file);
            }
        }
    }
    libraries
}

/// Whether a file is named like a library, an object or a linker script.
fn is_linker_input(name: &str) -> bool {
    if name.starts_with('.') {
        return false;
    }
    let extension = name.rsplit('.').next().unwrap_or_default();
    name.contains(".so.") || ["a", "so", "o", "rlib", "rmeta", "x", "ld"].contains(&extension)
}

/// The files and folders that compiling with these flags reads, beyond the toolchain's. `native`
/// is what [`native_libraries`] gave.
pub(super) fn readable_paths(
    flags: &Flags,
    cwd: &Path,
    messages: &Messages,
    native: &[PathBuf],
) -> Vec<PathBuf> {
    let mut paths: BTreeSet<PathBuf> = native.iter().cloned().collect();
    for folder in flags.search_folders() {
        if folder.holds_crates {
            paths.insert(cwd.join(folder.path));
        }
    }
    for library in flags.externs() {
        paths.insert(cwd.join(library.file));
    }
    for file in flags.linked_files() {
        paths.insert(cwd.join(file));
    }
    for script in &messages.scripts {
        paths.insert(PathBuf::from(&script.out_dir));
    }
    if let Some(linker) = flags.linker().and_then(find_program) {
        paths.extend(tool_folders(&linker));
    }
    // A macro may read its own package's files. Packages from a registry hold nothing private.
    for artifact in &messages.libraries {
        if artifact.package_id.repr.starts_with("registry+")
            && let Some(folder) = artifact.manifest_path.parent()
        {
            paths.insert(PathBuf::from(folder));
        }
    }
    paths.into_iter().collect()
}
