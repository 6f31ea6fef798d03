//! The links and anchors of one page.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use html5gum::{DefaultEmitter, Token, Tokenizer};
use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};
use unicode_general_category::{GeneralCategory, get_general_category};

use crate::document::markdown::{OPTIONS, front_matter};

/// Whose rules turn a heading into an anchor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slugs {
    GitHub,
    MdBook,
}

#[derive(Debug)]
pub(super) struct Link {
    pub(super) target: String,
    /// Where it is used.
    pub(super) range: Range<usize>,
    /// Whether it is Markdown's own, and so may be one of rustdoc's intra-doc links.
    pub(super) is_markdown: bool,
}

#[derive(Debug, Default)]
pub(super) struct Page {
    pub(super) links: Vec<Link>,
    pub(super) anchors: HashSet<String>,
}

impl Page {
    pub(super) fn of_html(text: &str) -> Self {
        let mut page = Self::default();
        page.html(text, &|offset| offset);
        page
    }

    pub(super) fn of_markdown(text: &str, slugs: Slugs) -> Self {
        let skipped = front_matter(text);
        let mut page = Self::default();
        let mut repeats = HashMap::new();
        // The heading's text, whether it has its own `{#id}`, and how many images enclose the event.
        let mut heading: Option<(String, bool, usize)> = None;
        // An HTML block comes a line at a time, and a tag may span lines.
        let (mut html, mut html_lines) = (String::new(), Vec::<(usize, usize)>::new());
        for (event, range) in Parser::new_ext(&text[skipped..], OPTIONS).into_offset_iter() {
            let range = range.start + skipped..range.end + skipped;
            match (event, &mut heading) {
                (Event::Start(Tag::Heading { id, .. }), _) => {
                    // GitHub does not know `{#id}`, and makes it part of the heading.
                    heading = Some((String::new(), id.is_some(), 0));
                    page.anchors.extend(id.map(|id| id.to_string()));
                    if slugs == Slugs::GitHub && text[range.clone()].trim_end().ends_with('}') {
                        page.anchors.insert(slug(text[range].trim_matches(['#', ' ', '\n']), slugs));
                    }
                }
                (Event::End(TagEnd::Heading(_)), _) => {
                    if let Some((words, false, _)) = heading.take() {
                        page.add_heading(&slug(&words, slugs), &mut repeats);
                    }
                }
                (Event::Text(text) | Event::Code(text), Some((words, _, 0))) => words.push_str(&text),
                (Event::Start(Tag::Link { link_type: LinkType::Email, .. }), _) => {}
                (Event::Start(Tag::Link { dest_url, .. }), _) => {
                    page.links.push(Link { target: dest_url.into_string(), range, is_markdown: true });
                }
                (Event::Start(Tag::Image { dest_url, .. }), heading) => {
                    heading.iter_mut().for_each(|(_, _, images)| *images += 1);
                    page.links.push(Link { target: dest_url.into_string(), range, is_markdown: false });
                }
                (Event::End(TagEnd::Image), Some((_, _, images))) => *images -= 1,
                (Event::Start(Tag::FootnoteDefinition(name)), _) => {
                    page.anchors.extend(["footnote-", "fn-"].map(|start| format!("{start}{name}")));
                }
                (Event::InlineHtml(tag), _) => {
                    page.html(&tag, &|offset| (range.start + offset).min(range.end));
                }
                (Event::Html(line), _) => {
                    html_lines.push((html.len(), range.start));
                    html.push_str(&line);
                }
                (Event::End(TagEnd::HtmlBlock), _) => {
                    let lines = std::mem::take(&mut html_lines);
                    let place = |offset| {
                        lines[..lines.partition_point(|line| line.0 <= offset)]
                            .last()
                            .map_or(0, |line| line.1 + offset - line.0)
                    };
                    page.html(&std::mem::take(&mut html), &place);
                }
                _ => {}
            }
        }
        page
    }

    fn add_heading(&mut self, slug: &str, repeats: &mut HashMap<String, usize>) {
        let mut anchor = slug.to_owned();
        while repeats.contains_key(&anchor) {
            let count = repeats.entry(slug.to_owned()).or_default();
            *count += 1;
            anchor = format!("{slug}-{count}");
        }
        repeats.insert(anchor.clone(), 0);
        self.anchors.insert(anchor);
    }

    /// `place` gives where in the page a byte of `html` is.
    fn html(&mut self, html: &str, place: &dyn Fn(usize) -> usize) {
        let mut emitter = DefaultEmitter::<usize>::new_with_span();
        emitter.naively_switch_states(true);
        let mut heading: Option<String> = None;
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            let is_heading = |name: &[u8]| matches!(name, [b'h', b'1'..=b'6']);
            match token {
                Token::StartTag(tag) => {
                    heading = if is_heading(&tag.name) { Some(String::new()) } else { heading };
                    for (name, value) in &tag.attributes {
                        let text = String::from_utf8_lossy(&value.value).into_owned();
                        let range = place(value.span.start)..place(value.span.end);
                        match name.as_slice() {
                            b"id" | b"name" => drop(self.anchors.insert(text)),
                            b"href" | b"src" => {
                                self.links.push(Link { target: text, range, is_markdown: false });
                            }
                            _ => {}
                        }
                    }
                }
                Token::String(text) => {
                    heading
                        .iter_mut()
                        .for_each(|words| words.push_str(&String::from_utf8_lossy(&text.value)));
                }
                // GitHub gives HTML headings their anchors too.
                Token::EndTag(tag) if is_heading(&tag.name) => {
                    self.anchors.extend(heading.take().map(|words| slug(words.trim(), Slugs::GitHub)));
                }
                _ => {}
            }
        }
    }
}

fn slug(heading: &str, slugs: Slugs) -> String {
    use GeneralCategory::{ConnectorPunctuation, DecimalNumber, EnclosingMark, NonspacingMark, SpacingMark};
    let is_kept = |c: char| match slugs {
        Slugs::GitHub => {
            c.is_alphabetic()
                || matches!(
                    get_general_category(c),
                    DecimalNumber | NonspacingMark | SpacingMark | EnclosingMark | ConnectorPunctuation
                )
        }
        Slugs::MdBook => c.is_alphanumeric() || c == '_',
    };
    let heading = if slugs == Slugs::MdBook { heading.trim() } else { heading };
    let is_dash = |c: char| c == '-' || c == ' ' || slugs == Slugs::MdBook && c.is_whitespace();
    heading
        .to_lowercase()
        .chars()
        .filter_map(|c| if is_dash(c) { Some('-') } else { is_kept(c).then_some(c) })
        .collect()
}
