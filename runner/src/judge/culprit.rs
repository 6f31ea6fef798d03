//! Says whose fault the compiler's errors are, in a program of several blocks.

use std::collections::HashSet;

use super::evidence::Evidence;
use crate::{
    job::{Message, Outcome, Rejection},
    plan::{Owner, Part, Role},
};

/// A path starts with a crate that rustc does not know.
const UNKNOWN_CRATE: [&str; 3] = ["E0432", "E0433", "E0463"];
/// rustc cannot infer a type.
const UNKNOWN_TYPE: [&str; 3] = ["E0282", "E0283", "E0284"];
/// The starts of the names of the lints in the group `unused`.
const UNUSED_LINTS: [&str; 6] = [
    "unused",
    "unreachable",
    "dead_code",
    "path_statements",
    "redundant_semicolons",
    "map_unit_fn",
];

/// The earliest part with an error in it. There is none if no error points at a block.
pub(super) fn find(evidence: Evidence) -> Option<Owner> {
    let parts = &evidence.planned.parts;
    // After a stray bracket, rustc's errors may be anywhere.
    for part in parts {
        if part
            .snippets
            .iter()
            .any(|snippet| snippet.shape.unbalanced.is_some())
        {
            return Some(part.owner());
        }
    }

    let mut with_errors = HashSet::new();
    for error in evidence.outcome().errors() {
        with_errors.extend(evidence.owners(error).next().map(Owner::block));
    }
    let suspects: Vec<&Part> = parts
        .iter()
        .filter(|part| with_errors.contains(&part.number()))
        .collect();
    // An error in the items of a later member comes first, since what uses them may only be its echo.
    let in_items = suspects.iter().find(|part| part.role == Role::Items);
    Some(in_items.or(suspects.first())?.owner())
}

/// Whether the program only fails because rustc cannot infer some types.
pub(super) fn only_lacks_types(outcome: &Outcome) -> bool {
    let errors = outcome.errors();
    !errors.is_empty() && errors.iter().all(|error| error.has_code(&UNKNOWN_TYPE))
}

/// Whether the compiler only objects to what later code may mend: a type that is not yet known, or
/// something that is not yet used.
pub(super) fn needs_later_code(outcome: &Outcome) -> bool {
    match &outcome.rejection {
        Some(Rejection::Errors(errors)) => errors
            .iter()
            .all(|error| error.has_code(&UNKNOWN_TYPE) || is_about_unused(error)),
        Some(Rejection::Limit(_) | Rejection::Broken(_)) => false,
        None => outcome.warnings.iter().any(is_about_unused),
    }
}

/// Whether an error comes of a dependency that this platform lacks.
pub(super) fn lacks_dependency(evidence: Evidence) -> bool {
    for error in evidence.outcome().errors() {
        if !error.has_code(&UNKNOWN_CRATE) {
            continue;
        }
        for absent in &evidence.job().env.libraries().absent {
            let name = &absent.name;
            if error.text.contains(&format!("`{name}`"))
                || error.text.contains(&format!("`{name}::"))
            {
                return true;
            }
        }
    }
    false
}

pub(super) fn is_about_unused(message: &Message) -> bool {
    let Some(lint) = &message.code else {
        return false;
    };
    UNUSED_LINTS.iter().any(|start| lint.starts_with(start))
}
