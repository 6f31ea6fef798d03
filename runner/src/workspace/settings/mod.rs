//! The [`Settings`] that documents are checked with: the caller's configuration over a `dtrun.toml`.
//!
//! [`Settings::load`] merges the two. Which `dtrun.toml` applies to a document is for the project
//! to say.

mod file;
mod grants;
mod limits_table;
mod load;
mod values;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use dtrun_document::{
    markdown::Document,
    text::{Edition, MappedText},
};
use dtrun_targets::{Features, Platform};
use globset::GlobMatcher;

use self::{file::PlatformTable, grants::Grants};
use crate::{
    Expect, Grant,
    config::FILE_NAME,
    files::{Globs, paths},
};

pub(crate) use self::load::Trust;

/// What the documents under one `dtrun.toml` are checked with.
#[derive(Debug)]
pub(crate) struct Settings {
    /// The folder of `dtrun.toml`, which its paths are relative to.
    pub(crate) root: PathBuf,
    /// What to check if the caller names nothing, as paths and globs.
    pub(crate) sources: Vec<String>,
    exclude: Globs,
    /// The platforms on which every block gets a verdict.
    pub(crate) platforms: Vec<Platform>,
    /// Whether a block that names another platform is checked there as well.
    pub(crate) follows_named_platforms: bool,
    /// The expectation of blocks that state none.
    pub(crate) expect: Option<Expect>,
    /// The edition of blocks that name none.
    pub(crate) edition: Option<Edition>,
    /// Code that every block sees.
    pub(crate) predef: Option<MappedText>,
    bindings: Vec<Binding>,
    pub(crate) rustc_flags: Vec<String>,
    /// More libraries, each as its name and its file.
    pub(crate) externs: Vec<(String, PathBuf)>,
    /// Globs for the files that are copied into every block's scratch folder.
    pub(crate) files: Vec<String>,
    /// Whether links are checked.
    pub(crate) links: bool,
    /// The links that are not checked even so.
    pub(crate) links_ignore: Vec<GlobMatcher>,
    /// Whether blocks are formatted in place before they are checked.
    pub(crate) format: bool,
    /// Whether every block is built by itself.
    pub(crate) isolate: bool,
    pub(crate) jobs: Option<usize>,
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) run_limits: dtrun_sandbox::Limits,
    pub(crate) compile_limits: dtrun_sandbox::Limits,
    grants: Grants,
    no_run: bool,
    /// The general choice of features, which a platform's table may replace.
    features: Features,
    platform_tables: BTreeMap<String, PlatformTable>,
}

/// One key of the `[bindings]` table.
#[derive(Debug)]
struct Binding {
    /// The path of a file or of an item.
    key: String,
    code: MappedText,
}

/// Whether a folder has a `dtrun.toml`.
pub(crate) fn has_file(folder: &Path) -> bool {
    paths::is_present(&folder.join(FILE_NAME))
}

impl Settings {
    /// Whether `exclude` covers a path.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        !self.exclude.is_empty() && self.exclude.covers(&paths::relative(path, &self.root))
    }

    /// The platforms that have a `[platform.NAME]` table.
    pub(crate) fn configured_platforms(&self) -> impl Iterator<Item = &str> {
        self.platform_tables.keys().map(String::as_str)
    }

    /// Whether blocks are to be run on a platform, and not only compiled.
    pub(crate) fn runs_on(&self, platform: &Platform) -> bool {
        if self.no_run {
            return false;
        }
        match self.platform_tables.get(platform.name()) {
            Some(table) => table.run != Some(false),
            None => true,
        }
    }

    /// A platform's own table replaces the general choice of features, flags included.
    pub(crate) fn features_for(&self, platform: &Platform) -> Features {
        let mut features = self.features.clone();
        let Some(table) = self.platform_tables.get(platform.name()) else {
            return features;
        };
        if let Some(named) = &table.features {
            features.named.clone_from(named);
            features.all = false;
        }
        if let Some(all) = table.all_features {
            features.all = all;
        }
        if let Some(no_default) = table.no_default_features {
            features.no_default = no_default;
        } else if let Some(default) = table.default_features {
            features.no_default = !default;
        }
        features
    }

    /// All that the blocks of one file may do beyond the sandbox's defaults.
    pub(crate) fn grant_for(&self, source: &Path) -> Grant {
        self.grants.for_source(source, &self.root)
    }

    /// The bindings for a document's file, then those for its item.
    pub(crate) fn bindings_for(
        &self,
        document: &Document,
        library: Option<&str>,
    ) -> impl Iterator<Item = &MappedText> {
        let mut found = Vec::new();
        for binding in &self.bindings {
            if paths::normalized(&self.root.join(&binding.key)) == document.file.path {
                found.push(&binding.code);
            }
        }
        if let Some(item) = &document.context.item {
            for binding in &self.bindings {
                if binding.is_for_item(item, library) {
                    found.push(&binding.code);
                }
            }
        }
        found.into_iter()
    }
}

impl Binding {
    /// The key may start with `crate` or the library's name, or leave that out.
    fn is_for_item(&self, item: &str, library: Option<&str>) -> bool {
        if self.key == item {
            return true;
        }
        let (first, rest) = self.key.split_once("::").unwrap_or((&self.key, ""));
        rest == item && (first == "crate" || Some(first) == library)
    }
}
