//! The words on a fence or in a `<!-- doctest: -->` comment. [`parse`] reads them.

mod parse;
mod words;

use std::{fmt, str::FromStr, time::Duration};

pub(crate) use parse::{Parsed, parse};

use crate::{
    Location,
    text::{did_you_mean, nearest},
};

pub(crate) const EDITIONS: [&str; 4] = ["2015", "2018", "2021", "2024"];

/// What must happen for a block to pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expect {
    /// rustc builds it. It is not linked or run.
    Compiles,
    /// It ends successfully.
    Runs,
    /// It ends unsuccessfully by itself.
    Crashes,
    /// rustc reports an error that it caused.
    FailsCompile,
    /// It compiles with a warning on its own lines.
    Warns,
    /// It is never compiled.
    Skipped,
}

impl Expect {
    const ALL: [Self; 6] = [
        Self::Compiles,
        Self::Runs,
        Self::Crashes,
        Self::FailsCompile,
        Self::Warns,
        Self::Skipped,
    ];

    /// Its word after `expect=`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Compiles => "compiles",
            Self::Runs => "runs",
            Self::Crashes => "crashes",
            Self::FailsCompile => "fails-compile",
            Self::Warns => "warns",
            Self::Skipped => "skipped",
        }
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Expect {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|expect| expect.as_str() == word)
            .ok_or_else(|| {
                format!(
                    "`{word}` is not an expectation{}",
                    did_you_mean(nearest(word, Self::ALL.map(Self::as_str)))
                )
            })
    }
}

/// Which other blocks a block sees.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    #[default]
    Isolated,
    Inherited,
    Nested,
    Env(String),
}

impl FromStr for Scope {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Ok(match (word, word.strip_prefix("env:")) {
            ("isolated", _) => Self::Isolated,
            ("inherited", _) => Self::Inherited,
            ("nested", _) => Self::Nested,
            (_, Some(name)) if !name.is_empty() => Self::Env(name.to_owned()),
            _ => {
                let suggestion = nearest(word, ["isolated", "inherited", "nested", "env:NAME"]);
                return Err(format!(
                    "`{word}` is not a scope{}",
                    did_you_mean(suggestion)
                ));
            }
        })
    }
}

/// An entry of a list, which can only be checked once the project is known.
#[derive(Debug, Clone)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) at: Location,
}

/// Whether a `platform=` list has this target.
pub(crate) fn is_for(names: &[Name], target: &dtrun_targets::Target) -> bool {
    names
        .iter()
        .any(|name| ["all", target.platform.name(), &target.triple].contains(&name.text.as_str()))
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// What a fence or comment says. `None` leaves a choice to the defaults.
#[derive(Debug, Clone, Default)]
pub(crate) struct Directives {
    pub(crate) expect: Option<Expect>,
    /// With `should_panic`, no other kind of crash will do.
    pub(crate) only_panic: bool,
    pub(crate) error_codes: Vec<String>,
    pub(crate) message: Option<String>,
    pub(crate) scope: Option<Scope>,
    pub(crate) platforms: Option<Vec<Name>>,
    /// From `ignore-TARGET`: parts of the names of targets.
    pub(crate) ignored_targets: Vec<String>,
    pub(crate) features: Option<Vec<Name>>,
    pub(crate) files: Option<Vec<Name>>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) fuel: Option<u64>,
    pub(crate) edition: Option<&'static str>,
    pub(crate) setup: bool,
    pub(crate) output: bool,
    pub(crate) noformat: bool,
    pub(crate) test_harness: bool,
    pub(crate) standalone: bool,
}

impl Directives {
    /// Fills in what these leave open.
    pub(crate) fn or(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();
        Self {
            only_panic: if self.expect.is_some() {
                self.only_panic
            } else {
                defaults.only_panic
            },
            expect: self.expect.or(defaults.expect),
            error_codes: if self.error_codes.is_empty() {
                defaults.error_codes
            } else {
                self.error_codes
            },
            message: self.message.or(defaults.message),
            scope: self.scope.or(defaults.scope),
            platforms: self.platforms.or(defaults.platforms),
            ignored_targets: [self.ignored_targets, defaults.ignored_targets].concat(),
            features: self.features.or(defaults.features),
            files: self.files.or(defaults.files),
            timeout: self.timeout.or(defaults.timeout),
            fuel: self.fuel.or(defaults.fuel),
            edition: self.edition.or(defaults.edition),
            setup: self.setup || defaults.setup,
            output: self.output,
            noformat: self.noformat || defaults.noformat,
            test_harness: self.test_harness || defaults.test_harness,
            standalone: self.standalone || defaults.standalone,
        }
    }
}
