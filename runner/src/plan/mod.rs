//! Turns blocks into cases, and cases into the programs that decide them.
//!
//! Blocks that can affect each other form a [`BlockGroup`]. On each platform a cluster has a
//! [`PlatformPlan`], which holds a case for each block and the [`Unit`]s to compile and run.

mod admit;
mod lane;
mod partial;
pub(crate) mod program;
mod staging;
mod unit;

use std::sync::Arc;

use dtrun_document::{
    markdown::{Block, Document, directive::Scope},
    rust::syntax::Snippet,
};
use rayon::prelude::*;

use crate::{
    config::Grant,
    workspace::{project::PackageContext, settings::Settings},
};

pub(crate) use admit::{Admission, warnings};
pub(crate) use lane::PlatformPlan;
pub(crate) use staging::Staged;
pub(crate) use unit::{Batching, Run, Unit};

/// A document, with its code analysed and the settings that apply to it.
pub(crate) struct AnalyzedDocument<'a> {
    /// The number of the document in the run.
    pub(crate) number: usize,
    pub(crate) document: &'a Document,
    pub(crate) package_context: &'a Arc<PackageContext>,
    pub(crate) settings: &'a Settings,
    pub(crate) grant: Grant,
    /// For each block: its code, or that of each prompt.
    pub(crate) snippets: Vec<Vec<Snippet>>,
    pub(crate) predef: Vec<Snippet>,
    pub(crate) bindings: Vec<Snippet>,
}

/// Blocks that are judged together, with a lane for each platform.
pub(crate) struct BlockGroup<'a> {
    pub(crate) material: &'a AnalyzedDocument<'a>,
    pub(crate) blocks: Vec<usize>,
    pub(crate) lanes: Vec<PlatformPlan<'a>>,
}

impl<'a> AnalyzedDocument<'a> {
    pub(crate) fn new(
        number: usize,
        document: &'a Document,
        package_context: &'a Arc<PackageContext>,
        settings: &'a Settings,
    ) -> Self {
        let analyse = |block: &Block| match &block.transcript {
            _ if block.expect == crate::Expect::Skipped => Vec::new(),
            Some(Ok(transcript)) => transcript
                .prompts
                .iter()
                .map(|prompt| Snippet::lenient(&prompt.code))
                .collect(),
            Some(Err(_)) => Vec::new(),
            None => vec![Snippet::new(block.code.clone())],
        };
        let library = package_context
            .package
            .as_ref()
            .map(|package| package.library_name.as_str());
        Self {
            number,
            document,
            package_context,
            settings,
            grant: settings.grant_for(&document.file.path),
            snippets: document.blocks.par_iter().map(analyse).collect(),
            predef: settings.predef.iter().map(Snippet::lenient).collect(),
            bindings: settings
                .bindings_for(document, library)
                .map(Snippet::lenient)
                .collect(),
        }
    }

    pub(crate) fn block(&self, index: usize) -> &'a Block {
        &self.document.blocks[index]
    }

    /// Whether the block is there for the document's later transcripts.
    fn is_module_block(&self, index: usize) -> bool {
        self.block(index).transcript.is_none()
            && matches!(&self.snippets[index][..], [only] if only.shape.is_only_modules())
    }

    /// The blocks of each cluster: all together if any can see another, else each by itself.
    pub(crate) fn clusters(&self) -> Vec<Vec<usize>> {
        let blocks = &self.document.blocks;
        let has_transcripts = blocks.iter().any(|block| block.transcript.is_some());
        let is_seen = |index: usize| {
            let directives = &blocks[index].directives;
            directives.setup
                || directives
                    .scope
                    .as_ref()
                    .is_some_and(|scope| *scope != Scope::Isolated)
                || has_transcripts && self.is_module_block(index)
        };
        if (0..blocks.len()).any(is_seen) {
            return vec![(0..blocks.len()).collect()];
        }
        (0..blocks.len()).map(|index| vec![index]).collect()
    }
}
