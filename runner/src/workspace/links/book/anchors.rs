//! The anchors that the files of a built book have.

use std::{path::Path, sync::Arc};

use dtrun_document::text::MappedText;

use super::{Found, Visit};
use crate::{
    Error,
    files::paths,
    workspace::{
        book::{self, Built, theme},
        links::{
            Outcome,
            anchors::{Anchors, Owner, no_such_anchor, unreadable},
            page::Page,
            slug::{self, Numbering},
            target::Target,
        },
    },
};

/// The heading of the page for wrong addresses, in a book that does not write its own.
const NOT_FOUND_ANCHOR: &str = "document-not-found-404";

impl Visit<'_> {
    pub(super) fn find_anchor(&self, found: &Found, target: &Target) -> Outcome {
        if target.leads_to_top() {
            return Outcome::Live;
        }
        let origin = self.origin;
        let page = || Owner::BookPage {
            book: self.book.site.folder.clone(),
            page: found.path.clone(),
        };
        let (reading, source) = match &found.built {
            Built::Chapter(file) if file == origin.subject.path => {
                return self.search(found, &origin.page.anchors, target, Some(file));
            }
            Built::Chapter(file) => (
                origin
                    .anchors
                    .get(page(), || Ok(self.chapter(file)?.anchors)),
                Some(file),
            ),
            Built::NotFound(file) => (
                origin
                    .anchors
                    .get(page(), || self.not_found_page(file.as_deref())),
                file.as_ref(),
            ),
            Built::Print => (origin.anchors.get(page(), || self.print_page()), None),
            Built::Copy(file) if paths::has_extension(file, &["html", "htm"]) => (
                origin.anchors.get(page(), || self.html_page(file)),
                Some(file),
            ),
            // A copy is served as it is, with neither GitHub's line numbers nor any headings.
            Built::Copy(file) if target.selects_lines() || paths::is_markdown(file) => {
                let (anchor, path) = (&target.anchor, &target.path);
                return Outcome::Dead(format!(
                    "mdBook copies `{path}` as it is, so it has no `#{anchor}`"
                ));
            }
            // Other files have what anchors their viewer gives them, such as `#page=2` in a PDF.
            Built::Copy(_) | Built::Asset | Built::Redirect(_) => return Outcome::Live,
        };
        match reading {
            Ok(anchors) => self.search(found, &anchors, target, source.map(|file| &**file)),
            Err(why) => unreadable(target, &why),
        }
    }

    /// Looks among a page's own `anchors`, which come from the file `source`, and then among those
    /// that the theme and preprocessors add.
    fn search(
        &self,
        found: &Found,
        anchors: &Anchors,
        target: &Target,
        source: Option<&Path>,
    ) -> Outcome {
        if anchors.contains(&target.anchor) {
            return Outcome::Live;
        }
        if !matches!(found.built, Built::Copy(_)) {
            match self.theme() {
                Ok(theme) if theme.contains(&target.anchor) => return Outcome::Live,
                Ok(_) => {}
                Err(why) => return unreadable(target, &why),
            }
            if self.book.has_preprocessors && may_be_preprocessor_s(anchors, target) {
                return Outcome::LeftAlone;
            }
        }
        let may_quote = source.is_some_and(|file| self.origin.may_quote(file));
        no_such_anchor(target, may_quote.then_some(anchors))
    }

    fn chapter(&self, path: &Path) -> Result<Page, Error> {
        let checkout = self.origin.subject.checkout;
        let file = checkout.load(path)?;
        // A broken include is reported with its own chapter. Here it can only cost anchors.
        let text = if self.book.site.has_includes {
            book::chapter(&file, checkout).text
        } else {
            MappedText::of_file(&file)
        };
        Ok(Page::of_chapter(text.as_str(), self.book))
    }

    fn html_page(&self, path: &Path) -> Result<Anchors, Error> {
        Ok(Page::of_html(&self.origin.subject.checkout.load(path)?.text).anchors)
    }

    /// No preprocessor sees this page, so it has no includes.
    fn not_found_page(&self, path: Option<&Path>) -> Result<Anchors, Error> {
        let Some(path) = path else {
            return Ok(Anchors::from([NOT_FOUND_ANCHOR.to_owned()]));
        };
        let file = self.origin.subject.checkout.load(path)?;
        Ok(Page::of_chapter(MappedText::of_file(&file).as_str(), self.book).anchors)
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

    fn theme(&self) -> Result<Arc<Anchors>, String> {
        let site = &self.book.site;
        self.origin
            .anchors
            .get(Owner::BookTheme(site.folder.clone()), || {
                let folder = site.theme_folder();
                let mut anchors = Anchors::new();
                if !folder.join("index.hbs").exists() {
                    anchors.extend(theme::ANCHORS.map(str::to_owned));
                }
                for template in [folder.join("index.hbs"), folder.join("header.hbs")] {
                    if template.exists() {
                        anchors.extend(self.html_page(&template)?);
                    }
                }
                Ok(anchors)
            })
    }

    /// The rules of all chapters. A link may have the name of one in place of a path.
    pub(super) fn rules(&self) -> Result<Arc<Anchors>, String> {
        self.origin
            .anchors
            .get(Owner::BookRules(self.book.site.folder.clone()), || {
                let mut rules = Anchors::new();
                for chapter in &self.book.chapters {
                    rules.extend(self.chapter(chapter)?.rules);
                }
                Ok(rules)
            })
    }
}

/// Whether no heading could have that anchor, so that only a preprocessor can have made it. One
/// that differs from a heading's only in case or dots was meant for that heading.
fn may_be_preprocessor_s(anchors: &Anchors, target: &Target) -> bool {
    let anchor = &target.anchor;
    let is_github_s = target.selects_lines() || anchor.eq_ignore_ascii_case("readme");
    // The anchors of rules are known, and it is not among them.
    let is_rule_s = anchor.starts_with("r-");
    anchor.contains(|c: char| c == '.' || c.is_uppercase())
        && !is_github_s
        && !is_rule_s
        && !anchors.contains(&slug::in_book(anchor))
}
