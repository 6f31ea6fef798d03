//! Finds the books among the sources, with or without a `book.toml`.
//!
//! [`Sources::add_book`] takes one that was named, [`Sources::add_found_book`] one of [`books_in`] a
//! folder, and [`Sources::book_of`] finds the one that a page is a chapter of.

use std::{path::Path, sync::Arc};

use super::{Kind, Source, Sources, asker::Asker, contents::Contents};
use crate::{
    Error,
    files::{self, DEFAULT_SUMMARY, paths},
    workspace::{
        book::{self, Book},
        project::Project,
    },
};

/// The folders that may be books. Those with a `book.toml` come first, since their settings may claim
/// the `src` of another.
pub(super) fn books_in(contents: &Contents) -> Vec<&Path> {
    let mut folders: Vec<_> = contents
        .named(book::MANIFEST)
        .map(paths::folder_of)
        .collect();
    for summary in contents.named(DEFAULT_SUMMARY) {
        let folder = paths::folder_of(paths::folder_of(summary));
        if contents.holds(folder) && !has_settings(folder) {
            folders.push(folder);
        }
    }
    folders
}

pub(super) fn has_settings(folder: &Path) -> bool {
    paths::is_present(&folder.join(book::MANIFEST))
}

impl Sources {
    /// The book in a folder, which is opened only once.
    fn open_book(&mut self, project: &mut Project, folder: &Path) -> Result<Arc<Book>, Error> {
        if !self.opened.contains_key(folder) {
            let checkout = project.checkout(folder)?;
            self.opened
                .insert(folder.to_owned(), Arc::new(Book::open(folder, &checkout)?));
        }
        Ok(self.opened[folder].clone())
    }

    /// Takes the chapters of the book in a folder, other than those that are excluded.
    pub(super) fn add_book(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        folder: &Path,
    ) -> Result<(), Error> {
        if project.host.config.doc {
            return Ok(());
        }
        let book = self.open_book(project, folder)?;
        for chapter in &book.chapters {
            if let Some(settings) = asker.settings_unless_excluded(project, chapter)? {
                self.add(Source::whole(
                    chapter.clone(),
                    Kind::Chapter(book.clone()),
                    settings,
                ));
            }
        }
        if !self.books.iter().any(|known| Arc::ptr_eq(known, &book)) {
            self.books.push(book);
        }
        Ok(())
    }

    /// Takes the book in a folder, if there is one. It was not asked for by name, and so may be
    /// excluded.
    pub(super) fn add_found_book(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        folder: &Path,
    ) -> Result<(), Error> {
        let has_settings = has_settings(folder);
        let mark = if has_settings {
            folder.join(book::MANIFEST)
        } else {
            folder.join(DEFAULT_SUMMARY)
        };
        if !paths::is_present(&mark) || asker.settings_unless_excluded(project, &mark)?.is_none() {
            return Ok(());
        }
        let is_book = has_settings || self.is_book_without_settings(project, folder)?;
        if !is_book || self.refuses(project, asker, &mark) {
            return Ok(());
        }
        self.add_book(project, asker, folder)
    }

    /// The book that lists a page. Only a book can say whether a page below it is a chapter, so a
    /// broken one is an error here too.
    pub(super) fn book_of(
        &mut self,
        project: &mut Project,
        page: &Path,
    ) -> Result<Option<Arc<Book>>, Error> {
        let folder = paths::folder_of(page);
        let checkout = project.checkout(folder)?;
        for mark in [book::MANIFEST, DEFAULT_SUMMARY] {
            let Some(home) = paths::above(folder, mark) else {
                continue;
            };
            if !home.starts_with(&checkout.root)
                || (mark == DEFAULT_SUMMARY && !self.is_book_without_settings(project, home)?)
            {
                continue;
            }
            let book = self.open_book(project, home)?;
            if book
                .chapters
                .iter()
                .any(|chapter| chapter.as_os_str() == page.as_os_str())
            {
                return Ok(Some(book));
            }
        }
        Ok(None)
    }

    /// Whether a folder is a book by its `src/SUMMARY.md` alone.
    fn is_book_without_settings(
        &mut self,
        project: &mut Project,
        folder: &Path,
    ) -> Result<bool, Error> {
        if let Some(&known) = self.is_book_by_summary.get(folder) {
            return Ok(known);
        }
        let summary = folder.join(DEFAULT_SUMMARY);
        // A book's pages must be visible, so those of a hidden folder stay plain Markdown.
        let is_book = !project.host.config.doc
            && files::is_book_without_settings(folder)
            && project.checkout(folder)?.is_visible(&summary)
            && !self.is_claimed(project, folder, &summary)?;
        self.is_book_by_summary.insert(folder.to_owned(), is_book);
        Ok(is_book)
    }

    /// Whether the `summary` of a folder lies among the chapters of a book that has a `book.toml`.
    fn is_claimed(
        &mut self,
        project: &mut Project,
        folder: &Path,
        summary: &Path,
    ) -> Result<bool, Error> {
        let checkout = project.checkout(folder)?;
        for above in folder.ancestors() {
            if above.starts_with(&checkout.root) && has_settings(above) {
                self.open_book(project, above)?;
            }
        }
        Ok(self
            .opened
            .iter()
            .any(|(home, book)| summary.starts_with(&book.source) && has_settings(home)))
    }
}
