//! A `Debug` form as tokens, in brackets and between commas. [`parse`] is the entry point.
//!
//! A type may write anything for `Debug`, so every text can be parsed, even with stray brackets.

use std::{
    borrow::Cow,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use crate::input_limits::NESTING;

/// The wildcard in a value.
pub(super) const ANY: &str = "...";

#[derive(Debug)]
pub(super) enum Node<'a> {
    /// A word, a number, a quoted text or a mark.
    Token(Cow<'a, str>),
    /// The wildcard, `...`.
    Any,
    Group(Group<'a>),
}

/// A pair of brackets with all that is in them, or the whole value.
#[derive(Debug)]
pub(super) struct Group<'a> {
    /// The opening bracket. It is `None` for the whole value, and for one that is never closed.
    pub(super) bracket: Option<char>,
    pub(super) elements: Vec<Element<'a>>,
    /// Where it is in the text, brackets included.
    pub(super) range: Range<usize>,
    /// Whether it is a map or set, and not a struct.
    pub(super) is_unordered: bool,
}

/// What lies between two commas: an item of a list, a field, or a key with its value.
#[derive(Debug, Default)]
pub(super) struct Element<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// Where it is in the text, without the white space around it.
    pub(super) range: Range<usize>,
    /// Whether there is a `...` in it, at any depth.
    pub(super) has_wildcard: bool,
    /// It is equal for elements that match, whatever the order inside their braces.
    pub(super) digest: u64,
}

impl Node<'_> {
    pub(super) fn is_any(&self) -> bool {
        matches!(self, Self::Any)
    }

    /// Whether it could end the name of a type or field. The `>` is that of `Name<T>`.
    fn is_name(&self) -> bool {
        let Self::Token(token) = self else {
            return false;
        };
        token.starts_with(char::is_alphabetic) || token.starts_with('_') || token == ">"
    }
}

impl<'a> Element<'a> {
    /// Whether it is a lone `...`.
    pub(super) fn is_any(&self) -> bool {
        matches!(self.nodes[..], [Node::Any])
    }

    /// The nodes before its colon, in a map or struct.
    pub(super) fn key(&self) -> Option<&[Node<'_>]> {
        let colon = self
            .nodes
            .iter()
            .position(|node| matches!(node, Node::Token(token) if token == ":"))?;
        Some(&self.nodes[..colon])
    }

    fn push(&mut self, node: Node<'a>, range: Range<usize>) {
        if self.nodes.is_empty() {
            self.range.start = range.start;
        }
        self.range.end = range.end;
        self.has_wildcard |= match &node {
            Node::Token(_) => false,
            Node::Any => true,
            Node::Group(group) => group.has_wildcard(),
        };
        self.nodes.push(node);
    }

    fn finished(mut self) -> Self {
        self.digest = digest(&self.nodes);
        self
    }
}

impl<'a> Group<'a> {
    pub(super) fn has_wildcard(&self) -> bool {
        self.elements.iter().any(|element| element.has_wildcard)
    }

    /// Whether it ends with a lone `...`, which stands for any number of further elements.
    pub(super) fn is_open_ended(&self) -> bool {
        self.elements.last().is_some_and(Element::is_any)
    }

    /// Its elements, without that final `...`.
    pub(super) fn stated_elements(&self) -> &[Element<'a>] {
        if self.is_open_ended() {
            &self.elements[..self.elements.len() - 1]
        } else {
            &self.elements
        }
    }

    /// Whether it has keys, and all of them are names, as the fields of a struct are.
    fn has_named_fields(&self) -> bool {
        let mut has_key = false;
        for key in self.elements.iter().filter_map(Element::key) {
            if !key.iter().any(Node::is_name) {
                return false;
            }
            has_key = true;
        }
        has_key
    }
}

