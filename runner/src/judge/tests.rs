//! Tests of judging. The judge is pure, so each test makes its outcomes up.

use dtrun_document::markdown::transcript::PromptOutput;
use dtrun_sandbox::{Ending, Limit};

use super::*;
use crate::{
    job::{Fault, Message, Outcome, Step, Trace},
    plan::tests::Fixture,
};

/// What the judge made of a document.
struct Judged {
    /// The reason for each block's verdict, or else `passed`.
    verdicts: Vec<&'static str>,
    /// How many jobs there were, with those that the judge asked for.
    jobs: usize,
    worth_keeping: Vec<usize>,
}

/// Plans these blocks and judges them, with `execute` in place of the executor.
fn judged(blocks: &[(&str, &str)], execute: impl Fn(&Job) -> Outcome) -> Judged {
    Fixture::new(blocks).with_plan(|plan| {
        let mut jobs: Vec<_> = plan
            .jobs
            .iter()
            .map(|planned| planned.job.clone())
            .collect();
        loop {
            let mut outcomes = Vec::new();
            for job in &jobs {
                outcomes.push(TimedOutcome {
                    outcome: execute(job),
                    ..TimedOutcome::default()
                });
            }
            let executed: Vec<_> = jobs
                .iter()
                .zip(&outcomes)
                .map(|(job, timed)| Executed { job, timed })
                .collect();
            match judge(plan, &executed) {
                Decision::NeedsJobs(further) => jobs.extend(further),
                Decision::Verdicts(all) => {
                    let verdicts = all
                        .judgements
                        .values()
                        .map(|own| own.status.reason().unwrap_or("passed"))
                        .collect();
                    return Judged {
                        verdicts,
                        jobs: jobs.len(),
                        worth_keeping: all.worth_keeping,
                    };
                }
            }
        }
    })
}

/// A compiler that reports this error at each `BAD` in a program, and accepts any other.
fn reject_bad(job: &Job, code: &str, text: &str) -> Outcome {
    let mut errors = Vec::new();
    for (offset, _) in job.source.text.match_indices("BAD") {
        errors.push(Message {
            text: text.into(),
            code: Some(code.into()),
            involves: vec![offset],
            ..Message::default()
        });
    }
    if errors.is_empty() {
        Outcome::default()
    } else {
        Outcome::rejected(Rejection::Errors(errors))
    }
}

/// A run that begins so many steps, and then ends so.
fn trace(steps: usize, ending: Ending) -> Trace {
    let mut trace = Trace::new(ending);
    for number in 0..steps {
        trace.steps.push(Step {
            number,
            ..Step::default()
        });
    }
    trace
}

fn panicked(steps: usize, message: &str) -> Trace {
    let mut trace = trace(steps, Ending::Exited(101));
    trace.panics.push(Fault {
        spot: None,
        statement: None,
        message: message.into(),
    });
    trace.unwound = true;
    trace
}

fn ran(trace: &Trace) -> Outcome {
    Outcome {
        traces: vec![trace.clone()],
        ..Outcome::default()
    }
}

#[test]
fn each_ending_meets_only_its_expectation() {
    let cases = [
        ("expect=runs", trace(1, Ending::Exited(0)), "passed"),
        ("expect=runs", panicked(1, "boom"), "crashed"),
        ("expect=crashes", trace(1, Ending::Exited(0)), "no-crash"),
        ("expect=crashes", trace(1, Ending::Exited(3)), "passed"),
        (
            "expect=crashes",
            trace(1, Ending::Limit(Limit::Time)),
            "timeout",
        ),
        (
            "expect=crashes",
            trace(0, Ending::Exited(127)),
            "wrong-failure",
        ),
        ("should_panic", panicked(1, "boom"), "passed"),
        ("should_panic", trace(1, Ending::Exited(3)), "wrong-failure"),
        (
            "should_panic",
            panicked(1, "Permission denied (os error 13)"),
            "wrong-failure",
        ),
        (
            "should_panic message=boom",
            panicked(1, "bang"),
            "wrong-failure",
        ),
    ];
    for (words, trace, verdict) in cases {
        let judged = judged(&[(words, "f();")], |_| ran(&trace));
        assert_eq!(judged.verdicts, [verdict], "{words}: {trace:?}");
        assert_eq!(
            judged.worth_keeping.is_empty(),
            verdict != "passed",
            "{words}: {trace:?}"
        );
    }
}

