//! What the judge says of one block on one platform.

use std::time::Duration;

use dtrun_document::markdown::transcript::PromptOutput;

use crate::{Failure, Finding, Location, Skip, Status, plan::BlockNumber};

/// A verdict before the platforms are compared. Most fields are those of [`Verdict`](crate::Verdict).
#[derive(Debug, Clone)]
pub(crate) struct Judgement {
    pub(crate) status: Status,
    pub(crate) ran: bool,
    /// Whether it passed a run in which its `fn main` was never called.
    pub(crate) has_uncalled_main: bool,
    pub(crate) cached: bool,
    pub(crate) duration: Duration,
    pub(crate) findings: Vec<Finding>,
    pub(crate) help: Vec<String>,
    pub(crate) output: String,
    pub(crate) prompts: Vec<(Location, bool)>,
    /// The compiler's warnings that it did not expect.
    pub(crate) warnings: Vec<Finding>,
    /// Whether it fails as a deliberate fragment would.
    pub(crate) is_fragment: bool,
    /// The flag that grants what the sandbox refused it, if that is why it failed.
    pub(crate) missing_grant: Option<String>,
    /// What it showed wherever the document says what it should show, for `--bless`.
    pub(crate) seen: Vec<BlessCandidate>,
    /// Another block in whose code its failure lies. If that block is broken, this one is only blocked.
    pub(super) suspect: Option<BlockNumber>,
}

/// What a prompt, or the block itself, showed.
#[derive(Debug, Clone)]
pub(crate) struct BlessCandidate {
    /// `None` for an output fence.
    pub(crate) prompt: Option<usize>,
    pub(crate) shown: PromptOutput,
    /// The message, for a prompt that should panic.
    pub(crate) panic: Option<String>,
    /// Whether the document already says so.
    pub(crate) is_right: bool,
}

impl Judgement {
    /// A block that nothing has been found against so far.
    pub(super) fn passed() -> Self {
        Self {
            status: Status::Passed,
            ran: false,
            has_uncalled_main: false,
            cached: false,
            duration: Duration::ZERO,
            findings: Vec::new(),
            help: Vec::new(),
            output: String::new(),
            prompts: Vec::new(),
            warnings: Vec::new(),
            is_fragment: false,
            missing_grant: None,
            seen: Vec::new(),
            suspect: None,
        }
    }

    pub(super) fn skipped(skip: Skip) -> Self {
        Self {
            status: Status::Skipped(skip),
            ..Self::passed()
        }
    }

    pub(super) fn failed(failure: Failure, finding: Finding) -> Self {
        let mut judgement = Self::passed();
        judgement.fail(failure, finding);
        judgement
    }

    pub(crate) fn is_failure(&self) -> bool {
        matches!(self.status, Status::Failed(_))
    }

    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self.status, Status::Skipped(_))
    }

    /// Adds a finding. The first one gives the reason.
    pub(super) fn fail(&mut self, failure: Failure, finding: Finding) {
        if !self.is_failure() {
            self.status = Status::Failed(failure);
        }
        self.findings.push(finding);
    }

    /// Takes on another failure's findings. Those that have no place are put `at` this one.
    pub(super) fn absorb(&mut self, other: Self, at: Option<&Location>) {
        let Status::Failed(failure) = other.status else {
            return;
        };
        self.help.extend(other.help);
        if self.missing_grant.is_none() {
            self.missing_grant = other.missing_grant;
        }
        for mut finding in other.findings {
            if finding.at.is_none() {
                finding.at = at.cloned();
            }
            self.fail(failure, finding);
        }
    }
}
