//! Judges a block by the run that was made for it. [`judge`] is the entry point.

use dtrun_document::{
    markdown::{Block, Fence, transcript::PromptOutput},
    matcher,
    text::line_ranges,
};

use super::{
    BlessCandidate, Judgement,
    crash::{Crash, End},
    evidence::Probes,
    observed::{Observed, Runs},
    transcript,
};
use crate::{
    Expect, Failure, Finding, Location, Skip, Status,
    plan::{NumberedBlock, Owner},
};

/// Earlier code ended the run before the block began.
pub(super) struct EarlierFault {
    pub(super) owner: Owner,
    pub(super) failure: Judgement,
}

/// Completes the judgement of a block whose program built.
pub(super) fn judge(
    runs: &Runs,
    subject: NumberedBlock,
    probes: &Probes,
    judgement: &mut Judgement,
) -> Option<EarlierFault> {
    let block = subject.block;
    let observed = runs.for_block(block);
    if let Some(observed) = observed
        && !observed.has_reached(subject.number)
    {
        return never_reached(observed, block, judgement);
    }
    if block.expect != Expect::FailsCompile {
        transcript::judge(runs, subject, probes, judgement);
    }

    if let Some(observed) = observed {
        judgement.ran = true;
        check_ending(observed, subject, judgement);
        if let Some(fence) = &block.output
            && judgement.status == Status::Passed
        {
            check_output(fence, observed.printed_by(subject.number), judgement);
        }
        if judgement.status == Status::Passed && has_uncalled_main(observed, subject) {
            judgement.ran = false;
            judgement.has_uncalled_main = true;
        }
    }
    None
}

fn check_ending(observed: &Observed, subject: NumberedBlock, judgement: &mut Judgement) {
    let block = subject.block;
    // If the run went on to a later block, this one finished well, however that one ended.
    let has_ended_here = observed
        .last
        .is_none_or(|last| last.block() == Some(subject.number));
    let end = if has_ended_here {
        observed.end()
    } else {
        End::Success
    };
    let running_prompt = observed
        .running_prompt(block)
        .and_then(|prompt| prompt.at.as_ref());

    match end {
        End::Limit(failure) => judgement.absorb(*failure, running_prompt),
        End::Success if block.expect == Expect::Crashes => {
            let wanted = if block.directives.only_panic {
                "panic"
            } else {
                "crash"
            };
            let message = format!("expected this block to {wanted}, but it ran to its end");
            judgement.fail(Failure::NoCrash, Finding::new(message, None));
        }
        End::Success => {
            // A transcript that exits early has not shown its later prompts to be right.
            let last_owner = observed
                .steps_of(subject.number)
                .last()
                .map(|own| own.owner);
            if block.transcript.is_some() && last_owner != Some(Owner::End(subject.number)) {
                let message = "this prompt ends the program before the transcript is over";
                judgement.fail(
                    Failure::Crashed,
                    Finding::new(message, running_prompt.cloned()),
                );
            }
        }
        End::Crash(crash) if block.expect == Expect::Crashes => {
            check_expected_crash(&crash, block, judgement);
        }
        End::Crash(mut crash) => {
            crash.place_by_default(running_prompt);
            crash.report(Failure::Crashed, "this block to run", judgement);
        }
    }
}

fn check_expected_crash(crash: &Crash, block: &Block, judgement: &mut Judgement) {
    // rustdoc unwraps the result of a block that ends in `Ok::<(), E>(())`, which is a panic.
    let would_panic_in_rustdoc =
        crash.has_returned_error() && block.code.as_str().trim_end().ends_with(">(())");
    if block.directives.only_panic && !crash.is_panic && !would_panic_in_rustdoc {
        let help = "`should_panic` needs a panic; for any unsuccessful end, write `(doctest:expect=crashes)`";
        judgement.help.push(help.into());
        crash.report(Failure::WrongFailure, "this block to panic", judgement);
    } else if let Some(text) = &block.directives.message {
        if !crash.says(text) {
            crash.report(
                Failure::WrongFailure,
                &format!("this block to crash with `{text}`"),
                judgement,
            );
        }
    } else if crash.is_refusal() {
        let expected = "this block to crash by itself, not because the sandbox or the platform refused something";
        crash.report(Failure::WrongFailure, expected, judgement);
    }
}

