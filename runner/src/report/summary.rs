//! The totals of a run.

use std::{fmt, time::Duration};

use dtrun_document::text::counted;

use super::verdict::{Status, Verdict};

/// The totals of a run. A block counts once on each platform.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Whether the run is green.
    pub success: bool,
    /// All verdicts.
    pub blocks: usize,
    /// Blocks that passed.
    pub passed: usize,
    /// Blocks that passed and were run, not only compiled.
    pub ran: usize,
    /// Blocks that failed.
    pub failed: usize,
    /// Blocks that were skipped.
    pub skipped: usize,
    /// Blocks for which nothing was compiled or run. With `compiled`, all that were not skipped.
    pub cache_hits: usize,
    /// Blocks that were checked afresh.
    pub compiled: usize,
    /// Blocks that the compiler warned about, though they did not expect it.
    pub warnings: usize,
    /// Links that were checked.
    pub links: usize,
    /// Problems that fail the run, such as broken links.
    pub errors: usize,
    /// What the run left out, each with the way to mend it.
    pub notes: Vec<String>,
    /// What confined the blocks.
    pub protections: Protections,
    /// How long the run took.
    pub duration: Duration,
}

/// The protections and grants that were in force.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Protections {
    /// Whether rustc and native blocks were confined.
    pub jail: bool,
    /// The Landlock ABI of the jail, or `None` if the jail was off.
    pub landlock_abi: Option<u8>,
    /// Whether cargo, build scripts and proc macros were jailed too.
    pub untrusted: bool,
    /// Each grant, such as `net` or `read:/data`.
    pub grants: Vec<String>,
}

impl Summary {
    /// Adds a verdict to the totals.
    pub(crate) fn count(&mut self, verdict: &Verdict) {
        self.blocks += 1;
        match verdict.status {
            Status::Passed => {
                self.passed += 1;
                if verdict.ran {
                    self.ran += 1;
                }
            }
            Status::Failed(_) => self.failed += 1,
            Status::Skipped(_) => {
                // A skipped block is neither a hit nor a miss of the cache.
                self.skipped += 1;
                return;
            }
        }
        if verdict.cached {
            self.cache_hits += 1;
        } else {
            self.compiled += 1;
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {} passed",
            counted(self.blocks, "block"),
            self.passed
        )?;
        write!(
            f,
            " ({} ran, {} only compiled, {} cached)",
            self.ran,
            self.passed - self.ran,
            self.cache_hits
        )?;
        for (count, word) in [
            (self.failed, "failed"),
            (self.skipped, "skipped"),
            (self.warnings, "warned"),
        ] {
            if count > 0 {
                write!(f, ", {count} {word}")?;
            }
        }
        for (count, noun) in [(self.links, "link"), (self.errors, "error")] {
            if count > 0 {
                write!(f, "; {}", counted(count, noun))?;
            }
        }
        Ok(())
    }
}
