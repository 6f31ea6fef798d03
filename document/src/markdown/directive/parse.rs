//! Gives the words of a fence or comment their meaning.

use std::ops::Range;

use super::{
    Directives, Expect, Name,
    words::{self, Place, Word},
};
use crate::text::{Edition, Location, MappedText, Problem, did_you_mean, near_miss, nearest};

const KEYS: [&str; 8] = [
    "expect", "scope", "platform", "message", "features", "files", "timeout", "fuel",
];
const FLAGS: [&str; 3] = ["setup", "output", "noformat"];
const RUSTDOC_WORDS: [&str; 6] = [
    "ignore",
    "no_run",
    "should_panic",
    "compile_fail",
    "test_harness",
    "standalone_crate",
];
/// Words of other tools that would otherwise pass for an entry of a list.
const OTHERS_WORDS: [&str; 7] = [
    "rust",
    "linenos",
    "custom",
    "editable",
    "noplayground",
    "noplaypen",
    "mdbook-runnable",
];

/// A fence's or comment's words, read.
#[derive(Debug, Default)]
pub struct Parsed {
    pub directives: Directives,
    /// Whether any word has the `doctest:` prefix.
    pub is_prefixed: bool,
    /// Whether it says `doctest:default`.
    pub is_default: bool,
    /// The word that names Rust, as it is written: `rust`, `Rust`, `rs`.
    pub language: Option<String>,
    pub is_custom: bool,
    /// Whether it has a word that neither rustdoc nor dtrun knows.
    pub has_foreign_word: bool,
    /// Whether it has a word that rustdoc or dtrun knows.
    pub has_known_word: bool,
    /// Whether one of rustdoc's words comes before any foreign word, which makes it a test there.
    pub leads_with_rustdoc_word: bool,
    /// Where `expect=` is written.
    pub expect_word: Option<Range<usize>>,
    /// Mistakes, and warnings about near misses.
    pub problems: Vec<Problem>,
}

struct Parser<'a> {
    info: &'a MappedText,
    /// Where the words are reported if they come from no file.
    fallback: &'a Location,
    parsed: Parsed,
    rustdoc_words: Vec<&'a str>,
}

pub fn parse(info: &MappedText, fallback: &Location) -> Parsed {
    let words = words::split(info.as_str());
    let parsed = Parsed {
        is_prefixed: words.iter().any(|word| word.is_prefixed),
        ..Parsed::default()
    };
    let mut parser = Parser {
        info,
        fallback,
        parsed,
        rustdoc_words: Vec::new(),
    };
    let mut rest = &words[..];
    while let [word, later @ ..] = rest {
        let takes_list =
            word.value.is_some() && ["platform", "features", "files"].contains(&word.key);
        let entries = if takes_list {
            later.iter().take_while(|word| continues_list(word)).count()
        } else {
            0
        };
        parser.word(word, &later[..entries]);
        rest = &later[entries..];
    }
    parser.finish()
}

fn continues_list(word: &Word) -> bool {
    let key = word.key;
    let is_known = [&FLAGS[..], &RUSTDOC_WORDS, &OTHERS_WORDS]
        .iter()
        .any(|list| list.contains(&key))
        || is_error_code(key)
        || key.starts_with("ignore-")
        || key
            .strip_prefix("edition")
            .is_some_and(|year| year.parse::<Edition>().is_ok());
    word.follows_comma
        && word.value.is_none()
        && !word.is_prefixed
        && !key.contains(':')
        && !is_known
}

fn is_error_code(word: &str) -> bool {
    word.strip_prefix('E')
        .is_some_and(|digits| digits.len() == 4 && digits.bytes().all(|b| b.is_ascii_digit()))
}

/// Sets a value that a fence may repeat, but not change.
fn set<T: PartialEq>(slot: &mut Option<T>, value: T, key: &str) -> Result<(), String> {
    if slot.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(format!(
            "this contradicts an earlier `{key}` on the same line"
        ));
    }
    *slot = Some(value);
    Ok(())
}

impl<'a> Parser<'a> {
    fn location(&self, range: &Range<usize>) -> Location {
        self.info
            .location(range.clone())
            .unwrap_or_else(|| self.fallback.clone())
    }

    fn word(&mut self, word: &Word<'a>, entries: &[Word]) {
        let names_rust = word.range.start <= 2 && word.key.trim_start_matches('.') == "rust"
            || word.range.start == 0 && word.key.starts_with("rust:");
        if names_rust && (word.key != "rust" || word.place == Place::Braces || word.value.is_some())
        {
            // `{.rust}`, `rust:main.rs` and `rust=`, as other renderers write it.
            self.parsed.language = Some("rust".into());
            return;
        }
        let is_others =
            word.place == Place::Braces && !word.is_prefixed && !KEYS.contains(&word.key);
        if is_others || word.key.is_empty() && word.value.is_none() {
            return;
        }
        let outcome = match &word.value {
            Some(value) if KEYS.contains(&word.key) => {
                self.key(word, value, entries).map(|()| true)
            }
            None if word.place != Place::Prose => self.flag(word),
            _ => Ok(false),
        };
        match outcome {
            Ok(true) => {}
            Ok(false) => self.unknown(word),
            Err(message) => {
                self.parsed.has_known_word = true;
                self.parsed
                    .problems
                    .push(Problem::error(self.location(&word.range), message));
            }
        }
    }

