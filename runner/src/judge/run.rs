//! Judges a block by the run that was made for it.

use std::collections::HashMap;

use dtrun_document::{
    markdown::{Block, transcript::PromptOutput},
    matcher,
};

use super::{
    BlessCandidate, Judgement, Probes,
    crash::{self, Crash, End},
    transcript,
};
use crate::{
    Expect, Failure, Finding, Skip, Status,
    execute::{Outcome, Trace},
    plan::{Run, Unit, program::Owner},
};

/// A unit's runs, ready to be asked about each subject.
pub(super) struct Runs<'a> {
    pub(super) unit: &'a Unit<'a>,
    runs: Vec<Observed<'a>>,
}

pub(super) struct Observed<'a> {
    pub(super) run: &'a Run,
    pub(super) trace: &'a Trace,
    /// What the steps of each block showed.
    by_block: HashMap<usize, Vec<(Owner, &'a PromptOutput)>>,
    /// Whose code was running at the end.
    pub(super) last: Option<Owner>,
}

impl Observed<'_> {
    pub(super) fn steps_of(&self, block: usize) -> &[(Owner, &PromptOutput)] {
        self.by_block.get(&block).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Runs<'a> {
    pub(super) fn new(unit: &'a Unit<'a>, outcome: &'a Outcome) -> Self {
        let observe = |(run, trace): (&'a Run, &'a Trace)| {
            let mut observed = Observed {
                run,
                trace,
                by_block: HashMap::new(),
                last: None,
            };
            for (step, shown) in &trace.steps {
                let owner = unit.program.steps[*step];
                observed.last = Some(owner);
                if let Some(block) = owner.block() {
                    observed
                        .by_block
                        .entry(block)
                        .or_default()
                        .push((owner, shown));
                }
            }
            observed
        };
        Self {
            unit,
            runs: unit.runs.iter().zip(&outcome.traces).map(observe).collect(),
        }
    }

    /// The run in which this prompt should panic.
    pub(super) fn for_prompt(&self, prompt: Owner) -> Option<&Observed<'a>> {
        self.runs.iter().find(|observed| {
            observed
                .run
                .selected
                .is_some_and(|step| self.unit.program.steps[step] == prompt)
        })
    }

    /// Completes a block's judgement. If the code of another ended the run first, gives whose,
    /// with that one's failure.
    pub(super) fn judge(
        &self,
        index: usize,
        block: &Block,
        probes: &Probes,
        judgement: &mut Judgement,
    ) -> Option<(Owner, Judgement)> {
        let limits = self.unit.material.limits_for(block);
        let observed = self
            .runs
            .iter()
            .find(|observed| observed.run.selected.is_none() && observed.run.limits == limits);
        let observed = observed.filter(|_| block.runs());
        let is_reached = |observed: &&Observed| {
            !self.unit.program.is_observed() || !observed.steps_of(index).is_empty()
        };
        if let Some(observed) = observed.filter(|observed| !is_reached(observed)) {
            return self.never_reached(observed, block, judgement);
        }
        judgement.ran = observed.is_some();
        if let Some(prompts) = block
            .valid_transcript()
            .filter(|_| block.expect != Expect::FailsCompile)
        {
            transcript::judge(self, observed, index, prompts, probes, judgement);
        }
        let observed = observed?;

        let ended_here = observed.last.is_none_or(|last| last.block() == Some(index));
        let end = if ended_here {
            crash::end(self.unit, observed.trace, &limits)
        } else {
            End::Success
        };
        match (end, block.expect) {
            (End::Limit(limit), _) => judgement.absorb(
                *limit,
                transcript::running_prompt(observed, block).and_then(|prompt| prompt.at.as_ref()),
            ),
            (End::Success, Expect::Crashes) => {
                let wanted = if block.directives.only_panic {
                    "panic"
                } else {
                    "crash"
                };
                judgement.fail(
                    Failure::NoCrash,
                    Finding::new(
                        format!("expected this block to {wanted}, but it ran to its end"),
                        None,
                    ),
                );
            }
            (End::Success, _) => transcript::check_finished(observed, index, block, judgement),
            (End::Crash(crash), Expect::Crashes) => {
                self.expected_crash(observed.trace, &crash, block, judgement);
            }
            (End::Crash(mut crash), _) => {
                crash.at = crash
                    .at
                    .or_else(|| transcript::running_prompt(observed, block)?.at.clone());
                crash::report(
                    self.unit,
                    observed.trace,
                    &crash,
                    Failure::Crashed,
                    "this block to run",
                    judgement,
                );
            }
        }
        if judgement.status == Status::Passed {
            self.check_output(observed, index, block, judgement);
        }
        if judgement.status == Status::Passed && self.has_uncalled_main(observed, index, block) {
            judgement.ran = false;
            judgement.has_uncalled_main = true;
        }
        None
    }

    /// In a transcript or under the test harness, `main` is a function like any other.
    fn has_uncalled_main(&self, observed: &Observed, index: usize, block: &Block) -> bool {
        if block.transcript.is_some() || block.directives.test_harness {
            return false;
        }
        let is_written = self.unit.material.snippets[index]
            .iter()
            .any(|snippet| snippet.shape.has_buried_main);
        let is_own_step = |&step: &usize| self.unit.program.steps[step].block() == Some(index);
        is_written
            || observed
                .trace
                .steps_with_uncalled_main
                .iter()
                .any(is_own_step)
    }

    fn expected_crash(
        &self,
        trace: &Trace,
        crash: &Crash,
        block: &Block,
        judgement: &mut Judgement,
    ) {
        let directives = &block.directives;
        let says = |text: &str| {
            crash.description.contains(text)
                || crash.message.contains(text)
                || trace
                    .panics
                    .iter()
                    .any(|panic| panic.message.contains(text))
        };
        let expected = match directives.message.as_deref() {
            // rustdoc unwraps such a block's result, which is a panic.
            _ if directives.only_panic
                && !crash.is_panic
                && !(trace.error.is_some() && block.code.as_str().trim_end().ends_with(">(())")) =>
            {
                judgement.help.push("`should_panic` needs a panic; for any unsuccessful end, write `(doctest:expect=crashes)`".into());
                "this block to panic".to_owned()
            }
            Some(text) if !says(text) => format!("this block to crash with `{text}`"),
            None if crash.is_refusal => {
                "this block to crash by itself, not because the sandbox or the platform refused something"
                    .to_owned()
            }
            _ => return,
        };
        crash::report(
            self.unit,
            trace,
            crash,
            Failure::WrongFailure,
            &expected,
            judgement,
        );
    }

    fn check_output(
        &self,
        observed: &Observed,
        index: usize,
        block: &Block,
        judgement: &mut Judgement,
    ) {
        let Some(fence) = &block.output else { return };
        let own = observed
            .steps_of(index)
            .iter()
            .map(|(_, shown)| shown.printed.as_str());
        let printed: String = if self.unit.program.is_observed() {
            own.collect()
        } else {
            observed.trace.printed()
        };
        let expected = fence.body.as_str();
        let is_right = matcher::output_matches(expected, &printed);
        if !is_right {
            let mended = matcher::mend_output(expected, &printed);
            let first_wrong = dtrun_document::text::line_ranges(expected)
                .zip(mended.lines())
                .find(|(line, right)| expected[line.clone()].trim_end() != *right);
            let at = first_wrong
                .and_then(|(line, _)| fence.body.location(line))
                .or_else(|| fence.body.location(0..expected.len()));
            let finding = Finding::new(
                "this block prints something else",
                at.or_else(|| Some(fence.at.rest_of_line())),
            );
            judgement.fail(
                Failure::Mismatch,
                Finding {
                    diff: Some(matcher::diff(expected, &mended)),
                    ..finding
                },
            );
        }
        judgement.seen.push(BlessCandidate {
            prompt: None,
            shown: PromptOutput {
                printed,
                ..PromptOutput::default()
            },
            panic: None,
            is_right,
        });
    }

    fn never_reached(
        &self,
        observed: &Observed,
        block: &Block,
        judgement: &mut Judgement,
    ) -> Option<(Owner, Judgement)> {
        let material = self.unit.material;
        let earlier = observed
            .last
            .and_then(Owner::block)
            .map(|index| material.block(index));
        let mut failure = Judgement {
            ran: true,
            ..Judgement::new(Status::Passed)
        };
        let mut is_own = observed.last.is_none();
        match crash::end(self.unit, observed.trace, &observed.run.limits) {
            End::Success => {
                let what = earlier.map_or("the code before it".to_owned(), |earlier| {
                    format!("the block at line {}", earlier.fence.at.line())
                });
                let message = format!("this block is never reached: {what} returns or exits first");
                failure = Judgement::failed(Failure::Crashed, Finding::new(message, None));
                is_own = true;
            }
            End::Limit(limit) => {
                failure = Judgement {
                    ran: true,
                    ..*limit
                };
                // The block's own directive may have lowered the limit on what it inherits.
                is_own |= earlier.map_or(material.settings.run_limits, |earlier| {
                    material.limits_for(earlier)
                }) != observed.run.limits;
            }
            End::Crash(crash) if is_own => {
                let reason = if block.expect == Expect::Crashes {
                    Failure::WrongFailure
                } else {
                    Failure::Crashed
                };
                crash::report(
                    self.unit,
                    observed.trace,
                    &crash,
                    reason,
                    "the program to start",
                    &mut failure,
                );
            }
            End::Crash(crash) => crash::report(
                self.unit,
                observed.trace,
                &crash,
                Failure::Crashed,
                "this code to run, since later blocks are built on it",
                &mut failure,
            ),
        }
        if is_own {
            *judgement = failure;
            return None;
        }
        *judgement = Judgement::new(Status::Skipped(Skip::Blocked));
        Some((observed.last?, failure))
    }
}
