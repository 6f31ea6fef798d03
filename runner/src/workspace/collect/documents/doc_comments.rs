//! Finds the blocks in the docs of items, and decides which of them were asked for. [`read`] is the
//! way in.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use dtrun_document::markdown::{self, Block};
use rayon::prelude::*;

use super::{Reading, context, items::DocumentedItem, paths_of};
use crate::{
    Problem,
    files::paths,
    workspace::collect::{Lines, Page, SelectedDocument, rust_sources::RustSource},
};

/// Says which parts of an item's docs were asked for. A library gives all its items, though a source
/// may be only one of its files or folders.
struct Selection<'a> {
    sources: &'a [RustSource],
    /// The files that are checked as pages, and so not again where an item includes them.
    pages: HashSet<PathBuf>,
    /// The folder that the paths in problems are relative to.
    cwd: &'a Path,
}

/// Reads the items' docs, and gives them in the order of their packages, files and places.
pub(super) fn read(
    items: Vec<DocumentedItem>,
    sources: &[RustSource],
    pages: &[Page],
    cwd: &Path,
) -> Vec<Reading> {
    let mut selection = Selection {
        sources,
        pages: HashSet::new(),
        cwd,
    };
    for page in pages {
        selection.pages.extend(paths_of(&page.file.path));
    }
    let mut readings: Vec<_> = items
        .into_par_iter()
        .filter_map(|item| read_item(item, &selection))
        .collect();
    readings.sort_by_cached_key(|Reading { selected, .. }| {
        let first_block = selected.document.blocks.first();
        (selected.package_context.id, first_block.map(place_of))
    });
    drop_repeats(&mut readings);
    readings
}

/// `None` if no part of the docs lies in a file.
fn read_item(item: DocumentedItem, selection: &Selection) -> Option<Reading> {
    let file = item.docs.text.first_position()?.file;
    let context = context::of_item(item.package_context, &item.docs);
    let (document, mut problems) = markdown::read(file, &item.docs.text, context);
    problems.retain(|problem| selection.takes_problem(&item, problem));
    let mut wanted = Vec::new();
    for block in &document.blocks {
        wanted.push(selection.takes_block(&item, block));
    }
    let selected = SelectedDocument {
        document,
        package_context: item.package_context.clone(),
        platforms: Some(item.platforms),
        wanted,
    };
    Some(Reading { selected, problems })
}

impl Selection<'_> {
    fn takes_block(&self, item: &DocumentedItem, block: &Block) -> bool {
        let file = &block.fence.at.file.path;
        !self.pages.contains(file)
            && self
                .sources
                .iter()
                .any(|source| asks_for(source, item, file) && source.lines.takes(block))
    }

    /// A problem is reported if its file was asked for, whichever lines were.
    fn takes_problem(&self, item: &DocumentedItem, problem: &Problem) -> bool {
        let file = paths::normalized(&self.cwd.join(&problem.location.file));
        !self.pages.contains(&file)
            && self
                .sources
                .iter()
                .any(|source| asks_for(source, item, &file))
    }
}

/// Whether a source asks for the part of an item's docs that lies in `file`.
fn asks_for(source: &RustSource, item: &DocumentedItem, file: &Path) -> bool {
    let written_in = &item.docs.written_in;
    if source.is_library {
        let package_context = &source.package_context;
        let is_written_there =
            source.path == package_context.folder || written_in.starts_with(&source.path);
        package_context.id == item.package_context.id
            && is_written_there
            && !package_context.settings.excludes(file)
    } else {
        // A file that is asked for whole brings along what its items include.
        source.path == file || (source.path == *written_in && source.lines == Lines::All)
    }
}

/// A Markdown file that several items include is checked once.
fn drop_repeats(readings: &mut [Reading]) {
    let mut seen = HashSet::new();
    for Reading { selected, .. } in readings {
        for (block, wanted) in selected.document.blocks.iter().zip(&mut selected.wanted) {
            if !paths::is_markdown(&block.fence.at.file.path) {
                continue;
            }
            let key = (
                selected.package_context.id,
                place_of(block),
                selected.platforms.clone(),
            );
            let is_first = seen.insert(key);
            if !is_first {
                *wanted = false;
            }
        }
    }
}

/// Where a block starts. Places are ordered by file, and then by offset.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    file: PathBuf,
    offset: usize,
}

fn place_of(block: &Block) -> Place {
    Place {
        file: block.fence.at.file.path.clone(),
        offset: block.fence.at.offset,
    }
}
