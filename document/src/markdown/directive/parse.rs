//! Gives the words of a fence or comment their meaning. [`parse`] is the entry point.

use std::ops::Range;

use super::{
    Directives, Name, rustdoc,
    table::{self, Form, Needs, Refusal},
    unknown::{self, Cause, Complaint},
    words::{Info, Place, Word},
};
use crate::text::{Location, MappedText, Problem};

/// Words of other tools that would otherwise pass for an entry of a list.
const OTHER_TOOLS_WORDS: [&str; 7] = [
    "rust",
    "linenos",
    "custom",
    "editable",
    "noplayground",
    "noplaypen",
    "mdbook-runnable",
];

/// What the words of a fence or comment say, and what they suggest about its language.
#[derive(Debug, Default)]
pub(crate) struct Parsed {
    pub(crate) directives: Directives,
    /// Whether any word has the `doctest:` prefix.
    pub(crate) is_prefixed: bool,
    /// Whether it says `doctest:default`.
    pub(crate) is_default: bool,
    /// The word that names Rust, as it is written: `rust`, `Rust`, `rs`.
    pub(crate) language: Option<String>,
    /// Whether it says `custom`, with which rustdoc takes no fence for Rust.
    pub(crate) is_custom: bool,
    /// Whether it has a word that neither rustdoc nor dtrun knows.
    pub(crate) has_foreign_word: bool,
    /// Whether it has a word that rustdoc or dtrun knows.
    pub(crate) has_known_word: bool,
    /// Whether one of rustdoc's words comes before any foreign word, which makes it a test there.
    pub(crate) leads_with_rustdoc_word: bool,
    /// Where `expect=` is written, so that `dtrun adopt` can replace it.
    pub(crate) expect_word: Option<Range<usize>>,
    /// Mistakes, and warnings about near misses.
    pub(crate) complaints: Vec<Complaint>,
}

/// Reads an info string, or the start of a comment. A word that comes from no file is reported at
/// `fallback`.
pub(crate) fn parse(text: &MappedText, fallback: &Location) -> Parsed {
    let info = Info::split(text.as_str());
    let mut parser = Parser {
        text,
        info: &info,
        fallback,
        parsed: Parsed {
            is_prefixed: info.is_prefixed,
            ..Parsed::default()
        },
        rustdoc_words: Vec::new(),
    };
    let mut rest = &info.words[..];
    while let [word, later @ ..] = rest {
        let (list_entries, after_list) = later.split_at(count_list_entries(word, later));
        parser.read_word(word, list_entries);
        rest = after_list;
    }
    rustdoc::apply(&parser.rustdoc_words, &mut parser.parsed.directives);
    parser.parsed
}

/// How many of the words after this one belong to its list. Commas separate both words and the
/// entries of a list, so `features=a,b,no_run` is split into three words, of which `b` is an entry.
fn count_list_entries(word: &Word, later: &[Word]) -> usize {
    if word.value.is_some() && matches!(table::form_of(word.key), Some(Form::List(_))) {
        later.iter().take_while(|next| continues_list(next)).count()
    } else {
        0
    }
}

fn continues_list(word: &Word) -> bool {
    let key = word.key;
    let is_plain = word.value.is_none() && !word.is_prefixed && !key.contains(':');
    let is_known = table::is_flag(key) || rustdoc::knows(key) || OTHER_TOOLS_WORDS.contains(&key);
    word.follows_comma && is_plain && !is_known
}

/// Whether it is `{.rust}`, `rust:main.rs` or `rust=`, as other renderers name the language.
fn is_rust_of_other_renderers(word: &Word) -> bool {
    let start = word.range.start;
    let names_rust = (start <= 2 && word.key.trim_start_matches('.') == "rust")
        || (start == 0 && word.key.starts_with("rust:"));
    let is_plain = word.key == "rust" && word.place != Place::Braces && word.value.is_none();
    names_rust && !is_plain
}

struct Parser<'a> {
    text: &'a MappedText,
    info: &'a Info<'a>,
    fallback: &'a Location,
    parsed: Parsed,
    /// Those of [`rustdoc::WORDS`] that were said so far.
    rustdoc_words: Vec<&'a str>,
}

/// What became of a word.
enum Reading {
    /// It names the language, which does not make the fence a test by itself.
    Language,
    Known,
    Unknown,
}

impl<'a> Parser<'a> {
    fn location(&self, word: &Word) -> Location {
        match self.text.location(word.range.clone()) {
            Some(location) => location,
            None => self.fallback.clone(),
        }
    }

    fn read_word(&mut self, word: &Word<'a>, list_entries: &[Word]) {
        if is_rust_of_other_renderers(word) {
            self.parsed.language = Some("rust".into());
            return;
        }
        let is_for_rendering =
            word.place == Place::Braces && !word.is_prefixed && !table::takes_value(word.key);
        let is_empty = word.key.is_empty() && word.value.is_none();
        if is_for_rendering || is_empty {
            return;
        }
        let reading = match &word.value {
            Some(value) => self.read_value(word, value, list_entries),
            None if word.place == Place::Prose => Ok(Reading::Unknown),
            None => self.read_bare_word(word),
        };
        match reading {
            Ok(Reading::Language) => {}
            Ok(Reading::Known) => self.parsed.has_known_word = true,
            Ok(Reading::Unknown) => self.note_unknown(word),
            Err(message) => {
                self.parsed.has_known_word = true;
                self.parsed.complaints.push(Complaint {
                    problem: Problem::error(self.location(word), message),
                    cause: Cause::BadDirective,
                });
            }
        }
    }

