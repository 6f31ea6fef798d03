//! Judges each prompt of a transcript.

use std::collections::HashMap;

use dtrun_document::{
    markdown::{
        Block,
        transcript::{
            Expected, ExpectedFailure, Prompt, PromptOutput, Transcript, is_comment, panic_matches,
        },
    },
    matcher,
};

use super::{
    BlessCandidate, Judgement, Probes, build,
    crash::{self, End},
    places,
    run::{Observed, Runs},
};
use crate::{Failure, Finding, Status, execute::Rejection, plan::program::Owner};

/// `observed` is the transcript's ordinary run, unless it was only compiled.
pub(super) fn judge(
    runs: &Runs,
    observed: Option<&Observed>,
    index: usize,
    transcript: &Transcript,
    probes: &Probes,
    judgement: &mut Judgement,
) {
    let steps = observed.map_or(&[][..], |observed| observed.steps_of(index));
    let shown: HashMap<_, _> = steps
        .iter()
        .filter_map(|&(owner, shown)| {
            if let Owner::Prompt(_, number) = owner {
                Some((number, shown))
            } else {
                None
            }
        })
        .collect();
    // From the prompt at which the run ended, nothing is known.
    let known = match observed.and_then(|observed| observed.last) {
        Some(Owner::Prompt(block, number)) if block == index => number,
        Some(Owner::Block(block)) if block == index => 0,
        _ => transcript.prompts.len(),
    };
    for (number, prompt) in transcript.prompts[..known].iter().enumerate() {
        let findings = judgement.findings.len();
        if prompt.failure().is_none() {
            check_compiles_so_far(probes, (index, number), judgement);
        }
        match (&prompt.expected, prompt.failure()) {
            (Some(expected), Some(ExpectedFailure::Error(code, text))) => {
                check_error(
                    probes,
                    (index, number),
                    expected,
                    code.as_slice(),
                    text,
                    judgement,
                );
            }
            _ if observed.is_none() => continue,
            (Some(expected), Some(ExpectedFailure::Panic(start))) => {
                check_panic(runs, (index, number), expected, start, judgement);
            }
            (Some(expected), None) => {
                let shown = shown.get(&number).copied().cloned().unwrap_or_default();
                check_text(number, expected, shown, None, judgement);
            }
            (None, _) => {}
        }
        judgement.prompts.extend(
            prompt
                .at
                .clone()
                .map(|at| (at, judgement.findings.len() == findings)),
        );
    }
}

/// The prompt whose code was running when the run ended.
pub(super) fn running_prompt<'b>(observed: &Observed, block: &'b Block) -> Option<&'b Prompt> {
    let Owner::Prompt(_, number) = observed.last? else {
        return None;
    };
    block.valid_transcript()?.prompts.get(number)
}

/// A transcript that exits early has not shown its later prompts to be right.
pub(super) fn check_finished(
    observed: &Observed,
    index: usize,
    block: &Block,
    judgement: &mut Judgement,
) {
    if block.transcript.is_some()
        && observed
            .steps_of(index)
            .last()
            .is_none_or(|&(owner, _)| owner != Owner::End(index))
    {
        let at = running_prompt(observed, block).and_then(|prompt| prompt.at.clone());
        judgement.fail(
            Failure::Crashed,
            Finding::new(
                "this prompt ends the program before the transcript is over",
                at,
            ),
        );
    }
}

/// `panic` is the start that the panic's message should have, and its message.
fn check_text(
    number: usize,
    expected: &Expected,
    shown: PromptOutput,
    panic: Option<(&str, &str)>,
    judgement: &mut Judgement,
) {
    let wrong_panic = panic.filter(|(start, message)| !panic_matches(start, message));
    // What a prompt prints before it panics need not be stated.
    let is_stated = panic.is_none()
        || expected
            .text
            .lines()
            .any(|line| !line.trim().is_empty() && !is_comment(line));
    let is_text_right = !is_stated || matcher::prompt_matches(&expected.text, &shown);
    if !is_text_right {
        let stated: Vec<_> = expected
            .text
            .lines()
            .filter(|line| !is_comment(line))
            .collect();
        let diff = matcher::diff(
            &stated.join("\n"),
            &matcher::mend_prompt(&expected.text, &shown),
        );
        let finding = Finding::new(
            format!("prompt {} shows something else", number + 1),
            expected.at.clone(),
        );
        judgement.fail(
            Failure::Mismatch,
            Finding {
                diff: Some(diff),
                ..finding
            },
        );
    } else if let Some((start, message)) = wrong_panic {
        let finding = Finding::new(
            format!("prompt {} panics with another message", number + 1),
            expected.at.clone(),
        );
        judgement.fail(
            Failure::WrongFailure,
            Finding {
                diff: Some(matcher::diff(start, message)),
                ..finding
            },
        );
    }
    let shown = if is_stated {
        shown
    } else {
        PromptOutput::default()
    };
    let panic = panic.map(|(_, message)| message.to_owned());
    judgement.seen.push(BlessCandidate {
        prompt: Some(number),
        shown,
        panic,
        is_right: is_text_right && wrong_panic.is_none(),
    });
}

