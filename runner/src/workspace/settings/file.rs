//! The keys of `dtrun.toml`, as they are written. [`ConfigFile::parse`] reads them.

use std::{collections::BTreeMap, num::NonZeroUsize, path::PathBuf, sync::Arc};

use dtrun_document::text::{Edition, MappedText, SourceFile};
use serde::Deserialize;
use toml::Spanned;

use super::{limits_table, values};
use crate::{Error, Expect, Problem, config::limits::ConfiguredLimits};

/// One `dtrun.toml`. Its paths and globs are relative to its folder. The default is an empty file.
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
    #[serde(deserialize_with = "values::parsed")]
    pub(super) expect: Option<Expect>,
    #[serde(deserialize_with = "values::parsed")]
    pub(super) edition: Option<Edition>,
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) jobs: Option<NonZeroUsize>,
    pub(super) isolate: bool,
    pub(super) format: bool,
    pub(super) links: Option<bool>,
    #[serde(deserialize_with = "limits_table::deserialize")]
    pub(super) limits: ConfiguredLimits,
    /// Code for the transcripts of one file or item, by that file's or item's path.
    pub(super) bindings: BTreeMap<String, Spanned<String>>,
    pub(super) grant: Vec<GrantTable>,
    /// The `[platform.NAME]` tables, by name.
    pub(super) platform: BTreeMap<String, PlatformTable>,
    /// The text that the spans above point into. Only the default has none.
    #[serde(skip)]
    source: Option<Arc<SourceFile>>,
}

/// One `[[grant]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GrantTable {
    /// Globs for the documents whose blocks get the grant.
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

/// One `[platform.NAME]` table. A key that it leaves out keeps the general choice.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct PlatformTable {
    pub(super) features: Option<Vec<String>>,
    pub(super) all_features: Option<bool>,
    /// This is Cargo.toml's spelling, and the next is that of cargo's flag, which wins.
    pub(super) default_features: Option<bool>,
    pub(super) no_default_features: Option<bool>,
    /// Blocks are only compiled for the platform if this is `false`.
    pub(super) run: Option<bool>,
}

impl ConfigFile {
    pub(super) fn parse(source: Arc<SourceFile>) -> Result<Self, Error> {
        match toml::from_str::<Self>(&source.text) {
            Ok(mut file) => {
                file.source = Some(source);
                Ok(file)
            }
            Err(error) => {
                let span = error.span().unwrap_or_default();
                let location = source.at(span.start).location(span.len());
                let problem = Problem::error(location, with_suggestion(error.message()));
                Err(Error::Parse(vec![problem]))
            }
        }
    }

    /// Drops what would let a checkout reach outside the sandbox, or change files.
    pub(super) fn distrust(&mut self) {
        self.grant.clear();
        self.limits.distrust();
        self.cache_dir = None;
        self.jobs = None;
        self.format = false;
    }

    /// One of this file's strings of Rust code, mapped to its place in the file.
    pub(super) fn code(&self, value: &Spanned<String>) -> MappedText {
        let source = self.source.as_ref().expect("the value came from a file");
        let span = value.span();
        let text = value.get_ref();
        let mut code = match source.text[span.clone()].find(text.as_str()) {
            Some(start) => MappedText::copied(text, source.at(span.start + start)),
            // The string has escapes, so its bytes are not those of the file.
            None => MappedText::pinned(text, source.at(span.start)),
        };
        code.push_newline();
        code
    }
}

/// For an unknown key, serde lists every key that it knows, each in backquotes. The nearest one is
/// of more use.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if message.starts_with("unknown field")
        && let Some(key) = quoted.next()
    {
        return values::unknown_key(key, quoted);
    }
    message.to_owned()
}
