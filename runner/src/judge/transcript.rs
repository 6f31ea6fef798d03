//! Judges each prompt of a transcript. [`judge`] is the entry point.

use std::collections::HashMap;

use dtrun_document::{
    markdown::transcript::{Expected, ExpectedFailure, PromptOutput, is_comment, panic_matches},
    matcher,
};

use super::{
    BlessCandidate, Judgement,
    build::{self, ExpectedErrors},
    crash::End,
    culprit,
    evidence::{Evidence, Probes},
    observed::Runs,
    refusal,
};
use crate::{
    Failure, Finding, Skip, Status,
    job::Rejection,
    plan::{BlockNumber, NumberedBlock, Owner},
};

/// A prompt that has expected text.
struct StatedPrompt<'a> {
    block: BlockNumber,
    /// Its number in the transcript, from 0.
    number: usize,
    expected: &'a Expected,
}

/// A panic that a prompt should have, and has had.
#[derive(Clone, Copy)]
struct Panic<'a> {
    /// The start that its message should have.
    stated: &'a str,
    actual: &'a str,
}

/// Does nothing for a block that is no transcript.
pub(super) fn judge(
    runs: &Runs,
    subject: NumberedBlock,
    probes: &Probes,
    judgement: &mut Judgement,
) {
    let Some(transcript) = subject.block.valid_transcript() else {
        return;
    };
    let block = subject.number;
    let observed = runs.for_block(subject.block);
    let mut outputs = HashMap::new();
    let mut finished_prompts = transcript.prompts.len();
    if let Some(observed) = observed {
        for own in observed.steps_of(block) {
            outputs.insert(own.owner, &own.step.output);
        }
        // From the prompt at which the run ended, nothing is known.
        match observed.last {
            Some(Owner::Prompt {
                block: last,
                prompt,
            }) if last == block => finished_prompts = prompt,
            Some(Owner::Block(last)) if last == block => finished_prompts = 0,
            _ => {}
        }
    }

    for (number, prompt) in transcript.prompts[..finished_prompts].iter().enumerate() {
        let owner = Owner::Prompt {
            block,
            prompt: number,
        };
        let findings_before = judgement.findings.len();
        if prompt.failure().is_none()
            && let Some(&probe) = probes.get(&owner)
        {
            check_compiles_so_far(probe, block, judgement);
        }

        let stated = prompt.expected.as_ref().map(|expected| StatedPrompt {
            block,
            number,
            expected,
        });
        match (stated, prompt.failure()) {
            (Some(stated), Some(ExpectedFailure::Error(code, text))) => {
                let message = if text.is_empty() {
                    None
                } else {
                    Some(text.as_str())
                };
                let expected = ExpectedErrors {
                    owner,
                    codes: code.as_slice(),
                    message,
                };
                stated.check_error(probes[&owner], &expected, judgement);
            }
            // Only errors can be checked in a transcript that was not run.
            _ if observed.is_none() => continue,
            (Some(stated), Some(ExpectedFailure::Panic(start))) => {
                stated.check_panic(runs, start, judgement);
            }
            (Some(stated), None) => {
                let shown = outputs.get(&owner).copied().cloned().unwrap_or_default();
                stated.check_text(shown, None, judgement);
            }
            (None, _) => {}
        }
        if let Some(at) = &prompt.at {
            judgement
                .prompts
                .push((at.clone(), judgement.findings.len() == findings_before));
        }
    }
}

/// If an `impl` follows a prompt, the transcript up to there must compile without it.
fn check_compiles_so_far(probe: Evidence, block: BlockNumber, judgement: &mut Judgement) {
    count_work(probe, judgement);
    if let Some(rejection) = &probe.outcome().rejection
        && !culprit::needs_later_code(probe.outcome())
        && judgement.status != Status::Failed(Failure::CompileError)
    {
        judgement.absorb(build::not_compiling(probe, rejection, Some(block)), None);
    }
}

/// Counts the building of a probe as work that was done for its transcript.
fn count_work(probe: Evidence, judgement: &mut Judgement) {
    judgement.cached &= probe.timed.is_cached;
    judgement.duration += probe.timed.duration;
}

