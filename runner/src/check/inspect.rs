//! The view of a run that `--bless` and `adopt` get, through an [`Inspector`]. It holds none of the
//! planner's types.

use dtrun_document::markdown::Block;
use dtrun_targets::Target;

use crate::{
    judge::{Judgement, PlatformVerdicts},
    plan::BlockGroup,
};

/// Called with each judged block before its verdicts are reported, on any thread and in any order.
/// `--bless` and `adopt` use it to collect their edits.
///
/// It also gets the blocks that were judged only because a block that was asked for is built on
/// them, since `adopt` must mark a broken setup block to unblock the others.
pub(crate) type Inspector<'a> = &'a (dyn Fn(&JudgedBlock) + Sync);

/// A block, with what became of it on each platform.
pub(crate) struct JudgedBlock<'a> {
    pub(crate) block: &'a Block,
    /// The platforms on which it has a judgement, in the order of the run. There is at least one.
    pub(crate) platforms: Vec<BlockOnPlatform<'a>>,
}

/// What became of a block on one platform.
pub(crate) struct BlockOnPlatform<'a> {
    pub(crate) target: &'a Target,
    pub(crate) judgement: &'a Judgement,
    /// Whether this verdict was asked for. If not, the block was judged for another block's sake.
    pub(crate) is_wanted: bool,
}

/// Calls the inspector with each block of a group that has a judgement. `judged` has an entry for each plan.
pub(super) fn each_block(group: &BlockGroup, judged: &[PlatformVerdicts], inspector: Inspector) {
    for &number in &group.blocks {
        let mut platforms = Vec::new();
        for (plan, verdicts) in group.plans.iter().zip(judged) {
            if let Some(judgement) = verdicts.judgements.get(&number) {
                platforms.push(BlockOnPlatform {
                    target: plan.target,
                    judgement,
                    is_wanted: plan.wanted.contains(&number),
                });
            }
        }
        if !platforms.is_empty() {
            inspector(&JudgedBlock {
                block: group.document.block(number),
                platforms,
            });
        }
    }
}
