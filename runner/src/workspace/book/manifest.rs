//! Reads `book.toml` into mdBook's own types, so that its defaults and its mistakes are mdBook's.
//! [`Manifest::parse`] is the way in.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use dtrun_document::text::{Edition, SourceFile};
use mdbook_core::config::{BookConfig, BuildConfig, HtmlConfig};
use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use crate::{Error, Problem};

/// Each unknown key costs another pass over the settings, so past this many one is a mistake.
const MOST_UNKNOWN_KEYS: usize = 100;

/// mdBook's `Config` keeps `[output]` and `[preprocessor]` untyped, which would lose the place of a
/// mistake in them.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Manifest {
    pub(super) book: BookConfig,
    pub(super) build: BuildConfig,
    pub(super) output: Output,
    rust: Rust,
    preprocessor: BTreeMap<String, Preprocessor>,
}

/// `[output]`. Renderers other than the HTML one make no pages that links could lead to.
#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "a table")]
pub(super) struct Output {
    pub(super) html: HtmlConfig,
}

/// `[rust]`.
#[derive(Debug, Default, Deserialize)]
#[serde(expecting = "a table")]
struct Rust {
    edition: Option<Spanned<String>>,
}

/// `[preprocessor.NAME]`.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a table")]
struct Preprocessor {
    /// The renderers that it runs for, if not all.
    renderers: Option<Vec<String>>,
}

impl Manifest {
    /// mdBook 0.5 refuses the keys that it does not know, such as `multilingual`. Books with such
    /// keys still build with other versions, so they are passed over.
    pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Self, Error> {
        let mut table = DeTable::parse(&file.text).map_err(|error| refusal(file, &error))?;
        let mut unknown_keys = 0;
        loop {
            let error = match Self::deserialize(Deserializer::from(table.clone())) {
                Ok(manifest) => return Ok(manifest),
                Err(error) => error,
            };
            // serde has no kinds of errors, so only its wording tells an unknown key.
            match error.span() {
                Some(key)
                    if error.message().starts_with("unknown field")
                        && unknown_keys < MOST_UNKNOWN_KEYS =>
                {
                    remove_key(table.get_mut(), &key);
                    unknown_keys += 1;
                }
                _ => return Err(refusal(file, &error)),
            }
        }
    }

    /// The edition under `[rust]`. `file` is the one that this was parsed from.
    pub(super) fn edition(&self, file: &Arc<SourceFile>) -> Result<Option<Edition>, Error> {
        let Some(edition) = &self.rust.edition else {
            return Ok(None);
        };
        match edition.get_ref().parse() {
            Ok(edition) => Ok(Some(edition)),
            Err(why) => Err(mistake(file, edition.span(), &why)),
        }
    }

    /// Whether the preprocessor of that name has a hand in the HTML.
    pub(super) fn runs(&self, name: &str) -> bool {
        if self.build.use_default_preprocessors && is_built_in(name) {
            return true;
        }
        let Some(preprocessor) = self.preprocessor.get(name) else {
            return false;
        };
        match &preprocessor.renderers {
            Some(renderers) => renderers.iter().any(|renderer| renderer == "html"),
            None => true,
        }
    }

    /// Whether a preprocessor that is not mdBook's own has a hand in the HTML.
    pub(super) fn runs_other_programs(&self) -> bool {
        self.preprocessor
            .keys()
            .any(|name| !is_built_in(name) && self.runs(name))
    }
}

fn is_built_in(preprocessor: &str) -> bool {
    preprocessor == "links" || preprocessor == "index"
}

fn refusal(file: &Arc<SourceFile>, error: &toml::de::Error) -> Error {
    mistake(file, error.span().unwrap_or(0..0), error.message())
}

fn mistake(file: &Arc<SourceFile>, span: Range<usize>, message: &str) -> Error {
    Error::Parse(vec![Problem::error(
        file.at(span.start).location(span.len()),
        message,
    )])
}

/// Removes the key that is written at `span`, however deep it lies.
fn remove_key(table: &mut DeTable, span: &Range<usize>) {
    if let Some(key) = table.keys().find(|key| key.span() == *span).cloned() {
        table.remove(&key);
    }
    for (_, value) in table.iter_mut() {
        if let DeValue::Table(inner) = value.get_mut() {
            remove_key(inner, span);
        }
    }
}
