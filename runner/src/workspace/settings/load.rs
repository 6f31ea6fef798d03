//! Lays the caller's [`Config`] over a `dtrun.toml`, in [`Settings::load`].
//!
//! Where both give one value, the caller's wins. Where both give a list, the caller's comes last.
//! The caller's paths are relative to the working folder, and the file's to its own folder.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use dtrun_document::text::{Edition, MappedText};
use dtrun_targets::Features;
use globset::{Glob, GlobMatcher};

use super::{Binding, Settings, file::ConfigFile, grants::Grants, has_file};
use crate::{
    Config, Error,
    config::FILE_NAME,
    config::{Stage, limits, platforms},
    files::{Checkout, Globs},
};

/// Whether a checkout's `dtrun.toml` may widen what blocks can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    Trusted,
    Untrusted,
}

impl Settings {
    /// Uses the first of `folders` that has a `dtrun.toml`. `cwd` is the caller's working folder.
    pub(crate) fn load(
        config: &Config,
        cwd: &Path,
        folders: &[&Path],
        checkout: &Checkout,
        trust: Trust,
    ) -> Result<Self, Error> {
        for folder in folders {
            if has_file(folder) {
                let mut file = ConfigFile::parse(checkout.load(&folder.join(FILE_NAME))?)?;
                if trust == Trust::Untrusted {
                    file.distrust();
                }
                return Self::merge(config, cwd, file, folder);
            }
        }
        let root = folders.first().copied().unwrap_or(cwd);
        Self::merge(config, cwd, ConfigFile::default(), root)
    }

    fn merge(config: &Config, cwd: &Path, file: ConfigFile, root: &Path) -> Result<Self, Error> {
        let given_platforms = split_lists(&config.platforms);
        let settings = Self {
            root: root.to_owned(),
            exclude: Globs::new(&file.exclude)?,
            platforms: platforms::choose(&given_platforms, &split_lists(&file.platforms)),
            follows_named_platforms: config.platforms.is_empty()
                || platforms::has_all(&given_platforms),
            expect: config.expect.or(file.expect),
            edition: edition(config, &file)?,
            predef: predef(config, &file),
            bindings: bindings(&file),
            rustc_flags: [&file.rustc_flags[..], &config.rustc_flags].concat(),
            externs: [
                externs(&file.externs, root)?,
                externs(&config.externs, cwd)?,
            ]
            .concat(),
            links: !config.no_links && file.links != Some(false),
            links_ignore: link_globs(&file.links_ignore)?,
            format: file.format,
            isolate: config.isolate || file.isolate,
            no_run: config.no_run,
            jobs: config.jobs.or(file.jobs.map(NonZeroUsize::get)),
            cache_dir: match (&config.cache_dir, &file.cache_dir) {
                (Some(given), _) => Some(cwd.join(given)),
                (None, Some(configured)) => Some(root.join(configured)),
                (None, None) => None,
            },
            run_limits: limits::in_force(Stage::Running, &config.limits, &file.limits),
            compile_limits: limits::in_force(Stage::Compiling, &config.limits, &file.limits),
            grants: Grants::new(&config.grant, cwd, &file.grant, root)?,
            features: features(config, &file),
            files: file.files,
            sources: file.sources,
            platform_tables: file.platform,
        };
        // These globs are compiled where they are used, but a mistake in one must stop the run now.
        Globs::new(&settings.files)?;
        Ok(settings)
    }
}

/// Splits lists as cargo does, at commas and spaces.
fn split_lists(lists: &[String]) -> Vec<String> {
    let mut names = Vec::new();
    for list in lists {
        for name in list.split([',', ' ']) {
            if !name.is_empty() {
                names.push(name.to_owned());
            }
        }
    }
    names
}

fn edition(config: &Config, file: &ConfigFile) -> Result<Option<Edition>, Error> {
    match &config.edition {
        Some(given) => Ok(Some(given.parse().map_err(Error::Config)?)),
        None => Ok(file.edition),
    }
}

fn predef(config: &Config, file: &ConfigFile) -> Option<MappedText> {
    if file.predef.is_empty() && config.predef.is_empty() {
        return None;
    }
    let mut code = MappedText::default();
    for value in &file.predef {
        code.push_all(&file.code(value));
    }
    for text in &config.predef {
        code.push_generated(&format!("{text}\n"));
    }
    Some(code)
}

fn bindings(file: &ConfigFile) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for (key, value) in &file.bindings {
        bindings.push(Binding {
            key: key.clone(),
            code: file.code(value),
        });
    }
    bindings
}

/// Reads pairs that are written `NAME=PATH`, where the path is relative to `base`.
fn externs(pairs: &[String], base: &Path) -> Result<Vec<(String, PathBuf)>, Error> {
    let mut externs = Vec::new();
    for pair in pairs {
        let Some((name, path)) = pair.split_once('=') else {
            return Err(Error::Config(format!(
                "the extern `{pair}` must be written `NAME=PATH`"
            )));
        };
        externs.push((name.to_owned(), base.join(path)));
    }
    Ok(externs)
}

/// Unlike in the globs for paths, a `*` in these matches a `/` too.
fn link_globs(patterns: &[String]) -> Result<Vec<GlobMatcher>, Error> {
    let mut globs = Vec::new();
    for pattern in patterns {
        let glob = Glob::new(pattern).map_err(|error| Error::Config(error.to_string()))?;
        globs.push(glob.compile_matcher());
    }
    Ok(globs)
}

fn features(config: &Config, file: &ConfigFile) -> Features {
    let mut named = split_lists(&file.features);
    named.extend(split_lists(&config.cargo.features));
    Features {
        named,
        all: config.cargo.all_features,
        no_default: config.cargo.no_default_features,
    }
}
