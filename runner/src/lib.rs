//! dtrun keeps documentation true. It finds the Rust examples in Markdown, doc comments and
//! mdBooks, compiles them for each platform, runs them confined, and checks transcripts and links.
//!
//! [`check`] does what the `dtrun` command does, jail included, and needs no `dtrun` binary. To
//! check a package's README from one of its tests:
//!
//! ```no_run
//! let config = dtrun::Config { sources: vec!["README.md".into()], ..dtrun::Config::default() };
//! let report = dtrun::check(&config)?;
//! assert!(report.is_success(), "{report}");
//! # Ok::<(), dtrun::Error>(())
//! ```

mod check;
#[doc(hidden)]
pub mod cli;
mod commands;
mod config;
mod error;
mod execute;
mod files;
mod judge;
mod plan;
mod report;
mod rewrite;
mod workspace;

pub use config::{CargoFlags, Config, Grant, Limits, Partition};
pub use dtrun_document::{
    markdown::directive::Expect,
    text::{Location, Problem, Severity},
};
pub use error::Error;
pub use report::{Event, Failure, Finding, Protections, Report, Skip, Status, Summary, Verdict};

/// Checks the documents that `config` selects.
///
/// A failing block or link is in the [`Report`]. Only what stops the whole run is an [`Error`].
pub fn check(config: &Config) -> Result<Report, Error> {
    check_with(config, |_| {})
}

/// Like [`check`], and calls `observer` with each [`Event`] as it happens, one at a time.
pub fn check_with(
    config: &Config,
    mut observer: impl FnMut(&Event) + Send,
) -> Result<Report, Error> {
    commands::run(
        config,
        &dtrun_sandbox::Cancel::default(),
        &mut observer,
        &|_| {},
    )
}
