//! `dtrun fmt`: runs rustfmt on the visible lines of blocks. [`propose`] and [`in_place`] are the
//! entry points.
//!
//! All the blocks that share a `rustfmt.toml` and an edition go to rustfmt together, each in a
//! wrapper of its own.

mod meaning;
mod rustfmt;
mod wrapper;

use std::{collections::BTreeMap, path::Path};

use dtrun_document::{edits::is_body_in_one_piece, markdown::Block, text::Edition};

use self::rustfmt::Rustfmt;
use super::Proposal;
use crate::{
    Error,
    files::Checkout,
    workspace::{
        collect::{Collection, SelectedDocument},
        project::Project,
    },
};

/// The names of rustfmt's configuration, in the order in which it looks for them.
const CONFIGURATION_NAMES: [&str; 2] = [".rustfmt.toml", "rustfmt.toml"];

/// What blocks must share to be formatted by one call.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Style<'a> {
    /// The folder that rustfmt runs in, and so finds its configuration from.
    folder: &'a Path,
    edition: Edition,
}

/// Proposes the formatted code of every block. Each that rustfmt fails on is left, with an error.
pub(crate) fn propose(project: &Project, collection: &Collection) -> Result<Proposal, Error> {
    propose_for(project, collection.documents.iter())
}

/// Formats the blocks whose configuration says `format = true`, and gives whether any file changed.
pub(crate) fn in_place(project: &Project, collection: &Collection) -> Result<bool, Error> {
    let documents = collection
        .documents
        .iter()
        .filter(|selected| selected.package_context.settings.format);
    let proposal = propose_for(project, documents)?;
    // A block that cannot be formatted stops the run, but does not hold back the others.
    let applied = super::apply(&proposal.rewrites)?;
    if !proposal.left.is_empty() {
        return Err(Error::Parse(proposal.left));
    }
    Ok(!applied.done.is_empty())
}

fn propose_for<'a>(
    project: &Project,
    documents: impl Iterator<Item = &'a SelectedDocument>,
) -> Result<Proposal, Error> {
    let mut by_style: BTreeMap<Style, Vec<&Block>> = BTreeMap::new();
    for selected in documents {
        let checkout = &selected.package_context.checkout;
        for block in selected.wanted_blocks() {
            if !can_be_formatted(block) {
                continue;
            }
            let style = Style {
                folder: configuration_folder(project, checkout, &block.fence.at.file.path)?,
                edition: selected.document.edition_of(block),
            };
            by_style.entry(style).or_default().push(block);
        }
    }

    let mut proposal = Proposal::default();
    for (style, blocks) in by_style {
        let rustfmt = Rustfmt::new(project.host.toolchain()?, style.folder, style.edition)?;
        proposal.append(rustfmt.format(blocks)?);
    }
    Ok(proposal)
}

/// Only plain code that is all written in its fence can be replaced there.
fn can_be_formatted(block: &Block) -> bool {
    !block.directives.noformat
        && block.transcript.is_none()
        && block.gaps.is_empty()
        && is_body_in_one_piece(&block.fence)
}

/// The nearest folder above a document that has a configuration, else the checkout's root. The
/// document's own folder would do too, but would take more calls.
fn configuration_folder<'a>(
    project: &Project,
    checkout: &'a Checkout,
    document: &'a Path,
) -> Result<&'a Path, Error> {
    for folder in document.ancestors() {
        for name in CONFIGURATION_NAMES {
            let file = folder.join(name);
            if !file.exists() {
                continue;
            }
            // rustfmt quotes a file that it cannot parse, so a link must not lead it to a private
            // one. Loading fails unless the file is visible.
            if project.host.is_untrusted && file.is_symlink() && file.starts_with(&checkout.root) {
                checkout.load(&file)?;
            }
            return Ok(folder);
        }
    }
    Ok(&checkout.root)
}
