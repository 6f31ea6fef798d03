//! The anchors that the files of a built book have. [`Visit::find_anchor`] looks for one.

use std::path::Path;

use dtrun_document::{
    markdown::links::{
        self, Anchors, RenderedPage, Target,
        slug::{self, Numbering},
    },
    text::MappedText,
};

use super::{Destination, Visit, preprocessed};
use crate::{
    Error,
    files::paths,
    workspace::{
        book::{SiteFile, theme},
        links::{
            Outcome,
            anchors::{Owner, Reading, no_such_anchor, unreadable},
            is_html,
        },
    },
};

/// The heading of the page for wrong addresses, in a book that does not write its own.
const NOT_FOUND_ANCHOR: &str = "document-not-found-404";

impl Visit<'_> {
    /// Looks for the target's anchor in the file that a link has led to.
    pub(super) fn find_anchor(&self, found: &Destination, target: &Target) -> Outcome {
        if target.leads_to_top() {
            return Outcome::Live;
        }
        let source = match &found.built {
            SiteFile::Chapter(file) if file == self.origin.subject.path => {
                return self.search(found, &self.origin.page.anchors, target, Some(file));
            }
            SiteFile::Chapter(file) => Some(file.as_path()),
            SiteFile::NotFound(file) => file.as_deref(),
            SiteFile::Print => None,
            SiteFile::Copy(file) if is_html(file) => Some(file.as_path()),
            // A copy is served as it is, with neither GitHub's line numbers nor any headings.
            SiteFile::Copy(file) if target.selects_lines() || paths::is_markdown(file) => {
                return Outcome::Dead(format!(
                    "mdBook copies `{}` as it is, so it has no `#{}`",
                    target.path, target.anchor
                ));
            }
            // Other files have what anchors their viewer gives them, such as `#page=2` in a PDF.
            SiteFile::Copy(_) | SiteFile::Asset | SiteFile::Redirect(_) => return Outcome::Live,
        };
        let owner = Owner::BookPage {
            book: self.book.site.folder.clone(),
            page: found.path.clone(),
        };
        match self
            .origin
            .cache
            .get(owner, || self.read_anchors(&found.built))
        {
            Ok(anchors) => self.search(found, &anchors, target, source),
            Err(why) => unreadable(target, &why),
        }
    }

    /// A page's own anchors, without those of the theme around it.
    fn read_anchors(&self, page: &SiteFile) -> Result<Anchors, Error> {
        match page {
            SiteFile::Chapter(file) => Ok(self.chapter(file)?.anchors),
            SiteFile::NotFound(file) => self.not_found_page(file.as_deref()),
            SiteFile::Print => self.print_page(),
            SiteFile::Copy(file) => self.html_page(file),
            SiteFile::Asset | SiteFile::Redirect(_) => Ok(Anchors::new()),
        }
    }

    /// Looks among a page's own `anchors`, which come from the file `source`, and then among those
    /// that the theme and preprocessors add.
    fn search(
        &self,
        found: &Destination,
        anchors: &Anchors,
        target: &Target,
        source: Option<&Path>,
    ) -> Outcome {
        if anchors.contains(&target.anchor) {
            return Outcome::Live;
        }
        if !matches!(found.built, SiteFile::Copy(_)) {
            match self.theme() {
                Ok(theme) if theme.contains(&target.anchor) => return Outcome::Live,
                Ok(_) => {}
                Err(why) => return unreadable(target, &why),
            }
            if self.book.site.preprocessors.has_unknown()
                && preprocessed::may_be_added(anchors, target)
            {
                return Outcome::LeftAlone;
            }
        }
        let may_quote = source.is_some_and(|file| self.origin.may_quote(file));
        no_such_anchor(target, may_quote.then_some(anchors))
    }

    fn chapter(&self, path: &Path) -> Result<RenderedPage, Error> {
        let checkout = self.origin.subject.checkout;
        let file = checkout.load(path)?;
        // A broken include is reported with its own chapter. Here it can only cost anchors.
        let text = self.book.chapter(&file, checkout).text;
        Ok(links::of_chapter(
            text.as_str(),
            self.book.site.chapter_options(),
        ))
    }

    fn html_page(&self, path: &Path) -> Result<Anchors, Error> {
        Ok(links::of_html(&self.origin.subject.checkout.load(path)?.text).anchors)
    }

    /// No preprocessor sees this page, so it has no includes.
    fn not_found_page(&self, path: Option<&Path>) -> Result<Anchors, Error> {
        let Some(path) = path else {
            return Ok(Anchors::from([NOT_FOUND_ANCHOR.to_owned()]));
        };
        let file = self.origin.subject.checkout.load(path)?;
        Ok(links::of_chapter(
            MappedText::of_file(&file).as_str(),
            self.book.site.chapter_options(),
        )
        .anchors)
    }

    /// mdBook numbers the anchors that chapters share, and then gives a title to each that has none.
    fn print_page(&self) -> Result<Anchors, Error> {
        let mut numbering = Numbering::default();
        let mut anchors = Anchors::new();
        let mut untitled = Vec::new();
        for chapter in &self.book.site.listed {
            let page = self.chapter(&chapter.file)?;
            for id in &page.ids {
                anchors.insert(numbering.unique(id));
            }
            anchors.extend(page.anchors);
            if !page.has_title {
                untitled.push(&chapter.title);
            }
        }
        for title in untitled {
            anchors.insert(numbering.unique(&slug::in_book(title)));
        }
        Ok(anchors)
    }

    /// The anchors that the theme puts on every page.
    fn theme(&self) -> Reading {
        let owner = Owner::BookTheme(self.book.site.folder.clone());
        self.origin.cache.get(owner, || self.read_theme())
    }

    fn read_theme(&self) -> Result<Anchors, Error> {
        let folder = self.book.site.theme_folder();
        let mut anchors = Anchors::new();
        // A book's own `index.hbs` takes the place of the default template.
        if !folder.join("index.hbs").exists() {
            anchors.extend(theme::ANCHORS.map(str::to_owned));
        }
        for template in [folder.join("index.hbs"), folder.join("header.hbs")] {
            if template.exists() {
                anchors.extend(self.html_page(&template)?);
            }
        }
        Ok(anchors)
    }

    /// The rules of all chapters. A link may have the name of one in place of a path.
    pub(super) fn rules(&self) -> Reading {
        let owner = Owner::BookRules(self.book.site.folder.clone());
        self.origin.cache.get(owner, || self.read_rules())
    }

    fn read_rules(&self) -> Result<Anchors, Error> {
        let mut rules = Anchors::new();
        for chapter in &self.book.chapters {
            rules.extend(self.chapter(chapter)?.rules);
        }
        Ok(rules)
    }
}
