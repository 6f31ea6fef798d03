//! An mdBook: its settings, its chapters, and the site that is built from them.
//!
//! [`Book::open`] reads `book.toml` and `SUMMARY.md`, and [`chapter`] expands a chapter's includes.

mod built;
mod manifest;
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

/// The file that makes a folder a book.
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
    /// An error for each listed chapter that is missing, or that may not be read.
    pub(crate) problems: Vec<Problem>,
    /// What `mdbook build` would write.
    pub(crate) site: BuiltBook,
}

impl Book {
    /// Opens the book whose `book.toml` is in `folder`.
    pub(crate) fn open(folder: &Path, checkout: &Checkout) -> Result<Self, Error> {
        let manifest_file = checkout.load(&folder.join(MANIFEST))?;
        let manifest = Manifest::parse(&manifest_file)?;
        let edition = manifest.edition(&manifest_file)?;
        let source = paths::normalized(&folder.join(&manifest.book.src));
        let summary = checkout.load_visible(&source.join(SUMMARY))?;

        let mut listed = Vec::new();
        let mut chapters = Vec::new();
        let mut problems = Vec::new();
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

/// A chapter with its includes in place. They may read only visible files.
pub(crate) fn chapter(file: &Arc<SourceFile>, checkout: &Checkout) -> Chapter {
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
