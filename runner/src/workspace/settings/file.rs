//! Reads `dtrun.toml`.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use dtrun_document::text::{
    Edition, MappedText, SourceFile, did_you_mean, nearest,
    units::{parse_count, parse_duration, parse_size},
};
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

use crate::{Error, Expect, Limits, Location, Problem};

pub(crate) const NAME: &str = "dtrun.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ConfigFile {
    pub(super) sources: Vec<String>,
    pub(super) exclude: Vec<String>,
    pub(super) platforms: Vec<String>,
    pub(super) features: Vec<String>,
    pub(super) predef: Vec<Spanned<String>>,
    pub(super) rustc_flags: Vec<String>,
    pub(super) externs: Vec<String>,
    pub(super) links_ignore: Vec<String>,
    pub(super) files: Vec<String>,
    #[serde(deserialize_with = "expectation")]
    pub(super) expect: Option<Expect>,
    #[serde(deserialize_with = "edition")]
    pub(super) edition: Option<Edition>,
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) jobs: Option<std::num::NonZeroUsize>,
    pub(super) isolate: bool,
    pub(super) format: bool,
    pub(super) links: Option<bool>,
    #[serde(with = "LimitsTable")]
    pub(super) limits: Limits,
    pub(super) bindings: BTreeMap<String, Spanned<String>>,
    pub(super) grant: Vec<GrantTable>,
    pub(super) platform: BTreeMap<String, PlatformTable>,
}

#[derive(Deserialize)]
#[serde(remote = "Limits", deny_unknown_fields, rename_all = "kebab-case")]
struct LimitsTable {
    #[serde(default, deserialize_with = "duration")]
    timeout: Option<Duration>,
    #[serde(default, deserialize_with = "size")]
    memory: Option<u64>,
    #[serde(default, deserialize_with = "count")]
    fuel: Option<u64>,
    #[serde(default, deserialize_with = "size")]
    output: Option<u64>,
    #[serde(default, deserialize_with = "size")]
    disk: Option<u64>,
    #[serde(default, deserialize_with = "count")]
    threads: Option<u64>,
    #[serde(default, deserialize_with = "duration")]
    compile_timeout: Option<Duration>,
    #[serde(default, deserialize_with = "size")]
    compile_memory: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GrantTable {
    pub(super) sources: Vec<String>,
    #[serde(default)]
    pub(super) allow: Vec<Allow>,
    #[serde(default)]
    pub(super) read: Vec<PathBuf>,
    #[serde(default)]
    pub(super) env: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Allow {
    Net,
    Spawn,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct PlatformTable {
    pub(super) features: Option<Vec<String>>,
    pub(super) all_features: Option<bool>,
    pub(super) default_features: Option<bool>,
    pub(super) no_default_features: Option<bool>,
    pub(super) run: Option<bool>,
}

/// Reads a string, or a number written without quotes, with `parse`.
fn parsed<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    parse(&text).map(Some).map_err(de::Error::custom)
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    parsed(deserializer, parse_duration)
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    parsed(deserializer, parse_size)
}

fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    parsed(deserializer, parse_count)
}

fn expectation<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Expect>, D::Error> {
    parsed(deserializer, str::parse)
}

fn edition<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Edition>, D::Error> {
    parsed(deserializer, str::parse)
}

pub(super) fn parse(file: &Arc<SourceFile>) -> Result<ConfigFile, Error> {
    toml::from_str(&file.text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        Error::Parse(vec![Problem::error(
            file.at(span.start).location(span.len()),
            with_suggestion(error.message()),
        )])
    })
}

/// serde lists every key that it knows, each in backquotes. The nearest is more use.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => {
            format!("unknown key `{key}`{}", did_you_mean(nearest(key, quoted)))
        }
        _ => message.to_owned(),
    }
}

/// A string of Rust code, mapped to its place in the file.
pub(super) fn code(file: &Arc<SourceFile>, value: &Spanned<String>) -> MappedText {
    let (span, text) = (value.span(), value.get_ref());
    let mut code = match file.text[span.clone()].find(text.as_str()) {
        Some(start) => MappedText::copied(text, file.at(span.start + start)),
        None => MappedText::pinned(text, file.at(span.start)),
    };
    code.push_newline();
    code
}

/// The place given for code that a caller of the library passed in.
pub(crate) fn unplaced() -> Location {
    Location::start_of(NAME)
}
