//! Reads the Markdown files among the sources, and finds the site of each.

use std::{collections::HashSet, path::Path, sync::Arc};

use dtrun_document::{
    markdown::{self, Preview, directive::Name},
    text::{MappedText, SourceFile},
};
use rayon::prelude::*;

use super::{Kind, Lines, Source};
use crate::{
    Error,
    files::{Checkout, paths},
    workspace::{
        book::{self, Book},
        project::{PackageContext, Project},
        settings::Settings,
    },
};

/// A Markdown file that has been read.
pub(crate) struct Page {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) chapter: book::Chapter,
    pub(crate) checkout: Arc<Checkout>,
    /// The settings that apply to it.
    pub(crate) settings: Arc<Settings>,
    pub(crate) book: Option<Arc<Book>>,
    pub(crate) lines: Lines,
    /// Whether a library includes it as docs.
    pub(crate) is_included: bool,
    /// `None` if it has no code, so that nothing need be built for it.
    pub(super) package_context: Option<Arc<PackageContext>>,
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

/// A page before it has a site.
struct Loaded {
    page: Page,
    /// `None` if it has no code.
    preview: Option<Preview>,
    is_beside_chapters: bool,
}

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
    let included: HashSet<_> = loaded
        .iter()
        .flat_map(|loaded| loaded.page.included_files())
        .map(Path::to_owned)
        .collect();

    let mut pages = Vec::new();
    for Loaded {
        mut page,
        preview,
        is_beside_chapters,
    } in loaded
    {
        // Such a file is no page of its own. It is checked where a chapter includes it.
        if is_beside_chapters && included.contains(&page.file.path) {
            continue;
        }
        if let Some(Preview { code, only_for }) = preview {
            let path = &page.file.path;
            page.package_context = Some(project.package_context(
                paths::folder_of(path),
                &page.settings,
                Some((path, &code)),
            )?);
            page.only_for = only_for;
        }
        pages.push(page);
    }
    Ok(pages)
}

fn load(source: Source, checkout: Arc<Checkout>) -> Result<Loaded, Error> {
    let Source {
        path,
        kind,
        lines,
        settings,
        is_beside_chapters,
    } = source;
    let file = checkout.load(&path)?;
    let (chapter, book) = if let Kind::Chapter(book) = kind {
        (book::chapter(&file, &checkout), Some(book))
    } else {
        (
            book::Chapter {
                text: MappedText::of_file(&file),
                ..book::Chapter::default()
            },
            None,
        )
    };
    let preview = markdown::preview(&file, &chapter.text);
    let page = Page {
        file,
        chapter,
        checkout,
        settings,
        book,
        lines,
        is_included: false,
        package_context: None,
        only_for: None,
    };
    Ok(Loaded {
        page,
        preview,
        is_beside_chapters,
    })
}
