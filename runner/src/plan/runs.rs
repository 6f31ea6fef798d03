//! Decides which runs to make of a program.

use dtrun_document::markdown::transcript::ExpectedFailure;

use super::{AnalyzedDocument, Owner, Part, part};
use crate::{Expect, job::Run};

/// A run for each set of limits among the subjects, and one for each prompt that should panic.
/// `steps` says whose code each step of the program announces.
pub(super) fn runs(document: &AnalyzedDocument, parts: &[Part], steps: &[Owner]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    // The last subject with some limits needs the longest run, which then serves the earlier ones too.
    for subject in part::subjects(parts).rev() {
        let limits = document.limits_for(subject.block);
        if !subject.block.runs() || runs.iter().any(|run| run.limits == limits) {
            continue;
        }
        let stop = match steps
            .iter()
            .rposition(|step| step.block() == Some(subject.number))
        {
            Some(last_step) if last_step + 1 < steps.len() => Some(last_step + 1),
            _ => None,
        };
        runs.push(Run {
            selected: None,
            stop,
            limits,
            may_crash: subject.block.expect == Expect::Crashes,
        });
    }

    for (step, &owner) in steps.iter().enumerate() {
        let Owner::Prompt { block, prompt } = owner else {
            continue;
        };
        let block = document.block(block);
        if block.runs()
            && let Some(transcript) = block.valid_transcript()
            && let Some(ExpectedFailure::Panic { .. }) = transcript.prompts[prompt].failure()
        {
            runs.push(Run {
                selected: Some(step),
                stop: None,
                limits: document.limits_for(block),
                may_crash: true,
            });
        }
    }
    runs
}
