//! Finds the code blocks, HTML comments and headings of Markdown.

use std::{borrow::Cow, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{
    input_limits,
    text::{MappedText, Position, Problem, indentation, line_ranges},
};

/// A code block, fenced or indented.
#[derive(Debug, Clone)]
pub struct Fence {
    /// The opening fence, or the first indented line.
    pub at: Position,
    /// `None` for an indented block.
    pub info: Option<MappedText>,
    /// The lines inside, without the marks of the lists and quotes around them.
    pub body: MappedText,
}

#[derive(Debug)]
pub enum Element {
    /// With its range in the scanned text.
    Code(Fence, Range<usize>),
    /// The text between `<!--` and `-->`.
    Comment(MappedText, Range<usize>),
    Heading(String),
}

pub const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_HEADING_ATTRIBUTES);

/// The length of YAML or TOML front matter.
pub fn front_matter(text: &str) -> usize {
    let mut lines = line_ranges(text).map(|range| (text[range.clone()].trim_end(), range.end));
    let Some((mark @ ("---" | "+++"), _)) = lines.next() else {
        return 0;
    };
    // A document may also open with a rule. Front matter goes straight on with a key.
    let has_key = lines
        .next()
        .is_some_and(|(line, _)| line.contains([':', '=']) && !line.starts_with("```"));
    let mut inside = lines
        .take_while(|(line, _)| has_key && !line.starts_with("```") && !line.starts_with("~~~"));
    inside
        .find(|(line, _)| *line == mark)
        .map_or(0, |(_, end)| end)
}

/// An HTML block lasts to the next blank line, and would swallow a fence that follows
/// `<summary>` directly. With each line's opening `<` replaced, those lines are paragraphs, which
/// a fence interrupts. Offsets stay the same, and text is always cut from the original.
fn without_html_blocks(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in line_ranges(text) {
        let rest = text[range.clone()]
            .trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-*+.)".contains(c));
        let Some(tag) = rest.strip_prefix('<') else {
            continue;
        };
        let name = tag
            .split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .unwrap_or_default();
        let is_literal = ["pre", "script", "style", "textarea"]
            .iter()
            .any(|raw| name.eq_ignore_ascii_case(raw));
        let closes_literal = ["/pre>", "/script>", "/style>", "/textarea>"]
            .iter()
            .any(|raw| tag.starts_with(raw));
        if !tag.starts_with("!--") && !is_literal && !closes_literal {
            bytes[range.end - rest.len()] = 1;
        }
    }
    String::from_utf8(bytes).expect("ASCII was replaced by ASCII")
}

pub fn scan(text: &MappedText) -> Result<Vec<Element>, Box<Problem>> {
    let skipped = front_matter(text.as_str());
    let source = without_html_blocks(&text.as_str()[skipped..]);
    let mut events = Parser::new_ext(&source, OPTIONS)
        .into_offset_iter()
        .map(|(event, at)| (event, at.start + skipped..at.end + skipped));
    let (mut elements, mut depth) = (Vec::new(), 0);
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let body = inner_text(text, &mut events);
                let Some(at) = text.position(range.start) else {
                    continue;
                };
                let info = matches!(kind, CodeBlockKind::Fenced(_))
                    .then(|| info_string(text, range.clone()));
                elements.push(Element::Code(Fence { at, info, body }, range));
            }
            Event::Start(Tag::HtmlBlock) => {
                comments(&inner_text(text, &mut events), &range, &mut elements);
            }
            Event::InlineHtml(_) => comments(&text.slice(range.clone()), &range, &mut elements),
            Event::Start(Tag::Heading { .. }) => {
                let inside = events
                    .by_ref()
                    .take_while(|(event, _)| !matches!(event, Event::End(TagEnd::Heading(_))));
                let words = inside.filter_map(|(event, _)| match event {
                    Event::Text(words) | Event::Code(words) => Some(words.replace('\u{1}', "<")),
                    _ => None,
                });
                elements.push(Element::Heading(words.collect()));
            }
            Event::Start(Tag::Item | Tag::BlockQuote(_)) => {
                depth += 1;
                if depth > input_limits::NESTING
                    && let Some(at) = text.location(range)
                {
                    let message = format!(
                        "lists and quotes nest deeper than the limit of {}",
                        input_limits::NESTING
                    );
                    return Err(Problem::error(at, message).into());
                }
            }
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => depth -= 1,
            _ => {}
        }
    }
    Ok(elements)
}

