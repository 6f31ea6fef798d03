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

use super::{
    keys::{self, UnknownKey},
    preprocessors::Preprocessors,
};
use crate::{Error, Problem};

/// Each unknown key costs another pass over the settings, so no more than this are reported.
const MOST_UNKNOWN_KEYS: usize = 100;

/// mdBook's `Config` keeps `[output]` and `[preprocessor]` untyped, which would lose the place of a
/// mistake in them.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Manifest {
    pub(super) book: BookConfig,
    pub(super) build: BuildConfig,
    pub(super) output: Output,
    rust: Rust,
    preprocessor: BTreeMap<String, Preprocessor>,
    /// The entries of `additional-css` and `additional-js`, with their places.
    #[serde(skip)]
    pub(super) additional_files: Vec<Spanned<String>>,
}

/// `[output]`. Renderers other than the HTML one make no pages that links could lead to.
#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "a table")]
pub(super) struct Output {
    pub(super) html: HtmlConfig,
}

/// `[rust]`.
#[derive(Debug, Default, Deserialize)]
#[serde(expecting = "a table", deny_unknown_fields)]
struct Rust {
    edition: Option<Spanned<String>>,
}

/// `[preprocessor.NAME]`.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a table")]
struct Preprocessor {
    /// The renderers that it runs for, if not all.
    renderers: Option<Vec<String>>,
    /// What is run, if not `mdbook-NAME`.
    command: Option<String>,
}

impl Manifest {
    /// A key that neither mdBook 0.5 nor 0.4 knows is a mistake. 0.5 refuses the book for it, or, under
    /// `[output.html]`, drops all of that table.
    pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Self, Error> {
        let mut table = DeTable::parse(&file.text)
            .map_err(|error| Error::Parse(vec![refusal(file, &error)]))?;
        let mut mistakes = misspelt_renderers(file, table.get_ref());
        while mistakes.len() < MOST_UNKNOWN_KEYS {
            let error = match Self::deserialize(Deserializer::from(table.clone())) {
                Ok(mut manifest) if mistakes.is_empty() => {
                    manifest.additional_files = additional_files(table.get_ref());
                    return Ok(manifest);
                }
                Ok(_) => break,
                Err(error) => error,
            };
            // serde stops at the first unknown key, so that is taken out for the next pass.
            if let Some(known) = keys::expected_by(&error)
                && let Some(span) = error.span()
                && let Some(key) = UnknownKey::remove(table.get_mut(), &span)
            {
                if !key.is_from_0_4() {
                    let complaint = key.complaint(&known, table_with_key(&key.name));
                    mistakes.push(mistake(file, span, &complaint));
                }
            } else {
                mistakes.push(refusal(file, &error));
                break;
            }
        }
        mistakes.sort_by_key(|problem| problem.location.line);
        Err(Error::Parse(mistakes))
    }

    /// The edition under `[rust]`. `file` is the one that this was parsed from.
    pub(super) fn edition(&self, file: &Arc<SourceFile>) -> Result<Option<Edition>, Error> {
        let Some(edition) = &self.rust.edition else {
            return Ok(None);
        };
        match edition.get_ref().parse() {
            Ok(edition) => Ok(Some(edition)),
            Err(why) => Err(Error::Parse(vec![mistake(file, edition.span(), &why)])),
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

    /// The preprocessors that are not mdBook's own and have a hand in the HTML.
    pub(super) fn preprocessors(&self) -> Preprocessors {
        let mut preprocessors = Preprocessors::default();
        for (name, table) in &self.preprocessor {
            if !is_built_in(name) && self.runs(name) {
                preprocessors.add(name, table.command.as_deref());
            }
        }
        preprocessors
    }
}

fn is_built_in(preprocessor: &str) -> bool {
    preprocessor == "links" || preprocessor == "index"
}

fn refusal(file: &Arc<SourceFile>, error: &toml::de::Error) -> Problem {
    mistake(file, error.span().unwrap_or(0..0), error.message())
}

fn mistake(file: &Arc<SourceFile>, span: Range<usize>, message: &str) -> Problem {
    Problem::error(file.at(span.start).location(span.len()), message)
}

/// The main table that has a key of this name. mdBook's types list their keys only in the error for
/// one that they lack, so each is given such a key.
fn table_with_key(name: &str) -> Option<&'static str> {
    keys::MAIN_TABLES.into_iter().find(|table| {
        let Err(error) = toml::from_str::<Manifest>(&format!("{table}.no-such-key = 0")) else {
            return false;
        };
        keys::expected_by(&error).is_some_and(|known| known.contains(&name))
    })
}

fn inner_table<'a, 'i>(table: &'a DeTable<'i>, name: &str) -> Option<&'a DeTable<'i>> {
    table.get(name)?.get_ref().as_table()
}

/// The mistakes such as `[output.htlm]`, for which mdBook would look for a program of that name.
fn misspelt_renderers(file: &Arc<SourceFile>, settings: &DeTable) -> Vec<Problem> {
    let mut mistakes = Vec::new();
    let Some(renderers) = inner_table(settings, "output") else {
        return mistakes;
    };
    for (name, renderer) in renderers {
        if keys::is_misspelt_html(name.get_ref()) && renderer.get_ref().get("command").is_none() {
            let message = format!(
                "mdBook has no renderer `{}`; did you mean `html`?",
                name.get_ref()
            );
            mistakes.push(mistake(file, name.span(), &message));
        }
    }
    mistakes
}

/// mdBook's types keep no places, so these are read from the table itself.
fn additional_files(settings: &DeTable) -> Vec<Spanned<String>> {
    let mut files = Vec::new();
    let Some(html) = inner_table(settings, "output").and_then(|output| inner_table(output, "html"))
    else {
        return files;
    };
    for key in ["additional-css", "additional-js"] {
        let Some(DeValue::Array(entries)) = html.get(key).map(Spanned::get_ref) else {
            continue;
        };
        for entry in entries {
            if let Some(name) = entry.get_ref().as_str() {
                files.push(Spanned::new(entry.span(), name.to_owned()));
            }
        }
    }
    files
}
