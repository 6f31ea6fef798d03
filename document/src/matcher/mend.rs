//! Rewrites a wrong value, keeping the parts of it that are still right, wildcards included.

use std::collections::HashMap;

use super::{
    tree::{self, Entry, Group, Node},
    value::{entry_matches, matches},
};

pub(super) fn value(expected: &str, actual: &str) -> String {
    if matches(expected, actual) {
        return expected.to_owned();
    }
    let pattern = tree::parse(expected);
    if !pattern.entries.iter().any(|entry| entry.has_wildcard) {
        return super::layout::wrapped(actual);
    }
    Mender { expected, actual }
        .entries(&pattern, &tree::parse(actual))
        .join(", ")
}

struct Mender<'a> {
    expected: &'a str,
    actual: &'a str,
}

impl Mender<'_> {
    fn entries(&self, pattern: &Group, actual: &Group) -> Vec<String> {
        let (patterns, has_rest) = pattern.before_rest();
        let mut mended: Vec<_> = if actual.brackets == Some('{') {
            // Fields and the entries of a map are told apart by key, those of a set by value.
            let identity = |entry: &Entry| entry.key().map_or(entry.digest, tree::digest);
            let mut by_key: HashMap<_, _> = patterns
                .iter()
                .map(|pattern| (identity(pattern), pattern))
                .collect();
            let pairs = actual
                .entries
                .iter()
                .map(|entry| (by_key.remove(&identity(entry)), entry));
            let mut pairs: Vec<_> = pairs.collect();
            if actual.is_unordered {
                pairs.retain(|(pattern, _)| pattern.is_some() || !has_rest);
                pairs.sort_by_key(|(pattern, _)| {
                    pattern.map_or(usize::MAX, |pattern| pattern.range.start)
                });
            } else if has_rest {
                pairs.truncate(
                    pairs
                        .iter()
                        .rposition(|(pattern, _)| pattern.is_some())
                        .map_or(0, |last| last + 1),
                );
            }
            pairs
                .into_iter()
                .map(|(pattern, entry)| self.entry(pattern, entry))
                .collect()
        } else {
            let kept =
                actual
                    .entries
                    .iter()
                    .take(if has_rest { patterns.len() } else { usize::MAX });
            kept.enumerate()
                .map(|(index, entry)| self.entry(patterns.get(index), entry))
                .collect()
        };
        mended.extend(has_rest.then(|| "...".to_owned()));
        mended
    }

    fn entry(&self, pattern: Option<&Entry>, actual: &Entry) -> String {
        let Some(pattern) = pattern.filter(|pattern| pattern.has_wildcard) else {
            return self.actual[actual.range.clone()].to_owned();
        };
        match (pattern.nodes.last(), actual.nodes.last()) {
            _ if entry_matches(pattern, actual) => self.expected[pattern.range.clone()].to_owned(),
            (Some(Node::Group(inner)), Some(Node::Group(group)))
                if inner.brackets == group.brackets
                    && let Some(open) = group.brackets =>
            {
                let entries = self.entries(inner, group);
                // The author's layout is kept: on one line, or an entry to a line.
                let written = &self.expected[inner.range.start + 1..inner.range.end - 1];
                let before = &written[..written.len() - written.trim_start().len()];
                let after = &written[written.trim_end().len()..];
                let (between, last_comma) = if before.contains('\n') {
                    (before, ",")
                } else {
                    (" ", "")
                };
                let name = &self.actual[actual.range.start..group.range.start];
                format!(
                    "{name}{open}{before}{}{last_comma}{after}{}",
                    entries.join(&format!(",{between}")),
                    tree::closer(open)
                )
            }
            _ => self.actual[actual.range.clone()].to_owned(),
        }
    }
}
