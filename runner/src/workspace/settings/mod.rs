//! The caller's configuration and the project's, merged into what a run goes by.

mod file;

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use dtrun_document::{
    markdown::Document,
    text::{Edition, MappedText},
};
use dtrun_targets::{Features, Platform, Rustc};
use globset::GlobMatcher;

use self::file::{Allow, ConfigFile, PlatformTable};
use crate::{
    Config, Error, Expect, Grant, Limits,
    files::{Checkout, Globs, paths},
};

pub(crate) use self::file::{NAME as FILE_NAME, unplaced};

const RUN_LIMITS: dtrun_sandbox::Limits = dtrun_sandbox::Limits {
    time: Duration::from_secs(30),
    memory: 1 << 30,
    output: 4 << 20,
    disk: 256 << 20,
    threads: 1024,
    fuel: 50_000_000_000,
};

#[derive(Debug)]
pub(crate) struct Settings {
    /// The folder of `dtrun.toml`, which its paths are relative to.
    pub(crate) root: PathBuf,
    pub(crate) sources: Vec<String>,
    exclude: Globs,
    /// The platforms on which every block gets a verdict.
    pub(crate) platforms: Vec<Platform>,
    /// Whether a block that names another platform is checked there as well.
    pub(crate) follows_named_platforms: bool,
    pub(crate) expect: Option<Expect>,
    pub(crate) edition: Option<Edition>,
    pub(crate) predef: Option<MappedText>,
    bindings: Vec<(String, MappedText)>,
    pub(crate) rustc_flags: Vec<String>,
    pub(crate) externs: Vec<(String, PathBuf)>,
    pub(crate) files: Vec<String>,
    pub(crate) links: bool,
    pub(crate) links_ignore: Vec<GlobMatcher>,
    pub(crate) format: bool,
    pub(crate) isolate: bool,
    pub(crate) no_jail: bool,
    pub(crate) jobs: Option<usize>,
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) run_limits: dtrun_sandbox::Limits,
    pub(crate) compile_limits: dtrun_sandbox::Limits,
    grants: Vec<(Option<Globs>, Grant)>,
    no_run: bool,
    features: Features,
    platform_tables: BTreeMap<String, PlatformTable>,
}

/// Splits lists as cargo does, at commas and spaces.
fn split(lists: &[String]) -> impl Iterator<Item = &str> {
    lists
        .iter()
        .flat_map(|list| list.split([',', ' ']))
        .filter(|entry| !entry.is_empty())
}