#[test]
fn compile_fail_needs_the_error_that_it_states() {
    let cases = [
        ("compile_fail", "BAD;", "passed"),
        ("compile_fail", "good;", "compiled"),
        ("compile_fail,E0308", "BAD;", "passed"),
        ("compile_fail,E0382", "BAD;", "wrong-failure"),
        ("compile_fail message=mismatched", "BAD;", "passed"),
        ("compile_fail message=moved", "BAD;", "wrong-failure"),
    ];
    for (words, code, verdict) in cases {
        let judged = judged(&[(words, code)], |job| {
            reject_bad(job, "E0308", "mismatched types")
        });
        assert_eq!(judged.verdicts, [verdict], "{words} {code}");
    }
    let crashed = judged(&[("compile_fail", "")], |_| {
        Outcome::rejected(Rejection::Broken("rustc crashed".into()))
    });
    assert_eq!(crashed.verdicts, ["compile-error"]);
}

#[test]
fn a_broken_member_fails_once_and_those_before_it_are_built_again() {
    let blocks = [
        ("scope=inherited", "a;"),
        ("scope=inherited", "BAD;"),
        ("scope=inherited", "c;"),
        ("scope=nested compile_fail", "d;"),
    ];
    let judged = judged(&blocks, |job| reject_bad(job, "E0308", ""));
    assert_eq!(
        judged.verdicts,
        ["passed", "compile-error", "blocked", "blocked"]
    );
    assert_eq!(judged.jobs, 3);
}

#[test]
fn an_error_that_points_nowhere_is_found_by_halving() {
    let mut blocks = [("scope=inherited", "fine;"); 8];
    blocks[5].1 = "unlinkable;";
    let judged = judged(&blocks, |job| {
        if job.source.text.contains("unlinkable") {
            Outcome::rejected(Rejection::Errors(vec![Message::default()]))
        } else {
            Outcome::default()
        }
    });
    assert_eq!(
        judged.verdicts[4..7],
        ["passed", "compile-error", "blocked"]
    );
    assert_eq!(judged.jobs, 4);
}

#[test]
fn a_segment_that_only_lacks_a_type_is_judged_with_the_next() {
    let blocks = [
        ("scope=inherited", "struct A; let BAD = Vec::new();"),
        ("scope=inherited", "impl A {} settle();"),
    ];
    for (code, verdicts) in [
        ("E0282", ["passed", "passed"]),
        ("E0599", ["compile-error", "blocked"]),
    ] {
        let judged = judged(&blocks, |job| {
            if job.source.text.contains("settle") {
                Outcome::default()
            } else {
                reject_bad(job, code, "")
            }
        });
        assert_eq!(judged.verdicts, verdicts);
    }
}

#[test]
fn a_run_that_ends_early_is_the_fault_of_the_member_that_ended_it() {
    let blocks = [
        ("scope=inherited", "a;"),
        ("scope=inherited expect=runs", "b;"),
    ];
    assert_eq!(
        judged(&blocks, |_| ran(&panicked(1, ""))).verdicts,
        ["crashed", "blocked"]
    );
    assert_eq!(
        judged(&blocks, |_| ran(&panicked(2, ""))).verdicts,
        ["passed", "crashed"]
    );
    // An exit is no failure of the first, but the second was never run, and so cannot pass.
    assert_eq!(
        judged(&blocks, |_| ran(&trace(1, Ending::Exited(0)))).verdicts,
        ["passed", "crashed"]
    );
}

#[test]
fn a_transcript_must_show_its_values_and_reach_its_end() {
    // The steps are the block, its prompt, and its end.
    for (steps, value, verdict) in [
        (3, "2", "passed"),
        (3, "3", "mismatch"),
        (2, "2", "crashed"),
    ] {
        let mut trace = trace(steps, Ending::Exited(0));
        trace.steps[1].output = PromptOutput {
            printed: String::new(),
            value: Some(value.into()),
        };
        assert_eq!(
            judged(&[("", "1> 1 + 1\n2")], |_| ran(&trace)).verdicts,
            [verdict]
        );
    }
}
