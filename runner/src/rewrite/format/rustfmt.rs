//! [`Rustfmt`]: formats many blocks in few calls of rustfmt.
//!
//! The blocks go on standard input, because given a file rustfmt would follow `#[path]` and rewrite
//! others.

use std::path::Path;

use dtrun_document::{markdown::Block, text::Edition};
use dtrun_targets::Toolchain;
use rayon::prelude::*;

use super::{
    meaning::means_the_same,
    wrapper::{self, WrappedBlock},
};
use crate::{
    Error, Problem,
    rewrite::{Change, Proposal, Rewrite},
};

/// More blocks than this are shared out among several calls.
const MOST_BLOCKS_IN_A_CALL: usize = 200;

/// rustfmt's lines start so when the fault is its own, and not the code's.
const OWN_FAULTS: [&str; 4] = [
    "error[internal]",
    "error: internal",
    "warning: rustfmt has failed",
    "thread '",
];

/// rustfmt, with the configuration of one folder.
pub(super) struct Rustfmt<'a> {
    toolchain: &'a Toolchain,
    folder: &'a Path,
    edition: Edition,
    /// One level of indentation, which the wrapper adds.
    indent: String,
    /// The configured width, and room for that indentation.
    max_width: usize,
}

/// Why a call gave no formatted code.
enum Refusal {
    /// The code does not parse, as a fragment or a `compile_fail` block may not. That is no error.
    SyntaxError,
    /// Anything else, with the words to show.
    Failure(String),
}

impl<'a> Rustfmt<'a> {
    /// Asks rustfmt for the settings that apply in `folder`.
    pub(super) fn new(
        toolchain: &'a Toolchain,
        folder: &'a Path,
        edition: Edition,
    ) -> Result<Self, Error> {
        let printed = toolchain
            .rustfmt(folder, &["--print-config", "current", "block.rs"], "")?
            .map_err(|why| {
                Error::Config(format!("rustfmt cannot read its configuration:\n{why}"))
            })?;
        let settings: toml::Table = printed.parse().map_err(|why| {
            Error::Toolchain(format!(
                "cannot read the settings that rustfmt printed: {why}"
            ))
        })?;

        let tab_spaces = number(&settings, "tab_spaces").unwrap_or(4);
        let max_width = number(&settings, "max_width").unwrap_or(100);
        let indent = if settings.get("hard_tabs") == Some(&toml::Value::Boolean(true)) {
            "\t".to_owned()
        } else {
            " ".repeat(tab_spaces)
        };
        Ok(Self {
            toolchain,
            folder,
            edition,
            indent,
            max_width: max_width + tab_spaces,
        })
    }

    /// Proposes a rewrite for each block that is not formatted.
    pub(super) fn format(&self, blocks: Vec<&Block>) -> Result<Proposal, Error> {
        let wrapped: Vec<_> = blocks
            .into_par_iter()
            .filter_map(|block| wrapper::wrap(block, &self.indent))
            .collect();
        let proposals: Vec<_> = wrapped
            .par_chunks(MOST_BLOCKS_IN_A_CALL)
            .map(|chunk| self.format_together(chunk))
            .collect::<Result<_, _>>()?;
        let mut all = Proposal::default();
        for proposal in proposals {
            all.append(proposal);
        }
        Ok(all)
    }

    /// If rustfmt fails, the blocks that it fails on are found by halving.
    fn format_together(&self, blocks: &[WrappedBlock]) -> Result<Proposal, Error> {
        let mut proposal = Proposal::default();
        match self.call(blocks)? {
            Ok(output) => {
                for (wrapped, formatted) in blocks.iter().zip(wrapper::split(&output)) {
                    let rewrite = self.rewrite(wrapped.block, formatted);
                    proposal.rewrites.extend(rewrite);
                }
            }
            Err(_) if blocks.len() > 1 => {
                for half in blocks.chunks(blocks.len().div_ceil(2)) {
                    proposal.append(self.format_together(half)?);
                }
            }
            Err(Refusal::SyntaxError) => {}
            Err(Refusal::Failure(complaint)) => {
                let message = format!(
                    "cannot format this block; mend it, or mark it `noformat`\n{complaint}"
                );
                let location = blocks[0].block.location();
                proposal.left.push(Problem::error(location, message));
            }
        }
        Ok(proposal)
    }

    /// Runs rustfmt once, and gives its output if that has a wrapper for each block.
    fn call(&self, blocks: &[WrappedBlock]) -> Result<Result<String, Refusal>, Error> {
        let input: String = blocks.iter().map(|wrapped| wrapped.text.as_str()).collect();
        let overrides = format!("max_width={},newline_style=Unix", self.max_width);
        let args = [
            "--edition",
            self.edition.as_str(),
            "--color",
            "never",
            "--config",
            &overrides,
        ];
        Ok(match self.toolchain.rustfmt(self.folder, &args, &input)? {
            Ok(output) if wrapper::split(&output).count() == blocks.len() => Ok(output),
            Ok(_) => Err(Refusal::Failure(
                "`rustfmt` did not give the code back".to_owned(),
            )),
            Err(complaint) if is_syntax_error(&complaint) => Err(Refusal::SyntaxError),
            Err(complaint) => Err(Refusal::Failure(complaint)),
        })
    }

    /// The rewrite to a block's formatted code, unless nothing changes or the change is not safe.
    fn rewrite(&self, block: &Block, formatted: &str) -> Option<Rewrite> {
        let old = block.fence.body.as_str();
        let new = wrapper::unwrap(old, formatted, &self.indent)?;
        if new == old || !means_the_same(old, &new) {
            return None;
        }
        Some(Rewrite {
            fence: block.fence.clone(),
            change: Change::Body(new),
        })
    }
}

fn number(settings: &toml::Table, key: &str) -> Option<usize> {
    let value = settings.get(key)?.as_integer()?;
    usize::try_from(value).ok()
}

/// Whether rustfmt only says that its input does not parse. Its parser is stricter than dtrun's, and
/// knows each edition's keywords.
fn is_syntax_error(complaint: &str) -> bool {
    for line in complaint.lines() {
        if OWN_FAULTS.iter().any(|start| line.starts_with(start)) {
            return false;
        }
    }
    complaint.contains("--> <stdin>:")
}
