//! `dtrun adopt`: marks the blocks that fail today, so that a project starts green.

use super::{Change, Rewrite};
use crate::{Status, document::Block, judge::Judged, plan::Cluster};

pub(crate) fn rewrites(cluster: &Cluster, judged: &[Judged]) -> Vec<Rewrite> {
    let rewrite = |&index: &usize| {
        let lanes = cluster
            .lanes
            .iter()
            .zip(judged)
            .filter_map(|(lane, judged)| Some((lane.target, judged.judgements.get(&index)?.status)));
        let lanes: Vec<_> = lanes.collect();
        let failing: Vec<_> = lanes
            .iter()
            .filter(|(_, status)| matches!(status, Status::Failed(_)))
            .map(|(target, _)| target.triple.as_str())
            .collect();
        let passes_somewhere = lanes.iter().any(|(_, status)| *status == Status::Passed);
        let block = cluster.material.block(index);
        let change = || {
            Change::Info(if passes_somewhere {
                with_words(block, failing.iter().map(|triple| format!("ignore-{triple}")))
            } else {
                ignored(block)
            })
        };
        (!failing.is_empty()).then(|| Rewrite { fence: block.fence.clone(), change: change() })
    };
    cluster.blocks.iter().filter_map(rewrite).collect()
}

fn info(block: &Block) -> &str {
    block.fence.info.as_ref().map_or("", |info| info.as_str())
}

/// The words go straight after the first, where rustdoc and other tools all read them.
fn with_words(block: &Block, words: impl Iterator<Item = String>) -> String {
    let info = info(block);
    let first = info.find([' ', '\t', ',', '(', '{']).unwrap_or(info.len());
    let (first, rest) = if info[..first].contains(['=', ':']) { ("", info) } else { info.split_at(first) };
    let words: Vec<_> =
        [if first.is_empty() { "rust" } else { first }.to_owned()].into_iter().chain(words).collect();
    format!(
        "{}{}{rest}",
        words.join(","),
        if rest.is_empty() || rest.starts_with([' ', '\t', ',']) { "" } else { " " }
    )
}

fn ignored(block: &Block) -> String {
    let info = info(block);
    match &block.expect_word {
        // dtrun's own word would win over `ignore`.
        Some(word) => info
            .replace(&info[word.clone()][info[word.clone()].find("expect").unwrap_or(0)..], "expect=skipped"),
        // So would `ignore-TARGET`.
        None if !block.directives.ignored_targets.is_empty() => format!("{info} (doctest:expect=skipped)"),
        None => with_words(block, ["ignore".to_owned()].into_iter()),
    }
}
