//! `dtrun list`: [`Runner::list`].

use std::{collections::HashSet, path::Path};

use super::runner::Runner;
use crate::{Error, Event, ListedBlock, Problem, workspace::collect::Collection};

/// What [`list`](crate::list) found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Listing {
    /// The blocks, in the order of the documents.
    pub blocks: Vec<ListedBlock>,
    /// Broken includes, chapters and builds, which may hide blocks, and warnings about fences.
    pub problems: Vec<Problem>,
    success: bool,
}

impl Listing {
    /// Whether no problem fails the command: what `dtrun list` reports with exit status 0.
    pub fn is_success(&self) -> bool {
        self.success
    }
}

impl Runner<'_> {
    /// Does what [`list`](crate::list) does.
    pub fn list(mut self) -> Result<Listing, Error> {
        let (blocks, problems) = self.with_collection(|_, collection| {
            Ok((distinct_blocks(collection), collection.problems.clone()))
        })?;
        for block in &blocks {
            self.emit(&Event::Listed(block));
        }
        let problems = self.emit_problems(&problems);
        Ok(Listing {
            success: self.tolerates(&problems),
            blocks,
            problems,
        })
    }
}

/// What tells one block of a list from another. Its place does not, since a macro can copy docs.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    file: &'a Path,
    offset: usize,
    title: &'a str,
    code: &'a str,
}

/// A doc comment that differs between platforms is collected once for each. A block that is the
/// same in all of them is still listed once.
fn distinct_blocks(collection: &Collection) -> Vec<ListedBlock> {
    let mut seen = HashSet::new();
    let mut blocks = Vec::new();
    for selected in &collection.documents {
        for block in selected.wanted_blocks() {
            let identity = Identity {
                file: &block.fence.at.file.path,
                offset: block.fence.at.offset,
                title: &block.title,
                code: block.code.as_str(),
            };
            if seen.insert(identity) {
                blocks.push(ListedBlock {
                    location: block.location(),
                    title: block.title.clone(),
                    expect: block.expect,
                    is_transcript: block.transcript.is_some(),
                });
            }
        }
    }
    blocks
}
