//! Finds the blocks of the Markdown pages. [`read`] is the way in.
//!
//! A page that an item includes as its docs is read as rustdoc would read it, and not as plain Markdown.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{markdown, rust::doc_comments::ItemDocs};
use rayon::prelude::*;

use super::{Reading, context, items::DocumentedItem, paths_of};
use crate::{
    files::paths,
    workspace::{
        collect::{Page, SelectedDocument},
        project::{Builds, MANIFEST, may_include},
    },
};

/// For each Markdown file that is included as docs, the first item that includes it.
type Includers<'a> = HashMap<PathBuf, &'a ItemDocs>;

/// Reads the pages that have code, and sets [`Page::is_included`] on all.
pub(super) fn read(
    pages: &mut [Page],
    builds: &Builds,
    loose_items: &[DocumentedItem],
) -> Vec<Reading> {
    let mut includers = Includers::new();
    for library in builds.all_docs() {
        for docs in &library.items {
            add_includer(&mut includers, docs);
        }
    }
    for item in loose_items {
        add_includer(&mut includers, &item.docs);
    }
    pages
        .par_iter_mut()
        .filter_map(|page| read_page(page, &includers))
        .collect()
}

/// Records an item as the includer of each Markdown file that its docs are made of.
fn add_includer<'a>(includers: &mut Includers<'a>, docs: &'a ItemDocs) {
    let mut previous = None;
    for piece in docs.text.pieces() {
        let Some(origin) = &piece.origin else {
            continue;
        };
        // A file may give many pieces in a row, and finding its real path takes system calls.
        if previous.is_some_and(|file| Arc::ptr_eq(file, &origin.file)) {
            continue;
        }
        previous = Some(&origin.file);
        if paths::is_markdown(&origin.file.path) {
            for path in paths_of(&origin.file.path) {
                includers.entry(path).or_insert(docs);
            }
        }
    }
}

/// `None` if the page has no code.
fn read_page(page: &mut Page, includers: &Includers) -> Option<Reading> {
    // A chapter is read by its book's rules, whoever else includes it.
    let includer = match page.book {
        Some(_) => None,
        None => includers.get(&page.file.path),
    };
    let Some(code) = &page.code else {
        page.is_included = includer.is_some() || is_named_by_library(&page.file.path);
        return None;
    };
    page.is_included = includer.is_some();

    let package_context = code.package_context.clone();
    let context = if let Some(book) = &page.book {
        context::of_chapter(&package_context, book, &page.chapter.gaps)
    } else if let Some(docs) = includer {
        context::of_item(&package_context, docs)
    } else {
        context::of_page(&package_context)
    };
    let (document, problems) =
        markdown::read_scanned(page.file.clone(), code.scanned.clone(), context);
    let mut wanted = Vec::new();
    for block in &document.blocks {
        wanted.push(page.lines.takes(block));
    }
    let selected = SelectedDocument {
        document,
        package_context,
        platforms: None,
        wanted,
    };
    Some(Reading { selected, problems })
}

/// For a page with no code, nothing is built, and this guess only decides which links may name items.
fn is_named_by_library(page: &Path) -> bool {
    paths::above(page, MANIFEST).is_some_and(|package| may_include(package, page))
}