impl Settings {
    /// Uses the first of `folders` that has a `dtrun.toml`. `cwd` is the caller's working folder.
    pub(crate) fn load(
        config: &Config,
        cwd: &Path,
        folders: &[&Path],
        checkout: &Checkout,
        is_untrusted: bool,
    ) -> Result<Self, Error> {
        let found = folders
            .iter()
            .find(|folder| paths::is_present(&folder.join(file::NAME)));
        let root = found.or(folders.first()).copied().unwrap_or(cwd);
        let source = found
            .map(|folder| checkout.load(&folder.join(file::NAME)))
            .transpose()?;
        let mut file = source
            .as_ref()
            .map(file::parse)
            .transpose()?
            .unwrap_or_default();
        if is_untrusted {
            distrust(&mut file);
        }
        let code = |value| {
            source
                .as_ref()
                .map(|source| file::code(source, value))
                .unwrap_or_default()
        };
        let given = |text: &String| {
            let mut code = MappedText::default();
            code.push_generated(&format!("{text}\n"));
            code
        };
        let predef = file
            .predef
            .iter()
            .map(code)
            .chain(config.predef.iter().map(given))
            .reduce(|mut all, more| {
                all.push_all(&more);
                all
            });

        let externs = file
            .externs
            .iter()
            .map(|pair| (root, pair))
            .chain(config.externs.iter().map(|pair| (cwd, pair)));
        let externs = externs.map(|(base, pair)| match pair.split_once('=') {
            Some((name, path)) => Ok((name.to_owned(), base.join(path))),
            None => Err(Error::Config(format!(
                "the extern `{pair}` must be written `NAME=PATH`"
            ))),
        });
        let (run_limits, compile_limits) = limits(&config.limits, &file.limits, is_untrusted);
        let named = |list: &[String]| split(list).map(str::to_owned).collect::<Vec<_>>();
        let link_glob = |pattern: &String| {
            Ok(globset::Glob::new(pattern)
                .map_err(|e| Error::Config(e.to_string()))?
                .compile_matcher())
        };
        Ok(Self {
            root: root.to_owned(),
            exclude: Globs::new(&file.exclude)?,
            platforms: platforms(&config.platforms, &file.platforms),
            follows_named_platforms: config.platforms.is_empty()
                || split(&config.platforms).any(|name| name == "all"),
            expect: config.expect.or(file.expect),
            edition: config
                .edition
                .as_deref()
                .map(str::parse)
                .transpose()
                .map_err(Error::Config)?
                .or(file.edition),
            predef,
            bindings: file
                .bindings
                .iter()
                .map(|(key, value)| (key.clone(), code(value)))
                .collect(),
            rustc_flags: [&file.rustc_flags[..], &config.rustc_flags].concat(),
            externs: externs.collect::<Result<_, _>>()?,
            links: !config.no_links && file.links != Some(false),
            links_ignore: file
                .links_ignore
                .iter()
                .map(link_glob)
                .collect::<Result<_, Error>>()?,
            format: file.format,
            isolate: config.isolate || file.isolate,
            no_jail: config.no_jail,
            no_run: config.no_run,
            jobs: config.jobs.or(file.jobs.map(NonZeroUsize::get)),
            cache_dir: config
                .cache_dir
                .as_ref()
                .map(|dir| cwd.join(dir))
                .or(file.cache_dir.as_ref().map(|dir| root.join(dir))),
            run_limits,
            compile_limits,
            grants: grants(&config.grant, cwd, &file, root)?,
            features: Features {
                named: [named(&file.features), named(&config.cargo.features)].concat(),
                all: config.cargo.all_features,
                no_default: config.cargo.no_default_features,
            },
            files: Globs::new(&file.files).map(|_| file.files)?,
            sources: file.sources,
            platform_tables: file.platform,
        })
    }

    fn relative(&self, path: &Path) -> PathBuf {
        paths::relative(path, &self.root)
    }

    pub(crate) fn excludes(&self, path: &Path) -> bool {
        !self.exclude.is_empty() && self.exclude.covers(&self.relative(path))
    }

    /// The platforms that have a `[platform.NAME]` table.
    pub(crate) fn configured_platforms(&self) -> impl Iterator<Item = &str> {
        self.platform_tables.keys().map(String::as_str)
    }

    /// Whether blocks are to be run on a platform, and not only compiled.
    pub(crate) fn runs_on(&self, platform: &Platform) -> bool {
        let table = self.platform_tables.get(platform.name());
        !self.no_run && table.is_none_or(|table| table.run != Some(false))
    }

    /// A platform's own table replaces the general choice of features, flags included.
    pub(crate) fn features_for(&self, platform: &Platform) -> Features {
        let Some(table) = self.platform_tables.get(platform.name()) else {
            return self.features.clone();
        };
        Features {
            named: table
                .features
                .clone()
                .unwrap_or_else(|| self.features.named.clone()),
            all: table
                .all_features
                .unwrap_or(self.features.all && table.features.is_none()),
            no_default: table
                .no_default_features
                .or(table.default_features.map(|on| !on))
                .unwrap_or(self.features.no_default),
        }
    }

    pub(crate) fn grant_for(&self, source: &Path) -> Grant {
        let mut sum = Grant::default();
        for (_, grant) in self.grants.iter().filter(|(sources, _)| {
            sources
                .as_ref()
                .is_none_or(|globs| globs.covers(&self.relative(source)))
        }) {
            sum.net |= grant.net;
            sum.spawn |= grant.spawn;
            sum.read.extend_from_slice(&grant.read);
            sum.env.extend_from_slice(&grant.env);
        }
        sum
    }

