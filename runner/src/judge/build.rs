//! Judges a block by what the compiler said of its program.

use super::{Judgement, crash, culprit, evidence::Evidence, hints, no_std, refusal};
use crate::{
    Expect, Failure, Finding, Skip, Status,
    config::Stage,
    job::{Message, Rejection},
    plan::{BlockNumber, NumberedBlock, Owner},
};

/// More errors than this are mostly echoes of the first.
const MOST_ERRORS_SHOWN: usize = 5;

/// What a document says of the errors that some code should have.
pub(super) struct ExpectedErrors<'a> {
    /// The block or prompt that they should lie in.
    pub(super) owner: Owner,
    pub(super) codes: &'a [String],
    pub(super) message: Option<&'a str>,
}

/// The verdict so far of a block whose program built.
pub(super) fn accepted(evidence: Evidence, subject: NumberedBlock) -> Judgement {
    let mut warnings = Vec::new();
    for warning in &evidence.outcome().warnings {
        if evidence.is_caused_by(warning, Some(subject.number)) {
            warnings.push(warning);
        }
    }
    match subject.block.expect {
        Expect::FailsCompile => {
            let message = "expected this block to fail to compile, but it compiles; if it should only fail to link, write `no_run`";
            Judgement::failed(Failure::Compiled, Finding::new(message, None))
        }
        Expect::Warns => expected_warning(
            evidence,
            &warnings,
            subject.block.directives.message.as_deref(),
        ),
        Expect::Compiles | Expect::Runs | Expect::Crashes | Expect::Skipped => {
            unexpected_warnings(evidence, &warnings)
        }
    }
}

fn expected_warning(evidence: Evidence, warnings: &[&Message], message: Option<&str>) -> Judgement {
    let Some(first) = warnings.first() else {
        let message = "expected this block to warn, but it compiles cleanly";
        return Judgement::failed(Failure::NoWarning, Finding::new(message, None));
    };
    if let Some(message) = message
        && !warnings
            .iter()
            .any(|warning| warning.full_text().contains(message))
    {
        let mut finding = evidence.finding(first);
        finding.message = format!(
            "expected a warning with `{message}`, but the warning is: {}",
            finding.message
        );
        return Judgement::failed(Failure::WrongFailure, finding);
    }
    Judgement::passed()
}

/// A pass, with the block's warnings.
fn unexpected_warnings(evidence: Evidence, warnings: &[&Message]) -> Judgement {
    let mut judgement = Judgement::passed();
    if warnings.is_empty() {
        return judgement;
    }
    // In a scope, one member that expects a warning turns the `unused` lints on for all.
    let are_unused_on = evidence
        .planned
        .subjects()
        .any(|other| other.block.expect == Expect::Warns);
    for warning in warnings {
        if !(are_unused_on && culprit::is_about_unused(warning)) {
            judgement.warnings.push(evidence.finding(warning));
        }
    }
    judgement
}

/// The verdict of the block that takes the blame for a program which did not build.
pub(super) fn rejected(
    evidence: Evidence,
    rejection: &Rejection,
    subject: NumberedBlock,
) -> Judgement {
    if culprit::lacks_dependency(evidence) {
        return Judgement::skipped(Skip::Dependency);
    }
    if subject.block.expect != Expect::FailsCompile || !matches!(rejection, Rejection::Errors(_)) {
        return not_compiling(evidence, rejection, Some(subject.number));
    }

    let directives = &subject.block.directives;
    let expected = ExpectedErrors {
        owner: Owner::Block(subject.number),
        codes: &directives.error_codes,
        message: directives.message.as_deref(),
    };
    let Some(complaint) = expected.complaint(evidence) else {
        return Judgement::passed();
    };
    let mut judgement = not_compiling(evidence, rejection, Some(subject.number));
    judgement.status = Status::Failed(Failure::WrongFailure);
    judgement.is_fragment = false;
    let first = &mut judgement.findings[0];
    first.message = format!(
        "expected this block to fail to compile {complaint}, but the error is: {}",
        first.message
    );
    judgement
}

/// The failure of code that should have compiled: that of `block`, or with `None` the configuration's.
pub(super) fn not_compiling(
    evidence: Evidence,
    rejection: &Rejection,
    block: Option<BlockNumber>,
) -> Judgement {
    let errors = match rejection {
        Rejection::Errors(errors) => errors,
        Rejection::Limit(limit) => {
            return crash::at_limit(*limit, &evidence.job().env.spec.limits, Stage::Compiling);
        }
        Rejection::Broken(why) => {
            return Judgement::failed(Failure::CompileError, Finding::new(why, None));
        }
    };
    // Errors in other code are only shown if this code has none of its own.
    let mut shown: Vec<_> = errors
        .iter()
        .filter(|error| evidence.is_caused_by(error, block))
        .collect();
    if shown.is_empty() {
        shown.extend(errors);
    }

    let mut judgement = Judgement::passed();
    judgement.status = Status::Failed(Failure::CompileError);
    for error in shown.iter().take(MOST_ERRORS_SHOWN) {
        judgement.findings.push(evidence.finding(error));
    }
    hints::for_errors(evidence, &shown, &mut judgement);
    judgement
}

impl ExpectedErrors<'_> {
    /// What was expected of the program's errors, if they are not that. It follows "to fail to compile".
    pub(super) fn complaint(&self, evidence: Evidence) -> Option<String> {
        let mut own = Vec::new();
        let mut lacks_std = false;
        for error in evidence.outcome().errors() {
            if !self.is_own(evidence, error) {
                continue;
            }
            if no_std::explains(evidence, error) && !self.has_message(error) {
                lacks_std = true;
            } else {
                own.push(error);
            }
        }

        // Other errors may be mere echoes of a missing `std`, so they count only if the block names them.
        let names_its_error = !self.codes.is_empty() || self.message.is_some();
        if lacks_std && (own.is_empty() || !names_its_error) {
            return Some(format!(
                "by itself, not because {} has no `std`",
                evidence.target().platform
            ));
        }
        if own.is_empty() {
            return Some("in its own lines".into());
        }
        if own
            .iter()
            .any(|error| refusal::explains_error(evidence, error) && !self.has_message(error))
        {
            return Some(
                "by itself, not because the sandbox or the system refused something".into(),
            );
        }
        for code in self.codes {
            if !own.iter().any(|error| error.has_code(&[code])) {
                return Some(format!("with {code}"));
            }
        }
        match self.message {
            Some(message) if !own.iter().any(|error| self.has_message(error)) => {
                Some(format!("with `{message}`"))
            }
            _ => None,
        }
    }

    /// An error that points at no block at all, such as one in a constant of a library's, also counts.
    fn is_own(&self, evidence: Evidence, error: &Message) -> bool {
        let mut involves_others = false;
        for owner in evidence.owners(error) {
            let is_within = match self.owner {
                Owner::Block(block) => owner.block() == Some(block),
                prompt => owner == prompt,
            };
            if is_within {
                return true;
            }
            involves_others = true;
        }
        !involves_others
    }

    fn has_message(&self, error: &Message) -> bool {
        self.message
            .is_some_and(|message| error.full_text().contains(message))
    }
}
