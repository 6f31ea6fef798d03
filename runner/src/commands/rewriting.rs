//! `dtrun --bless` and `dtrun adopt`: [`Runner::bless`] and [`Runner::adopt`].
//!
//! Both check silently, edit what that check calls for, and then report a check of the result. The
//! observer hears the verdicts of that last check only.

use parking_lot::Mutex;

use super::{
    check,
    runner::{Edits, Runner},
};
use crate::{
    Config, Edit, EditKind, Error, Event, Problem, Report,
    check::JudgedBlock,
    rewrite::{self, Proposal},
};

/// Ignoring a block can expose a failure in one that it blocked, so `adopt` goes round again.
const MOST_ADOPT_ROUNDS: usize = 50;

/// What [`bless`](crate::bless) or [`adopt`](crate::adopt) did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rewritten {
    /// The edits that were made.
    pub edits: Vec<Edit>,
    /// A warning for each wrong block that was left as it is, with the reason.
    pub left: Vec<Problem>,
    /// A check of the documents as they are now.
    pub report: Report,
}

/// A silent check, and the edits that followed it.
struct Round {
    report: Report,
    edits: Edits,
}

impl Runner<'_> {
    /// Does what [`bless`](crate::bless) does.
    pub fn bless(mut self) -> Result<Rewritten, Error> {
        let round = self.check_and_edit(rewrite::bless::propose, EditKind::Blessed)?;
        let left = self.emit_problems(&round.edits.left);
        let edits = round.edits.made;
        let report = if edits.is_empty() {
            self.replay(round.report)
        } else {
            self.check()?
        };
        Ok(Rewritten {
            edits,
            left,
            report,
        })
    }

    /// Does what [`adopt`](crate::adopt) does.
    pub fn adopt(mut self) -> Result<Rewritten, Error> {
        let mut edits = Vec::new();
        for _ in 0..MOST_ADOPT_ROUNDS {
            let round = self.check_and_edit(rewrite::adopt::propose, EditKind::Marked)?;
            // Each round meets again the blocks that were left, so only the last one reports them.
            if round.edits.made.is_empty() {
                let left = self.emit_problems(&round.edits.left);
                return Ok(Rewritten {
                    edits,
                    left,
                    report: self.replay(round.report),
                });
            }
            edits.extend(round.edits.made);
        }
        Ok(Rewritten {
            edits,
            left: Vec::new(),
            report: self.check()?,
        })
    }

    /// Checks every block, telling the observer only of progress, and makes the edits that
    /// `propose` derives from each.
    fn check_and_edit(
        &mut self,
        propose: fn(&JudgedBlock) -> Proposal,
        kind: EditKind,
    ) -> Result<Round, Error> {
        let config = Config {
            fail_fast: false,
            ..self.config.clone()
        };
        let mut pass_on_progress = |event: &Event| {
            if matches!(event, Event::Activity(_) | Event::Progress { .. }) {
                (self.observer)(event);
            }
        };
        let proposal = Mutex::new(Proposal::default());
        let inspector = |judged: &JudgedBlock| {
            let more = propose(judged);
            proposal.lock().append(more);
        };
        let report = check::run(&config, &self.cancel, &mut pass_on_progress, &inspector)?;

        let proposal = proposal.into_inner();
        let mut edits = self.apply(&proposal.rewrites, kind)?;
        edits.left.extend(proposal.left);
        // The blocks were judged in no fixed order.
        edits
            .left
            .sort_by_key(|problem| (problem.location.file.clone(), problem.location.line));
        Ok(Round { report, edits })
    }

    /// Tells the observer of a silent check, which still holds because nothing was edited after it.
    fn replay(&mut self, report: Report) -> Report {
        for problem in &report.problems {
            self.emit(&Event::Problem(problem));
        }
        for verdict in &report.verdicts {
            self.emit(&Event::Verdict(verdict));
        }
        self.emit(&Event::Summary(&report.summary));
        report
    }
}