/// The text of the block that has just started.
fn inner_text<'a>(
    text: &MappedText,
    events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>,
) -> MappedText {
    let mut inner = MappedText::default();
    for (event, range) in events {
        match event {
            // The parser makes up spaces for the rest of a tab that indentation has cut into.
            Event::Text(made_up) if made_up.len() != range.len() => {
                inner.push_pinned(&made_up, text.position(range.start));
            }
            Event::Text(_) | Event::Html(_) => inner.push_range(text, range),
            _ => break,
        }
    }
    if !inner.as_str().is_empty() && !inner.as_str().ends_with('\n') {
        inner.push_newline();
    }
    inner
}

fn info_string(text: &MappedText, block: Range<usize>) -> MappedText {
    let line = text.as_str()[block.clone()]
        .lines()
        .next()
        .unwrap_or_default()
        .trim_end();
    let info = line
        .trim_start()
        .trim_start_matches(['`', '~'])
        .trim_start();
    text.slice(block.start + line.len() - info.len()..block.start + line.len())
}

fn comments(html: &MappedText, range: &Range<usize>, elements: &mut Vec<Element>) {
    let mut at = 0;
    while let Some(start) = html.as_str()[at..]
        .find("<!--")
        .map(|found| at + found + "<!--".len())
    {
        at = html.as_str()[start..]
            .find("-->")
            .map_or(html.len(), |found| start + found);
        elements.push(Element::Comment(html.slice(start..at), range.clone()));
    }
}

pub(super) fn first_fence(text: &str) -> Option<usize> {
    ["```", "~~~"]
        .into_iter()
        .filter_map(|mark| text.find(mark))
        .min()
}

/// A comment's text from its first fence on. Authors indent what a comment holds, which must not
/// turn its fences into indented code.
pub(super) fn fences_in_comment(inside: &MappedText) -> Option<MappedText> {
    let text = inside.as_str();
    let fence = first_fence(text)?;
    let line_start = text[..fence].rfind('\n').map_or(0, |end| end + 1);
    let mut fences = MappedText::default();
    fences.push_unindented(
        &inside.slice(if line_start == 0 { fence } else { line_start }..text.len()),
        indentation(&text[line_start..]),
    );
    Some(fences)
}

/// Every code block in any language, those in comments too.
pub fn all_fences(text: &MappedText) -> Vec<Fence> {
    let fences = |element| match element {
        Element::Code(fence, _) => vec![fence],
        Element::Comment(inside, _) => {
            let elements = fences_in_comment(&inside)
                .and_then(|text| scan(&text).ok())
                .into_iter()
                .flatten();
            elements
                .filter_map(|element| {
                    if let Element::Code(fence, _) = element {
                        Some(fence)
                    } else {
                        None
                    }
                })
                .collect()
        }
        Element::Heading(_) => Vec::new(),
    };
    scan(text).into_iter().flatten().flat_map(fences).collect()
}

/// The text with its fences blanked, where one may follow HTML directly. An ordinary parser would
/// take that one's closing fence for an opening one, and all the prose after it for code.
pub fn without_code(text: &MappedText) -> Cow<'_, str> {
    if !text.as_str().contains("<details") {
        return text.as_str().into();
    }
    let mut bytes = text.as_str().as_bytes().to_vec();
    for element in scan(text).into_iter().flatten() {
        if let Element::Code(Fence { info: Some(_), .. }, range) = element {
            bytes[range]
                .iter_mut()
                .filter(|byte| **byte != b'\n')
                .for_each(|byte| *byte = b' ');
        }
    }
    String::from_utf8(bytes)
        .expect("whole characters were replaced")
        .into()
}
