//! Pairs the elements of a map or set, in any order. [`each_has_its_own`] is the entry point.
//!
//! With wildcards this is bipartite matching. To keep it near linear, a pattern is only tried
//! against the elements that hold its rarest token, and a search for another pairing is made only
//! when taking the first free element fails.

use std::collections::HashMap;

use super::tree::{Element, Node};

/// Says whether a pattern matches an element.
type Matches = fn(pattern: &Element, actual: &Element) -> bool;

/// Whether each pattern can be given an element of its own that it `matches`.
pub(super) fn each_has_its_own(
    patterns: &[Element],
    elements: &[Element],
    matches: Matches,
) -> bool {
    let mut by_digest: HashMap<u64, Vec<&Element>> = HashMap::new();
    for element in elements {
        by_digest.entry(element.digest).or_default().push(element);
    }
    let mut with_wildcards = Vec::new();
    for pattern in patterns {
        if pattern.is_any() {
            // A lone `...` takes whatever is left, and the caller has counted that enough is.
            continue;
        }
        if pattern.has_wildcard {
            with_wildcards.push(pattern);
            continue;
        }
        // Equal elements are interchangeable, so an exact pattern loses nothing by taking any of them.
        let Some(equal) = by_digest.get_mut(&pattern.digest) else {
            return false;
        };
        let Some(index) = equal.iter().rposition(|element| matches(pattern, element)) else {
            return false;
        };
        equal.swap_remove(index);
    }
    if with_wildcards.is_empty() {
        return true;
    }

    let left: Vec<_> = by_digest.into_values().flatten().collect();
    let index = TokenIndex::new(&left);
    let mut seekers = Vec::new();
    for pattern in with_wildcards {
        let candidates = index.candidates_for(pattern);
        seekers.push(Seeker {
            pattern,
            candidates,
        });
    }
    let mut pairing = Pairing {
        matches,
        elements: &left,
        owners: vec![None; left.len()],
    };
    pairing.pair_all(&seekers)
}

/// Which elements hold each token. An element is known by its index among those that are left.
struct TokenIndex<'a> {
    holders: HashMap<&'a str, Vec<usize>>,
    all: Vec<usize>,
}

impl<'a> TokenIndex<'a> {
    fn new(elements: &[&'a Element]) -> Self {
        let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, element) in elements.iter().enumerate() {
            for token in tokens(element) {
                let list = holders.entry(token).or_default();
                if list.last() != Some(&index) {
                    list.push(index);
                }
            }
        }
        Self {
            holders,
            all: (0..elements.len()).collect(),
        }
    }

    /// The elements that hold the pattern's rarest token. No other can match it.
    fn candidates_for(&self, pattern: &Element) -> &[usize] {
        let mut fewest = &self.all;
        for token in tokens(pattern) {
            match self.holders.get(token) {
                Some(holders) if holders.len() < fewest.len() => fewest = holders,
                Some(_) => {}
                None => return &[],
            }
        }
        fewest
    }
}

/// Every token of an element, at any depth.
fn tokens<'a>(element: &'a Element) -> Vec<&'a str> {
    let mut found = Vec::new();
    let mut pending = vec![element];
    while let Some(element) = pending.pop() {
        for node in &element.nodes {
            match node {
                Node::Token(token) => found.push(token.as_ref()),
                Node::Group(group) => pending.extend(&group.elements),
                Node::Any => {}
            }
        }
    }
    found
}

/// A pattern with wildcards, and the elements that might match it.
#[derive(Clone, Copy)]
struct Seeker<'a> {
    pattern: &'a Element<'a>,
    candidates: &'a [usize],
}

struct Pairing<'a> {
    matches: Matches,
    elements: &'a [&'a Element<'a>],
    /// The pattern that has each element.
    owners: Vec<Option<Seeker<'a>>>,
}

impl<'a> Pairing<'a> {
    fn pair_all(&mut self, seekers: &[Seeker<'a>]) -> bool {
        // Equal patterns have the same candidates, so each goes on where the last one stopped.
        let mut tried_by_digest = HashMap::new();
        for &seeker in seekers {
            let tried = tried_by_digest.entry(seeker.pattern.digest).or_insert(0);
            if self.take_free(seeker, tried) {
                continue;
            }
            let mut visited = vec![false; self.elements.len()];
            if !self.displace(seeker, &mut visited) {
                return false;
            }
        }
        true
    }

    /// Gives the pattern an element that has no owner, past the first `tried` of its candidates.
    fn take_free(&mut self, seeker: Seeker<'a>, tried: &mut usize) -> bool {
        while let Some(&element) = seeker.candidates.get(*tried) {
            *tried += 1;
            if self.owners[element].is_none()
                && (self.matches)(seeker.pattern, self.elements[element])
            {
                self.owners[element] = Some(seeker);
                return true;
            }
        }
        false
    }

    /// Gives the pattern an element whose owner, if it has one, can be given another.
    fn displace(&mut self, seeker: Seeker<'a>, visited: &mut [bool]) -> bool {
        for &element in seeker.candidates {
            if visited[element] || !(self.matches)(seeker.pattern, self.elements[element]) {
                continue;
            }
            visited[element] = true;
            let is_free = match self.owners[element] {
                Some(owner) => self.displace(owner, visited),
                None => true,
            };
            if is_free {
                self.owners[element] = Some(seeker);
                return true;
            }
        }
        false
    }
}
