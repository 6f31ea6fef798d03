//! Reads the Markdown files among the sources, and finds the package of each. [`read`] is the
//! way in.

use std::{collections::HashSet, path::Path, sync::Arc};

use dtrun_document::{
    markdown::{self, Preview, ScannedText, directive::Name},
    text::SourceFile,
};
use rayon::prelude::*;

use super::{
    Lines,
    sources::{Kind, Source},
};
use crate::{
    Error,
    files::{Checkout, paths},
    workspace::{
        book::{self, Book},
        project::{PackageContext, PageCode, Project},
        settings::Settings,
    },
};

/// A Markdown file that has been read.
pub(crate) struct Page {
    pub(crate) file: Arc<SourceFile>,
    /// Its text. If it is in a book, its includes are in place.
    pub(crate) chapter: book::Chapter,
    pub(crate) checkout: Arc<Checkout>,
    /// The settings that apply to it.
    pub(crate) settings: Arc<Settings>,
    /// The book that it is a chapter of.
    pub(crate) book: Option<Arc<Book>>,
    /// Which of its blocks were asked for.
    pub(crate) lines: Lines,
    /// Whether a library includes it as docs.
    pub(crate) is_included: bool,
    /// `None` if it has no code, so that nothing need be built or read for it.
    pub(super) code: Option<CodeOnPage>,
}

/// What is known of a page's blocks before its dialect is.
pub(super) struct CodeOnPage {
    /// The page's Markdown, which is scanned once for all readings.
    pub(super) scanned: ScannedText,
    pub(super) package_context: Arc<PackageContext>,
    /// The only platforms that the blocks are for, if each of them names some.
    pub(super) only_for: Option<Vec<Name>>,
}

impl Page {
    /// The other files that a chapter's text is made of.
    pub(super) fn included_files(&self) -> impl Iterator<Item = &Path> {
        let origins = self
            .chapter
            .text
            .pieces()
            .iter()
            .filter_map(|piece| piece.origin.as_ref());
        origins
            .filter(|origin| !Arc::ptr_eq(&origin.file, &self.file))
            .map(|origin| origin.file.path.as_path())
    }
}

/// A page whose package is not known yet. Pages are loaded in parallel, but finding a package changes
/// the project.
struct LoadedPage {
    page: Page,
    scanned: ScannedText,
    /// `None` if it has no code.
    preview: Option<Preview>,
    /// As [`Source::is_beside_chapters`].
    is_beside_chapters: bool,
}

/// Reads the sources, which must all be Markdown, and keeps their order.
pub(super) fn read(project: &mut Project, sources: Vec<Source>) -> Result<Vec<Page>, Error> {
    let mut checkouts = Vec::new();
    for source in &sources {
        checkouts.push(project.checkout(paths::folder_of(&source.path))?);
    }
    let loaded: Vec<_> = sources
        .into_par_iter()
        .zip(checkouts)
        .map(|(source, checkout)| load(source, checkout))
        .collect::<Result<_, _>>()?;
    let mut included = HashSet::new();
    for LoadedPage { page, .. } in &loaded {
        included.extend(page.included_files().map(Path::to_owned));
    }

    let mut pages = Vec::new();
    for LoadedPage {
        mut page,
        scanned,
        preview,
        is_beside_chapters,
    } in loaded
    {
        // Such a file is no page of its own. It is checked where a chapter includes it.
        if is_beside_chapters && included.contains(&page.file.path) {
            continue;
        }
        if let Some(Preview { code, only_for }) = preview {
            let file = &page.file.path;
            let page_code = PageCode { file, code: &code };
            let package_context =
                project.package_context(paths::folder_of(file), &page.settings, Some(page_code))?;
            page.code = Some(CodeOnPage {
                scanned,
                package_context,
                only_for,
            });
        }
        pages.push(page);
    }
    Ok(pages)
}

fn load(source: Source, checkout: Arc<Checkout>) -> Result<LoadedPage, Error> {
    let Source {
        path,
        kind,
        lines,
        settings,
        is_beside_chapters,
    } = source;
    let file = checkout.load(&path)?;
    let book = match kind {
        Kind::Chapter(book) => Some(book),
        _ => None,
    };
    let chapter = match &book {
        Some(book) => book.chapter(&file, &checkout),
        None => book::as_written(&file),
    };
    let scanned = ScannedText::new(&chapter.text);
    let preview = markdown::preview(&file, &scanned);
    let page = Page {
        file,
        chapter,
        checkout,
        settings,
        book,
        lines,
        is_included: false,
        code: None,
    };
    Ok(LoadedPage {
        page,
        scanned,
        preview,
        is_beside_chapters,
    })
}