/// A hash of some nodes that does not depend on the order inside braces.
pub(super) fn digest(nodes: &[Node]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for node in nodes {
        match node {
            Node::Token(token) => token.hash(&mut hasher),
            Node::Any => 0.hash(&mut hasher),
            Node::Group(group) if group.bracket == Some('{') => {
                let mut sum = 1_u64;
                for element in &group.elements {
                    sum = sum.wrapping_add(element.digest);
                }
                sum.hash(&mut hasher);
            }
            Node::Group(group) => {
                group.bracket.hash(&mut hasher);
                group.elements.len().hash(&mut hasher);
                for element in &group.elements {
                    element.digest.hash(&mut hasher);
                }
            }
        }
    }
    hasher.finish()
}

pub(super) fn parse(text: &str) -> Group<'_> {
    Reader { text, offset: 0 }.read_group(None, 0)
}

/// The text with other marks in place of each `...` outside its strings.
pub(super) fn without_wildcards(text: &str) -> String {
    let mut reader = Reader { text, offset: 0 };
    let mut disguised = text.to_owned();
    while let Some(token) = reader.read_token() {
        if token == ANY {
            disguised.replace_range(reader.offset - token.len()..reader.offset, "???");
        }
    }
    disguised
}

pub(super) fn closing_bracket(opening: char) -> char {
    match opening {
        '(' => ')',
        '[' => ']',
        _ => '}',
    }
}

struct Reader<'a> {
    text: &'a str,
    /// The end of the last token that was read.
    offset: usize,
}

impl<'a> Reader<'a> {
    /// Reads to the end of the group whose `opening` bracket has just been read, or of the text.
    fn read_group(&mut self, opening: Option<char>, depth: usize) -> Group<'a> {
        let group_start = self.offset - opening.map_or(0, char::len_utf8);
        let mut bracket = None;
        let mut elements = Vec::new();
        let mut element = Element::default();
        while let Some(token) = self.read_token() {
            if let Some(opening) = opening
                && token.starts_with(closing_bracket(opening))
            {
                bracket = Some(opening);
                break;
            }
            if token == "," {
                elements.push(std::mem::take(&mut element).finished());
                continue;
            }
            let start = self.offset - token.len();
            let node = match token {
                "(" | "[" | "{" if depth < NESTING => {
                    let mut group = self.read_group(token.chars().next(), depth + 1);
                    let follows_name = element.nodes.last().is_some_and(Node::is_name);
                    let is_struct = follows_name && group.has_named_fields();
                    group.is_unordered = group.bracket == Some('{') && !is_struct;
                    Node::Group(group)
                }
                ANY => Node::Any,
                // A string may be written over several lines, where `Debug` escapes the breaks.
                _ if token.contains('\n') => Node::Token(token.replace('\n', "\\n").into()),
                _ => Node::Token(token.into()),
            };
            element.push(node, start..self.offset);
        }
        // A trailing comma starts no element.
        if !element.nodes.is_empty() {
            elements.push(element.finished());
        }
        Group {
            bracket,
            elements,
            range: group_start..self.offset,
            is_unordered: false,
        }
    }

    fn read_token(&mut self) -> Option<&'a str> {
        let rest = self.text[self.offset..].trim_start();
        let first = rest.chars().next()?;
        let length = match first {
            '"' => quoted_length(rest, '"').unwrap_or(rest.len()),
            '\'' => character_length(rest).unwrap_or(1),
            _ if rest.starts_with(ANY) => ANY.len(),
            _ if rest.starts_with("::") => "::".len(),
            _ if !ends_word(first) => rest.find(ends_word).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        self.offset = self.text.len() - rest.len() + length;
        Some(&rest[..length])
    }
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// The length of the quoted character at the start, unless its `'` is only an apostrophe.
fn character_length(text: &str) -> Option<usize> {
    const LONGEST_ESCAPED: usize = r"'\u{10ffff}'".len();
    const LONGEST_PLAIN: usize = "'\u{10ffff}'".len();
    let length = quoted_length(&text[..text.floor_char_boundary(LONGEST_ESCAPED)], '\'')?;
    if length <= LONGEST_PLAIN || text.starts_with(r"'\") {
        Some(length)
    } else {
        None
    }
}

/// The length of the quoted text at the start, with its quotes, if it is closed.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    for (offset, character) in text.char_indices().skip(1) {
        if character == quote && !is_escaped {
            return Some(offset + 1);
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    None
}
