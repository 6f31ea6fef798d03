//! Programs that end early, so that code is checked without what follows it.
//!
//! Braces hide most of a later block from an earlier one. They cannot hide an `impl`, which holds in
//! the whole crate, nor a prompt that is meant not to compile.

use dtrun_document::{
    markdown::transcript::{ExpectedFailure, Transcript},
    rust::syntax::EarlierCode,
};

use super::{Part, Role};
use crate::Expect;

/// A program that ends with one prompt of a transcript, and is only compiled.
pub(super) struct Probe<'a> {
    /// The transcript is the last of these.
    pub(super) parts: Vec<Part<'a>>,
    pub(super) prompt: usize,
}

/// Splits a chain before each member whose `impl`s could change what the members before it mean.
/// Each segment decides its own members, and is built on those of the segments before.
pub(super) fn segments(mut parts: Vec<Part>) -> Vec<Vec<Part>> {
    let mut segments = Vec::new();
    let mut earlier_code = EarlierCode::default();
    for position in 0..parts.len() {
        let part = parts[position];
        let impls: Vec<_> = part
            .snippets
            .iter()
            .map(|snippet| &snippet.shape.impls)
            .collect();
        let reaches_back = earlier_code.add(&impls);
        let follows_subject = position > 0 && parts[position - 1].role == Role::Subject;
        if reaches_back && follows_subject && !part.is_flat {
            segments.push(parts[..position].to_vec());
            for earlier in &mut parts[..position] {
                *earlier = earlier.with_subject_as(Role::Scope);
            }
        }
    }
    segments.push(parts);
    segments
}

/// A probe for each prompt that should not compile, and for each that is followed by an `impl` which it
/// must not see.
pub(super) fn probes<'a>(parts: &[Part<'a>]) -> Vec<Probe<'a>> {
    let mut probes = Vec::new();
    let mut earlier_code = EarlierCode::default();
    for (position, part) in parts.iter().enumerate() {
        let mut last_ordinary_prompt = None;
        for (prompt, snippet) in part.snippets.iter().enumerate() {
            let reaches_back = earlier_code.add(&[&snippet.shape.impls]);
            let Some(transcript) = transcript_to_check(part) else {
                continue;
            };
            let failure = transcript.prompts[prompt].failure();
            if matches!(failure, Some(ExpectedFailure::Error { .. })) {
                probes.push(probe(parts, position, prompt));
                continue;
            }
            // The earlier prompt is taken, so that two `impl`s in a row do not get two probes for it.
            if reaches_back && let Some(earlier) = last_ordinary_prompt.take() {
                probes.push(probe(parts, position, earlier));
            }
            if failure.is_none() {
                last_ordinary_prompt = Some(prompt);
            }
        }
    }
    probes
}

/// The part's transcript, if the program is to judge it prompt by prompt.
fn transcript_to_check<'a>(part: &Part<'a>) -> Option<&'a Transcript> {
    let block = part.subject()?.block;
    if block.expect == Expect::FailsCompile {
        None
    } else {
        block.valid_transcript()
    }
}

/// The transcript at `position` is the probe's only subject, after all that it sees.
fn probe<'a>(parts: &[Part<'a>], position: usize, prompt: usize) -> Probe<'a> {
    let mut seen = Vec::new();
    for earlier in &parts[..position] {
        seen.push(earlier.with_subject_as(Role::Scope));
    }
    for later in parts[position + 1..]
        .iter()
        .take_while(|later| later.is_flat)
    {
        seen.push(later.with_subject_as(Role::Items));
    }
    seen.push(Part {
        is_flat: false,
        ..parts[position]
    });
    Probe {
        parts: seen,
        prompt,
    }
}
