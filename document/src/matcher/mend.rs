//! Rewrites a wrong value, keeping the parts of it that are still right, wildcards included.
//! [`value()`] is the entry point.

use std::collections::HashMap;

use super::{
    layout,
    tree::{self, ANY, Element, Group, Node},
    value::{element_matches, matches},
};

/// A text that matches the `actual` value, and is as like `expected` as it can be.
pub(super) fn value(expected: &str, actual: &str) -> String {
    if matches(expected, actual) {
        return expected.to_owned();
    }
    let pattern = tree::parse(expected);
    if !pattern.has_wildcard() {
        return layout::wrapped(actual);
    }
    let mender = Mender { expected, actual };
    mender
        .mend_elements(&pattern, &tree::parse(actual))
        .join(", ")
}

/// An actual element that is to be written, and the pattern that stood for it, if one did.
struct Pair<'a> {
    pattern: Option<&'a Element<'a>>,
    actual: &'a Element<'a>,
}

/// Pairs the elements of a list or tuple. Those that a final `...` covers are left out.
fn pair_by_position<'a>(pattern: &'a Group, actual: &'a Group) -> Vec<Pair<'a>> {
    let patterns = pattern.stated_elements();
    let mut pairs = Vec::new();
    for (index, element) in actual.elements.iter().enumerate() {
        if index == patterns.len() && pattern.is_open_ended() {
            break;
        }
        pairs.push(Pair {
            pattern: patterns.get(index),
            actual: element,
        });
    }
    pairs
}

/// Pairs the elements of a struct, map or set. Those that a final `...` covers are left out.
fn pair_by_identity<'a>(pattern: &'a Group, actual: &'a Group) -> Vec<Pair<'a>> {
    let mut patterns = HashMap::new();
    for element in pattern.stated_elements() {
        patterns.insert(identity(element), element);
    }
    let mut pairs = Vec::new();
    for element in &actual.elements {
        pairs.push(Pair {
            pattern: patterns.remove(&identity(element)),
            actual: element,
        });
    }

    if actual.is_unordered {
        if pattern.is_open_ended() {
            pairs.retain(|pair| pair.pattern.is_some());
        }
        // The author's order is kept, and new elements come last.
        pairs.sort_by_key(|pair| match pair.pattern {
            Some(written) => written.range.start,
            None => pattern.range.end,
        });
    } else if pattern.is_open_ended() {
        // Fields have an order, so the `...` covers only those after the last that is stated.
        while let Some(Pair { pattern: None, .. }) = pairs.last() {
            pairs.pop();
        }
    }
    pairs
}

/// Fields and the elements of a map are told apart by key, those of a set by value.
fn identity(element: &Element) -> u64 {
    match element.key() {
        Some(key) => tree::digest(key),
        None => element.digest,
    }
}

/// The two texts that the ranges of patterns and of actual elements are in.
struct Mender<'a> {
    expected: &'a str,
    actual: &'a str,
}

impl Mender<'_> {
    /// The text of each element of a mended group.
    fn mend_elements(&self, pattern: &Group, actual: &Group) -> Vec<String> {
        let pairs = if actual.bracket == Some('{') {
            pair_by_identity(pattern, actual)
        } else {
            pair_by_position(pattern, actual)
        };
        let mut mended = Vec::new();
        for pair in pairs {
            mended.push(self.mend_element(pair.pattern, pair.actual));
        }
        if pattern.is_open_ended() {
            mended.push(ANY.to_owned());
        }
        mended
    }

    fn mend_element(&self, pattern: Option<&Element>, actual: &Element) -> String {
        if let Some(pattern) = pattern
            && pattern.has_wildcard
        {
            if element_matches(pattern, actual) {
                return self.expected[pattern.range.clone()].to_owned();
            }
            // Wildcards can be saved if both end in the same kind of brackets.
            if let Some(Node::Group(pattern_group)) = pattern.nodes.last()
                && let Some(Node::Group(actual_group)) = actual.nodes.last()
                && let Some(opening) = actual_group.bracket
                && pattern_group.bracket == Some(opening)
            {
                let name = &self.actual[actual.range.start..actual_group.range.start];
                let inside = self.mend_inside(pattern_group, actual_group);
                return format!("{name}{opening}{inside}{}", tree::closing_bracket(opening));
            }
        }
        self.actual[actual.range.clone()].to_owned()
    }

    /// What goes between a group's brackets. The author's layout is kept: all on one line, or an
    /// element to a line.
    fn mend_inside(&self, pattern: &Group, actual: &Group) -> String {
        let elements = self.mend_elements(pattern, actual);
        let written = &self.expected[pattern.range.start + 1..pattern.range.end - 1];
        let space_before = &written[..written.len() - written.trim_start().len()];
        let space_after = &written[written.trim_end().len()..];
        if space_before.contains('\n') {
            let separator = format!(",{space_before}");
            format!("{space_before}{},{space_after}", elements.join(&separator))
        } else {
            format!("{space_before}{}{space_after}", elements.join(", "))
        }
    }
}
