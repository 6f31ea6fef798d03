//! Judges what the compiler said.

use dtrun_document::markdown::Block;

use super::{Judgement, crash, hints, no_std, places};
use crate::{
    Expect, Failure, Finding, Skip, Status,
    execute::{Message, Outcome, Rejection},
    plan::{
        Unit,
        program::{Owner, Role},
    },
};

/// More errors than this are mostly echoes of the first.
const MOST_ERRORS_SHOWN: usize = 5;
const UNKNOWN_CRATE: [&str; 3] = ["E0432", "E0433", "E0463"];
const UNKNOWN_TYPE: [&str; 3] = ["E0282", "E0283", "E0284"];

fn owner(unit: &Unit, message: &Message) -> Option<Owner> {
    message
        .involves
        .iter()
        .find_map(|&offset| unit.program.owner_at(offset))
}

fn errors(rejection: &Rejection) -> &[Message] {
    match rejection {
        Rejection::Errors(errors) => errors,
        _ => &[],
    }
}

/// The earliest part with an error in it.
pub(super) fn culprit(unit: &Unit, rejection: &Rejection) -> Option<Owner> {
    // After a stray bracket, rustc's errors may be anywhere.
    let unbalanced = unit.parts.iter().find(|part| {
        part.snippets
            .iter()
            .any(|snippet| snippet.shape.unbalanced.is_some())
    });
    let owners: Vec<_> = errors(rejection)
        .iter()
        .filter_map(|error| owner(unit, error))
        .map(Owner::block)
        .collect();
    let with_error = |role: fn(Role) -> bool| {
        unit.parts
            .iter()
            .find(|part| role(part.role) && owners.contains(&part.owner().block()))
    };
    // An error in the items of a later member comes first: what uses them may only be its echo.
    unbalanced
        .or_else(|| with_error(|role| role == Role::Items))
        .or_else(|| with_error(|_| true))
        .map(crate::plan::program::Part::owner)
}

