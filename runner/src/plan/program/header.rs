//! The top of a program: crate attributes and `extern crate`s, hoisted as rustdoc hoists them.

use std::{collections::HashSet, ops::Range};

use dtrun_document::{
    markdown::Dialect,
    rust::syntax::{Kind, Snippet},
    text::Edition,
};

use super::{Program, Recipe};
use crate::{
    Expect,
    job::harness::{self, Channel},
    plan::{Owner, part},
};

/// Where an `extern crate` has to stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    CrateRoot,
    /// It only repeats what `--extern` says, so it also works in a module of a batch.
    Anywhere,
}

pub(super) fn write(program: &mut Program, recipe: &Recipe) {
    attributes(program, recipe);
    program.has_crate_wide_lint = program
        .map
        .text
        .as_str()
        .contains("unused_crate_dependencies");

    let start = program.end();
    let mut written = HashSet::new();
    extern_crates(program, recipe, Place::CrateRoot, &mut written);
    program.source.header.push(start..program.end());
    // A batch has each of those lines once for all its programs, and a neighbour's use of the crate would
    // hide the lint that says it is unused.
    program.has_crate_wide_lint |= !written.is_empty() && may_lint_unused(recipe);
    extern_crates(program, recipe, Place::Anywhere, &mut written);

    if recipe.runs && Channel::of(recipe.target) == Channel::Imports {
        program.push(harness::PRINT_MACROS);
    }
}

/// Writes the attributes that rustdoc or the platform calls for, and then those of the blocks.
fn attributes(program: &mut Program, recipe: &Recipe) {
    let expects_warning =
        part::subjects(recipe.parts).any(|subject| subject.block.expect == Expect::Warns);
    if recipe.context.test_attributes.is_empty() && !expects_warning {
        program.push("#![allow(unused)]\n");
    }
    for attribute in &recipe.context.test_attributes {
        program.push(&format!("#![{attribute}]\n"));
    }
    if !recipe.target.has_std && !has_attribute_with(recipe, "no_std") {
        program.push("#![no_std]\n");
    }
    let end_of_generated = program.end();

    for (position, part) in recipe.parts.iter().enumerate() {
        if recipe.has_own_lints(position) {
            continue;
        }
        for snippet in part.snippets {
            for attribute in &snippet.shape.attributes {
                copy_line(program, part.owner(), snippet, attribute.clone());
            }
        }
    }
    program.map.set_owner(None);

    // Attributes that also work on a module stay out of the header, so that more blocks have the same one.
    let are_local = part::snippets(recipe.parts).all(|snippet| snippet.shape.attributes_are_local);
    let end = if are_local {
        end_of_generated
    } else {
        program.end()
    };
    program.source.header.push(0..end);
}

/// Writes the `extern crate`s that belong at `place`, other than those that have been `written` before.
fn extern_crates<'a>(
    program: &mut Program,
    recipe: &Recipe<'a>,
    place: Place,
    written: &mut HashSet<&'a str>,
) {
    // In edition 2015 every path starts at the root, so no `extern crate` is redundant.
    let place_of_redundant = if recipe.edition == Edition::E2015 {
        Place::CrateRoot
    } else {
        Place::Anywhere
    };
    for part in recipe.parts {
        for snippet in part.snippets {
            for statement in &snippet.shape.statements {
                let Kind::ExternCrate { is_redundant, .. } = statement.kind else {
                    continue;
                };
                let own_place = if is_redundant {
                    place_of_redundant
                } else {
                    Place::CrateRoot
                };
                if own_place == place
                    && written.insert(&snippet.code.as_str()[statement.range.clone()])
                {
                    copy_line(program, part.owner(), snippet, statement.range.clone());
                }
            }
        }
    }
    program.map.set_owner(None);

    if place == place_of_redundant
        && let Some(library) = injected_library(recipe)
    {
        program.injects_library = true;
        program.push(&format!(
            "#[allow(unused_extern_crates)] extern crate r#{library};\n"
        ));
    }
}

fn copy_line(program: &mut Program, owner: Owner, snippet: &Snippet, range: Range<usize>) {
    program.map.set_owner(Some(owner));
    program.push_code(snippet, range);
    program.push("\n");
}

/// Whether one of the blocks' crate attributes holds this word.
fn has_attribute_with(recipe: &Recipe, word: &str) -> bool {
    for snippet in part::snippets(recipe.parts) {
        for attribute in &snippet.shape.attributes {
            if snippet.code.as_str()[attribute.clone()].contains(word) {
                return true;
            }
        }
    }
    false
}

/// Whether anything might undo the usual `#![allow(unused)]`.
fn may_lint_unused(recipe: &Recipe) -> bool {
    !recipe.context.test_attributes.is_empty()
        || ["warn", "deny", "forbid"]
            .into_iter()
            .any(|level| has_attribute_with(recipe, level))
}

/// The package's library, if rustdoc would add an `extern crate` for it.
fn injected_library<'a>(recipe: &Recipe<'a>) -> Option<&'a str> {
    let library = recipe.library?;
    let is_wanted = recipe.context.dialect == Dialect::Rustdoc || recipe.edition == Edition::E2015;
    if !is_wanted || library == "std" || recipe.context.no_crate_inject {
        return None;
    }

    let mut is_mentioned = false;
    for snippet in part::snippets(recipe.parts) {
        is_mentioned |= snippet.code.as_str().contains(library);
        for statement in &snippet.shape.statements {
            if matches!(&statement.kind, Kind::ExternCrate { name, .. } if name == library) {
                return None;
            }
        }
    }
    is_mentioned.then_some(library)
}
