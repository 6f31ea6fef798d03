//! A program's runs, sorted by the blocks whose code was running.

use std::collections::HashMap;

use dtrun_document::markdown::{Block, transcript::Prompt};

use super::{
    crash::{self, End},
    evidence::Evidence,
};
use crate::{
    job::{Run, Step, Trace},
    plan::{BlockNumber, Owner},
};

/// All the runs of one program.
pub(super) struct Runs<'a> {
    pub(super) evidence: Evidence<'a>,
    runs: Vec<Observed<'a>>,
}

/// One run, with what it did.
pub(super) struct Observed<'a> {
    pub(super) evidence: Evidence<'a>,
    pub(super) run: &'a Run,
    pub(super) trace: &'a Trace,
    /// Whose code was running at the end, if the run reached any step.
    pub(super) last: Option<Owner>,
    by_block: HashMap<BlockNumber, Vec<OwnedStep<'a>>>,
}

/// A step of a run, with whose code it was.
#[derive(Clone, Copy)]
pub(super) struct OwnedStep<'a> {
    pub(super) owner: Owner,
    pub(super) step: &'a Step,
}

impl<'a> Runs<'a> {
    pub(super) fn new(evidence: Evidence<'a>) -> Self {
        let mut runs = Vec::new();
        for (run, trace) in evidence.job().runs.iter().zip(&evidence.outcome().traces) {
            let mut observed = Observed {
                evidence,
                run,
                trace,
                last: None,
                by_block: HashMap::new(),
            };
            for step in &trace.steps {
                let owner = evidence.planned.map.steps[step.number];
                observed.last = Some(owner);
                if let Some(block) = owner.block() {
                    observed
                        .by_block
                        .entry(block)
                        .or_default()
                        .push(OwnedStep { owner, step });
                }
            }
            runs.push(observed);
        }
        Self { evidence, runs }
    }

    /// The ordinary run that has a block's limits, unless the block was only compiled.
    pub(super) fn for_block(&self, block: &Block) -> Option<&Observed<'a>> {
        if !block.runs() {
            return None;
        }
        let limits = self.evidence.planned.document.limits_for(block);
        self.runs
            .iter()
            .find(|observed| observed.run.selected.is_none() && observed.run.limits == limits)
    }

    /// The run in which this prompt should panic.
    pub(super) fn for_prompt(&self, prompt: Owner) -> Option<&Observed<'a>> {
        let steps = &self.evidence.planned.map.steps;
        self.runs
            .iter()
            .find(|observed| observed.run.selected.map(|step| steps[step]) == Some(prompt))
    }
}

impl<'a> Observed<'a> {
    pub(super) fn end(&self) -> End<'a> {
        crash::end(self.evidence, self.trace, &self.run.limits)
    }

    pub(super) fn steps_of(&self, block: BlockNumber) -> &[OwnedStep<'a>] {
        self.by_block.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Whether a block's code began. A program that announces no steps is one block, which did.
    pub(super) fn has_reached(&self, block: BlockNumber) -> bool {
        !self.evidence.job().source.is_observed() || !self.steps_of(block).is_empty()
    }

    /// What a block printed to standard output.
    pub(super) fn printed_by(&self, block: BlockNumber) -> String {
        if !self.evidence.job().source.is_observed() {
            return self.trace.printed();
        }
        self.steps_of(block)
            .iter()
            .map(|own| own.step.output.printed.as_str())
            .collect()
    }

    /// The prompt of this block that was running when the run ended.
    pub(super) fn running_prompt<'b>(&self, block: &'b Block) -> Option<&'b Prompt> {
        let Owner::Prompt { prompt, .. } = self.last? else {
            return None;
        };
        block.valid_transcript()?.prompts.get(prompt)
    }
}