impl StatedPrompt<'_> {
    /// What messages call it.
    fn name(&self) -> String {
        format!("prompt {}", self.number + 1)
    }

    fn finding(&self, message: String) -> Finding {
        Finding::new(message, self.expected.at.clone())
    }

    /// Compares what the prompt showed, and its panic if it should have one, with the text under it.
    fn check_text(&self, shown: PromptOutput, panic: Option<Panic>, judgement: &mut Judgement) {
        let text = &self.expected.text;
        let stated_lines: Vec<_> = text.lines().filter(|line| !is_comment(line)).collect();
        // What a prompt prints before it panics need not be stated.
        let is_stated = panic.is_none() || stated_lines.iter().any(|line| !line.trim().is_empty());

        let mut is_right = true;
        if is_stated && !matcher::prompt_matches(text, &shown) {
            let mut finding = self.finding(format!("{} shows something else", self.name()));
            finding.diff = Some(matcher::diff(
                &stated_lines.join("\n"),
                &matcher::mend_prompt(text, &shown),
            ));
            judgement.fail(Failure::Mismatch, finding);
            is_right = false;
        } else if let Some(panic) = panic
            && !panic_matches(panic.stated, panic.actual)
        {
            let mut finding = self.finding(format!("{} panics with another message", self.name()));
            finding.diff = Some(matcher::diff(panic.stated, panic.actual));
            judgement.fail(Failure::WrongFailure, finding);
            is_right = false;
        }
        judgement.seen.push(BlessCandidate {
            prompt: Some(self.number),
            shown: if is_stated {
                shown
            } else {
                PromptOutput::default()
            },
            panic: panic.map(|panic| panic.actual.to_owned()),
            is_right,
        });
    }

    /// Judges a prompt that should panic with a message that starts with `stated`, by the run made for it.
    fn check_panic(&self, runs: &Runs, stated: &str, judgement: &mut Judgement) {
        let name = self.name();
        let owner = Owner::Prompt {
            block: self.block,
            prompt: self.number,
        };
        let observed = match runs.for_prompt(owner) {
            Some(observed) if observed.last == Some(owner) => observed,
            _ => {
                let message = format!(
                    "{name} was not reached when the earlier prompts were run again for it"
                );
                return judgement.fail(Failure::Crashed, self.finding(message));
            }
        };
        let mut crash = match observed.end() {
            End::Crash(crash) => crash,
            End::Limit(failure) => return judgement.absorb(*failure, self.expected.at.as_ref()),
            End::Success => {
                let message = format!("expected {name} to panic, but it does not");
                return judgement.fail(Failure::NoCrash, self.finding(message));
            }
        };

        let is_stated = !stated.is_empty() && panic_matches(stated, &crash.message);
        if !crash.is_panic || (refusal::explains_text(runs.evidence, &crash.message) && !is_stated)
        {
            crash.place_by_default(self.expected.at.as_ref());
            return crash.report(
                Failure::WrongFailure,
                &format!("{name} to panic by itself"),
                judgement,
            );
        }
        let shown = match observed.steps_of(self.block).last() {
            Some(own) => own.step.output.clone(),
            None => PromptOutput::default(),
        };
        self.check_text(
            shown,
            Some(Panic {
                stated,
                actual: &crash.message,
            }),
            judgement,
        );
    }

    /// Judges a prompt that should not compile, by the program that ends with it.
    fn check_error(&self, probe: Evidence, expected: &ExpectedErrors, judgement: &mut Judgement) {
        count_work(probe, judgement);
        let name = self.name();
        let Some(rejection) = &probe.outcome().rejection else {
            let message = format!("expected {name} not to compile, but it does");
            return judgement.fail(Failure::Compiled, self.finding(message));
        };
        if culprit::lacks_dependency(probe) && judgement.status == Status::Passed {
            judgement.status = Status::Skipped(Skip::Dependency);
            return;
        }
        let Rejection::Errors(errors) = rejection else {
            let failure = build::not_compiling(probe, rejection, Some(self.block));
            return judgement.absorb(failure, self.expected.at.as_ref());
        };
        if let Some(complaint) = expected.complaint(probe) {
            let mut finding = probe.finding(&errors[0]);
            finding.message = format!(
                "expected {name} to fail to compile {complaint}, but the error is: {}",
                finding.message
            );
            finding.at.clone_from(&self.expected.at);
            judgement.fail(Failure::WrongFailure, finding);
        }
    }
}
