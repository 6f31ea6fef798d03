//! The words on a fence or in a `<!-- doctest: -->` comment, and the [`Directives`] that they make.
//!
//! `words` splits the text, `table` lists dtrun's own directives, and `rustdoc` knows rustdoc's.
//! `parse` is the entry point. It looks each word up, and asks `unknown` about the rest.
//!
//! # Adding a directive
//!
//! 1. In this file, give [`Directives`] a field. The compiler then asks for its line in
//!    `Directives::or`, which says how a document's default for it applies.
//! 2. In `table.rs`, add its word to `TABLE`, as a value, a list or a flag.
//! 3. Below that table, write the function that the entry names. It stores the value in the field.
//!
//! The prefix, quotes, lists, contradictions and suggestions for misspellings all follow from the
//! table. The stage that obeys the directive reads it from `block.directives`, and users read of it
//! in `docs/directives.md`.

mod parse;
mod rustdoc;
mod table;
mod unknown;
mod values;
mod words;

use std::time::Duration;

pub use self::values::{Expect, Name, Scope};
pub(super) use self::{
    parse::{Parsed, parse},
    unknown::{Cause, Complaint},
    words::PREFIX,
};
use crate::text::Edition;

/// What a fence or comment says. `None` leaves a choice to the defaults.
#[derive(Debug, Clone, Default)]
pub struct Directives {
    /// From `expect=`, or from rustdoc's words such as `no_run`.
    pub expect: Option<Expect>,
    /// With `should_panic`, no other kind of crash will do.
    pub only_panic: bool,
    /// Codes such as `E0382`, of the errors that the block must cause.
    pub error_codes: Vec<String>,
    /// From `message=`: text that the crash, error or warning must hold.
    pub message: Option<String>,
    /// From `scope=`: which other blocks it sees.
    pub scope: Option<Scope>,
    /// From `platform=`: the only platforms that the block is for.
    pub platforms: Option<Vec<Name>>,
    /// From `ignore-TARGET`: parts of the names of targets.
    pub ignored_targets: Vec<String>,
    /// From `features=`: the block is skipped unless all of these are on.
    pub features: Option<Vec<Name>>,
    /// From `files=`: patterns for the files that are copied into its scratch folder.
    pub files: Option<Vec<Name>>,
    /// From `timeout=`, which can only lower the limit.
    pub timeout: Option<Duration>,
    /// From `fuel=`, which can only lower the limit.
    pub fuel: Option<u64>,
    /// From a word such as `edition2021`.
    pub edition: Option<Edition>,
    /// Whether every block of the document sees this one.
    pub setup: bool,
    /// Whether the fence holds no code, but the output of the block before it.
    pub output: bool,
    /// Whether `dtrun fmt` leaves the block as it is.
    pub noformat: bool,
    /// Whether the block is built with `--test`, so that its `#[test]`s run.
    pub test_harness: bool,
    /// From `standalone_crate`: the block is never built in a batch.
    pub standalone: bool,
}

impl Directives {
    /// Fills in what these leave open.
    pub(super) fn or(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();
        Self {
            // It qualifies an expectation, so it comes from wherever that does.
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
            // Only a fence's own words can make it an output fence.
            output: self.output,
            noformat: self.noformat || defaults.noformat,
            test_harness: self.test_harness || defaults.test_harness,
            standalone: self.standalone || defaults.standalone,
        }
    }
}

#[cfg(test)]
mod tests;
