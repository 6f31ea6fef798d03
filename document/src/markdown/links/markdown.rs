//! Finds the links and anchors in Markdown. A [`Reader`] is given the parser's events in order.

use std::{
    collections::{HashMap, HashSet},
    mem,
    ops::Range,
};

use pulldown_cmark::{CowStr, Event, HeadingLevel, LinkType, Tag, TagEnd};

use super::{
    html,
    page::{Link, LinkKind, RenderedPage, Renderer},
    slug::{self, Numbering},
};

/// Builds a [`RenderedPage`] from the events of one text.
pub(super) struct Reader<'a> {
    text: &'a str,
    renderer: Renderer,
    page: RenderedPage,
    numbering: Numbering,
    /// The text so far of the open heading or term, unless it has an `{#id}` of its own.
    heading: Option<String>,
    /// How many images enclose the event. What is inside one is only its description.
    images: usize,
    html_block: HtmlBlock,
    footnotes: Footnotes,
}

/// An HTML block comes a line at a time, and a tag may span lines.
#[derive(Default)]
struct HtmlBlock {
    html: String,
    lines: Vec<HtmlLine>,
}

/// Where a line starts. The marks of a list or quote are in the page, but not in the block.
struct HtmlLine {
    in_block: usize,
    in_page: usize,
}

/// mdBook builds only the first definition of a footnote, and only if something refers to it.
#[derive(Default)]
struct Footnotes {
    /// By the footnote's name.
    references: HashMap<String, References>,
    /// The definitions that are being read, each with the page around it.
    open: Vec<Definition>,
    /// Those that were read, each as a page of its own.
    closed: Vec<Definition>,
    /// Where the last reference ended.
    last_end: Option<usize>,
}

/// The references to one footnote.
struct References {
    /// What the page shows for them.
    number: usize,
    /// How many have been read. Each gets an anchor, for the way back from the footnote.
    count: usize,
}