pub(super) fn only_lacks_types(rejection: &Rejection) -> bool {
    !errors(rejection).is_empty()
        && errors(rejection)
            .iter()
            .all(|error| error.has_code(&UNKNOWN_TYPE))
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

/// The failure of code that should have compiled. Errors in `first`'s code are shown first.
pub(super) fn not_compiling(unit: &Unit, rejection: &Rejection, first: Owner) -> Judgement {
    match rejection {
        Rejection::Limit(limit) => {
            crash::at_limit(*limit, &unit.material.settings.compile_limits, true)
        }
        Rejection::Broken(why) => Judgement::failed(Failure::CompileError, Finding::new(why, None)),
        Rejection::Errors(errors) => {
            let own: Vec<_> = errors
                .iter()
                .filter(|error| {
                    owner(unit, error).is_some_and(|owner| owner.block() == first.block())
                })
                .collect();
            let shown = if own.is_empty() {
                errors.iter().collect()
            } else {
                own
            };
            let mut judgement = Judgement::new(Status::Failed(Failure::CompileError));
            judgement.findings = shown
                .iter()
                .take(MOST_ERRORS_SHOWN)
                .map(|error| places::finding(unit, error))
                .collect();
            hints::for_errors(unit, &shown, &mut judgement);
            judgement
        }
    }
}

/// Whether the errors come of a dependency that this platform lacks.
pub(super) fn lacks_dependency(unit: &Unit, rejection: &Rejection) -> bool {
    let names = |error: &Message, name: &str| {
        [format!("`{name}`"), format!("`{name}::")]
            .iter()
            .any(|quoted| error.text.contains(quoted))
    };
    let unknown = errors(rejection)
        .iter()
        .filter(|error| error.has_code(&UNKNOWN_CRATE));
    unknown.into_iter().any(|error| {
        unit.environment
            .build
            .absent
            .iter()
            .any(|absent| names(error, &absent.name))
    })
}

pub(super) fn rejected(
    unit: &Unit,
    rejection: &Rejection,
    index: usize,
    block: &Block,
) -> Judgement {
    if lacks_dependency(unit, rejection) {
        return Judgement::new(Status::Skipped(Skip::Dependency));
    }
    let directives = &block.directives;
    let mut judgement = not_compiling(unit, rejection, Owner::Block(index));
    if block.expect == Expect::FailsCompile && matches!(rejection, Rejection::Errors(_)) {
        let is_own = |owner: Owner| owner.block() == Some(index);
        let Some(complaint) = wrong_error(
            unit,
            errors(rejection),
            is_own,
            &directives.error_codes,
            directives.message.as_deref(),
        ) else {
            return Judgement::new(Status::Passed);
        };
        judgement.status = Status::Failed(Failure::WrongFailure);
        judgement.is_fragment = false;
        judgement.findings[0].message.insert_str(
            0,
            &format!("expected this block to fail to compile {complaint}, but the error is: "),
        );
    }
    judgement
}

/// What was expected of the errors, if they are not that.
pub(super) fn wrong_error(
    unit: &Unit,
    errors: &[Message],
    is_own: impl Fn(Owner) -> bool,
    codes: &[String],
    message: Option<&str>,
) -> Option<String> {
    let lies_in_it = |error: &&Message| {
        let mut owners = error
            .involves
            .iter()
            .filter_map(|&offset| unit.program.owner_at(offset))
            .peekable();
        owners.peek().is_none() || owners.any(&is_own)
    };
    let mut own: Vec<_> = errors.iter().filter(lies_in_it).collect();
    if own.is_empty() {
        return Some("in its own lines".into());
    }
    let has_message =
        |error: &Message| message.is_some_and(|message| error.full_text().contains(message));
    let is_refusal =
        |error: &&Message| crash::is_refusal(&error.full_text()) && !has_message(error);

    // Other errors may be mere echoes of a missing `std`, so they count only if the block names them.
    let count = own.len();
    own.retain(|error| has_message(error) || !no_std::explains(unit, error));
    let names_its_error = !codes.is_empty() || message.is_some();
    if own.is_empty() || own.len() < count && !names_its_error {
        Some(format!(
            "by itself, not because {} has no `std`",
            unit.environment.target.platform
        ))
    } else if own.iter().any(is_refusal) {
        Some("by itself, not because the sandbox or the system refused something".into())
    } else if let Some(code) = codes
        .iter()
        .find(|code| own.iter().all(|error| error.code.as_ref() != Some(code)))
    {
        Some(format!("with {code}"))
    } else {
        message
            .filter(|_| !own.iter().any(|error| has_message(error)))
            .map(|message| format!("with `{message}`"))
    }
}

/// The verdict so far of a block whose program built.
pub(super) fn accepted(unit: &Unit, outcome: &Outcome, index: usize, block: &Block) -> Judgement {
    let is_own = |warning: &&Message| owner(unit, warning).and_then(Owner::block) == Some(index);
    let warnings: Vec<_> = outcome.warnings.iter().filter(is_own).collect();
    let fail = |failure, message: &str| Judgement::failed(failure, Finding::new(message, None));
    match (block.expect, block.directives.message.as_deref()) {
        (Expect::FailsCompile, _) => fail(
            Failure::Compiled,
            "expected this block to fail to compile, but it compiles; if it should only fail to link, write `no_run`",
        ),
        (Expect::Warns, _) if warnings.is_empty() => fail(
            Failure::NoWarning,
            "expected this block to warn, but it compiles cleanly",
        ),
        (Expect::Warns, Some(message))
            if !warnings
                .iter()
                .any(|warning| warning.full_text().contains(message)) =>
        {
            let mut finding = places::finding(unit, warnings[0]);
            finding.message.insert_str(
                0,
                &format!("expected a warning with `{message}`, but the warning is: "),
            );
            Judgement::failed(Failure::WrongFailure, finding)
        }
        (Expect::Warns, _) => Judgement::new(Status::Passed),
        _ => {
            // In a scope, one member that expects a warning turns the `unused` lints on for all.
            let are_unused_on = !warnings.is_empty()
                && unit
                    .subjects()
                    .any(|(_, other)| other.expect == Expect::Warns);
            let unexpected = warnings
                .into_iter()
                .filter(|warning| !(are_unused_on && is_about_unused(warning)));
            Judgement {
                warnings: unexpected
                    .map(|warning| places::finding(unit, warning))
                    .collect(),
                ..Judgement::new(Status::Passed)
            }
        }
    }
}

fn is_about_unused(warning: &Message) -> bool {
    let starts = [
        "unused",
        "unreachable",
        "dead_code",
        "path_statements",
        "redundant_semicolons",
        "map_unit_fn",
    ];
    warning
        .code
        .as_deref()
        .is_some_and(|lint| starts.iter().any(|start| lint.starts_with(start)))
}
