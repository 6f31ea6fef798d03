//! A document as the planner sees it: with its code parsed, and the settings that apply to it.

use std::path::{Path, PathBuf};

use dtrun_document::{
    markdown::{Block, Document, directive::Scope},
    rust::syntax::Snippet,
    text::MappedText,
};
use dtrun_sandbox::Limits;
use rayon::prelude::*;

use super::BlockNumber;
use crate::{Expect, Grant};

/// What the flags and the project say about one document. Planning and judging know nothing else of them.
pub(crate) struct DocumentSettings<'a> {
    /// The code that every block sees.
    pub(crate) predef: Option<&'a MappedText>,
    /// The statements that run before each transcript.
    pub(crate) bindings: Vec<&'a MappedText>,
    pub(crate) grant: Grant,
    pub(crate) run_limits: Limits,
    /// Whether every block is to be built by itself.
    pub(crate) isolate: bool,
    /// The globs of `files` in `dtrun.toml`.
    pub(crate) files: &'a [String],
    /// The folder that those are relative to.
    pub(crate) config_folder: &'a Path,
    /// Where `cargo test` would run its blocks.
    pub(crate) package_folder: &'a Path,
    pub(crate) features: PackageFeatures<'a>,
}

/// The features of the package around a document, for saying which one a block lacks.
#[derive(Default)]
pub(crate) struct PackageFeatures<'a> {
    pub(crate) declared: &'a [String],
    /// The name of each crate that only a feature brings in, with such a feature.
    pub(crate) optional_crates: &'a [(String, String)],
}

/// A document that is ready to be planned.
pub(crate) struct AnalyzedDocument<'a> {
    /// Its number in the run.
    pub(crate) number: usize,
    pub(crate) document: &'a Document,
    pub(crate) settings: DocumentSettings<'a>,
    pub(crate) predef: Vec<Snippet>,
    pub(crate) bindings: Vec<Snippet>,
    /// For each block, its code or that of each prompt.
    snippets: Vec<Vec<Snippet>>,
}

impl<'a> AnalyzedDocument<'a> {
    pub(crate) fn new(
        number: usize,
        document: &'a Document,
        settings: DocumentSettings<'a>,
    ) -> Self {
        Self {
            number,
            document,
            predef: settings.predef.into_iter().map(Snippet::lenient).collect(),
            bindings: settings
                .bindings
                .iter()
                .copied()
                .map(Snippet::lenient)
                .collect(),
            snippets: document.blocks.par_iter().map(parse).collect(),
            settings,
        }
    }

    pub(crate) fn block(&self, number: BlockNumber) -> &'a Block {
        &self.document.blocks[number.0]
    }

    /// The code of a block, or that of each prompt. A block that is never compiled has none.
    pub(crate) fn snippets(&self, number: BlockNumber) -> &[Snippet] {
        &self.snippets[number.0]
    }

    /// The code of a block that is no transcript.
    pub(crate) fn plain_code(&self, number: BlockNumber) -> Option<&Snippet> {
        if self.block(number).transcript.is_some() {
            return None;
        }
        self.snippets(number).first()
    }

    /// The limits on running a block. Its directives can only lower them.
    pub(crate) fn limits_for(&self, block: &Block) -> Limits {
        let mut limits = self.settings.run_limits;
        if let Some(time) = block.directives.timeout {
            limits.time = limits.time.min(time);
        }
        if let Some(fuel) = block.directives.fuel {
            limits.fuel = limits.fuel.min(fuel);
        }
        limits
    }

    /// Where a block's relative paths start: where `cargo test` would run it, else beside its document.
    pub(crate) fn folders_of(&self, block: &Block) -> Vec<PathBuf> {
        let mut folders = vec![self.settings.package_folder.to_owned()];
        folders.extend(block.fence.at.file.path.parent().map(Path::to_owned));
        folders
    }

    /// Whether planning these blocks takes the platform's `cfg` options, which only rustc can give.
    pub(crate) fn needs_cfg(&self, blocks: &[BlockNumber]) -> bool {
        for &number in blocks {
            if let Some(snippet) = self.plain_code(number)
                && (!snippet.shape.crate_conditions.is_empty() || is_wholly_conditional(snippet))
            {
                return true;
            }
        }
        false
    }

    /// Whether a block holds only modules, which the document's later transcripts can then use.
    pub(super) fn is_module_block(&self, number: BlockNumber) -> bool {
        self.plain_code(number)
            .is_some_and(|snippet| snippet.shape.is_only_modules())
    }

    /// The blocks of each group. If any block can see another, all are one group. If not, each is its own.
    pub(crate) fn groups(&self) -> Vec<Vec<BlockNumber>> {
        let all: Vec<_> = (0..self.document.blocks.len()).map(BlockNumber).collect();
        let has_transcripts = self
            .document
            .blocks
            .iter()
            .any(|block| block.transcript.is_some());
        for &number in &all {
            let directives = &self.block(number).directives;
            let has_scope = !matches!(directives.scope, None | Some(Scope::Isolated));
            if directives.setup || has_scope || (has_transcripts && self.is_module_block(number)) {
                return vec![all];
            }
        }
        all.chunks(1).map(<[_]>::to_vec).collect()
    }
}

/// Whether code does something, and all that it does is under a `#[cfg]`.
pub(super) fn is_wholly_conditional(snippet: &Snippet) -> bool {
    let conditions = &snippet.shape.conditions;
    !conditions.is_empty() && !conditions.iter().any(Vec::is_empty)
}

fn parse(block: &Block) -> Vec<Snippet> {
    if block.expect == Expect::Skipped {
        return Vec::new();
    }
    match &block.transcript {
        None => vec![Snippet::new(block.code.clone())],
        Some(Ok(transcript)) => transcript
            .prompts
            .iter()
            .map(|prompt| Snippet::lenient(&prompt.code))
            .collect(),
        Some(Err(_)) => Vec::new(),
    }
}
