//! The backstop: checks a run's verdicts before it may end, so that a bug in dtrun cannot make it green.

use std::collections::HashSet;

use super::results::Results;
use crate::{
    Error, Location, Problem, Severity, Skip, Status, Verdict,
    plan::{BlockGroup, BlockNumber},
    report::BlockId,
};

/// A verdict that the run owes.
pub(super) struct Due {
    pub(super) block: BlockId,
    pub(super) platform: String,
    pub(super) location: Location,
}

/// Requires that each verdict of a group rests on something: a pass on a run, where one was asked
/// for, and a blocked block on a failure or error that is reported with it.
pub(super) fn require_evidence(group: &BlockGroup, results: &Results) -> Result<(), Error> {
    for plan in &group.plans {
        let mut on_platform = Vec::new();
        for verdict in &results.verdicts {
            if verdict.platform == plan.target.platform.name() {
                let block = group.document.block(BlockNumber(verdict.block.index));
                require_run(verdict, plan.runs && block.runs())?;
                on_platform.push(verdict);
            }
        }
        require_causes(&on_platform, &results.problems)?;
    }
    Ok(())
}

fn require_run(verdict: &Verdict, should_run: bool) -> Result<(), Error> {
    if verdict.status == Status::Passed && should_run && !verdict.ran && !verdict.has_uncalled_main
    {
        return Err(fault(
            &verdict.location,
            &verdict.platform,
            "passed without having been run",
        ));
    }
    Ok(())
}

/// `verdicts` are those of blocks that can affect each other, on one platform.
fn require_causes(verdicts: &[&Verdict], problems: &[Problem]) -> Result<(), Error> {
    let has_cause = verdicts.iter().any(|verdict| verdict.is_failure())
        || problems
            .iter()
            .any(|problem| problem.severity == Severity::Error);
    for verdict in verdicts {
        if verdict.status == Status::Skipped(Skip::Blocked) && !has_cause {
            return Err(fault(
                &verdict.location,
                &verdict.platform,
                "is blocked by nothing",
            ));
        }
    }
    Ok(())
}

/// Requires that no block has two verdicts on a platform, and that each verdict that is due was given.
pub(super) fn require_one_verdict_each(due: &[Due], verdicts: &[Verdict]) -> Result<(), Error> {
    let mut given = HashSet::new();
    for verdict in verdicts {
        if !given.insert((verdict.block, verdict.platform.as_str())) {
            return Err(fault(
                &verdict.location,
                &verdict.platform,
                "has two verdicts",
            ));
        }
    }
    for due in due {
        if !given.contains(&(due.block, due.platform.as_str())) {
            return Err(fault(&due.location, &due.platform, "has no verdict"));
        }
    }
    Ok(())
}

fn fault(block: &Location, platform: &str, what: &str) -> Error {
    Error::Internal(format!("on {platform}, the block at {block} {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Expect, Failure};

    fn verdict(index: usize, platform: &str, status: Status) -> Verdict {
        Verdict {
            location: Location::start_of(format!("{index}.md")),
            title: String::new(),
            platform: platform.to_owned(),
            expect: Expect::Runs,
            status,
            ran: false,
            cached: false,
            duration: std::time::Duration::ZERO,
            findings: Vec::new(),
            help: Vec::new(),
            output: String::new(),
            prompts: Vec::new(),
            is_fragment: false,
            has_uncalled_main: false,
            block: BlockId { document: 0, index },
        }
    }

    #[track_caller]
    fn assert_fault(result: Result<(), Error>, text: &str) {
        match result {
            Err(Error::Internal(message)) => assert_eq!(message, text),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn each_block_has_one_verdict_on_each_platform() {
        let native = verdict(0, "native", Status::Passed);
        let wasm = verdict(0, "wasm32-wasip1", Status::Passed);
        let due = [&native, &wasm].map(|own| Due {
            block: own.block,
            platform: own.platform.clone(),
            location: own.location.clone(),
        });
        assert!(require_one_verdict_each(&due, &[native.clone(), wasm.clone()]).is_ok());
        assert_fault(
            require_one_verdict_each(&due, std::slice::from_ref(&native)),
            "on wasm32-wasip1, the block at 0.md:1:1 has no verdict",
        );
        assert_fault(
            require_one_verdict_each(&due, &[native.clone(), wasm, native]),
            "on native, the block at 0.md:1:1 has two verdicts",
        );
    }

    #[test]
    fn a_blocked_block_needs_a_failure_or_an_error() {
        let blocked = verdict(1, "native", Status::Skipped(Skip::Blocked));
        let failed = verdict(0, "native", Status::Failed(Failure::Crashed));
        assert!(require_causes(&[&failed, &blocked], &[]).is_ok());
        assert!(
            require_causes(&[&blocked], &[Problem::error(blocked.location.clone(), "")]).is_ok()
        );
        assert_fault(
            require_causes(
                &[&blocked],
                &[Problem::warning(blocked.location.clone(), "")],
            ),
            "on native, the block at 1.md:1:1 is blocked by nothing",
        );
    }

    #[test]
    fn a_pass_needs_the_run_that_was_asked_for() {
        let compiled = verdict(0, "native", Status::Passed);
        assert!(require_run(&compiled, false).is_ok());
        assert_fault(
            require_run(&compiled, true),
            "on native, the block at 0.md:1:1 passed without having been run",
        );
        assert!(
            require_run(
                &Verdict {
                    ran: true,
                    ..compiled
                },
                true
            )
            .is_ok()
        );
    }
}
