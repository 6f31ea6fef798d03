//! `--bless`: rewrites wrong expected text to what every platform showed. [`propose`] is the entry
//! point.

mod obstacle;
mod output;
mod prompts;

use super::Proposal;
use crate::{Failure, Status, check::JudgedBlock, judge::Judgement};

/// Proposes new text for a block's output fence, or for the prompts of its transcript.
pub(crate) fn propose(judged: &JudgedBlock) -> Proposal {
    let mut candidates = Vec::new();
    // Text is blessed only if this many platforms have shown it.
    let mut platform_count = 0;
    for platform in &judged.platforms {
        let judgement = platform.judgement;
        if platform.is_wanted && (!judgement.seen.is_empty() || is_cut_short(judgement)) {
            candidates.extend(&judgement.seen);
            platform_count += 1;
        }
    }

    let block = judged.block;
    if let Some(fence) = &block.output {
        output::propose(fence, &candidates, platform_count)
    } else if let Some(transcript) = block.valid_transcript() {
        prompts::propose(block, transcript, &candidates, platform_count)
    } else {
        Proposal::default()
    }
}

/// A platform that stopped short has not said what it would show.
fn is_cut_short(judgement: &Judgement) -> bool {
    let Status::Failed(failure) = judgement.status else {
        return false;
    };
    !matches!(
        failure,
        Failure::Mismatch | Failure::WrongFailure | Failure::NoCrash | Failure::Compiled
    )
}
