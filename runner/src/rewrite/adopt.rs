//! `dtrun adopt`: marks the blocks that fail today, so that a project starts green. [`propose`] is
//! the entry point.

use dtrun_document::markdown::Block;

use super::{Change, Proposal, Rewrite};
use crate::{Failure, Problem, Status, check::JudgedBlock, judge::Judgement};

/// Proposes an info string that skips the block wherever it fails.
pub(crate) fn propose(judged: &JudgedBlock) -> Proposal {
    let block = judged.block;
    let passes_somewhere = judged
        .platforms
        .iter()
        .any(|platform| platform.judgement.status == Status::Passed);

    let mut ignore_words = Vec::new();
    let mut first_advice = None;
    for platform in &judged.platforms {
        if !platform.judgement.is_failure() {
            continue;
        }
        match better_than_ignoring(platform.judgement, passes_somewhere) {
            Some(advice) => first_advice = first_advice.or(Some(advice)),
            None => ignore_words.push(format!("ignore-{}", platform.target.triple)),
        }
    }

    let mut proposal = Proposal::default();
    if !ignore_words.is_empty() {
        // A block that passes somewhere, or could be made to, is still checked there.
        let info = if passes_somewhere || first_advice.is_some() {
            info_with_words(block, &ignore_words.join(","))
        } else {
            info_ignoring_everywhere(block)
        };
        proposal.rewrites.push(Rewrite {
            fence: block.fence.clone(),
            change: Change::Info(info),
        });
    }
    if let Some(advice) = first_advice {
        let message = format!("`adopt` does not ignore this block, {advice}");
        proposal
            .left
            .push(Problem::warning(block.location(), message));
    }
    proposal
}

/// What to do about a failure that is no fault of the block's code, which `ignore` would stop
/// checking.
fn better_than_ignoring(judgement: &Judgement, passes_somewhere: bool) -> Option<String> {
    if let Some(flag) = &judgement.missing_grant {
        return Some(format!(
            "which lacks a grant: pass `{flag}`, or add a `[[grant]]` to dtrun.toml"
        ));
    }
    // Expected text that is right on another platform is not stale, and blessing could not mend it.
    if shows_other_text(judgement) && !passes_somewhere {
        let advice = "whose expected text is stale: mend the code, or accept the new text with `dtrun --bless`";
        return Some(advice.to_owned());
    }
    None
}

/// Whether the block failed by showing something other than its expected text.
fn shows_other_text(judgement: &Judgement) -> bool {
    match judgement.status {
        Status::Failed(Failure::Mismatch) => true,
        Status::Failed(Failure::WrongFailure) => judgement.seen.iter().any(|seen| !seen.is_right),
        Status::Failed(_) | Status::Passed | Status::Skipped(_) => false,
    }
}

fn info_string(block: &Block) -> &str {
    match &block.fence.info {
        Some(info) => info.as_str(),
        None => "",
    }
}

/// The block's info string with more words, which are given with commas between them. They go
/// straight after the first word, where rustdoc and other tools all read them.
fn info_with_words(block: &Block, words: &str) -> String {
    let info = info_string(block);
    let first_end = info.find([' ', '\t', ',', '(', '{']).unwrap_or(info.len());
    let (mut first, mut rest) = info.split_at(first_end);
    // A directive or an attribute does not name the language, so `rust` goes before it.
    if first.is_empty() || first.contains(['=', ':']) {
        first = "rust";
        rest = info;
    }
    if rest.is_empty() || rest.starts_with([' ', '\t', ',']) {
        format!("{first},{words}{rest}")
    } else {
        format!("{first},{words} {rest}")
    }
}

/// The block's info string, changed so that the block is skipped on every platform.
fn info_ignoring_everywhere(block: &Block) -> String {
    let info = info_string(block);
    if let Some(range) = &block.expect_word {
        // An `expect=` would win over `ignore`, so it is replaced. Its prefix stays.
        let word = &info[range.clone()];
        let start = word.find("expect").unwrap_or(0);
        info.replace(&word[start..], "expect=skipped")
    } else if block.directives.ignored_targets.is_empty() {
        info_with_words(block, "ignore")
    } else {
        // An `ignore-TARGET` would win over `ignore` too.
        format!("{info} (doctest:expect=skipped)")
    }
}
