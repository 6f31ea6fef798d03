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

mod book;
mod cache;
mod check;
#[doc(hidden)]
pub mod cli;
mod collect;
mod config;
mod directive;
mod doc_comments;
mod document;
mod error;
mod execute;
mod input_limits;
mod judge;
mod links;
mod matcher;
mod plan;
mod program;
mod project;
mod report;
mod rewrite;
mod shape;
mod text;
mod transcript;

pub use config::{CargoFlags, Config, Grant, Limits, Partition};
pub use directive::Expect;
pub use error::Error;
pub use report::{
    Event, Failure, Finding, Location, Problem, Protections, Report, Severity, Skip, Status,
    Summary, Verdict,
};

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
    check::run(
        config,
        &dtrun_sandbox::Cancel::default(),
        &mut observer,
        &|_, _| {},
    )
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
