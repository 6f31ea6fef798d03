//! Lists the Markdown and Rust files that a run did not select, without reading them.
//! [`Candidates::find`] is the way in.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;

use crate::{
    Error,
    files::{Checkout, paths},
    workspace::{
        collect::{
            Collection,
            rust_sources::RustSource,
            sources::{self, Contents, NamedFolder},
        },
        project::Project,
        settings::Settings,
    },
};

/// A file that was not selected.
pub(super) struct Candidate {
    pub(super) path: PathBuf,
    /// The checkout that it lies in.
    pub(super) checkout: Arc<Checkout>,
}

/// The files that were not selected, before anything is known of what they hold.
#[derive(Default)]
pub(super) struct Candidates {
    pub(super) markdown: Vec<Candidate>,
    pub(super) rust: Vec<Candidate>,
    /// The folders that could not be listed.
    pub(super) unreadable: BTreeSet<PathBuf>,
}

/// The state of one search.
struct Search {
    /// The files that are selected, or are candidates already.
    seen: HashSet<PathBuf>,
    library_folders: HashSet<PathBuf>,
    chosen_members: Option<Vec<PathBuf>>,
    found: Candidates,
}

/// How a folder came to be searched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    /// The run has no path, and is about this folder.
    Home,
    /// The command line names it, so all its Markdown is selected.
    Named,
}

impl Candidates {
    /// Searches the folders that were `named`, or those that a run with no path is about.
    pub(super) fn find(
        project: &mut Project,
        collection: &Collection,
        rust: &[RustSource],
        named: &[NamedFolder],
    ) -> Result<Self, Error> {
        let has_path = !project.host.config.sources.is_empty();
        if has_path && named.is_empty() {
            return Ok(Self::default());
        }
        let mut search = Search {
            seen: selected_files(collection, rust),
            library_folders: library_folders(project, rust),
            chosen_members: chosen_members(project)?,
            found: Self::default(),
        };
        for folder in named {
            search.add_folder(project, &folder.path, &folder.settings, Reason::Named)?;
        }
        if !has_path {
            for home in sources::home_folders(project)? {
                search.add_folder(project, &home.path, &home.settings, Reason::Home)?;
            }
        }
        Ok(search.found)
    }
}

impl Search {
    fn add_folder(
        &mut self,
        project: &mut Project,
        folder: &Path,
        settings: &Arc<Settings>,
        reason: Reason,
    ) -> Result<(), Error> {
        let checkout = match reason {
            Reason::Home => project.own_checkout().clone(),
            Reason::Named => project.checkout(folder)?,
        };
        let contents = Contents::of(project, folder, settings)?;
        for fault in contents.unreadable {
            self.found.unreadable.insert(fault.path);
        }
        for file in contents.files {
            let path = if file.is_link {
                file.path.canonicalize().unwrap_or(file.path)
            } else {
                file.path
            };
            let is_markdown = reason == Reason::Home && paths::is_markdown(&path);
            let is_source = is_markdown
                || (paths::is_rust(&path) && !is_in_library(&self.library_folders, &path));
            if !is_source || !self.seen.insert(path.clone()) || settings.excludes(&path) {
                continue;
            }
            // Another member's files do not count against those that flags have chosen.
            if let Some(chosen) = &self.chosen_members
                && let Some(member) = project.member_around(&path)
                && !chosen.contains(&member.folder)
            {
                continue;
            }
            // A file that nobody asked for is read only if it is not off limits.
            let is_asked_for = reason == Reason::Named && !file.is_link;
            if !path.starts_with(&checkout.root)
                || (!is_asked_for && sources::is_off_limits(project, &path))
            {
                continue;
            }
            let candidate = Candidate {
                path,
                checkout: checkout.clone(),
            };
            if is_markdown {
                self.found.markdown.push(candidate);
            } else {
                self.found.rust.push(candidate);
            }
        }
        Ok(())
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

/// The files that the run has read as sources, or as parts of them.
fn selected_files(collection: &Collection, rust: &[RustSource]) -> HashSet<PathBuf> {
    let mut files = HashSet::new();
    for page in &collection.pages {
        files.insert(page.file.path.as_path());
        files.extend(page.included_files());
    }
    for selected in &collection.documents {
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

/// The selected folders of a `src` that holds only a library. A file there that the compiler did not
/// read is under a `cfg` that is off, and its doc comments are selected wherever it is on.
fn library_folders(project: &Project, rust: &[RustSource]) -> HashSet<PathBuf> {
    let mut folders = HashSet::new();
    for source in rust {
        let package = &source.package_context.folder;
        let src = package.join("src");
        if !source.is_library || !has_only_library_in_src(project, package) {
            continue;
        }
        if src.starts_with(&source.path) {
            folders.insert(src);
        } else if !source.path.starts_with(src.join("bin")) {
            folders.insert(source.path.clone());
        }
    }
    folders
}

/// Whether no program of the package in that folder starts in its `src`, other than in `src/bin`.
pub(super) fn has_only_library_in_src(project: &Project, package: &Path) -> bool {
    let src = package.join("src");
    let binaries = src.join("bin");
    project.member_around(package).is_some_and(|member| {
        !member
            .program_roots()
            .any(|root| root.starts_with(&src) && !root.starts_with(&binaries))
    })
}

/// Whether a file is below one of the [`library_folders`], and not among its binaries.
fn is_in_library(library_folders: &HashSet<PathBuf>, file: &Path) -> bool {
    file.ancestors()
        .any(|folder| library_folders.contains(folder) && !file.starts_with(folder.join("bin")))
}
