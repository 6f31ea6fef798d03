//! dtrun keeps documentation true. It finds the Rust examples in Markdown, doc comments and
//! mdBooks, compiles them for each platform, runs them confined, and checks transcripts and links.
//!
//! [`check()`] does what the `dtrun` command does, jail included, and needs no `dtrun` binary. To
//! check a package's README from one of its tests:
//!
//! ```no_run
//! let config = dtrun::Config { sources: vec!["README.md".into()], ..dtrun::Config::default() };
//! let report = dtrun::check(&config)?;
//! assert!(report.is_success(), "{report}");
//! # Ok::<(), dtrun::Error>(())
//! ```
//!
//! [`list`], [`bless`], [`adopt`], [`format()`], [`check_format`] and [`clean`] are the other commands.
//! A [`Runner`] runs any of them with an observer, or so that another thread can cancel it:
//!
//! ```no_run
//! let config = dtrun::Config::default();
//! let cancel = dtrun::Cancel::default();
//! let report = dtrun::Runner::new(&config)
//!     .cancelled_by(&cancel)
//!     .observed_by(|event| println!("{event:?}"))
//!     .check()?;
//! # Ok::<(), dtrun::Error>(())
//! ```
//!
//! The default feature `cli` is the command line, which the library does not need. The library
//! prints nothing. It logs through `tracing`, and installs no subscriber.

mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod commands;
mod config;
mod error;
mod execute;
mod files;
mod job;
mod judge;
mod plan;
mod report;
mod rewrite;
mod workspace;

pub use commands::{Cleaned, Formatting, Listing, Rewritten, Runner};
pub use config::{CargoFlags, Config, Grant, Limits, Partition};
pub use dtrun_document::{
    markdown::directive::Expect,
    text::{Location, Problem, Severity},
};
pub use dtrun_sandbox::Cancel;
pub use error::Error;
pub use report::{
    Edit, EditKind, Event, Failure, Finding, ListedBlock, Protections, Report, Skip, Status,
    Summary, Verdict,
};

/// Checks the documents that `config` selects.
///
/// A failing block or link is in the [`Report`]. Only what stops the whole run is an [`Error`].
pub fn check(config: &Config) -> Result<Report, Error> {
    Runner::new(config).check()
}

/// Like [`check()`], and calls `observer` with each [`Event`] as it happens, one at a time.
pub fn check_with(config: &Config, observer: impl FnMut(&Event) + Send) -> Result<Report, Error> {
    Runner::new(config).observed_by(observer).check()
}

/// Lists the blocks without checking them, as `dtrun list` does.
///
/// A package's library is still built, since only the compiler knows its docs.
pub fn list(config: &Config) -> Result<Listing, Error> {
    Runner::new(config).list()
}

/// Rewrites wrong expected text to what every platform showed, and checks the result, as
/// `dtrun --bless` does.
pub fn bless(config: &Config) -> Result<Rewritten, Error> {
    Runner::new(config).bless()
}

/// Marks the blocks that fail today so that they are skipped, and checks the result, as
/// `dtrun adopt` does.
pub fn adopt(config: &Config) -> Result<Rewritten, Error> {
    Runner::new(config).adopt()
}

/// Formats the blocks with rustfmt, as `dtrun fmt` does.
pub fn format(config: &Config) -> Result<Formatting, Error> {
    Runner::new(config).format()
}

/// Finds the blocks that [`format()`] would change, and changes nothing, as `dtrun fmt --check` does.
pub fn check_format(config: &Config) -> Result<Formatting, Error> {
    Runner::new(config).check_format()
}

/// Empties the cache, as `dtrun clean` does. Gives `None` if a check with this `config` would use
/// no cache.
pub fn clean(config: &Config) -> Result<Option<Cleaned>, Error> {
    Runner::new(config).clean()
}