    /// Reads `key=value`.
    fn read_value(
        &mut self,
        word: &Word,
        value: &str,
        list_entries: &[Word],
    ) -> Result<Reading, String> {
        let stored = match table::form_of(word.key) {
            Some(Form::Value(read)) => {
                self.check_is_whole(word, value)?;
                if word.key == "expect" {
                    self.parsed.expect_word = Some(word.range.clone());
                }
                read(&mut self.parsed.directives, value)
            }
            Some(Form::List(read)) => {
                self.check_is_whole(word, value)?;
                let names = self.names(word, value, list_entries);
                read(&mut self.parsed.directives, names)
            }
            Some(Form::Flag(..)) | None => return Ok(Reading::Unknown),
        };
        stored.map_err(|refusal| refusal.message(word.key))?;
        Ok(Reading::Known)
    }

    /// Refuses a value that is missing, or that lacks its closing quote.
    fn check_is_whole(&self, word: &Word, value: &str) -> Result<(), String> {
        let key = word.key;
        let written = &self.info.text[word.range.clone()];
        if value.is_empty() {
            Err(format!("`{key}=` needs a value"))
        } else if written.contains("=\"") && written.ends_with(value) {
            Err(format!("the quote after `{key}=` is not closed"))
        } else {
            Ok(())
        }
    }

    /// The entries of a list: those in its value, which are several if it is quoted, then the rest.
    fn names(&self, word: &Word, value: &str, list_entries: &[Word]) -> Vec<Name> {
        let mut names = Vec::new();
        for text in value.split(',') {
            names.push(Name {
                text: text.trim().to_owned(),
                at: self.location(word),
            });
        }
        for entry in list_entries {
            names.push(Name {
                text: entry.key.to_owned(),
                at: self.location(entry),
            });
        }
        names
    }

    /// Reads a word that has no `=`.
    fn read_bare_word(&mut self, word: &Word<'a>) -> Result<Reading, String> {
        let key = word.key;
        if key.eq_ignore_ascii_case("rust") || key.eq_ignore_ascii_case("rs") {
            self.note_language(key);
            return Ok(Reading::Language);
        }
        match table::form_of(key) {
            Some(Form::Flag(needs, read)) if self.has(needs, word) => {
                read(&mut self.parsed.directives);
            }
            Some(Form::Value(_) | Form::List(_)) if self.parsed.is_prefixed => {
                return Err(format!("`{key}` needs a value: `{key}=...`"));
            }
            None if key == "custom" => self.parsed.is_custom = true,
            None if key == "default" && word.is_prefixed => self.parsed.is_default = true,
            _ => {
                return self
                    .read_rustdoc_word(key)
                    .map_err(|refusal| refusal.message("edition"));
            }
        }
        Ok(Reading::Known)
    }

    /// Whether a flag has what it needs to be dtrun's.
    fn has(&self, needs: Needs, flag: &Word) -> bool {
        match needs {
            Needs::Nothing => true,
            Needs::RustOrPrefix => self.parsed.language.is_some() || self.parsed.is_prefixed,
            Needs::OwnPrefix => flag.is_prefixed,
        }
    }

    /// rustdoc knows only the spelling `rust`, so that one outlasts any other on the same fence.
    fn note_language(&mut self, spelling: &str) {
        if spelling != "rust" {
            self.parsed.has_foreign_word = true;
        }
        if self.parsed.language.as_deref() != Some("rust") {
            self.parsed.language = Some(spelling.to_owned());
        }
    }

    /// Of rustdoc's words, only an edition can be refused.
    fn read_rustdoc_word(&mut self, key: &'a str) -> Result<Reading, Refusal> {
        let directives = &mut self.parsed.directives;
        if let Some(year) = rustdoc::edition_year(key) {
            // Unlike the words below, an edition does not tell rustdoc that a fence is Rust.
            table::set(&mut directives.edition, year.parse()?)?;
            return Ok(Reading::Known);
        }
        if rustdoc::WORDS.contains(&key) {
            self.rustdoc_words.push(key);
        } else if let Some(target) = rustdoc::ignored_target(key) {
            directives.ignored_targets.push(target.to_owned());
        } else if rustdoc::is_error_code(key) {
            directives.error_codes.push(key.to_owned());
        } else {
            return Ok(Reading::Unknown);
        }
        if !self.parsed.has_foreign_word {
            self.parsed.leads_with_rustdoc_word = true;
        }
        Ok(Reading::Known)
    }

    fn note_unknown(&mut self, word: &Word) {
        if !word.is_prefixed && word.place == Place::Open {
            self.parsed.has_foreign_word = true;
        }
        if let Some(complaint) = unknown::complaint(word, self.info, self.location(word)) {
            self.parsed.complaints.push(complaint);
        }
    }
}
