//! Decides from a program's text whether it may share a crate with others.
//!
//! What only shows once a batch is built is for the executor to notice.

use dtrun_document::{rust::syntax::MainStyle, text::Edition};

use super::{
    part::{self, NumberedBlock},
    program::{Program, Recipe},
};
use crate::{
    Expect,
    job::{Batching, BuildEnv, EntryPoint, StatedErrors},
};

/// `isolate` is the setting of that name.
pub(super) fn decide(
    recipe: &Recipe,
    program: &Program,
    env: &BuildEnv,
    isolate: bool,
) -> Batching {
    let first = part::subjects(recipe.parts)
        .next()
        .expect("a program has a subject");
    let should_fail = first.block.expect == Expect::FailsCompile;

    let mut reason = reason_in_code(recipe, program)
        .or_else(|| reason_in_directives(recipe, first))
        .or_else(|| reason_in_build(recipe, env));
    if should_fail {
        reason = reason.or_else(|| reason_to_fail_alone(recipe, first));
    }
    // This comes last, so that the setting does not change the key of what is built alone anyway.
    if isolate {
        reason = reason.or(Some("`isolate` is on"));
    }

    match reason {
        Some(reason) => Batching::Never(reason),
        None if should_fail => Batching::IfItFails(StatedErrors {
            within: program.map.ranges_of(first.number),
            codes: first.block.directives.error_codes.clone(),
        }),
        None => Batching::IfItBuilds,
    }
}

/// Why the code might do something else as a module than as a crate.
fn reason_in_code(recipe: &Recipe, program: &Program) -> Option<&'static str> {
    for snippet in part::snippets(recipe.parts) {
        let shape = &snippet.shape;
        if !shape.is_parsed() {
            return Some("dtrun cannot parse it");
        }
        if shape.mentions.needs_own_crate {
            return Some("it names the crate's root, a symbol, a file or its own path");
        }
        if shape.impls.has_foreign_trait_impl() {
            return Some("it implements another's trait for another's type");
        }
        if shape
            .mains
            .iter()
            .any(|main| main.style == MainStyle::Opaque)
        {
            return Some("its `main` is inside a macro, or unusual");
        }
    }
    if program.source.entry_point == EntryPoint::Foreign {
        return Some("it is a test harness, or has no `std` or `main`");
    }
    if program.source.is_deep {
        return Some("its chain is too long");
    }
    if program.has_crate_wide_lint {
        return Some("a lint may look at what the whole crate leaves unused");
    }
    None
}

fn reason_in_directives(recipe: &Recipe, first: NumberedBlock) -> Option<&'static str> {
    for subject in part::subjects(recipe.parts) {
        if subject.block.directives.standalone {
            return Some("it says `standalone_crate`");
        }
        if subject.block.expect == Expect::Warns {
            return Some("it expects a warning");
        }
    }
    if let Some(transcript) = first.block.valid_transcript()
        && let Some(last_prompt) = recipe.probe
        && transcript.prompts[last_prompt].failure().is_some()
    {
        return Some("it ends in a prompt that should not compile");
    }
    None
}

fn reason_in_build(recipe: &Recipe, env: &BuildEnv) -> Option<&'static str> {
    if env.libraries().lints_unused_crates() {
        return Some("`unused_crate_dependencies` is on");
    }
    if recipe.runs && env.libraries().has_lto() {
        return Some("link-time optimisation leaves no object file to inspect");
    }
    None
}

/// Why the errors of a block that should not compile might not be its own in a batch.
fn reason_to_fail_alone(recipe: &Recipe, subject: NumberedBlock) -> Option<&'static str> {
    for snippet in part::snippets(recipe.parts) {
        if snippet.shape.mentions.has_crate_visibility {
            return Some(
                "it should not compile, and `pub(crate)` may only be an error in a module",
            );
        }
        if snippet.shape.mentions.implements || snippet.shape.mentions.calls_macros {
            return Some(
                "it should not compile, and an `impl` of its own could cause an error in another",
            );
        }
    }
    if recipe.edition == Edition::E2015 {
        return Some(
            "it should not compile, and in edition 2015 a module resolves imports otherwise",
        );
    }
    if subject.block.directives.message.is_some() {
        return Some("it states its error's message, which may name the module");
    }
    None
}
