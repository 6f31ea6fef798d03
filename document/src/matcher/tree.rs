//! A `Debug` form as tokens, in brackets and between commas.

use std::{
    borrow::Cow,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use crate::input_limits::NESTING;

#[derive(Debug)]
pub(super) enum Node<'a> {
    Token(Cow<'a, str>),
    /// `...`
    Any,
    Group(Group<'a>),
}

#[derive(Debug)]
pub(super) struct Group<'a> {
    /// `None` for the whole value, and for a bracket that is never closed.
    pub(super) brackets: Option<char>,
    pub(super) entries: Vec<Entry<'a>>,
    pub(super) range: Range<usize>,
    /// A map or set, and not a struct.
    pub(super) is_unordered: bool,
}

/// What lies between two commas.
#[derive(Debug, Default)]
pub(super) struct Entry<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) range: Range<usize>,
    pub(super) has_wildcard: bool,
    /// Equal for entries that match, whatever the order inside their braces.
    pub(super) digest: u64,
}

impl Entry<'_> {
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
}

impl<'a> Group<'a> {
    /// Its entries without a final `...`, and whether there was one.
    pub(super) fn before_rest(&self) -> (&[Entry<'a>], bool) {
        match self.entries.split_last() {
            Some((last, entries)) if last.is_any() => (entries, true),
            _ => (&self.entries, false),
        }
    }
}

pub(super) fn digest(nodes: &[Node]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for node in nodes {
        match node {
            Node::Token(token) => token.hash(&mut hasher),
            Node::Any => 0.hash(&mut hasher),
            Node::Group(group) if group.brackets == Some('{') => {
                group
                    .entries
                    .iter()
                    .fold(1u64, |sum, entry| sum.wrapping_add(entry.digest))
                    .hash(&mut hasher);
            }
            Node::Group(group) => {
                (
                    group.brackets,
                    group
                        .entries
                        .iter()
                        .map(|entry| entry.digest)
                        .collect::<Vec<_>>(),
                )
                    .hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}

pub(super) fn parse(text: &str) -> Group<'_> {
    Reader { text, at: 0 }.group(None, 0)
}

/// The text with other marks in place of each `...` outside its strings.
pub(super) fn without_wildcards(text: &str) -> String {
    let (mut reader, mut disguised) = (Reader { text, at: 0 }, text.to_owned());
    while let Some(token) = reader.token() {
        if token == "..." {
            disguised.replace_range(reader.at - token.len()..reader.at, "???");
        }
    }
    disguised
}

pub(super) fn closer(open: char) -> char {
    match open {
        '(' => ')',
        '[' => ']',
        _ => '}',
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    fn group(&mut self, open: Option<char>, depth: usize) -> Group<'a> {
        let start = self.at - usize::from(open.is_some());
        let (mut entries, mut entry, mut brackets) = (Vec::new(), Entry::default(), None);
        while let Some(token) = self.token() {
            let begins = self.at - token.len();
            let node = match token {
                "," => {
                    entries.push(finish(std::mem::take(&mut entry)));
                    continue;
                }
                ")" | "]" | "}" if open.is_some_and(|open| token.starts_with(closer(open))) => {
                    brackets = open;
                    break;
                }
                "(" | "[" | "{" if depth < NESTING => {
                    let mut group = self.group(token.chars().next(), depth + 1);
                    let is_name = |node: &Node| matches!(node, Node::Token(word) if word.starts_with(|c: char| c.is_alphabetic() || c == '_') || word == ">");
                    let is_field =
                        |entry: &Entry| entry.key().is_none_or(|key| key.iter().any(is_name));
                    let is_struct = entry.nodes.last().is_some_and(is_name)
                        && group.entries.iter().all(is_field)
                        && group.entries.iter().any(|e| e.key().is_some());
                    group.is_unordered = group.brackets == Some('{') && !is_struct;
                    entry.has_wildcard |= group.entries.iter().any(|inner| inner.has_wildcard);
                    Node::Group(group)
                }
                "..." => {
                    entry.has_wildcard = true;
                    Node::Any
                }
                // A string may be written over several lines, where `Debug` escapes the breaks.
                _ if token.contains('\n') => Node::Token(token.replace('\n', "\\n").into()),
                _ => Node::Token(token.into()),
            };
            entry.range = if entry.nodes.is_empty() {
                begins
            } else {
                entry.range.start
            }..self.at;
            entry.nodes.push(node);
        }
        entries.extend((!entry.nodes.is_empty()).then(|| finish(entry)));
        Group {
            brackets,
            entries,
            range: start..self.at,
            is_unordered: false,
        }
    }

    fn token(&mut self) -> Option<&'a str> {
        let rest = self.text[self.at..].trim_start();
        let first = rest.chars().next()?;
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let length = match first {
            '"' => quoted(rest, '"').unwrap_or(rest.len()),
            '\'' => quoted(&rest[..rest.floor_char_boundary(12)], '\'')
                .filter(|&length| length <= 6 || rest[1..].starts_with('\\'))
                .unwrap_or(1),
            _ if rest.starts_with("...") => 3,
            _ if rest.starts_with("::") => 2,
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        self.at = self.text.len() - rest.len() + length;
        Some(&rest[..length])
    }
}

fn finish(mut entry: Entry) -> Entry {
    entry.digest = digest(&entry.nodes);
    entry
}

/// The length of the quoted text at the start.
fn quoted(text: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    let end = text[1..].find(|character| {
        let closes = character == quote && !escaped;
        escaped = character == '\\' && !escaped;
        closes
    })?;
    Some(end + 2)
}
