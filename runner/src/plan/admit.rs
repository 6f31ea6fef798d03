//! Decides, before anything is compiled, whether a block is to be checked on a platform.

use dtrun_document::{input_limits, markdown::Block, rust::syntax::Snippet};
use dtrun_targets::{CfgSet, Target};

use super::{AnalyzedDocument, BlockNumber, analyzed::is_wholly_conditional};
use crate::{Expect, Finding, Location, Skip, config::platforms::is_for, job::BuildEnv};

/// What is to become of a block on a platform.
#[derive(Debug, Clone)]
pub(crate) enum Admission {
    /// A job decides it.
    Check,
    /// `#[cfg]` removes all that it does. It is skipped, provided that the rest of it compiles.
    Emptied,
    Skip(Skip),
    /// It fails as it stands.
    Invalid(Box<Finding>),
}

impl Admission {
    pub(super) fn invalid(message: impl Into<String>, at: Option<Location>) -> Self {
        Self::Invalid(Box::new(Finding::new(message, at)))
    }
}

/// Why a block is skipped, as far as that can be said without the platform's libraries.
pub(super) fn skip_by_directives(block: &Block, target: &Target) -> Option<Skip> {
    let directives = &block.directives;
    if let Some(names) = &directives.platforms
        && !is_for(names, target)
    {
        return Some(Skip::Platform);
    }
    // The test harness needs `std`, and without it no test would even be compiled.
    if directives.test_harness && !target.has_std {
        return Some(Skip::Platform);
    }
    let ignores_target = directives
        .ignored_targets
        .iter()
        .any(|part| target.triple.contains(part));
    if block.expect == Expect::Skipped || ignores_target {
        return Some(Skip::Ignored);
    }
    None
}

/// Looks at a block by itself. Its scope may yet block it.
pub(super) fn admit(
    document: &AnalyzedDocument,
    number: BlockNumber,
    env: &BuildEnv,
    cfg: Option<&CfgSet>,
) -> Admission {
    let block = document.block(number);
    if let Some(skip) = skip_by_directives(block, env.target()) {
        return Admission::Skip(skip);
    }
    for feature in block.directives.features.iter().flatten() {
        if !env.libraries().features.contains(&feature.text) {
            return Admission::Skip(Skip::Feature);
        }
    }
    if !block.gaps.is_empty() {
        return Admission::Skip(Skip::Blocked);
    }
    if let Some(Err(invalid)) = &block.transcript {
        return Admission::invalid(&invalid.message, invalid.at.clone());
    }
    if document
        .snippets(number)
        .iter()
        .any(|snippet| snippet.shape.is_too_deep)
    {
        let message = format!(
            "its brackets nest deeper than the limit of {}",
            input_limits::NESTING
        );
        return Admission::invalid(message, None);
    }
    match document.plain_code(number) {
        Some(snippet) => admit_code(block, snippet, cfg),
        None => Admission::Check,
    }
}

/// Looks at the code of a block that is no transcript.
fn admit_code(block: &Block, snippet: &Snippet, cfg: Option<&CfgSet>) -> Admission {
    let shape = &snippet.shape;
    if let Some(cfg) = cfg {
        if is_off(&shape.crate_conditions, block, cfg) {
            return Admission::Skip(Skip::Cfg);
        }
        if is_wholly_conditional(snippet)
            && shape.conditions.iter().all(|own| is_off(own, block, cfg))
        {
            return Admission::Emptied;
        }
    }
    if let Some(start) = shape.stray_main
        && block.expect != Expect::FailsCompile
        && !block.directives.test_harness
    {
        return Admission::invalid(
            "this `fn main` is never called, because the block also has statements at its top level; \
             move them into `main`, or remove a stray `;` after an item",
            snippet.code.location(start..start + "fn main".len()),
        );
    }
    Admission::Check
}

/// Whether one of these `cfg` predicates is sure to be false.
fn is_off(conditions: &[String], block: &Block, cfg: &CfgSet) -> bool {
    for condition in conditions {
        // `rustc --print cfg` does not know that this block is built with `--test`.
        let may_be_on_for_tests = block.directives.test_harness && condition.contains("test");
        if cfg.rules_out(condition) && !may_be_on_for_tests {
            return true;
        }
    }
    false
}
