//! An mdBook: its settings and its chapters.

mod include;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub(crate) use include::Chapter;
use mdbook_summary::SummaryItem;

use crate::{
    Error, Problem,
    project::{Checkout, paths},
    text::{MappedText, SourceFile},
};

pub(crate) const MANIFEST: &str = "book.toml";

#[derive(Debug)]
pub(crate) struct Book {
    /// The folder of its chapters.
    pub(crate) source: PathBuf,
    pub(crate) edition: Option<&'static str>,
    /// The chapters that `SUMMARY.md` lists and that exist.
    pub(crate) chapters: Vec<PathBuf>,
    /// The chapters that do not.
    pub(crate) problems: Vec<Problem>,
    /// The pages that `[output.html.redirect]` makes.
    pub(crate) redirects: Vec<PathBuf>,
    /// Whether other programs rewrite its pages, and so may resolve links and add anchors.
    pub(crate) has_preprocessors: bool,
}

impl Book {
    pub(crate) fn open(folder: &Path, checkout: &Checkout) -> Result<Self, Error> {
        let manifest = checkout.load(&folder.join(MANIFEST))?;
        let mistake = |at, message: &str| {
            Error::Parse(vec![Problem::error(manifest.at(at).location(usize::MAX), message)])
        };
        let table: toml::Table = manifest
            .text
            .parse()
            .map_err(|e: toml::de::Error| mistake(e.span().unwrap_or_default().start, e.message()))?;
        let setting = |section: &str, key: &str| table.get(section)?.get(key);
        let edition = setting("rust", "edition")
            .and_then(toml::Value::as_str)
            .map(crate::config::parse_edition)
            .transpose();
        let edition =
            edition.map_err(|why| mistake(manifest.text.find("edition").unwrap_or_default(), &why))?;
        let source = paths::normalized(
            &folder.join(setting("book", "src").and_then(toml::Value::as_str).unwrap_or("src")),
        );
        let redirects = setting("output", "html")
            .and_then(|html| html.get("redirect")?.as_table())
            .into_iter()
            .flat_map(toml::Table::keys);
        let redirects = redirects.map(|page| source.join(page.trim_start_matches('/'))).collect();

        let mut preprocessors =
            table.get("preprocessor").and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::keys);
        let has_preprocessors = preprocessors.any(|name| name != "links" && name != "index");

        let summary = checkout.load_visible(&source.join("SUMMARY.md"))?;
        let parsed = mdbook_summary::parse_summary(MappedText::of_file(&summary).as_str());
        let parsed = parsed.map_err(|error| {
            Error::Parse(vec![Problem::error(summary.at(0).location(0), format!("{error:#}"))])
        })?;
        let mut pending: Vec<_> = [parsed.prefix_chapters, parsed.numbered_chapters, parsed.suffix_chapters]
            .into_iter()
            .flatten()
            .rev()
            .collect();
        let mut book = Self {
            source,
            edition,
            chapters: Vec::new(),
            problems: Vec::new(),
            redirects,
            has_preprocessors,
        };
        while let Some(item) = pending.pop() {
            let SummaryItem::Link(link) = item else { continue };
            pending.extend(link.nested_items.into_iter().rev());
            let Some(location) = link.location else { continue };
            let chapter = paths::normalized(&book.source.join(&location));
            if checkout.is_visible(&chapter) {
                book.chapters.push(chapter);
            } else {
                let name = location.to_string_lossy();
                let at = summary.at(summary.text.find(&*name).unwrap_or_default()).location(name.len());
                let why = if chapter.exists() {
                    "is hidden, ignored by git, or outside the project"
                } else {
                    "does not exist"
                };
                book.problems.push(Problem::error(at, format!("the chapter `{name}` {why}")));
            }
        }
        Ok(book)
    }
}

/// A chapter with its includes in place. They may read only visible files.
pub(crate) fn chapter(file: &Arc<SourceFile>, checkout: &Checkout) -> Chapter {
    let load = |path: &Path| {
        checkout
            .load_visible(path)
            .map_err(|error| include::Unreadable { exists: path.is_file(), why: error.to_string() })
    };
    include::expand(file, &load)
}
