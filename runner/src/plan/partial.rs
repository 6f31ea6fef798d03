//! Programs that end early, so that code is checked without what follows it.
//!
//! Braces hide most of a later block from an earlier one. They cannot hide an `impl`, which holds in
//! the whole crate, nor a prompt that is meant not to compile.

use dtrun_document::{markdown::transcript::ExpectedFailure, rust::syntax::EarlierCode};

use crate::{
    Expect,
    plan::program::{Part, Role},
};

/// Splits a chain before each member whose `impl`s could change what the members before it mean.
/// Each stage decides its own members, and is built on those of the stages before.
pub(super) fn stages(mut parts: Vec<Part>) -> Vec<Vec<Part>> {
    let mut stages = Vec::new();
    let mut earlier_code = EarlierCode::default();
    for at in 0..parts.len() {
        let part = parts[at];
        let impls: Vec<_> = part
            .snippets
            .iter()
            .map(|snippet| &snippet.shape.impls)
            .collect();
        let reaches_back = earlier_code.add(&impls);
        let follows_subject = at > 0 && parts[at - 1].role == Role::Subject;
        if reaches_back && follows_subject && !part.is_flat {
            stages.push(parts[..at].to_vec());
            for earlier in &mut parts[..at] {
                *earlier = earlier.with_subject_as(Role::Scope);
            }
        }
    }
    stages.push(parts);
    stages
}

/// Each prompt with which a transcript must also be compiled as its last, with the parts that lead up
/// to it. Such a prompt either should not compile, or is followed by an `impl` that it must not see.
pub(super) fn probes<'a>(parts: &[Part<'a>]) -> Vec<(Vec<Part<'a>>, usize)> {
    let mut probes = Vec::new();
    let mut earlier_code = EarlierCode::default();
    for (at, part) in parts.iter().enumerate() {
        let is_checked = part.role == Role::Subject
            && part
                .block
                .is_some_and(|(_, block)| block.expect != Expect::FailsCompile);
        let transcript = part.transcript().filter(|_| is_checked);
        let mut last_ordinary_prompt = None;
        for (number, snippet) in part.snippets.iter().enumerate() {
            let reaches_back = earlier_code.add(&[&snippet.shape.impls]);
            let Some(transcript) = transcript else {
                continue;
            };
            let failure = transcript.prompts[number].failure();
            if matches!(failure, Some(ExpectedFailure::Error(..))) {
                probes.push((leading_up_to(parts, at), number));
                continue;
            }
            if reaches_back && let Some(earlier) = last_ordinary_prompt.take() {
                probes.push((leading_up_to(parts, at), earlier));
            }
            if failure.is_none() {
                last_ordinary_prompt = Some(number);
            }
        }
    }
    probes
}

/// The parts that the one at `last` sees, and then that one as the only subject.
fn leading_up_to<'a>(parts: &[Part<'a>], last: usize) -> Vec<Part<'a>> {
    let mut seen = Vec::new();
    for earlier in &parts[..last] {
        seen.push(earlier.with_subject_as(Role::Scope));
    }
    for later in parts[last + 1..].iter().take_while(|later| later.is_flat) {
        seen.push(later.with_subject_as(Role::Items));
    }
    seen.push(Part {
        is_flat: false,
        ..parts[last]
    });
    seen
}