    /// The bindings for a document's file, then those for its item. An item's path may start with
    /// `crate` or the library's name, or leave that out.
    pub(crate) fn bindings_for(
        &self,
        document: &Document,
        library: Option<&str>,
    ) -> impl Iterator<Item = &MappedText> {
        let names_item = move |key: &str| {
            let (first, rest) = key.split_once("::").unwrap_or((key, ""));
            document.context.item.as_deref().is_some_and(|item| {
                item == key || item == rest && (first == "crate" || Some(first) == library)
            })
        };
        let for_file = self
            .bindings
            .iter()
            .filter(|(key, _)| paths::normalized(&self.root.join(key)) == document.file.path);
        for_file
            .chain(self.bindings.iter().filter(move |(key, _)| names_item(key)))
            .map(|(_, code)| code)
    }
}

/// Drops what would let a checkout reach outside the sandbox, or change files.
fn distrust(file: &mut ConfigFile) {
    file.grant.clear();
    file.cache_dir = None;
    file.jobs = None;
    file.format = false;
}

fn platforms(given: &[String], configured: &[String]) -> Vec<Platform> {
    let expand = |names: &[String], all: &[Platform]| -> Vec<Platform> {
        split(names)
            .flat_map(|name| {
                if name == "all" {
                    all.to_vec()
                } else {
                    vec![Platform::named(name)]
                }
            })
            .collect()
    };
    let configured = expand(configured, &Platform::usual());
    let chosen = expand(
        given,
        &if configured.is_empty() {
            Platform::usual()
        } else {
            configured.clone()
        },
    );
    let mut platforms = [chosen, configured]
        .into_iter()
        .find(|list| !list.is_empty())
        .unwrap_or_else(|| vec![Platform::Native]);
    let mut seen = std::collections::HashSet::new();
    platforms.retain(|platform| seen.insert(platform.clone()));
    platforms
}

fn limits(
    given: &Limits,
    file: &Limits,
    is_untrusted: bool,
) -> (dtrun_sandbox::Limits, dtrun_sandbox::Limits) {
    fn pick<T: Ord + Copy>(given: Option<T>, file: Option<T>, default: T, is_untrusted: bool) -> T {
        given
            .or(file.filter(|&value| !is_untrusted || value < default))
            .unwrap_or(default)
    }

    let run = dtrun_sandbox::Limits {
        time: pick(given.timeout, file.timeout, RUN_LIMITS.time, is_untrusted),
        memory: pick(given.memory, file.memory, RUN_LIMITS.memory, is_untrusted),
        output: pick(given.output, file.output, RUN_LIMITS.output, is_untrusted),
        disk: pick(given.disk, file.disk, RUN_LIMITS.disk, is_untrusted),
        threads: pick(
            given.threads,
            file.threads,
            RUN_LIMITS.threads,
            is_untrusted,
        ),
        fuel: pick(given.fuel, file.fuel, RUN_LIMITS.fuel, is_untrusted),
    };
    let compile = dtrun_sandbox::Limits {
        time: pick(
            given.compile_timeout,
            file.compile_timeout,
            Rustc::LIMITS.time,
            is_untrusted,
        ),
        memory: pick(
            given.compile_memory,
            file.compile_memory,
            Rustc::LIMITS.memory,
            is_untrusted,
        ),
        ..Rustc::LIMITS
    };
    (run, compile)
}

fn grants(
    given: &Grant,
    cwd: &Path,
    file: &ConfigFile,
    root: &Path,
) -> Result<Vec<(Option<Globs>, Grant)>, Error> {
    let absolute = |base: &Path, list: &[PathBuf]| {
        list.iter()
            .map(|path| paths::normalized(&base.join(path)))
            .collect::<Vec<_>>()
    };
    let mut grants = vec![(
        None,
        Grant {
            read: absolute(cwd, &given.read),
            ..given.clone()
        },
    )];
    if let Some(missing) = grants[0].1.read.iter().find(|path| !path.exists()) {
        return Err(Error::Config(format!(
            "`--allow-read` names `{}`, which does not exist",
            missing.display()
        )));
    }
    for table in &file.grant {
        let (net, spawn) = (
            table.allow.contains(&Allow::Net),
            table.allow.contains(&Allow::Spawn),
        );
        grants.push((
            Some(Globs::new(&table.sources)?),
            Grant {
                net,
                spawn,
                read: absolute(root, &table.read),
                env: table.env.clone(),
            },
        ));
    }
    Ok(grants)
}
