//! `dtrun adopt`: marks the blocks that fail today, so that a project starts green.

use dtrun_document::markdown::Block;

use super::{Change, Proposal, Rewrite};
use crate::{
    Failure, Problem, Status,
    judge::{Judgement, PlatformVerdicts},
    plan::BlockGroup,
};

pub(crate) fn propose(cluster: &BlockGroup, judged: &[PlatformVerdicts]) -> Proposal {
    let mut proposal = Proposal::default();
    for &index in &cluster.blocks {
        let block = cluster.material.block(index);
        let passes_somewhere = judged
            .iter()
            .filter_map(|judged| judged.judgements.get(&index))
            .any(|judgement| judgement.status == Status::Passed);
        let (mut failing, mut remedy) = (Vec::new(), None);
        for (lane, judged) in cluster.lanes.iter().zip(judged) {
            let Some(judgement) = judged.judgements.get(&index) else {
                continue;
            };
            if !matches!(judgement.status, Status::Failed(_)) {
                continue;
            }
            match better_than_ignoring(judgement, passes_somewhere) {
                Some(advice) => remedy = remedy.or(Some(advice)),
                None => failing.push(&lane.target.triple),
            }
        }

        if !failing.is_empty() {
            let info = if passes_somewhere || remedy.is_some() {
                with_words(
                    block,
                    failing.iter().map(|triple| format!("ignore-{triple}")),
                )
            } else {
                ignored(block)
            };
            proposal.rewrites.push(Rewrite {
                fence: block.fence.clone(),
                change: Change::Info(info),
            });
        }
        if let Some(advice) = remedy {
            let message = format!("`adopt` does not ignore this block, {advice}");
            proposal
                .left
                .push(Problem::warning(block.location(), message));
        }
    }
    proposal
}

/// What to do about a failure that is no fault of the block's code, which `ignore` would stop checking.
/// Expected text that is right on another platform is not stale, and blessing could not mend it.
fn better_than_ignoring(judgement: &Judgement, passes_somewhere: bool) -> Option<String> {
    let shows_other_text = match judgement.status {
        Status::Failed(Failure::Mismatch) => true,
        Status::Failed(Failure::WrongFailure) => judgement.seen.iter().any(|seen| !seen.is_right),
        Status::Failed(_) | Status::Passed | Status::Skipped(_) => false,
    };
    if let Some(flag) = &judgement.missing_grant {
        Some(format!(
            "which lacks a grant: pass `{flag}`, or add a `[[grant]]` to dtrun.toml"
        ))
    } else if shows_other_text && !passes_somewhere {
        Some(
            "whose expected text is stale: mend the code, or accept the new text with `dtrun --bless`".into(),
        )
    } else {
        None
    }
}

fn info(block: &Block) -> &str {
    block.fence.info.as_ref().map_or("", |info| info.as_str())
}

/// The words go straight after the first, where rustdoc and other tools all read them.
fn with_words(block: &Block, words: impl Iterator<Item = String>) -> String {
    let info = info(block);
    let first = info.find([' ', '\t', ',', '(', '{']).unwrap_or(info.len());
    let (first, rest) = if info[..first].contains(['=', ':']) {
        ("", info)
    } else {
        info.split_at(first)
    };
    let words: Vec<_> = [if first.is_empty() { "rust" } else { first }.to_owned()]
        .into_iter()
        .chain(words)
        .collect();
    format!(
        "{}{}{rest}",
        words.join(","),
        if rest.is_empty() || rest.starts_with([' ', '\t', ',']) {
            ""
        } else {
            " "
        }
    )
}

fn ignored(block: &Block) -> String {
    let info = info(block);
    match &block.expect_word {
        // dtrun's own word would win over `ignore`.
        Some(word) => info.replace(
            &info[word.clone()][info[word.clone()].find("expect").unwrap_or(0)..],
            "expect=skipped",
        ),
        // So would `ignore-TARGET`.
        None if !block.directives.ignored_targets.is_empty() => {
            format!("{info} (doctest:expect=skipped)")
        }
        None => with_words(block, ["ignore".to_owned()].into_iter()),
    }
}
