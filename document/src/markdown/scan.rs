//! Finds the code blocks, HTML comments and headings of Markdown, in any language and with no
//! regard to directives. [`scan()`] is the entry point.

use std::{borrow::Cow, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{
    input_limits::NESTING,
    text::{MappedText, Position, Problem, indentation, line_ranges},
};

/// The extensions of Markdown that rustdoc and mdBook both turn on.
pub(super) const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_HEADING_ATTRIBUTES);

/// The marks that open and close a fence.
const FENCE_MARKS: [&str; 2] = ["```", "~~~"];

/// What the parser is shown in place of a `<` that it must not take for the start of HTML.
const DISGUISED_BRACKET: u8 = 1;

/// A code block, fenced or indented.
#[derive(Debug, Clone)]
pub struct Fence {
    /// The opening fence, or the first indented line.
    pub at: Position,
    /// What follows the opening marks on their line. It is `None` for an indented block.
    pub info: Option<MappedText>,
    /// The lines inside, without the marks of the lists and quotes around them.
    pub body: MappedText,
}

/// A part of a text that has a bearing on its blocks. Ranges are in the scanned text.
#[derive(Debug, Clone)]
pub(super) enum Element {
    Code {
        fence: Fence,
        range: Range<usize>,
    },
    Comment {
        /// The text between `<!--` and `-->`.
        inside: MappedText,
        /// The range of all the HTML that the comment is in.
        range: Range<usize>,
    },
    Heading(String),
}

/// A text whose Markdown has been parsed. That is the same in every dialect, so a text that is read
/// several times is scanned once, and each reading takes a clone.
#[derive(Debug, Clone)]
pub struct ScannedText {
    pub(super) elements: Result<Vec<Element>, Box<Problem>>,
}

impl ScannedText {
    /// Scans a text. If it cannot be scanned, each reading of it reports why.
    pub fn new(text: &MappedText) -> Self {
        Self {
            elements: scan(text),
        }
    }
}

/// The elements of a text, in order. It fails only if the text nests too deeply.
pub(super) fn scan(text: &MappedText) -> Result<Vec<Element>, Box<Problem>> {
    let skipped = front_matter(text.as_str());
    let source = without_html_blocks(&text.as_str()[skipped..]);
    let mut events = Parser::new_ext(&source, OPTIONS)
        .into_offset_iter()
        .map(|(event, range)| (event, range.start + skipped..range.end + skipped));
    let mut elements = Vec::new();
    let mut depth = 0;
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let body = inner_text(text, &mut events);
                let Some(at) = text.position(range.start) else {
                    continue;
                };
                let info = match kind {
                    CodeBlockKind::Fenced(_) => Some(info_string(text, &range)),
                    CodeBlockKind::Indented => None,
                };
                let fence = Fence { at, info, body };
                elements.push(Element::Code { fence, range });
            }
            Event::Start(Tag::HtmlBlock) => {
                add_comments(&inner_text(text, &mut events), &range, &mut elements);
            }
            Event::InlineHtml(_) => add_comments(&text.slice(range.clone()), &range, &mut elements),
            Event::Start(Tag::Heading { .. }) => {
                elements.push(Element::Heading(heading_text(&mut events)));
            }
            Event::Start(Tag::Item | Tag::BlockQuote(_)) => {
                depth += 1;
                if depth > NESTING
                    && let Some(at) = text.location(range)
                {
                    let message =
                        format!("lists and quotes nest deeper than the limit of {NESTING}");
                    return Err(Box::new(Problem::error(at, message)));
                }
            }
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => depth -= 1,
            _ => {}
        }
    }
    Ok(elements)
}

/// The length of YAML or TOML front matter, which is zero if there is none.
pub(super) fn front_matter(text: &str) -> usize {
    let mut lines = line_ranges(text);
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else {
        return 0;
    };
    let mark = text[first].trim_end();
    // A document may also open with a rule. Front matter goes straight on with a key.
    let has_key = text[second.clone()].contains([':', '=']) && !text[second].starts_with("```");
    if !matches!(mark, "---" | "+++") || !has_key {
        return 0;
    }
    for range in lines {
        let line = text[range.clone()].trim_end();
        if line == mark {
            return range.end;
        }
        if FENCE_MARKS.iter().any(|fence| line.starts_with(fence)) {
            break;
        }
    }
    0
}

/// An HTML block lasts to the next blank line, and would swallow a fence that follows
/// `<summary>` directly. With each line's opening `<` replaced, those lines are paragraphs, which
/// a fence interrupts. Offsets stay the same, and text is always cut from the original.
fn without_html_blocks(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in line_ranges(text) {
        let content = text[range.clone()].trim_start_matches(may_be_in_margin);
        if let Some(tag) = content.strip_prefix('<')
            && !must_stay_html(tag)
        {
            bytes[range.end - content.len()] = DISGUISED_BRACKET;
        }
    }
    String::from_utf8(bytes).expect("ASCII was replaced by ASCII")
}