/// A footnote's definition, with a page that is set aside for it.
struct Definition {
    name: String,
    page: RenderedPage,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, renderer: Renderer) -> Self {
        Self {
            text,
            renderer,
            page: RenderedPage::default(),
            numbering: Numbering::default(),
            heading: None,
            images: 0,
            html_block: HtmlBlock::default(),
            footnotes: Footnotes::default(),
        }
    }

    /// Takes the next event, with its range in the text.
    pub(super) fn event(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::Image { dest_url, .. }) => {
                if self.images == 0 {
                    self.add_link(&dest_url, range, LinkKind::MarkdownImage);
                }
                self.images += 1;
            }
            Event::End(TagEnd::Image) => self.images -= 1,
            _ if self.images > 0 => {}
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag),
            Event::Text(words) | Event::Code(words) => self.add_to_heading(&words),
            Event::SoftBreak => self.add_to_heading("\n"),
            Event::FootnoteReference(name) => self.refer_to_footnote(&name, range),
            Event::InlineHtml(tag) => {
                html::read(&mut self.page, &tag, self.renderer, &|offset| {
                    (range.start + offset).min(range.end)
                });
            }
            Event::Html(line) => {
                let block = &mut self.html_block;
                block.lines.push(HtmlLine {
                    in_block: block.html.len(),
                    in_page: range.start,
                });
                block.html.push_str(&line);
            }
            // No other event holds a link or makes an anchor.
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Heading {
                level, id, attrs, ..
            } => {
                self.page.note_heading(level == HeadingLevel::H1);
                match own_id(id, attrs) {
                    Some(id) => self.page.add_id(id.into_string()),
                    None => self.heading = Some(String::new()),
                }
                // GitHub does not know `{#id}`, and makes it part of the heading.
                let written = &self.text[range];
                if self.renderer == Renderer::GitHub && written.trim_end().ends_with('}') {
                    self.page
                        .add_id(slug::on_github(written.trim_matches(['#', ' ', '\n'])));
                }
            }
            Tag::DefinitionListTitle => self.heading = Some(String::new()),
            Tag::Link {
                link_type,
                dest_url,
                ..
            } if link_type != LinkType::Email => {
                self.add_link(&dest_url, range, LinkKind::Markdown);
            }
            Tag::FootnoteDefinition(name) if self.renderer == Renderer::MdBook => {
                let around = mem::take(&mut self.page);
                self.footnotes.open.push(Definition {
                    name: name.into_string(),
                    page: around,
                });
            }
            Tag::FootnoteDefinition(name) => {
                self.page.add_id(format!("footnote-{name}"));
                self.page.add_id(format!("fn-{name}"));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Heading(_) | TagEnd::DefinitionListTitle => {
                if let Some(words) = self.heading.take() {
                    let slug = if self.renderer == Renderer::MdBook {
                        slug::in_book(&words)
                    } else {
                        slug::on_github(&words)
                    };
                    self.page.add_id(self.numbering.unique(&slug));
                }
            }
            TagEnd::HtmlBlock => {
                let block = mem::take(&mut self.html_block);
                html::read(&mut self.page, &block.html, self.renderer, &|offset| {
                    block.place(offset)
                });
            }
            TagEnd::FootnoteDefinition => {
                if let Some(Definition { name, page: around }) = self.footnotes.open.pop() {
                    let inside = mem::replace(&mut self.page, around);
                    self.footnotes
                        .closed
                        .push(Definition { name, page: inside });
                }
            }
            _ => {}
        }
    }

    fn add_link(&mut self, target: &str, range: Range<usize>, kind: LinkKind) {
        self.page.links.push(Link {
            target: target.to_owned(),
            range,
            kind,
        });
    }

    fn add_to_heading(&mut self, words: &str) {
        if let Some(heading) = &mut self.heading {
            heading.push_str(words);
        }
    }

    /// mdBook numbers footnotes in the order of their first references.
    fn refer_to_footnote(&mut self, name: &str, range: Range<usize>) {
        if self.renderer != Renderer::MdBook {
            return;
        }
        let unseen = References {
            number: self.footnotes.references.len() + 1,
            count: 0,
        };
        let references = self
            .footnotes
            .references
            .entry(name.to_owned())
            .or_insert(unseen);
        references.count += 1;
        let number = references.number;
        self.page.add_id(format!("fr-{name}-{}", references.count));

        // In a heading the number is part of the anchor, with a space between two in a row.
        if self.footnotes.last_end == Some(range.start) {
            self.add_to_heading(" ");
        }
        self.add_to_heading(&number.to_string());
        self.footnotes.last_end = Some(range.end);
    }

    /// Adds the footnotes that are built, and gives the page with its links in the order of the text.
    pub(super) fn finish(mut self) -> RenderedPage {
        let mut built = HashSet::new();
        for Definition { name, page } in self.footnotes.closed {
            if self.footnotes.references.contains_key(&name) && built.insert(name.clone()) {
                self.page.add_id(format!("footnote-{name}"));
                self.page.append(page);
            }
        }
        self.page.links.sort_by_key(|link| link.range.start);
        self.page
    }
}

/// The anchor that a heading gives itself. `{id=name}` comes to the same as `{#name}`.
fn own_id<'a>(
    id: Option<CowStr<'a>>,
    attributes: Vec<(CowStr<'a>, Option<CowStr<'a>>)>,
) -> Option<CowStr<'a>> {
    if id.is_some() {
        return id;
    }
    let (_, value) = attributes.into_iter().rfind(|(name, _)| &**name == "id")?;
    value
}

impl HtmlBlock {
    /// Where in the page a byte of the block is.
    fn place(&self, offset: usize) -> usize {
        let started = self.lines.partition_point(|line| line.in_block <= offset);
        match self.lines[..started].last() {
            Some(line) => line.in_page + offset - line.in_block,
            None => 0,
        }
    }
}
