//! Lists the Markdown and Rust files that a run did not select, without reading them.
//! [`Candidates::find`] is the way in.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use crate::{
    Error,
    files::paths,
    workspace::{
        collect::{
            Collection,
            rust_sources::RustSource,
            sources::{self, Contents},
        },
        project::Project,
    },
};

/// The files that were not selected, before anything is known of what they hold.
#[derive(Default)]
pub(super) struct Candidates {
    pub(super) markdown: Vec<PathBuf>,
    pub(super) rust: Vec<PathBuf>,
    /// The folders that could not be listed.
    pub(super) unreadable: BTreeSet<PathBuf>,
}

impl Candidates {
    /// Searches the folders that a run with no path is about.
    pub(super) fn find(
        project: &mut Project,
        collection: &Collection,
        rust: &[RustSource],
    ) -> Result<Self, Error> {
        let mut seen = selected_files(collection, rust);
        let library_folders = library_folders(rust);
        let chosen_members = chosen_members(project)?;

        let mut candidates = Self::default();
        for home in sources::home_folders(project)? {
            let contents = Contents::of(project, &home.path, &home.settings)?;
            for fault in contents.unreadable {
                candidates.unreadable.insert(fault.path);
            }
            for file in contents.files {
                let path = if file.is_link {
                    file.path.canonicalize().unwrap_or(file.path)
                } else {
                    file.path
                };
                let is_markdown = paths::is_markdown(&path);
                let is_source = is_markdown
                    || (paths::is_rust(&path) && !is_in_library(&library_folders, &path));
                if !is_source || !seen.insert(path.clone()) || home.settings.excludes(&path) {
                    continue;
                }
                // Another member's files do not count against those that flags have chosen.
                if let Some(chosen) = &chosen_members
                    && let Some(member) = project.member_around(&path)
                    && !chosen.contains(&member.folder)
                {
                    continue;
                }
                if !may_be_read(project, &path) {
                    continue;
                }
                if is_markdown {
                    candidates.markdown.push(path);
                } else {
                    candidates.rust.push(path);
                }
            }
        }
        Ok(candidates)
    }
}

/// The folders of the selected members, if it was flags that selected them.
fn chosen_members(project: &Project) -> Result<Option<Vec<PathBuf>>, Error> {
    let mut folders = Vec::new();
    for member in project.selected()? {
        folders.push(member.folder.clone());
    }
    let flags = &project.host.config.cargo;
    if flags.workspace || !flags.packages.is_empty() || !flags.exclude.is_empty() {
        Ok(Some(folders))
    } else {
        Ok(None)
    }
}

/// Nobody named the file, so it is read only if it is in the checkout and not off limits there.
fn may_be_read(project: &Project, file: &Path) -> bool {
    file.starts_with(&project.own_checkout().root) && !sources::is_off_limits(project, file)
}

/// The files that the run has read as sources, or as parts of them.
fn selected_files(collection: &Collection, rust: &[RustSource]) -> HashSet<PathBuf> {
    let mut files = HashSet::new();
    for page in &collection.pages {
        files.insert(page.file.path.as_path());
        files.extend(page.included_files());
    }
    for selected in &collection.entries {
        for block in selected.wanted_blocks() {
            files.insert(&block.fence.at.file.path);
        }
    }
    let mut library_files = HashSet::new();
    for source in rust {
        files.insert(&source.path);
        if source.is_library
            && let Some(member) = source.member()
        {
            for (_, library) in collection.builds.docs(member) {
                for file in &library.files {
                    if paths::is_rust(file) && file.starts_with(&source.path) {
                        library_files.insert(file.clone());
                    }
                }
            }
        }
    }
    // A file that was reached through a link is known by its real path as well.
    let real_paths: Vec<_> = files
        .par_iter()
        .filter_map(|file| file.canonicalize().ok())
        .collect();
    files
        .into_iter()
        .map(Path::to_owned)
        .chain(real_paths)
        .chain(library_files)
        .collect()
}

/// The `src` folders that hold a selected library and no `main.rs`. A file there that the compiler
/// did not read is under a `cfg` that is off, and its doc comments are selected wherever it is on.
fn library_folders(rust: &[RustSource]) -> HashSet<PathBuf> {
    let mut folders = HashSet::new();
    for source in rust {
        let folder = source.package_context.folder.join("src");
        if source.is_library && folder.starts_with(&source.path) && !folder.join("main.rs").exists()
        {
            folders.insert(folder);
        }
    }
    folders
}

/// Whether a file is below one of the [`library_folders`], and not among its binaries.
fn is_in_library(library_folders: &HashSet<PathBuf>, file: &Path) -> bool {
    file.ancestors()
        .any(|folder| library_folders.contains(folder) && !file.starts_with(folder.join("bin")))
}