/// Whether a character may be part of the indentation and the marks of lists and quotes.
fn may_be_in_margin(character: char) -> bool {
    character.is_ascii_digit() || " \t>-*+.)".contains(character)
}

/// Whether what follows a `<` opens a comment, or opens or closes an element whose text is never
/// Markdown.
fn must_stay_html(tag: &str) -> bool {
    let name_length = tag.bytes().take_while(u8::is_ascii_alphabetic).count();
    for literal in ["pre", "script", "style", "textarea"] {
        if tag[..name_length].eq_ignore_ascii_case(literal) {
            return true;
        }
    }
    let starts = ["!--", "/pre>", "/script>", "/style>", "/textarea>"];
    starts.iter().any(|start| tag.starts_with(start))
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
    if !inner.is_empty() && !inner.as_str().ends_with('\n') {
        inner.push_newline();
    }
    inner
}

/// The words of the heading that has just started, without their markup.
fn heading_text<'a>(events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>) -> String {
    let mut heading = String::new();
    for (event, _) in events {
        match event {
            Event::Text(words) | Event::Code(words) => heading.push_str(&words),
            Event::End(TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    heading.replace(char::from(DISGUISED_BRACKET), "<")
}

/// The info string of the fenced block in this range. The parser's own is unescaped, and has no place.
fn info_string(text: &MappedText, block: &Range<usize>) -> MappedText {
    let mut lines = text.as_str()[block.clone()].lines();
    let opening = lines.next().unwrap_or_default().trim_end();
    let info = without_fence_marks(opening).trim_start();
    let end = block.start + opening.len();
    text.slice(end - info.len()..end)
}

/// What follows the marks of the fence that `text` starts with.
pub(crate) fn without_fence_marks(text: &str) -> &str {
    text.trim_start().trim_start_matches(['`', '~'])
}

/// Adds each comment in some HTML. One that is never closed lasts to the end of that.
fn add_comments(html: &MappedText, range: &Range<usize>, elements: &mut Vec<Element>) {
    let text = html.as_str();
    let mut end = 0;
    while let Some(distance) = text[end..].find("<!--") {
        let start = end + distance + "<!--".len();
        end = match text[start..].find("-->") {
            Some(length) => start + length,
            None => text.len(),
        };
        elements.push(Element::Comment {
            inside: html.slice(start..end),
            range: range.clone(),
        });
    }
}

/// The offset of the first marks of a fence, wherever on its line they are.
pub(super) fn first_fence(text: &str) -> Option<usize> {
    FENCE_MARKS.iter().filter_map(|mark| text.find(mark)).min()
}

/// A comment's text from its first fence on. Authors indent what a comment holds, which must not
/// turn its fences into indented code.
pub(super) fn fences_in_comment(inside: &MappedText) -> Option<MappedText> {
    let text = inside.as_str();
    let fence = first_fence(text)?;
    let (start, indent) = match text[..fence].rfind('\n') {
        Some(line_feed) => (line_feed + 1, indentation(&text[line_feed + 1..])),
        // The fence is on the comment's first line, perhaps after directives.
        None => (fence, indentation(text)),
    };
    let mut fences = MappedText::default();
    fences.push_unindented(&inside.slice(start..text.len()), indent);
    Some(fences)
}

/// Every code block in any language, those in comments too. What cannot be scanned has none.
pub(crate) fn all_fences(text: &MappedText) -> Vec<Fence> {
    let mut fences = Vec::new();
    for element in scan(text).unwrap_or_default() {
        match element {
            Element::Code { fence, .. } => fences.push(fence),
            Element::Comment { inside, .. } => {
                let Some(commented) = fences_in_comment(&inside) else {
                    continue;
                };
                for element in scan(&commented).unwrap_or_default() {
                    if let Element::Code { fence, .. } = element {
                        fences.push(fence);
                    }
                }
            }
            Element::Heading(_) => {}
        }
    }
    fences
}

/// The text with its fences blanked, where one may follow HTML directly. An ordinary parser would
/// take that one's closing fence for an opening one, and all the prose after it for code.
pub(super) fn without_code(text: &MappedText) -> Cow<'_, str> {
    if !text.as_str().contains("<details") {
        return Cow::Borrowed(text.as_str());
    }
    let mut bytes = text.as_str().as_bytes().to_vec();
    for element in scan(text).unwrap_or_default() {
        if let Element::Code { fence, range } = element
            && fence.info.is_some()
        {
            for byte in &mut bytes[range] {
                if *byte != b'\n' {
                    *byte = b' ';
                }
            }
        }
    }
    Cow::Owned(String::from_utf8(bytes).expect("whole characters were replaced"))
}
