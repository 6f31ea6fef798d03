//! Splits an info string into words.

use std::ops::Range;

pub(super) const PREFIX: &str = "doctest:";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Word<'a> {
    pub(super) range: Range<usize>,
    /// Without the `doctest:` prefix.
    pub(super) key: &'a str,
    /// What follows `=`, unquoted.
    pub(super) value: Option<String>,
    pub(super) is_prefixed: bool,
    /// Only a comma lies between this and the word before, so it may go on that word's list.
    pub(super) follows_comma: bool,
    pub(super) place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Open,
    /// In `( )`, which rustdoc takes for a comment, or on a later line of an HTML comment.
    Prose,
    /// The same, after a word with the prefix.
    Addressed,
    /// In `{ }`, where rustdoc and others keep attributes for rendering.
    Braces,
}

pub(super) fn split(info: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let (mut at, mut place) = (0, Place::Open);
    while let Some(first) = info[at..].chars().next() {
        if is_separator(first) {
            place = match first {
                '(' | '\n' => Place::Prose,
                '{' => Place::Braces,
                ')' | '}' => Place::Open,
                _ => place,
            };
            at += first.len_utf8();
            continue;
        }
        let range = at..at + word_length(&info[at..]);
        let text = &info[range.clone()];
        let unprefixed = text.strip_prefix(PREFIX);
        let text = unprefixed.unwrap_or(text);
        let (key, value) = text
            .split_once('=')
            .map_or((text, None), |(key, value)| (key, Some(unquote(value))));
        let follows_comma = words.last().is_some_and(|last| {
            let gap = &info[last.range.end..at];
            gap.starts_with(',') && gap[1..].trim().is_empty()
        });
        at = range.end;
        if place == Place::Prose && unprefixed.is_some() {
            place = Place::Addressed;
        }
        words.push(Word {
            range,
            key,
            value,
            is_prefixed: unprefixed.is_some(),
            follows_comma,
            place,
        });
    }
    words
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",(){}".contains(character)
}

fn word_length(text: &str) -> usize {
    let (mut quote, mut escaped, mut previous) = (None, false, ' ');
    for (at, character) in text.char_indices() {
        match quote {
            Some(_) if escaped => escaped = false,
            Some(_) if character == '\\' => escaped = true,
            Some(open) if character == open => quote = None,
            None if "\"'".contains(character) && (previous == '=' || at == 0) => {
                quote = Some(character);
            }
            None if is_separator(character) => return at,
            _ => {}
        }
        previous = character;
    }
    text.len()
}

/// A quote that is never closed stays in the value, for the parser to report.
fn unquote(value: &str) -> String {
    let inside = ['"', '\'']
        .into_iter()
        .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let Some(inside) = inside else {
        return value.to_owned();
    };
    let mut text = String::new();
    let mut characters = inside.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = (character == '\\')
            .then(|| characters.next_if(|next| "\"'\\".contains(*next)))
            .flatten();
        text.push(escaped.unwrap_or(character));
    }
    text
}
