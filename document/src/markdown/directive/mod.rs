//! The words on a fence or in a `<!-- doctest: -->` comment. [`parse`] reads them.

mod parse;
mod words;

use std::{fmt, str::FromStr, time::Duration};

use crate::text::{Location, did_you_mean, nearest};

pub use parse::{Parsed, parse};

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
pub enum Scope {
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
pub struct Name {
    pub text: String,
    pub at: Location,
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// What a fence or comment says. `None` leaves a choice to the defaults.
#[derive(Debug, Clone, Default)]
pub struct Directives {
    pub expect: Option<Expect>,
    /// With `should_panic`, no other kind of crash will do.
    pub only_panic: bool,
    pub error_codes: Vec<String>,
    pub message: Option<String>,
    pub scope: Option<Scope>,
    pub platforms: Option<Vec<Name>>,
    /// From `ignore-TARGET`: parts of the names of targets.
    pub ignored_targets: Vec<String>,
    pub features: Option<Vec<Name>>,
    pub files: Option<Vec<Name>>,
    pub timeout: Option<Duration>,
    pub fuel: Option<u64>,
    pub edition: Option<crate::text::Edition>,
    pub setup: bool,
    pub output: bool,
    pub noformat: bool,
    pub test_harness: bool,
    pub standalone: bool,
}

impl Directives {
    /// Fills in what these leave open.
    pub fn or(self, defaults: &Self) -> Self {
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
