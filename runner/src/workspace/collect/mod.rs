//! Gathers a run's documents. [`collect`] is the way in, and takes these steps:
//!
//! 1. [`sources`] finds the files, books and libraries that the run is about.
//! 2. [`pages`] reads the Markdown files, and [`rust_sources`] finds the package of the others.
//! 3. [`building`] has their libraries built. That comes before the documents, since only the
//!    compiler knows a library's docs, and which Markdown files are among them.
//! 4. [`documents`] reads each page and each item's docs in its dialect.
//! 5. [`unselected`] names the files that hold Rust blocks and were left out.

mod building;
mod documents;
mod lines;
mod pages;
mod rust_sources;
mod sources;
mod unselected;

use std::sync::Arc;

use dtrun_document::markdown::{Block, Document};
use dtrun_targets::Platform;

use self::{
    building::Builder,
    sources::{Source, Sources},
};
use crate::{
    Error, Problem,
    workspace::project::{Builds, PackageContext, Project},
};

pub(crate) use self::{lines::Lines, pages::Page};

/// A document, with where and how much of it is to be checked.
pub(crate) struct SelectedDocument {
    pub(crate) document: Document,
    pub(crate) package_context: Arc<PackageContext>,
    /// The platforms on which it exists, if not all: a doc comment is under its item's `cfg`.
    pub(crate) platforms: Option<Vec<Platform>>,
    /// For each block, whether it was asked for.
    pub(crate) wanted: Vec<bool>,
}

/// All that a run is to check, with the libraries that its blocks need.
pub(crate) struct Collection {
    /// The documents that have a block which was asked for: pages first, then doc comments.
    pub(crate) documents: Vec<SelectedDocument>,
    /// Every Markdown file that was read. One with no block still has links to check.
    pub(crate) pages: Vec<Page>,
    /// The contexts that builds were requested for, in the order of their ids.
    pub(crate) package_contexts: Vec<Arc<PackageContext>>,
    pub(crate) builds: Builds,
    /// Broken includes and builds, and warnings about fences.
    pub(crate) problems: Vec<Problem>,
    /// What was left out, each with the way to mend it.
    pub(crate) notes: Vec<String>,
}

impl SelectedDocument {
    /// The blocks that were asked for.
    pub(crate) fn wanted_blocks(&self) -> impl Iterator<Item = &Block> {
        self.document
            .blocks
            .iter()
            .zip(&self.wanted)
            .filter(|(_, wanted)| **wanted)
            .map(|(block, _)| block)
    }
}

/// Finds and reads what the project's configuration asks for. `announce` is told of slow work, such
/// as a build. A mistake in a document is an error, which lists all such mistakes.
pub(crate) fn collect(
    project: &mut Project,
    announce: &(dyn Fn(&str) + Sync),
) -> Result<Collection, Error> {
    let sources = Sources::find(project)?;
    let platforms = building::configured_platforms(project, &sources.list);

    let (doc_comments, markdown): (Vec<_>, Vec<_>) =
        sources.list.into_iter().partition(Source::is_doc_comments);
    let mut pages = pages::read(project, markdown)?;
    let rust = rust_sources::with_packages(project, doc_comments)?;

    let mut builder = Builder::new(project, &pages, &rust, announce);
    builder.build_for(&platforms)?;
    let mut documents = documents::read(project, &builder.builds, &mut pages, &rust)?;

    // Only the blocks can say which other platforms they want, and a library may have other docs there.
    let further = builder.requests_for_named_platforms(&documents.selected)?;
    if !further.is_empty() {
        builder.build_further(&further)?;
        documents = documents::read(project, &builder.builds, &mut pages, &rust)?;
    }

    let mut problems = documents.problems;
    for book in &sources.books {
        problems.extend_from_slice(&book.problems);
    }
    for page in &pages {
        problems.extend_from_slice(&page.chapter.problems);
    }
    problems.append(&mut builder.builds.problems);

    let mut collection = Collection {
        documents: documents.selected,
        pages,
        package_contexts: builder.package_contexts(),
        builds: builder.builds,
        problems,
        notes: sources.notes,
    };
    unselected::report(project, &mut collection, &rust, &sources.folders)?;
    Ok(collection)
}
