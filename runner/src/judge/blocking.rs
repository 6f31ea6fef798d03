//! Makes one cause one failure: a broken block fails, and the blocks that are built on it are skipped.

use std::collections::BTreeMap;

use super::Judgement;
use crate::{
    Failure, Skip, Status,
    plan::{BlockNumber, PlannedJob, Role},
};

type Judgements = BTreeMap<BlockNumber, Judgement>;

/// A block that failed while it was being run for another's sake.
pub(super) struct Blame {
    pub(super) block: BlockNumber,
    /// The first block that it was being run for.
    pub(super) dependent: BlockNumber,
    pub(super) failure: Judgement,
}

/// Corrects the judgements that each of the `programs` has given by itself.
pub(super) fn settle(judgements: &mut Judgements, blames: Vec<Blame>, programs: &[&PlannedJob]) {
    for blame in blames {
        apply(judgements, blame);
    }
    // A block that is newly skipped may in turn block one of a program that has been looked at.
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for planned in programs {
            has_changed |= block_dependents(judgements, planned);
        }
    }
}

/// Fails the blamed block, unless it has been seen to run well without its dependent.
fn apply(judgements: &mut Judgements, mut blame: Blame) {
    let Some(own) = judgements.get(&blame.block) else {
        return;
    };
    if own.status != Status::Passed {
        return;
    }
    if own.ran {
        let help = "that code runs well without this block, so something here, such as an `impl`, changes what it does";
        blame.failure.help.push(help.into());
        judgements.insert(blame.dependent, blame.failure);
    } else {
        judgements.insert(blame.block, blame.failure);
    }
}

/// Skips each subject of a program that is built on something broken. Gives whether it changed any.
fn block_dependents(judgements: &mut Judgements, planned: &PlannedJob) -> bool {
    let mut earlier_obstacle = None;
    let mut has_changed = false;
    for part in &planned.parts {
        let Some(number) = part.number() else {
            continue;
        };
        let Some(own) = judgements.get(&number) else {
            continue;
        };
        if part.role == Role::Items {
            continue;
        }

        let suspect = own.suspect.and_then(|other| judgements.get(&other));
        match earlier_obstacle.or(suspect.and_then(obstacle)) {
            Some(skip) if part.role == Role::Subject => {
                if own.status != Status::Skipped(skip) {
                    judgements.insert(
                        number,
                        Judgement {
                            suspect: own.suspect,
                            ..Judgement::skipped(skip)
                        },
                    );
                    has_changed = true;
                }
            }
            // Only a block that is not itself held up counts. Otherwise a member that waits for a later one
            // would block that one in turn.
            _ => earlier_obstacle = earlier_obstacle.or(obstacle(own)),
        }
    }
    has_changed
}

/// Why the blocks that are built on a block cannot be judged, if they cannot.
fn obstacle(judgement: &Judgement) -> Option<Skip> {
    match judgement.status {
        // Such a block is not what its document says, but its code can still be built on.
        Status::Passed
        | Status::Failed(
            Failure::Mismatch
            | Failure::NoWarning
            | Failure::NoCrash
            | Failure::Compiled
            | Failure::WrongFailure,
        ) => None,
        Status::Skipped(Skip::Dependency) => Some(Skip::Dependency),
        Status::Failed(_) | Status::Skipped(_) => Some(Skip::Blocked),
    }
}
