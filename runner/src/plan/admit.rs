//! Decides, before anything is compiled, whether a block is to be checked on a platform.

use dtrun_document::{
    input_limits,
    markdown::{Block, directive::Name},
    rust::syntax::Snippet,
};
use dtrun_targets::Target;

use super::AnalyzedDocument;
use crate::{
    Error, Expect, Finding, Problem, Skip, config::platforms::is_for, workspace::project::BuildEnv,
};

#[derive(Debug, Clone)]
pub(crate) enum Admission {
    Check,
    /// `#[cfg]` removes all that it does. It is skipped, provided that the rest of it compiles.
    Emptied,
    Skip(Skip),
    /// It fails as it stands.
    Invalid(Box<Finding>),
}

impl Admission {
    pub(super) fn invalid(message: impl Into<String>, at: Option<crate::Location>) -> Self {
        Self::Invalid(Box::new(Finding::new(message, at)))
    }
}

/// What can be said without the platform's build.
pub(super) fn without_build(block: &Block, target: &Target) -> Option<Skip> {
    let directives = &block.directives;
    // The test harness needs `std`, and without it no test would even be compiled.
    if directives
        .platforms
        .as_ref()
        .is_some_and(|names| !is_for(names, target))
        || directives.test_harness && !target.has_std
    {
        Some(Skip::Platform)
    } else if block.expect == Expect::Skipped
        || directives
            .ignored_targets
            .iter()
            .any(|part| target.triple.contains(part))
    {
        Some(Skip::Ignored)
    } else {
        None
    }
}

pub(super) fn admit(
    material: &AnalyzedDocument,
    index: usize,
    environment: &BuildEnv,
) -> Result<Admission, Error> {
    let block = material.block(index);
    let is_off = |feature: &Name| !environment.build.features.contains(&feature.text);
    if let Some(skip) = without_build(block, &environment.target) {
        return Ok(Admission::Skip(skip));
    } else if block.directives.features.iter().flatten().any(is_off) {
        return Ok(Admission::Skip(Skip::Feature));
    } else if !block.gaps.is_empty() {
        return Ok(Admission::Skip(Skip::Blocked));
    } else if let Some(Err(invalid)) = &block.transcript {
        return Ok(Admission::invalid(&invalid.message, invalid.at.clone()));
    }

    let snippets = &material.snippets[index];
    if snippets.iter().any(|snippet| snippet.shape.is_too_deep) {
        return Ok(Admission::invalid(
            format!(
                "its brackets nest deeper than the limit of {}",
                input_limits::NESTING
            ),
            None,
        ));
    }
    let ([Snippet { code, shape }], None) = (&snippets[..], &block.transcript) else {
        return Ok(Admission::Check);
    };

    let may_vanish = !shape.conditions.is_empty()
        && shape
            .conditions
            .iter()
            .all(|conditions| !conditions.is_empty());
    if may_vanish || !shape.crate_conditions.is_empty() {
        let cfg = environment.cfg()?;
        // `rustc --print cfg` does not know that this block is built with `--test`.
        let is_off = |conditions: &Vec<String>| {
            conditions
                .iter()
                .any(|c| cfg.rules_out(c) && !(block.directives.test_harness && c.contains("test")))
        };
        if is_off(&shape.crate_conditions) {
            return Ok(Admission::Skip(Skip::Cfg));
        }
        if may_vanish && shape.conditions.iter().all(is_off) {
            return Ok(Admission::Emptied);
        }
    }
    Ok(match shape.stray_main {
        Some(at) if block.expect != Expect::FailsCompile && !block.directives.test_harness => {
            Admission::invalid(
                "this `fn main` is never called, because the block also has statements at its top level; \
             move them into `main`, or remove a stray `;` after an item",
                code.location(at..at + "fn main".len()),
            )
        }
        _ => Admission::Check,
    })
}

/// Warnings about code that a block holds but that is never tested.
pub(crate) fn warnings(material: &AnalyzedDocument, index: usize) -> Vec<Problem> {
    let block = material.block(index);
    let mut found = Vec::new();
    for Snippet { code, shape } in &material.snippets[index] {
        if let Some(at) = shape.mentions.test
            && !block.directives.test_harness
        {
            let message = "`#[test]` functions are left out of this block; add `test_harness` to its fence to run them";
            found.push(
                Problem::warning(block.location(), message)
                    .inside_at(code.location(at..at + "#[test]".len())),
            );
        }
    }
    for name in block
        .directives
        .files
        .iter()
        .flatten()
        .filter(|name| super::staging::listed(material, block, &name.text).is_empty())
    {
        let message = format!(
            "`{}` names no visible file; hidden and git-ignored files are never copied",
            name.text
        );
        found.push(Problem::warning(block.location(), message).inside_at(Some(name.at.clone())));
    }
    found
}
