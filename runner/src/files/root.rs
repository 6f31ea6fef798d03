//! Finds where a checkout starts, in [`root_of`], and what marks a book that has no `book.toml`.

use std::path::Path;

use dtrun_document::input_limits::FILE_BYTES;
use mdbook_summary::SummaryItem;

use super::paths;

/// Where mdBook looks for the table of contents, unless a `book.toml` says otherwise.
pub(crate) const DEFAULT_SUMMARY: &str = "src/SUMMARY.md";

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
    if let Some(root) = paths::above(folder, "Cargo.toml") {
        return Some(root);
    }
    if let Some(root) = paths::above(folder, "book.toml") {
        return Some(root);
    }
    // A stray summary must not make all that lies beside its `src` visible to the documents there.
    let book = paths::above(folder, DEFAULT_SUMMARY)?;
    let is_part_of_book = folder == book || folder.starts_with(book.join("src"));
    if is_part_of_book && is_book_without_settings(book) {
        Some(book)
    } else {
        None
    }
}

/// Whether a folder has no `book.toml`, but a table of contents where mdBook then looks for one.
/// Most Markdown parses as that, so it must also list a chapter that exists.
pub(crate) fn is_book_without_settings(folder: &Path) -> bool {
    let summary = folder.join(DEFAULT_SUMMARY);
    let may_be_read = summary
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() <= FILE_BYTES as u64);
    if !may_be_read || paths::is_present(&folder.join("book.toml")) {
        return false;
    }
    // A file that fails here is plain Markdown, and its faults are reported when it is read as that.
    let Ok(text) = std::fs::read_to_string(&summary) else {
        return false;
    };
    let Ok(parsed) = mdbook_summary::parse_summary(text.trim_start_matches('\u{feff}')) else {
        return false;
    };
    let mut pending = parsed.prefix_chapters;
    pending.extend(parsed.numbered_chapters);
    pending.extend(parsed.suffix_chapters);
    while let Some(item) = pending.pop() {
        let SummaryItem::Link(link) = item else {
            continue;
        };
        if let Some(file) = &link.location
            && paths::is_markdown(file)
            && paths::folder_of(&summary).join(file).is_file()
        {
            return true;
        }
        pending.extend(link.nested_items);
    }
    false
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
