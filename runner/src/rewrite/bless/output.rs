//! Blesses a `doctest:output` fence. [`propose`] is the entry point.

use dtrun_document::{markdown::Fence, matcher};

use super::obstacle::{Obstacle, can_be_written};
use crate::{
    judge::BlessCandidate,
    rewrite::{Change, Proposal, Rewrite, body_of},
};

/// `platform_count` is how many must have shown the output for it to be blessed.
pub(super) fn propose(
    fence: &Fence,
    candidates: &[&BlessCandidate],
    platform_count: usize,
) -> Proposal {
    let mut proposal = Proposal::default();
    let Some(wrong) = candidates.iter().find(|candidate| !candidate.is_right) else {
        return proposal;
    };
    match replacement(fence, wrong, candidates, platform_count) {
        Ok(text) => proposal.rewrites.push(Rewrite {
            fence: fence.clone(),
            change: Change::Body(body_of(text.lines())),
        }),
        Err(obstacle) => {
            let warning = obstacle.warning(fence.at.rest_of_line());
            proposal.left.push(warning);
        }
    }
    proposal
}

/// The fence's text, mended to match the `wrong` output, if that matches on every platform.
fn replacement(
    fence: &Fence,
    wrong: &BlessCandidate,
    candidates: &[&BlessCandidate],
    platform_count: usize,
) -> Result<String, Obstacle> {
    let old = fence.body.as_str();
    let mended = matcher::mend_output(old, &wrong.shown.printed);
    if !can_be_written(&mended) {
        return Err(Obstacle::Unwritable);
    }
    if matcher::mending_output_adds_wildcard(old, &wrong.shown.printed) {
        return Err(Obstacle::LooksLikeWildcard);
    }
    if candidates.len() < platform_count {
        return Err(Obstacle::PlatformsDiffer);
    }
    for candidate in candidates {
        if !matcher::output_matches(&mended, &candidate.shown.printed) {
            return Err(Obstacle::PlatformsDiffer);
        }
    }
    Ok(mended)
}
