//! An mdBook: its settings, its chapters, and the site that is built from them.
//!
//! [`Book::open`] reads `book.toml` and `SUMMARY.md`, and [`Book::chapter`] expands a chapter's includes.

mod additional;
mod built;
mod keys;
mod manifest;
mod preprocessors;
pub(crate) mod theme;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{
    markdown::include,
    text::{Edition, MappedText, SourceFile},
};
use mdbook_summary::SummaryItem;

use self::{built::ListedChapter, manifest::Manifest};
use crate::{
    Error, Problem,
    files::{Checkout, paths},
};

pub(crate) use built::{BuiltBook, SiteFile};
pub(crate) use dtrun_document::markdown::include::Chapter;

/// A book's settings. A folder that has this file is a book, though a book need not have it.
pub(crate) const MANIFEST: &str = "book.toml";

/// The table of contents, which lies in the folder of the chapters.
pub(crate) const SUMMARY: &str = "SUMMARY.md";

/// A book whose settings and table of contents have been read.
#[derive(Debug)]
pub(crate) struct Book {
    /// The folder of its chapters.
    pub(crate) source: PathBuf,
    /// The edition that `book.toml` names, if any.
    pub(crate) edition: Option<Edition>,
    /// The chapters that `SUMMARY.md` lists and that exist.
    pub(crate) chapters: Vec<PathBuf>,
    /// An error for each listed chapter that is missing or may not be read, and for each missing style
    /// or script.
    pub(crate) problems: Vec<Problem>,
    /// What `mdbook build` would write.
    pub(crate) site: BuiltBook,
}

impl Book {
    /// Opens the book in `folder`. With no `book.toml` there, it has mdBook's default settings.
    pub(crate) fn open(folder: &Path, checkout: &Checkout) -> Result<Self, Error> {
        let mut manifest = Manifest::default();
        let mut edition = None;
        let mut problems = Vec::new();
        if paths::is_present(&folder.join(MANIFEST)) {
            let file = checkout.load(&folder.join(MANIFEST))?;
            manifest = Manifest::parse(&file)?;
            edition = manifest.edition(&file)?;
            problems = additional::missing_files(&manifest, &file, checkout);
        }
        let source = paths::normalized(&folder.join(&manifest.book.src));
        let summary = checkout.load_visible(&source.join(SUMMARY))?;

        let mut listed = Vec::new();
        let mut chapters = Vec::new();
        for entry in read_summary(&summary)? {
            let file = paths::normalized(&source.join(&entry.file));
            if checkout.is_visible(&file) {
                chapters.push(file.clone());
            } else {
                problems.push(missing_chapter(&summary, &entry.file, &file));
            }
            listed.push(ListedChapter {
                title: entry.title,
                file,
            });
        }
        let site = BuiltBook::new(folder, &source, manifest, listed);
        Ok(Self {
            source,
            edition,
            chapters,
            problems,
            site,
        })
    }

    /// A chapter with its includes in place, unless the book has turned them off. They may read only
    /// visible files.
    pub(crate) fn chapter(&self, file: &Arc<SourceFile>, checkout: &Checkout) -> Chapter {
        if !self.site.has_includes {
            return as_written(file);
        }
        let load = |path: &Path| {
            checkout
                .load_visible(path)
                .map_err(|error| include::Unreadable {
                    exists: path.is_file(),
                    why: error.to_string(),
                })
        };
        include::expand(file, &load)
    }
}

/// The chapters in reading order, with their files as they are written.
fn read_summary(summary: &Arc<SourceFile>) -> Result<Vec<ListedChapter>, Error> {
    let parsed = match mdbook_summary::parse_summary(MappedText::of_file(summary).as_str()) {
        Ok(parsed) => parsed,
        Err(error) => {
            let mistake = Problem::error(summary.at(0).location(0), format!("{error:#}"));
            return Err(Error::Parse(vec![mistake]));
        }
    };
    // This is a stack with the next item on top, so that a chapter's own come before its successor.
    let mut pending = [
        parsed.prefix_chapters,
        parsed.numbered_chapters,
        parsed.suffix_chapters,
    ]
    .concat();
    pending.reverse();
    let mut listed = Vec::new();
    while let Some(item) = pending.pop() {
        // The other items are separators and the titles of parts.
        let SummaryItem::Link(link) = item else {
            continue;
        };
        pending.extend(link.nested_items.into_iter().rev());
        // A draft has no file.
        if let Some(file) = link.location {
            listed.push(ListedChapter {
                title: link.name,
                file,
            });
        }
    }
    Ok(listed)
}

/// The error for a chapter in `file`, whose path the summary gives as `written`.
fn missing_chapter(summary: &Arc<SourceFile>, written: &Path, file: &Path) -> Problem {
    let name = written.to_string_lossy();
    // mdBook's parser gives no places. A name that it had to decode is reported at the file's start.
    let offset = summary.text.find(&*name).unwrap_or(0);
    let why = if file.exists() {
        "is hidden, ignored by git, or outside the project"
    } else {
        "does not exist"
    };
    Problem::error(
        summary.at(offset).location(name.len()),
        format!("the chapter `{name}` {why}"),
    )
}

/// A page in which `{{#include}}` is only text.
pub(crate) fn as_written(file: &Arc<SourceFile>) -> Chapter {
    Chapter {
        text: MappedText::of_file(file),
        ..Chapter::default()
    }
}
