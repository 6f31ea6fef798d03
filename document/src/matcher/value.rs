//! Matches a value's `Debug` form, token by token. [`matches()`] is the entry point.

use super::{
    tree::{self, Element, Group, Node},
    unordered,
};

pub(super) fn matches(expected: &str, actual: &str) -> bool {
    group_matches(&tree::parse(expected), &tree::parse(actual))
}

fn group_matches(pattern: &Group, actual: &Group) -> bool {
    let patterns = pattern.stated_elements();
    let count_fits = if pattern.is_open_ended() {
        patterns.len() <= actual.elements.len()
    } else {
        patterns.len() == actual.elements.len()
    };
    if pattern.bracket != actual.bracket || !count_fits {
        return false;
    }
    if actual.is_unordered {
        return unordered::each_has_its_own(patterns, &actual.elements, element_matches);
    }
    let mut pairs = patterns.iter().zip(&actual.elements);
    pairs.all(|(pattern, element)| element_matches(pattern, element))
}

/// Each `...` takes one node or more: a value such as `Some(-1.5)` is several.
pub(super) fn element_matches(pattern: &Element, actual: &Element) -> bool {
    let nodes = &actual.nodes[..];
    // Most patterns have no `...` of their own, and need no list of runs.
    if !pattern.nodes.iter().any(Node::is_any) {
        return run_matches(&pattern.nodes, nodes);
    }
    let runs: Vec<_> = pattern.nodes.split(Node::is_any).collect();
    let [head, middle @ .., tail] = &runs[..] else {
        return false;
    };
    if nodes.len() <= head.len() + tail.len() {
        return false;
    }
    let tail_start = nodes.len() - tail.len();
    let mut rest = &nodes[head.len()..tail_start];
    for run in middle {
        match nodes_after(run, rest) {
            Some(later) => rest = later,
            None => return false,
        }
    }
    run_matches(head, &nodes[..head.len()]) && run_matches(tail, &nodes[tail_start..])
}

/// The nodes after the first place where `run` matches and leaves a node on each side for a `...`.
fn nodes_after<'a, 'b>(run: &[Node], nodes: &'a [Node<'b>]) -> Option<&'a [Node<'b>]> {
    for start in 1..nodes.len().saturating_sub(run.len()) {
        let end = start + run.len();
        if run_matches(run, &nodes[start..end]) {
            return Some(&nodes[end..]);
        }
    }
    None
}

/// A run is the nodes of a pattern between two `...`s.
fn run_matches(run: &[Node], nodes: &[Node]) -> bool {
    let mut pairs = run.iter().zip(nodes);
    run.len() == nodes.len() && pairs.all(|(pattern, node)| node_matches(pattern, node))
}

fn node_matches(pattern: &Node, actual: &Node) -> bool {
    match (pattern, actual) {
        (Node::Token(pattern), Node::Token(token)) => pattern == token,
        (Node::Group(pattern), Node::Group(group)) => group_matches(pattern, group),
        _ => false,
    }
}