    fn key(&mut self, word: &Word, value: &str, entries: &[Word]) -> Result<(), String> {
        let key = word.key;
        let written = &self.info.as_str()[word.range.clone()];
        if value.is_empty() {
            return Err(format!("`{key}=` needs a value"));
        } else if written.contains("=\"") && written.ends_with(value) {
            return Err(format!("the quote after `{key}=` is not closed"));
        }
        let first = value.split(',').map(|text| (text.trim(), &word.range));
        let list = first.chain(entries.iter().map(|entry| (entry.key, &entry.range)));
        let list = list
            .map(|(text, range)| Name {
                text: text.to_owned(),
                at: self.location(range),
            })
            .collect();

        self.parsed.has_known_word = true;
        let directives = &mut self.parsed.directives;
        match key {
            "expect" => {
                self.parsed.expect_word = Some(word.range.clone());
                set(&mut directives.expect, value.parse()?, key)
            }
            "scope" => set(&mut directives.scope, value.parse()?, key),
            "platform" => set(&mut directives.platforms, list, key),
            "features" => set(&mut directives.features, list, key),
            "files" => set(&mut directives.files, list, key),
            "message" => set(&mut directives.message, value.to_owned(), key),
            "timeout" => set(
                &mut directives.timeout,
                crate::text::units::parse_duration(value)?,
                key,
            ),
            _ => set(
                &mut directives.fuel,
                crate::text::units::parse_count(value)?,
                key,
            ),
        }
    }

    /// Gives whether the word is known.
    fn flag(&mut self, word: &Word<'a>) -> Result<bool, String> {
        let (key, parsed) = (word.key, &mut self.parsed);
        // `output` and `setup` are also plain English, which other tools use.
        let is_ours = parsed.is_prefixed || parsed.language.is_some();
        let edition = key
            .strip_prefix("edition")
            .filter(|year| year.bytes().all(|b| b.is_ascii_digit()) && !year.is_empty());
        match key {
            _ if key.eq_ignore_ascii_case("rust") || key.eq_ignore_ascii_case("rs") => {
                parsed.has_foreign_word |= key != "rust";
                parsed.language = parsed
                    .language
                    .take()
                    .filter(|earlier| earlier == "rust")
                    .or(Some(key.to_owned()));
                return Ok(true);
            }
            "custom" => parsed.is_custom = true,
            "default" if word.is_prefixed => parsed.is_default = true,
            "output" if word.is_prefixed => parsed.directives.output = true,
            "setup" if is_ours => parsed.directives.setup = true,
            "noformat" => parsed.directives.noformat = true,
            _ if KEYS.contains(&key) && parsed.is_prefixed => {
                return Err(format!("`{key}` needs a value: `{key}=...`"));
            }
            _ if let Some(year) = edition => {
                set(&mut parsed.directives.edition, year.parse()?, "edition")?;
            }
            _ => {
                if RUSTDOC_WORDS.contains(&key) {
                    self.rustdoc_words.push(key);
                } else if let Some(target) = key
                    .strip_prefix("ignore-")
                    .filter(|target| !target.is_empty())
                {
                    parsed.directives.ignored_targets.push(target.to_owned());
                } else if is_error_code(key) {
                    parsed.directives.error_codes.push(key.to_owned());
                } else {
                    return Ok(false);
                }
                parsed.leads_with_rustdoc_word |= !parsed.has_foreign_word;
            }
        }
        parsed.has_known_word = true;
        Ok(true)
    }

    fn unknown(&mut self, word: &Word) {
        let key = word.key;
        let editions = Edition::ALL.map(|year| format!("edition{year}"));
        let flags = FLAGS
            .into_iter()
            .chain(RUSTDOC_WORDS)
            .chain(editions.iter().map(String::as_str));
        let known: Vec<_> = if word.value.is_some() {
            KEYS.into()
        } else {
            flags.collect()
        };
        let location = self.location(&word.range);
        if word.is_prefixed {
            let message = if FLAGS.contains(&key) {
                format!("`doctest:{key}` takes no value")
            } else {
                let suggestion = nearest(key, known.iter().copied().chain(["default"]).chain(KEYS));
                format!(
                    "unknown directive `doctest:{key}`{}",
                    did_you_mean(suggestion)
                )
            };
            return self.parsed.problems.push(Problem::error(location, message));
        }
        self.parsed.has_foreign_word |= word.place == Place::Open;

        // `file="main.rs"` is a common word of other tools, and the rest of parentheses is prose.
        let may_be_ours = key != "file"
            && (word.place == Place::Open
                || word.value.is_some()
                || word.place == Place::Addressed);
        let meant = near_miss(key, known).filter(|meant| {
            may_be_ours && *meant != key && (*meant != "output" || self.parsed.is_prefixed)
        });
        let (before, _) = key.split_once([':', '-']).unwrap_or((key, ""));
        let misprefixed = before != key && near_miss(before, ["doctest"]).is_some();
        let meant = meant.map(str::to_owned).or_else(|| match before {
            _ if misprefixed => Some(format!("{}{}", words::PREFIX, &key[before.len() + 1..])),
            _ if may_be_ours && KEYS[..3].contains(&before) && !key.contains('-') => {
                Some(format!("{before}="))
            }
            _ => None,
        });
        if let Some(meant) = meant {
            let message = format!("unknown word `{key}`{}", did_you_mean(Some(meant)));
            let problem = if self.parsed.is_prefixed {
                Problem::error
            } else {
                Problem::warning
            };
            self.parsed.problems.push(problem(location, message));
        }
    }

