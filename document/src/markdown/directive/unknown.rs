//! What to say about a word that means nothing to dtrun or rustdoc. [`complaint`] decides.
//!
//! Other tools put their own words on fences, so most such words get no remark. Those that do are
//! the ones with the `doctest:` prefix, and the likely misspellings of a known word.

use super::{
    rustdoc,
    table::{self, Form, Needs, TABLE},
    words::{Info, PREFIX, Place, Word},
};
use crate::text::{Edition, Location, Problem, did_you_mean, near_miss, nearest};

/// The directives for which a colon, as in `expect:runs`, is taken for a mistyped `=`.
const MISTYPED_WITH_COLON: [&str; 3] = ["expect", "scope", "platform"];

/// A problem with one word, and its cause.
#[derive(Debug)]
pub(crate) struct Complaint {
    pub(crate) problem: Problem,
    pub(crate) cause: Cause,
}

/// What is wrong with a word. On a fence that is not Rust, this decides whether it is reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It is a directive with a bad value, or it has the prefix and is no directive.
    BadDirective,
    /// It starts with something like the `doctest:` prefix.
    MisspeltPrefix,
    /// It is like a known word, and stands first, where the language is named.
    MisspeltFirstWord,
    /// It is like a known word, and follows another.
    MisspeltLaterWord,
}

/// The complaint about an unknown word of `info`, if it deserves one.
pub(super) fn complaint(word: &Word, info: &Info, at: Location) -> Option<Complaint> {
    if word.is_prefixed {
        return Some(Complaint {
            problem: Problem::error(at, no_such_directive(word)),
            cause: Cause::BadDirective,
        });
    }
    let is_first = !info.text[..word.range.start].contains(char::is_alphanumeric);
    let misspelt_word = if is_first {
        Cause::MisspeltFirstWord
    } else {
        Cause::MisspeltLaterWord
    };
    let (meant, cause) = if let Some(meant) = similar_known_word(word, info) {
        (meant, misspelt_word)
    } else if let Some(meant) = with_prefix_mended(word.key) {
        (meant, Cause::MisspeltPrefix)
    } else {
        (with_colon_mended(word)?, misspelt_word)
    };

    let message = format!("unknown word `{}`{}", word.key, did_you_mean(Some(meant)));
    // Beside the prefix the words are surely for dtrun. Elsewhere they may be another tool's.
    let problem = if info.is_prefixed {
        Problem::error(at, message)
    } else {
        Problem::warning(at, message)
    };
    Some(Complaint { problem, cause })
}

/// The message for an unknown word that has the prefix.
fn no_such_directive(word: &Word) -> String {
    let key = word.key;
    if table::is_flag(key) {
        return format!("`{PREFIX}{key}` takes no value");
    }
    let mut candidates = known_words_like(word);
    candidates.push("default".to_owned());
    candidates.extend(words_with_values());
    let suggestion = nearest(key, candidates.iter().map(String::as_str));
    format!(
        "unknown directive `{PREFIX}{key}`{}",
        did_you_mean(suggestion)
    )
}

/// The known words that are written as this one is: with a value, or without.
fn known_words_like(word: &Word) -> Vec<String> {
    if word.value.is_some() {
        return words_with_values();
    }
    let mut known = Vec::new();
    for definition in TABLE {
        if matches!(definition.form, Form::Flag(..)) {
            known.push(definition.word.to_owned());
        }
    }
    known.extend(rustdoc::WORDS.map(str::to_owned));
    for edition in Edition::ALL {
        known.push(format!("edition{edition}"));
    }
    known
}

fn words_with_values() -> Vec<String> {
    let mut words = Vec::new();
    for definition in TABLE {
        if !matches!(definition.form, Form::Flag(..)) {
            words.push(definition.word.to_owned());
        }
    }
    words
}

/// `file="main.rs"` is a common word of other tools, and plain words in parentheses are prose.
fn may_be_meant_for_dtrun(word: &Word) -> bool {
    let is_prose = word.value.is_none() && !matches!(word.place, Place::Open | Place::Addressed);
    word.key != "file" && !is_prose
}

/// The known word that this is a misspelling of.
fn similar_known_word(word: &Word, info: &Info) -> Option<String> {
    if !may_be_meant_for_dtrun(word) {
        return None;
    }
    let known = known_words_like(word);
    let meant = near_miss(word.key, known.iter().map(String::as_str))?;
    let needs_prefix = matches!(table::form_of(meant), Some(Form::Flag(Needs::OwnPrefix, _)));
    if meant == word.key || (needs_prefix && !info.is_prefixed) {
        return None;
    }
    Some(meant.to_owned())
}

/// Gives `doctest:setup` for `doctests:setup` or `doctest-setup`.
fn with_prefix_mended(key: &str) -> Option<String> {
    let (prefix, rest) = key.split_once([':', '-'])?;
    near_miss(prefix, ["doctest"])?;
    Some(format!("{PREFIX}{rest}"))
}

/// Gives `expect=` for `expect:runs`, and for `expect` alone.
fn with_colon_mended(word: &Word) -> Option<String> {
    let name = word.key.split(':').next()?;
    if may_be_meant_for_dtrun(word)
        && MISTYPED_WITH_COLON.contains(&name)
        && !word.key.contains('-')
    {
        Some(format!("{name}="))
    } else {
        None
    }
}
