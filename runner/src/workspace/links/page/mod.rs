//! The links and anchors of one page.

mod html;
mod markdown;

use std::ops::Range;

use dtrun_document::markdown::scan::{OPTIONS, front_matter};
use pulldown_cmark::Parser;

use super::anchors::Anchors;
use crate::workspace::book::Book;

#[derive(Debug)]
pub(super) struct Link {
    pub(super) target: String,
    /// Where it is used.
    pub(super) range: Range<usize>,
    pub(super) kind: LinkKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LinkKind {
    /// The only kind that may be one of rustdoc's intra-doc links.
    Markdown,
    MarkdownImage,
    /// `<a href>`.
    HtmlLink,
    /// Any other `href` or `src`. It is the only kind in which mdBook leaves `.md` as it is.
    HtmlResource,
}

/// Whose rules turn the text into HTML.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Renderer {
    GitHub,
    MdBook,
    /// The text is HTML already.
    Browser,
}

#[derive(Debug, Default)]
pub(super) struct Page {
    pub(super) links: Vec<Link>,
    pub(super) anchors: Anchors,
    /// The anchors that are `id`s, in order and with repeats, as a book's print page numbers them.
    pub(super) ids: Vec<String>,
    /// Whether its first heading is of the first level, and has an anchor.
    pub(super) has_title: bool,
    /// The names that lines such as `r[expr.block]` give, for the Rust Reference's preprocessor.
    pub(super) rules: Vec<String>,
    has_heading: bool,
}

impl Page {
    pub(super) fn of_html(text: &str) -> Self {
        let mut page = Self::default();
        html::read(&mut page, text, Renderer::Browser, &|offset| offset);
        page
    }

    /// As GitHub shows it.
    pub(super) fn of_markdown(text: &str) -> Self {
        let skipped = front_matter(text);
        let events = Parser::new_ext(&text[skipped..], OPTIONS).into_offset_iter();
        let events =
            events.map(|(event, range)| (event, range.start + skipped..range.end + skipped));
        markdown::read(text, events, Renderer::GitHub)
    }

    /// As mdBook builds it.
    pub(super) fn of_chapter(text: &str, book: &Book) -> Self {
        let events = mdbook_markdown::new_cmark_parser(text, &book.site.markdown_options())
            .into_offset_iter();
        let mut page = markdown::read(text, events, Renderer::MdBook);
        if book.has_preprocessors {
            for line in text.lines() {
                if let Some(rule) = line
                    .strip_prefix("r[")
                    .and_then(|rest| rest.strip_suffix(']'))
                {
                    page.add_id(format!("r-{rule}"));
                    page.rules.push(rule.to_owned());
                }
            }
        }
        page
    }

    fn add_id(&mut self, id: String) {
        self.anchors.insert(id.clone());
        self.ids.push(id);
    }

    fn note_heading(&mut self, is_title: bool) {
        if !self.has_heading {
            self.has_heading = true;
            self.has_title = is_title;
        }
    }

    /// Takes over the links and anchors of a part that was read on its own.
    fn append(&mut self, part: Self) {
        self.links.extend(part.links);
        self.anchors.extend(part.anchors);
        self.ids.extend(part.ids);
    }
}
