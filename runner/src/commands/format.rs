//! `dtrun fmt`: [`Runner::format`] and [`Runner::check_format`].

use std::{collections::HashSet, fmt};

use dtrun_document::matcher;

use super::runner::{Edits, Runner};
use crate::{
    Edit, EditKind, Error, Problem,
    rewrite::{self, Change, Proposal, Rewrite},
};

/// What [`format`](fn@crate::format) did, or [`check_format`](crate::check_format) found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Formatting {
    /// The edits that `format` made, or that `check_format` would have it make.
    pub edits: Vec<Edit>,
    /// Broken includes, chapters and builds, and the blocks that cannot be formatted. From
    /// `check_format`, there is also an error with a diff for each block that is not formatted.
    pub problems: Vec<Problem>,
    success: bool,
}

impl Formatting {
    /// Whether no problem fails the command: what `dtrun fmt` reports with exit status 0.
    pub fn is_success(&self) -> bool {
        self.success
    }
}

/// Each problem, from a line of its own: a message fit for `assert!`.
impl fmt::Display for Formatting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for problem in &self.problems {
            writeln!(f, "{problem}")?;
        }
        Ok(())
    }
}

impl Runner<'_> {
    /// Does what [`format`](fn@crate::format) does.
    pub fn format(mut self) -> Result<Formatting, Error> {
        let proposal = self.propose_formatting()?;
        let edits = self.apply(&proposal.rewrites, EditKind::Formatted)?;
        Ok(self.finish_formatting(proposal.left, edits))
    }

    /// Does what [`check_format`](crate::check_format) does.
    pub fn check_format(mut self) -> Result<Formatting, Error> {
        let proposal = self.propose_formatting()?;
        let mut edits = Edits::new(rewrite::preview(&proposal.rewrites), EditKind::Formatted);
        let errors = unformatted_errors(&proposal.rewrites, &edits.made);
        edits.left.extend(errors);
        Ok(self.finish_formatting(proposal.left, edits))
    }

    /// Runs rustfmt. The proposal's problems include those of the documents, and the observer has
    /// been told them.
    fn propose_formatting(&mut self) -> Result<Proposal, Error> {
        let mut proposal = self.with_collection(|project, collection| {
            let mut proposal = Proposal {
                rewrites: Vec::new(),
                left: collection.problems.clone(),
            };
            proposal.append(rewrite::format::propose(project, collection)?);
            Ok(proposal)
        })?;
        proposal.left = self.emit_problems(&proposal.left);
        Ok(proposal)
    }

    /// Tells the observer of the blocks that were left, and adds them to the `problems` so far.
    fn finish_formatting(&mut self, mut problems: Vec<Problem>, edits: Edits) -> Formatting {
        problems.extend(self.emit_problems(&edits.left));
        Formatting {
            success: self.tolerates(&problems),
            edits: edits.made,
            problems,
        }
    }
}

/// An error, with a diff, for each of the rewrites that could be made.
fn unformatted_errors(rewrites: &[Rewrite], possible: &[Edit]) -> Vec<Problem> {
    let possible: HashSet<_> = possible.iter().map(|edit| &edit.location).collect();
    let mut errors = Vec::new();
    for Rewrite { fence, change } in rewrites {
        let location = fence.at.rest_of_line();
        if let Change::Body(body) = change
            && possible.contains(&location)
        {
            let diff = matcher::diff(fence.body.as_str(), body);
            let message = format!("this block is not formatted\n{diff}");
            errors.push(Problem::error(location, message));
        }
    }
    errors
}