fn check_panic(
    runs: &Runs,
    (index, number): (usize, usize),
    expected: &Expected,
    start: &str,
    judgement: &mut Judgement,
) {
    let owner = Owner::Prompt(index, number);
    let Some(observed) = runs
        .for_prompt(owner)
        .filter(|observed| observed.last == Some(owner))
    else {
        let message = format!(
            "prompt {} was not reached when the earlier prompts were run again for it",
            number + 1
        );
        return judgement.fail(Failure::Crashed, Finding::new(message, expected.at.clone()));
    };
    match crash::end(runs.unit, observed.trace, &observed.run.limits) {
        End::Success => judgement.fail(
            Failure::NoCrash,
            Finding::new(
                format!("expected prompt {} to panic, but it does not", number + 1),
                expected.at.clone(),
            ),
        ),
        End::Limit(limit) => judgement.absorb(*limit, expected.at.as_ref()),
        End::Crash(mut crash)
            if !crash.is_panic
                || crash::is_refusal(&crash.message)
                    && (start.is_empty() || !panic_matches(start, &crash.message)) =>
        {
            crash.at = crash.at.or(expected.at.clone());
            crash::report(
                runs.unit,
                observed.trace,
                &crash,
                Failure::WrongFailure,
                &format!("prompt {} to panic by itself", number + 1),
                judgement,
            );
        }
        End::Crash(crash) => {
            let shown = observed
                .steps_of(index)
                .last()
                .map(|&(_, shown)| shown.clone())
                .unwrap_or_default();
            check_text(
                number,
                expected,
                shown,
                Some((start, &crash.message)),
                judgement,
            );
        }
    }
}

/// If an `impl` follows this prompt, the transcript up to here must compile without it.
fn check_compiles_so_far(probes: &Probes, key: (usize, usize), judgement: &mut Judgement) {
    let Some((unit, done)) = probes.get(&key) else {
        return;
    };
    judgement.cached &= done.is_cached;
    judgement.duration += done.duration;
    if let Some(rejection) = &done.outcome.rejection
        && !build::needs_later_code(&done.outcome)
        && judgement.status != Status::Failed(Failure::CompileError)
    {
        judgement.absorb(
            build::not_compiling(unit, rejection, Owner::Block(key.0)),
            None,
        );
    }
}

fn check_error(
    probes: &Probes,
    key: (usize, usize),
    expected: &Expected,
    codes: &[String],
    text: &str,
    judgement: &mut Judgement,
) {
    let (unit, done) = probes[&key];
    judgement.cached &= done.is_cached;
    judgement.duration += done.duration;
    let prompt = key.1 + 1;
    match &done.outcome.rejection {
        None => judgement.fail(
            Failure::Compiled,
            Finding::new(
                format!("expected prompt {prompt} not to compile, but it does"),
                expected.at.clone(),
            ),
        ),
        Some(rejection)
            if build::lacks_dependency(unit, rejection) && judgement.status == Status::Passed =>
        {
            judgement.status = Status::Skipped(crate::Skip::Dependency);
        }
        Some(Rejection::Errors(errors)) => {
            let is_own = |owner| owner == Owner::Prompt(key.0, key.1);
            if let Some(complaint) = build::wrong_error(
                unit,
                errors,
                is_own,
                codes,
                Some(text).filter(|text| !text.is_empty()),
            ) {
                let mut finding = places::finding(unit, &errors[0]);
                finding.message.insert_str(
                    0,
                    &format!("expected prompt {prompt} to fail to compile {complaint}, but the error is: "),
                );
                judgement.fail(
                    Failure::WrongFailure,
                    Finding {
                        at: expected.at.clone(),
                        ..finding
                    },
                );
            }
        }
        Some(rejection) => {
            judgement.absorb(
                build::not_compiling(unit, rejection, Owner::Block(key.0)),
                expected.at.as_ref(),
            );
        }
    }
}
