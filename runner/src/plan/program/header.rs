//! The top of a program: crate attributes and `extern crate`s, hoisted as rustdoc hoists them.

use std::collections::HashSet;

use dtrun_document::{
    markdown::Dialect,
    rust::syntax::{Kind, Snippet},
    text::Edition,
};

use super::{Program, Recipe, Role, harness};
use crate::Expect;

pub(super) fn write(program: &mut Program, recipe: &Recipe) {
    let snippets = || {
        recipe
            .parts
            .iter()
            .flat_map(|part| part.snippets.iter().map(|snippet| (part.owner(), snippet)))
    };
    let has_attribute = |name: &str| {
        snippets().any(|(_, s)| {
            s.shape
                .attributes
                .iter()
                .any(|at| s.code.as_str()[at.clone()].contains(name))
        })
    };
    let expects_warning = recipe.parts.iter().any(|part| {
        part.role == Role::Subject
            && part
                .block
                .is_some_and(|(_, block)| block.expect == Expect::Warns)
    });

    if recipe.context.test_attributes.is_empty() && !expects_warning {
        program.push("#![allow(unused)]\n");
    }
    for attribute in &recipe.context.test_attributes {
        program.push(&format!("#![{attribute}]\n"));
    }
    if !recipe.target.has_std && !has_attribute("no_std") {
        program.push("#![no_std]\n");
    }
    // Attributes that would work on a module stay out of the header, so more blocks share one.
    let are_local = snippets().all(|(_, snippet)| snippet.shape.attributes_are_local);
    let generated = program.text.len();
    for (_, part) in recipe
        .parts
        .iter()
        .enumerate()
        .filter(|(index, _)| !recipe.has_own_lints(*index))
    {
        for (snippet, attribute) in part
            .snippets
            .iter()
            .flat_map(|s| s.shape.attributes.iter().map(move |at| (s, at)))
        {
            copy_line(program, part.owner(), snippet, attribute.clone());
        }
    }
    program.own(None);
    program.header[0] = 0..if are_local {
        generated
    } else {
        program.text.len()
    };

    // This lint, too, looks at the crate as a whole.
    program.can_share_crate &= !program.text.as_str().contains("unused_crate_dependencies");
    let may_lint_unused = !recipe.context.test_attributes.is_empty()
        || ["warn", "deny", "forbid"].into_iter().any(has_attribute);

    let start = program.text.len();
    let mut seen = HashSet::new();
    for at_root in [true, false] {
        let needs_root = |is_redundant: bool| !is_redundant || recipe.edition == Edition::E2015;
        for (owner, snippet) in snippets() {
            for statement in &snippet.shape.statements {
                if let Kind::ExternCrate { is_redundant, .. } = statement.kind
                    && needs_root(is_redundant) == at_root
                    && seen.insert(&snippet.code.as_str()[statement.range.clone()])
                {
                    // A batch has one such line for all, and a neighbour's use of it would hide
                    // the lint that says it is unused.
                    program.can_share_crate &= !(at_root && may_lint_unused);
                    copy_line(program, owner, snippet, statement.range.clone());
                }
            }
        }
        program.own(None);
        if let Some(library) = injected(recipe).filter(|_| needs_root(true) == at_root) {
            program.path_roots.insert(library.to_owned());
            program.push(&format!(
                "#[allow(unused_extern_crates)] extern crate r#{library};\n"
            ));
        }
        if at_root {
            program.header[1] = start..program.text.len();
        }
    }
    if recipe.runs && harness::Channel::of(recipe.target) == harness::Channel::Imports {
        program.push(harness::PRINT_MACROS);
        program.uses_harness = true;
    }
}

fn copy_line(
    program: &mut Program,
    owner: super::Owner,
    snippet: &Snippet,
    range: std::ops::Range<usize>,
) {
    program.own(Some(owner));
    program.text.push_range(&snippet.code, range);
    program.push("\n");
}

/// The library, if rustdoc would add an `extern crate` for it.
fn injected<'a>(recipe: &Recipe<'a>) -> Option<&'a str> {
    let library = recipe
        .library
        .filter(|name| *name != "std" && !recipe.context.no_crate_inject)?;
    let snippets = || recipe.parts.iter().flat_map(|part| part.snippets);
    let declares = |snippet: &Snippet| {
        snippet
            .shape
            .statements
            .iter()
            .any(|s| matches!(&s.kind, Kind::ExternCrate { name, .. } if name == library))
    };
    let is_wanted = recipe.context.dialect == Dialect::Rustdoc || recipe.edition == Edition::E2015;
    (is_wanted
        && snippets().any(|snippet| snippet.code.as_str().contains(library))
        && !snippets().any(declares))
    .then_some(library)
}
