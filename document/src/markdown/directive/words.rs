//! Splits an info string into words, with no idea of what they mean. See [`Info::split`].

use std::ops::Range;

/// What marks a word as meant for dtrun.
pub(crate) const PREFIX: &str = "doctest:";

/// An info string, or the start of a comment, as words.
pub(super) struct Info<'a> {
    pub(super) text: &'a str,
    pub(super) words: Vec<Word<'a>>,
    /// Whether any word has the prefix.
    pub(super) is_prefixed: bool,
}

/// `key` or `key=value`, with or without the prefix.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Word<'a> {
    /// Where all of it is in the text.
    pub(super) range: Range<usize>,
    /// What comes before any `=`, without the prefix.
    pub(super) key: &'a str,
    /// What follows `=`, unquoted.
    pub(super) value: Option<String>,
    pub(super) is_prefixed: bool,
    /// Only a comma lies between this and the word before, so it may go on that word's list.
    pub(super) follows_comma: bool,
    pub(super) place: Place,
}

/// What surrounds a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// It is in no brackets.
    Open,
    /// It is in `( )`, which rustdoc takes for a comment, or on a later line of an HTML comment.
    Prose,
    /// It would be prose, but it or a word before it there has the prefix.
    Addressed,
    /// It is in `{ }`, where rustdoc and others keep attributes for rendering.
    Braces,
}

impl<'a> Info<'a> {
    pub(super) fn split(text: &'a str) -> Self {
        let mut words: Vec<Word> = Vec::new();
        let mut offset = 0;
        let mut place = Place::Open;
        while let Some(character) = text[offset..].chars().next() {
            if is_separator(character) {
                match character {
                    '(' | '\n' => place = Place::Prose,
                    '{' => place = Place::Braces,
                    ')' | '}' => place = Place::Open,
                    _ => {}
                }
                offset += character.len_utf8();
                continue;
            }
            let range = offset..offset + word_length(&text[offset..]);
            let written = &text[range.clone()];
            let is_prefixed = written.starts_with(PREFIX);
            if is_prefixed && place == Place::Prose {
                place = Place::Addressed;
            }
            let unprefixed = written.strip_prefix(PREFIX).unwrap_or(written);
            let (key, value) = match unprefixed.split_once('=') {
                Some((key, value)) => (key, Some(unquote(value))),
                None => (unprefixed, None),
            };
            let follows_comma = match words.last() {
                Some(last) => text[last.range.end..offset].trim_end() == ",",
                None => false,
            };
            offset = range.end;
            words.push(Word {
                range,
                key,
                value,
                is_prefixed,
                follows_comma,
                place,
            });
        }
        Self {
            text,
            is_prefixed: words.iter().any(|word| word.is_prefixed),
            words,
        }
    }
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | '(' | ')' | '{' | '}')
}

/// The length of the word that `text` starts with. Separators in quotes are part of it.
fn word_length(text: &str) -> usize {
    let mut open_quote = None;
    let mut is_escaped = false;
    let mut previous = ' ';
    for (offset, character) in text.char_indices() {
        // Anywhere else a quote opens nothing, so that prose may have apostrophes.
        let may_open_quote = offset == 0 || previous == '=';
        match open_quote {
            Some(_) if is_escaped => is_escaped = false,
            Some(_) if character == '\\' => is_escaped = true,
            Some(quote) if character == quote => open_quote = None,
            None if may_open_quote && matches!(character, '"' | '\'') => {
                open_quote = Some(character);
            }
            None if is_separator(character) => return offset,
            _ => {}
        }
        previous = character;
    }
    text.len()
}

/// A quote that is never closed stays in the value, for the parser to report.
fn unquote(value: &str) -> String {
    for quote in ['"', '\''] {
        if let Some(rest) = value.strip_prefix(quote)
            && let Some(inside) = rest.strip_suffix(quote)
        {
            return unescape(inside);
        }
    }
    value.to_owned()
}

/// A backslash escapes only a quote or another backslash. Before anything else it is itself.
fn unescape(quoted: &str) -> String {
    let mut text = String::new();
    let mut characters = quoted.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('\\', Some(&escaped @ ('"' | '\'' | '\\'))) => {
                text.push(escaped);
                characters.next();
            }
            _ => text.push(character),
        }
    }
    text
}
