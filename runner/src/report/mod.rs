//! What a run tells its caller: a stream of [`Event`]s, and the [`Report`] that sums them up.

mod blocks;
mod summary;
mod verdict;

use std::fmt;

use dtrun_document::text::Problem;

pub use blocks::{Edit, EditKind, ListedBlock};
pub use summary::{Protections, Summary};
pub(crate) use verdict::BlockId;
pub use verdict::{Failure, Finding, Skip, Status, Verdict};

/// One piece of news from a run. Verdicts and problems come in the order of the documents.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something slow has begun, such as a build.
    Activity(&'a str),
    /// This many of so many programs have been compiled and run.
    Progress {
        /// How many are done.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// A block has its verdict on one platform.
    Verdict(&'a Verdict),
    /// A link, include or build is broken, or a block deserves a warning.
    Problem(&'a Problem),
    /// The check is over.
    Summary(&'a Summary),
    /// `list` has found a block.
    Listed(&'a ListedBlock),
    /// `bless`, `adopt` or `format` has changed a fence.
    Edited(&'a Edit),
}

/// All that a run found.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// A verdict for each block on each platform.
    pub verdicts: Vec<Verdict>,
    /// Broken links and includes, and warnings.
    pub problems: Vec<Problem>,
    /// The totals.
    pub summary: Summary,
}

impl Report {
    /// Whether the run is green: what `dtrun` reports with exit status 0.
    pub fn is_success(&self) -> bool {
        self.summary.success
    }

    /// The verdicts of the blocks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| verdict.is_failure())
    }
}

/// Each failure and problem on a line, then the totals: a message fit for `assert!`.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for verdict in self.failures() {
            writeln!(f, "{verdict}")?;
        }
        for problem in &self.problems {
            writeln!(f, "{problem}")?;
        }
        self.summary.fmt(f)
    }
}
