//! An mdBook: its settings, its chapters, and the site that is built from them.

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

use self::{built::Listed, manifest::Manifest};
use crate::{
    Error, Problem,
    files::{Checkout, paths},
};

pub(crate) use built::{Built, BuiltBook};
pub(crate) use dtrun_document::markdown::include::Chapter;

pub(crate) const MANIFEST: &str = "book.toml";

#[derive(Debug)]
pub(crate) struct Book {
    /// The folder of its chapters.
    pub(crate) source: PathBuf,
    pub(crate) edition: Option<Edition>,
    /// The chapters that `SUMMARY.md` lists and that exist.
    pub(crate) chapters: Vec<PathBuf>,
    /// The chapters that do not.
    pub(crate) problems: Vec<Problem>,
    /// Whether other programs rewrite its pages, and so may resolve links and add anchors.
    pub(crate) has_preprocessors: bool,
    pub(crate) site: BuiltBook,
}

impl Book {
    pub(crate) fn open(folder: &Path, checkout: &Checkout) -> Result<Self, Error> {
        let manifest_file = checkout.load(&folder.join(MANIFEST))?;
        let manifest = Manifest::parse(&manifest_file)?;
        let edition = manifest.edition(&manifest_file)?;
        let source = paths::normalized(&folder.join(&manifest.book.src));
        let summary = checkout.load_visible(&source.join("SUMMARY.md"))?;

        let mut listed = Vec::new();
        let mut chapters = Vec::new();
        let mut problems = Vec::new();
        for entry in read_summary(&summary)? {
            let file = paths::normalized(&source.join(&entry.file));
            if checkout.is_visible(&file) {
                chapters.push(file.clone());
            } else {
                problems.push(missing_chapter(&summary, &entry.file, file.exists()));
            }
            listed.push(Listed {
                title: entry.title,
                file,
            });
        }
        let has_preprocessors = manifest.runs_other_programs();
        let site = BuiltBook::new(folder, &source, manifest, listed);
        Ok(Self {
            source,
            edition,
            chapters,
            problems,
            has_preprocessors,
            site,
        })
    }
}

/// The chapters in reading order, with their files as they are written.
fn read_summary(summary: &Arc<SourceFile>) -> Result<Vec<Listed>, Error> {
    let parsed =
        mdbook_summary::parse_summary(MappedText::of_file(summary).as_str()).map_err(|error| {
            Error::Parse(vec![Problem::error(
                summary.at(0).location(0),
                format!("{error:#}"),
            )])
        })?;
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
            listed.push(Listed {
                title: link.name,
                file,
            });
        }
    }
    Ok(listed)
}

fn missing_chapter(summary: &Arc<SourceFile>, written: &Path, exists: bool) -> Problem {
    let name = written.to_string_lossy();
    // mdBook's parser gives no places. A name that it had to decode is reported at the file's start.
    let offset = summary.text.find(&*name).unwrap_or(0);
    let why = if exists {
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
