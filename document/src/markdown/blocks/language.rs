//! Whether a fence is Rust, and what to say about one that is not but seems meant to be.

use crate::{
    markdown::{
        Dialect, Fence,
        directive::{Cause, Parsed},
        transcript,
    },
    text::{Location, Problem},
};

/// Whether the fence, whose info string has these words, is a block.
pub(super) fn is_rust(fence: &Fence, words: &Parsed, dialect: Dialect, audience: Audience) -> bool {
    if words.is_custom {
        return false;
    }
    let is_for_dtrun = audience == Audience::Dtrun;
    match dialect {
        // rustdoc takes a fence for Rust unless something says that it is not.
        Dialect::Rustdoc => match words.language.as_deref() {
            Some("rust") => true,
            Some(_) if is_for_dtrun => true,
            _ => !words.has_foreign_word || words.leads_with_rustdoc_word,
        },
        // In plain Markdown a bare fence may hold anything, so something must say that it is Rust.
        Dialect::Plain => {
            if words.language.is_some() || (words.has_known_word && !words.has_foreign_word) {
                return true;
            }
            let is_bare = matches!(&fence.info, Some(info) if info.is_empty());
            is_bare && (is_for_dtrun || transcript::parse(&fence.body).is_some())
        }
    }
}

/// Whom the words of a fence are known to be for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    /// One of them, or of the comment around the fence, has the `doctest:` prefix.
    Dtrun,
    AnyTool,
}

/// The problems of a fence that is not Rust. There are some if it was probably meant to be checked.
pub(super) fn problems_of_other_fence(at: Location, words: Parsed) -> Vec<Problem> {
    if words.is_prefixed && words.complaints.is_empty() {
        let message = "this fence has `doctest:` directives but is not Rust; start it with `rust`";
        return vec![Problem::error(at, message)];
    }
    if !words.is_prefixed
        && !words.is_custom
        && let Some(language) = words.language
    {
        let message = format!(
            "this block is not checked, since in doc comments and books `{language}` is not Rust; write `rust`"
        );
        return vec![Problem::warning(at, message)];
    }

    let mut problems = Vec::new();
    for complaint in words.complaints {
        let is_reported = match complaint.cause {
            // Only a misspelt first word can have turned a test into another language, and only
            // dtrun has such a prefix.
            Cause::MisspeltFirstWord | Cause::MisspeltPrefix => true,
            // Without the prefix, these are another tool's business.
            Cause::BadDirective | Cause::MisspeltLaterWord => words.is_prefixed,
        };
        if is_reported {
            problems.push(complaint.problem);
        }
    }
    problems
}