    fn finish(mut self) -> Parsed {
        let says = |word| self.rustdoc_words.contains(&word);
        let directives = &mut self.parsed.directives;
        directives.test_harness = says("test_harness");
        directives.standalone = says("standalone_crate");
        if directives.expect.is_none() {
            // As in rustdoc, naming targets to ignore overrides a plain `ignore`.
            directives.expect = [
                (
                    says("ignore") && directives.ignored_targets.is_empty(),
                    Expect::Skipped,
                ),
                (says("compile_fail"), Expect::FailsCompile),
                (says("no_run"), Expect::Compiles),
                (says("should_panic"), Expect::Crashes),
            ]
            .into_iter()
            .find_map(|(said, expect)| said.then_some(expect));
            directives.only_panic = directives.expect == Some(Expect::Crashes);
        }
        self.parsed
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;
    use crate::{
        markdown::directive::Scope,
        text::{Severity, SourceFile},
    };

    fn read(info: &str) -> Parsed {
        let file = SourceFile::for_test(info);
        parse(&MappedText::of_file(&file), &file.at(0).location(0))
    }

    fn problems(info: &str) -> Vec<(Severity, String)> {
        read(info)
            .problems
            .into_iter()
            .map(|problem| (problem.severity, problem.message))
            .collect()
    }

    #[test]
    fn spellings_of_one_directive_agree() {
        for info in [
            "rust doctest:expect=runs scope=inherited",
            "rust,expect=runs,doctest:scope=inherited",
            "ignore (doctest:expect=runs scope=inherited)",
            "rust title=\"a, b\" expect=\"runs\" mdoc:reset {.wide} scope=inherited",
        ] {
            let parsed = read(info);
            assert_eq!(
                (parsed.directives.expect, parsed.directives.scope),
                (Some(Expect::Runs), Some(Scope::Inherited)),
                "{info}"
            );
            assert_eq!(parsed.problems, [], "{info}");
        }
    }

    #[test]
    fn a_list_ends_at_a_known_word() {
        let directives =
            read("rust platform=native,wasm32-wasip1,no_run,features=a, b,editable timeout=2s")
                .directives;
        let texts = |names: Option<Vec<Name>>| {
            names
                .unwrap()
                .into_iter()
                .map(|name| name.text)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            (directives.expect, directives.timeout),
            (Some(Expect::Compiles), Some(Duration::from_secs(2)))
        );
        assert_eq!(texts(directives.platforms), ["native", "wasm32-wasip1"]);
        assert_eq!(texts(directives.features), ["a", "b"]);
    }

    #[test]
    fn a_message_keeps_its_punctuation() {
        assert_eq!(
            read(r#"rust message="a, (b) \"c\"""#)
                .directives
                .message
                .unwrap(),
            r#"a, (b) "c""#
        );
    }

    #[test]
    fn a_near_miss_is_a_mistake_only_beside_the_prefix() {
        let message = "unknown word `expcet`; did you mean `expect`?".to_owned();
        assert_eq!(
            problems("rust expcet=runs"),
            [(Severity::Warning, message.clone())]
        );
        assert_eq!(
            problems("rust doctest:setup expcet=runs"),
            [(Severity::Error, message)]
        );
        assert_eq!(problems("rust file=main.rs ignore (needs no run time)"), []);
    }

    #[test]
    fn bad_values_and_contradictions_are_mistakes() {
        for info in [
            "expect=run",
            "expect=runs expect=crashes",
            "scope=env:",
            "timeout=soon",
            "fuel=-1",
            "edition2019",
            "message=\"a",
            "doctest:expect",
        ] {
            assert_eq!(
                problems(&format!("rust {info}"))
                    .iter()
                    .map(|p| p.0)
                    .collect::<Vec<_>>(),
                [Severity::Error],
                "{info}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_words_are_read_with_true_places(info in "(doctest:|expect|platform|rust|runs|[=,(){}\"'\\\\ é]){0,12}") {
            for problem in read(&info).problems {
                prop_assert!(problem.location.column <= info.chars().count());
            }
        }
    }
}
