//! Pairs the entries of a map or set, in any order.
//!
//! With wildcards this is bipartite matching. To keep it near linear, a pattern is only tried
//! against the entries that hold its rarest token, and a search for another pairing is made only
//! when taking the first free entry fails.

use std::collections::HashMap;

use super::{
    tree::{Entry, Node},
    value::entry_matches,
};

/// Whether each pattern can be given an entry of its own.
pub(super) fn each_has_its_own(patterns: &[Entry], entries: &[Entry]) -> bool {
    let mut by_digest: HashMap<u64, Vec<&Entry>> = HashMap::new();
    for entry in entries {
        by_digest.entry(entry.digest).or_default().push(entry);
    }
    // Equal entries are interchangeable, so an exact pattern loses nothing by taking any of them.
    for pattern in patterns.iter().filter(|pattern| !pattern.has_wildcard) {
        let Some(equal) = by_digest.get_mut(&pattern.digest) else {
            return false;
        };
        let Some(found) = equal
            .iter()
            .rposition(|entry| entry_matches(pattern, entry))
        else {
            return false;
        };
        equal.swap_remove(found);
    }
    // A lone `...` takes whatever is left; the caller has counted that enough is.
    let wild: Vec<_> = patterns
        .iter()
        .filter(|pattern| pattern.has_wildcard && !pattern.is_any())
        .collect();
    if wild.is_empty() {
        return true;
    }
    let left: Vec<_> = by_digest.into_values().flatten().collect();
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, entry) in left.iter().enumerate() {
        for token in tokens(entry) {
            let list = holders.entry(token).or_default();
            list.extend((list.last() != Some(&index)).then_some(index));
        }
    }
    let all: Vec<_> = (0..left.len()).collect();
    let candidates = wild.iter().map(|pattern| {
        let lists = tokens(pattern)
            .into_iter()
            .map(|token| holders.get(token).map_or(&[][..], Vec::as_slice));
        lists.min_by_key(|list| list.len()).unwrap_or(&all)
    });
    let mut pairing = Pairing {
        candidates: candidates.collect(),
        owners: vec![None; left.len()],
        patterns: wild,
        entries: left,
    };
    let mut resume = HashMap::new();
    (0..pairing.patterns.len()).all(|pattern| {
        let from = resume.entry(pairing.patterns[pattern].digest).or_insert(0);
        pairing.take_free(pattern, from)
            || pairing.displace(pattern, &mut vec![false; pairing.entries.len()])
    })
}

fn tokens<'a>(entry: &'a Entry) -> Vec<&'a str> {
    let (mut found, mut pending) = (Vec::new(), vec![entry]);
    while let Some(entry) = pending.pop() {
        for node in &entry.nodes {
            match node {
                Node::Token(token) => found.push(token.as_ref()),
                Node::Group(group) => pending.extend(&group.entries),
                Node::Any => {}
            }
        }
    }
    found
}

struct Pairing<'a> {
    patterns: Vec<&'a Entry<'a>>,
    entries: Vec<&'a Entry<'a>>,
    candidates: Vec<&'a [usize]>,
    /// The pattern that has each entry.
    owners: Vec<Option<usize>>,
}

impl Pairing<'_> {
    /// `from` is where an equal pattern stopped looking.
    fn take_free(&mut self, pattern: usize, from: &mut usize) -> bool {
        while let Some(&entry) = self.candidates[pattern].get(*from) {
            *from += 1;
            if self.owners[entry].is_none()
                && entry_matches(self.patterns[pattern], self.entries[entry])
            {
                self.owners[entry] = Some(pattern);
                return true;
            }
        }
        false
    }

    fn displace(&mut self, pattern: usize, seen: &mut [bool]) -> bool {
        for &entry in self.candidates[pattern] {
            if !seen[entry] && entry_matches(self.patterns[pattern], self.entries[entry]) {
                seen[entry] = true;
                if self.owners[entry].is_none_or(|owner| self.displace(owner, seen)) {
                    self.owners[entry] = Some(pattern);
                    return true;
                }
            }
        }
        false
    }
}
