//! A planned job beside its outcome, and the way from places in its program back to the documents.

use std::{collections::HashMap, time::Duration};

use dtrun_targets::{Execution, Target};

use crate::{
    Finding, Location,
    job::{Job, Message, Outcome, Spot, TimedOutcome},
    plan::{BlockNumber, Owner, PlannedJob},
};

/// All that the judge knows of one program.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub(super) planned: &'a PlannedJob<'a>,
    pub(super) timed: &'a TimedOutcome,
    /// Its number among the executed jobs.
    pub(super) number: usize,
}

/// The programs that end at a prompt, by that prompt.
pub(super) type Probes<'a> = HashMap<Owner, Evidence<'a>>;

impl<'a> Evidence<'a> {
    pub(super) fn job(self) -> &'a Job {
        &self.planned.job
    }

    pub(super) fn outcome(self) -> &'a Outcome {
        &self.timed.outcome
    }

    pub(super) fn target(self) -> &'a Target {
        self.job().env.target()
    }

    pub(super) fn is_wasm(self) -> bool {
        matches!(self.target().execution, Execution::Wasm(_))
    }

    /// The time that falls to each of so many blocks.
    pub(super) fn share_of_time(self, blocks: usize) -> Duration {
        self.timed.duration / u32::try_from(blocks).unwrap_or(u32::MAX)
    }

    /// Whose code a message involves, starting with the likeliest cause.
    pub(super) fn owners(self, message: &Message) -> impl Iterator<Item = Owner> {
        message
            .involves
            .iter()
            .filter_map(move |&offset| self.planned.map.owner_at(offset))
    }

    /// Whether the likeliest cause of a message lies in this block, or with `None` in the configuration's code.
    pub(super) fn is_caused_by(self, message: &Message, block: Option<BlockNumber>) -> bool {
        self.owners(message)
            .next()
            .is_some_and(|owner| owner.block() == block)
    }

    /// Where a spot is in the user's files, unless dtrun wrote it or the file is not visible.
    pub(super) fn location(self, spot: &Spot) -> Option<Location> {
        match spot {
            Spot::Program(range) if range.is_empty() => self.word_at(range.start),
            Spot::Program(range) => {
                let text = &self.planned.map.text;
                if text.as_str().is_char_boundary(range.start) {
                    text.location(range.clone())
                } else {
                    None
                }
            }
            Spot::File { path, line, column } => Some(
                self.timed
                    .files
                    .get(path)?
                    .at_line(*line, *column)?
                    .location(1),
            ),
        }
    }

    /// A panic has only a start, so the word there is marked.
    pub(super) fn word_at(self, offset: usize) -> Option<Location> {
        let text = &self.planned.map.text;
        let rest = text.as_str().get(offset..)?;
        let after_word =
            rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_:!".contains(c));
        text.location(offset..offset + rest.len() - after_word.len())
    }

    /// A message of the compiler's, as a report gives it.
    pub(super) fn finding(self, message: &Message) -> Finding {
        let text = match &message.code {
            Some(code) => format!("{} [{code}]", message.text),
            None => message.text.clone(),
        };
        let mut finding = Finding::new(text, self.main_place(message));
        for label in &message.labels {
            if let Some(at) = self.location(&label.spot) {
                finding.labels.push((at, label.remark.clone()));
            }
        }
        finding.notes.clone_from(&message.notes);
        finding
    }

    /// The one place to report a message at. A place in a block is better than one in a library.
    fn main_place(self, message: &Message) -> Option<Location> {
        // rustc puts an unclosed bracket at the end of the file, which is dtrun's text.
        if message.text.contains("delimiter") {
            for snippet in self.planned.snippets() {
                if let Some(offset) = snippet.shape.unbalanced
                    && let Some(at) = snippet.code.location(offset..offset + 1)
                {
                    return Some(at);
                }
            }
        }
        let mut spots: Vec<_> = message.labels.iter().map(|label| &label.spot).collect();
        spots.sort_by_key(|spot| matches!(spot, Spot::File { .. }));
        if let Some(at) = spots.into_iter().find_map(|spot| self.location(spot)) {
            return Some(at);
        }
        message
            .involves
            .iter()
            .find_map(|&offset| self.word_at(offset))
    }
}