/// Compares what a block printed with its output fence.
fn check_output(fence: &Fence, printed: String, judgement: &mut Judgement) {
    let expected = fence.body.as_str();
    let is_right = matcher::output_matches(expected, &printed);
    if !is_right {
        let mended = matcher::mend_output(expected, &printed);
        let mut finding = Finding::new(
            "this block prints something else",
            Some(first_wrong_line(fence, &mended)),
        );
        finding.diff = Some(matcher::diff(expected, &mended));
        judgement.fail(Failure::Mismatch, finding);
    }
    let shown = PromptOutput {
        printed,
        value: None,
    };
    judgement.seen.push(BlessCandidate {
        prompt: None,
        shown,
        panic: None,
        is_right,
    });
}

/// The first line in which an output fence differs from its `mended` text, or else the fence as a whole.
fn first_wrong_line(fence: &Fence, mended: &str) -> Location {
    let expected = fence.body.as_str();
    let mut wrong = 0..expected.len();
    for (line, right) in line_ranges(expected).zip(mended.lines()) {
        if expected[line.clone()].trim_end() != right {
            wrong = line;
            break;
        }
    }
    fence
        .body
        .location(wrong)
        .unwrap_or_else(|| fence.at.rest_of_line())
}

/// In a transcript or under the test harness, `main` is a function like any other.
fn has_uncalled_main(observed: &Observed, subject: NumberedBlock) -> bool {
    let Some(snippet) = observed
        .evidence
        .planned
        .document
        .plain_code(subject.number)
    else {
        return false;
    };
    let is_made_by_macro = observed
        .steps_of(subject.number)
        .iter()
        .any(|own| own.step.has_uncalled_main);
    !subject.block.directives.test_harness && (snippet.shape.has_buried_main || is_made_by_macro)
}

/// Judges a block whose run ended before it began. If earlier code is at fault, the block is only blocked.
fn never_reached(
    observed: &Observed,
    block: &Block,
    judgement: &mut Judgement,
) -> Option<EarlierFault> {
    let document = observed.evidence.planned.document;
    let earlier_block = observed
        .last
        .and_then(Owner::block)
        .map(|number| document.block(number));
    let mut at_fault = observed.last;
    let mut failure = Judgement::passed();
    match observed.end() {
        End::Success => {
            let what = match earlier_block {
                Some(earlier) => format!("the block at line {}", earlier.fence.at.line()),
                None => "the code before it".to_owned(),
            };
            let message = format!("this block is never reached: {what} returns or exits first");
            *judgement = Judgement::failed(Failure::Crashed, Finding::new(message, None));
            return None;
        }
        End::Limit(at_limit) => {
            failure = *at_limit;
            let earlier_limits = match earlier_block {
                Some(earlier) => document.limits_for(earlier),
                None => document.settings.run_limits,
            };
            // The block's own directive may have lowered the limit on what it inherits.
            if earlier_limits != observed.run.limits {
                at_fault = None;
            }
        }
        End::Crash(crash) if at_fault.is_some() => {
            crash.report(
                Failure::Crashed,
                "this code to run, since later blocks are built on it",
                &mut failure,
            );
        }
        End::Crash(crash) => {
            let reason = if block.expect == Expect::Crashes {
                Failure::WrongFailure
            } else {
                Failure::Crashed
            };
            crash.report(reason, "the program to start", &mut failure);
        }
    }

    failure.ran = true;
    let Some(owner) = at_fault else {
        *judgement = failure;
        return None;
    };
    *judgement = Judgement::skipped(Skip::Blocked);
    Some(EarlierFault { owner, failure })
}
