//! Reads each page and each item's docs in its dialect. [`read`] is the way in.

mod context;
mod doc_comments;
mod items;
mod loose_files;
mod mistakes;
mod pages;

use std::path::{Path, PathBuf};

use super::{Page, SelectedDocument, rust_sources::RustSource};
use crate::{
    Error, Problem,
    workspace::project::{Builds, Project},
};

/// The documents of a run.
#[derive(Default)]
pub(super) struct Documents {
    /// Those that have a block which was asked for.
    pub(super) selected: Vec<SelectedDocument>,
    /// The warnings about all that were read.
    pub(super) problems: Vec<Problem>,
}

/// One document, with what its reader had to say.
struct Reading {
    selected: SelectedDocument,
    problems: Vec<Problem>,
}

/// Reads the documents as they are in `builds`, and marks the pages that a library includes. Any
/// mistake in them is an error.
pub(super) fn read(
    project: &Project,
    builds: &Builds,
    pages: &mut [Page],
    rust: &[RustSource],
) -> Result<Documents, Error> {
    let loose_items = loose_files::items(builds, rust)?;
    let mut readings = pages::read(pages, builds, &loose_items);

    let mut items = items::in_libraries(builds, rust);
    items.extend(loose_items);
    readings.extend(doc_comments::read(items, rust, pages, &project.host.cwd));

    let mut documents = Documents::default();
    for Reading { selected, problems } in readings {
        documents.problems.extend(problems);
        if selected.wanted.contains(&true) {
            documents.selected.push(selected);
        }
    }
    mistakes::require_none(project, &documents, pages, rust)?;
    Ok(documents)
}

/// The paths by which a file is known: the one given, and its real one, in case that has a link in it.
fn paths_of(file: &Path) -> Vec<PathBuf> {
    let mut paths = vec![file.to_owned()];
    if let Ok(real) = file.canonicalize() {
        paths.push(real);
    }
    paths
}
