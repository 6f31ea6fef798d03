//! What is found on a page: [`RenderedPage`], which the readers of Markdown and HTML fill in.

use std::{collections::HashSet, ops::Range};

/// The names that may follow `#` in a link to a page.
pub type Anchors = HashSet<String>;

/// One use of an address. A reference that is used twice gives two.
#[derive(Debug)]
pub struct Link {
    /// The address, with any reference resolved. [`Target`](super::Target) gives its parts.
    pub target: String,
    /// Where in the text it is used.
    pub range: Range<usize>,
    /// How it is written.
    pub kind: LinkKind,
}

/// The ways to write a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkKind {
    /// `[text](target)`. It is the only kind that may be one of rustdoc's intra-doc links.
    Markdown,
    /// `![text](target)`.
    MarkdownImage,
    /// `<a href>`.
    HtmlLink,
    /// Any other `href` or `src`. It is the only kind in which mdBook leaves `.md` as it is.
    HtmlResource,
}

/// Whose rules turn the text into HTML.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Renderer {
    GitHub,
    MdBook,
    /// The text is HTML already.
    Browser,
}

/// The links and anchors that a page has once it is rendered.
#[derive(Debug, Default)]
pub struct RenderedPage {
    /// Its links, external ones included.
    pub links: Vec<Link>,
    /// All its anchors, from headings, footnotes and HTML.
    pub anchors: Anchors,
    /// The anchors that are `id`s, in order and with repeats, as a book's print page numbers them.
    pub ids: Vec<String>,
    /// Whether its first heading is of the first level, and has an anchor.
    pub has_title: bool,
    /// The names that lines such as `r[expr.block]` give, for the Rust Reference's preprocessor.
    pub rules: Vec<String>,
    has_heading: bool,
}

impl RenderedPage {
    /// Adds an anchor that is an element's `id`.
    pub(super) fn add_id(&mut self, id: String) {
        self.anchors.insert(id.clone());
        self.ids.push(id);
    }

    /// Records a heading. Only the first decides whether the page has a title.
    pub(super) fn note_heading(&mut self, is_title: bool) {
        if !self.has_heading {
            self.has_heading = true;
            self.has_title = is_title;
        }
    }

    /// Takes over the links and anchors of a part that was read on its own.
    pub(super) fn append(&mut self, part: Self) {
        self.links.extend(part.links);
        self.anchors.extend(part.anchors);
        self.ids.extend(part.ids);
    }
}
