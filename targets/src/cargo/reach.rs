//! Which files a trusted build lets the compiler of a block read.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{flags::Flags, messages::Messages};
use crate::{
    entries, file_name,
    toolchain::{tool_folders, which},
};

/// The files in `-L` folders that a linker may want. The folders are not granted whole, since a
/// build script often names the package's root.
pub(super) fn native_libraries(flags: &Flags, cwd: &Path, messages: &Messages) -> Vec<PathBuf> {
    let linked = messages
        .scripts
        .iter()
        .flat_map(|script| &script.linked_libs);
    let names: Vec<_> = linked
        .filter_map(|spec| spec.as_str().rsplit('=').next())
        .map(|name| format!("lib{name}."))
        .collect();
    let is_wanted = |folder: &Path, name: &str| {
        if folder.starts_with("/usr/lib") || folder.starts_with("/lib") {
            return names.iter().any(|prefix| name.starts_with(prefix));
        }
        let extension = name.rsplit('.').next().unwrap_or_default();
        !name.starts_with('.')
            && (name.contains(".so.")
                || ["a", "so", "o", "rlib", "rmeta", "x", "ld"].contains(&extension))
    };
    let folders = flags
        .search_folders()
        .filter(|(has_crates, _)| !has_crates)
        .map(|(_, folder)| cwd.join(folder));
    folders
        .flat_map(|folder| {
            entries(&folder)
                .into_iter()
                .filter(move |path| is_wanted(&folder, file_name(path)))
        })
        .collect()
}

pub(super) fn readable(
    flags: &Flags,
    cwd: &Path,
    messages: &Messages,
    native: &[PathBuf],
) -> Vec<PathBuf> {
    let mut paths: BTreeSet<PathBuf> = native.iter().cloned().collect();
    paths.extend(
        flags
            .search_folders()
            .filter(|(has_crates, _)| *has_crates)
            .map(|(_, folder)| cwd.join(folder)),
    );
    paths.extend(
        flags
            .externs()
            .map(|(_, path)| path)
            .chain(flags.linked_files())
            .map(|path| cwd.join(path)),
    );
    paths.extend(
        messages
            .scripts
            .iter()
            .map(|script| PathBuf::from(&script.out_dir)),
    );
    paths.extend(
        flags
            .linker()
            .and_then(which)
            .iter()
            .flat_map(|linker| tool_folders(linker)),
    );
    // A macro may read its own package's files. Packages from a registry hold nothing private.
    let published = messages
        .libraries
        .iter()
        .filter(|artifact| artifact.package_id.repr.starts_with("registry+"));
    paths.extend(
        published
            .filter_map(|artifact| artifact.manifest_path.parent())
            .map(PathBuf::from),
    );
    paths.into_iter().collect()
}
