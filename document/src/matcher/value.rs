//! Matches a value's `Debug` form, token by token.

use super::{
    tree::{self, Entry, Group, Node},
    unordered,
};

pub(super) fn matches(expected: &str, actual: &str) -> bool {
    group_matches(&tree::parse(expected), &tree::parse(actual))
}

fn group_matches(pattern: &Group, actual: &Group) -> bool {
    let (entries, has_rest) = pattern.before_rest();
    let count_fits = if has_rest {
        entries.len() <= actual.entries.len()
    } else {
        entries.len() == actual.entries.len()
    };
    pattern.brackets == actual.brackets
        && count_fits
        && if actual.is_unordered {
            unordered::each_has_its_own(entries, &actual.entries)
        } else {
            entries
                .iter()
                .zip(&actual.entries)
                .all(|(pattern, actual)| entry_matches(pattern, actual))
        }
}

fn run_matches(patterns: &[Node], nodes: &[Node]) -> bool {
    patterns.len() == nodes.len()
        && patterns.iter().zip(nodes).all(|pair| match pair {
            (Node::Token(pattern), Node::Token(token)) => pattern == token,
            (Node::Group(pattern), Node::Group(group)) => group_matches(pattern, group),
            _ => false,
        })
}

/// Each `...` takes one node or more: a value such as `Some(-1.5)` is several.
pub(super) fn entry_matches(pattern: &Entry, actual: &Entry) -> bool {
    let nodes = &actual.nodes[..];
    if !pattern.nodes.iter().any(|node| matches!(node, Node::Any)) {
        return run_matches(&pattern.nodes, nodes);
    }
    let runs: Vec<_> = pattern
        .nodes
        .split(|node| matches!(node, Node::Any))
        .collect();
    let [head, middle @ .., tail] = &runs[..] else {
        return false;
    };
    let Some(end) = nodes
        .len()
        .checked_sub(tail.len())
        .filter(|&end| end > head.len())
    else {
        return false;
    };
    let inside = middle
        .iter()
        .try_fold(&nodes[head.len()..end], |rest, run| {
            let start = (1..rest.len().saturating_sub(run.len()))
                .find(|&at| run_matches(run, &rest[at..at + run.len()]))?;
            Some(&rest[start + run.len()..])
        });
    run_matches(head, &nodes[..head.len()]) && run_matches(tail, &nodes[end..]) && inside.is_some()
}
