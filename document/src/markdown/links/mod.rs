//! The links and anchors of a page, as far as its text alone tells them.
//!
//! They depend on who renders the page, so there are three ways in: [`of_markdown`] for GitHub,
//! [`of_chapter`] for mdBook, and [`of_html`] for a browser. [`Target`] splits a link's address into
//! its parts. Following a link takes the disk, and is left to the caller.

mod html;
mod markdown;
mod page;
pub mod slug;
mod target;
#[cfg(test)]
mod tests;

use mdbook_markdown::MarkdownOptions;
use pulldown_cmark::Parser;

use self::page::Renderer;
use super::scan::{OPTIONS, front_matter, without_code};
use crate::text::MappedText;

pub use self::{
    page::{Anchors, Link, LinkKind, RenderedPage},
    target::{Target, percent_decoded},
};

/// The settings of a book that bear on the links and anchors of its chapters.
#[derive(Debug, Clone, Copy)]
pub struct ChapterOptions {
    /// Whether `--` becomes a dash, which an anchor then leaves out.
    pub smart_punctuation: bool,
    /// Whether there are definition lists, whose terms get anchors.
    pub definition_lists: bool,
    /// Whether `[!NOTE]` at the start of a quote is a mark, and no part of its text.
    pub admonitions: bool,
    /// Whether a line such as `r[expr.block]` names a rule, as the Rust Reference's preprocessor
    /// has it.
    pub rules: bool,
}

/// Reads a page that is HTML already.
pub fn of_html(text: &str) -> RenderedPage {
    let mut page = RenderedPage::default();
    html::read(&mut page, text, Renderer::Browser, &std::convert::identity);
    page
}

/// Reads Markdown as GitHub shows it.
pub fn of_markdown(text: &MappedText) -> RenderedPage {
    let prose = without_code(text);
    let skipped = front_matter(&prose);
    let mut reader = markdown::Reader::new(&prose, Renderer::GitHub);
    for (event, range) in Parser::new_ext(&prose[skipped..], OPTIONS).into_offset_iter() {
        reader.event(event, range.start + skipped..range.end + skipped);
    }
    reader.finish()
}

/// Reads a chapter as mdBook builds it, with mdBook's own parser.
pub fn of_chapter(text: &str, options: ChapterOptions) -> RenderedPage {
    let mut syntax = MarkdownOptions::default();
    syntax.smart_punctuation = options.smart_punctuation;
    syntax.definition_lists = options.definition_lists;
    syntax.admonitions = options.admonitions;

    let mut reader = markdown::Reader::new(text, Renderer::MdBook);
    for (event, range) in mdbook_markdown::new_cmark_parser(text, &syntax).into_offset_iter() {
        reader.event(event, range);
    }
    let mut page = reader.finish();
    if options.rules {
        for line in text.lines() {
            if let Some(rest) = line.strip_prefix("r[")
                && let Some(rule) = rest.strip_suffix(']')
            {
                page.add_id(format!("r-{rule}"));
                page.rules.push(rule.to_owned());
            }
        }
    }
    page
}
