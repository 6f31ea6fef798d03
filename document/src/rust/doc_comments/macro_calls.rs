//! Guesses which call of a macro made an item whose docs are written nowhere.
//! [`MacroCalls::likeliest`] is the entry point.
//!
//! Each call scores points for the words that it shares with the item. A wrong guess only gives a
//! block the wrong line.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use super::{outline::Macro, source::Source};
use crate::text::Position;

/// The points for a call that is given the item's name, and for one that is given its parent's.
const POINTS_FOR_NAMES: [usize; 2] = [40, 20];
/// The points for a call of a macro whose rules write docs and spell out the item's name.
const POINTS_FOR_NAMING_MACRO: usize = 45;
/// The points for a call of any other macro whose rules write docs.
const POINTS_FOR_DOC_MACRO: usize = 15;
/// The points for each word of the docs that few calls are given.
const POINTS_FOR_RARE_WORD: usize = 1;
/// A word is rare if no more calls than this are given it.
const FEW_CALLS: usize = 3;

/// The macro calls of a crate's sources, other than those in a macro's rules.
pub(super) struct MacroCalls<'a> {
    sources: &'a [Source],
    /// For each word, the calls that are given it or that have it for their name.
    by_word: HashMap<&'a str, Vec<Call>>,
    doc_macros: Vec<DocMacro<'a>>,
}

/// Where a macro is called. Calls are ordered as they stand in the sources.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Call {
    /// The index of its source.
    source: usize,
    offset: usize,
}

/// A macro whose rules seem to write docs.
struct DocMacro<'a> {
    name: &'a str,
    rules: &'a str,
}

impl<'a> MacroCalls<'a> {
    pub(super) fn new(sources: &'a [Source]) -> Self {
        let mut by_word: HashMap<_, Vec<_>> = HashMap::new();
        let mut doc_macros = Vec::new();
        for (source_index, source) in sources.iter().enumerate() {
            for found in &source.outline.macros {
                let name = found.name.as_str();
                let inside = &source.text.as_str()[found.inside.clone()];
                if found.is_definition {
                    if inside.contains("doc") {
                        doc_macros.push(DocMacro {
                            name,
                            rules: inside,
                        });
                    }
                } else if !is_in_rules(found, source) {
                    let call = Call {
                        source: source_index,
                        offset: found.offset,
                    };
                    let mut given: HashSet<_> = words(inside).collect();
                    given.insert(name);
                    for word in given {
                        by_word.entry(word).or_default().push(call);
                    }
                }
            }
        }
        Self {
            sources,
            by_word,
            doc_macros,
        }
    }

    /// The call that most likely made the item at `path` with these docs: one that is given the
    /// names in its path, and whose macro writes docs.
    pub(super) fn likeliest(&self, path: &[&str], docs: &str) -> Option<Position> {
        let mut scores = HashMap::new();
        for (name, points) in path.iter().rev().zip(POINTS_FOR_NAMES) {
            add_points(&mut scores, self.calls_with(name), points);
        }
        let item_name = path.last().copied().unwrap_or_default();
        for doc_macro in &self.doc_macros {
            let points = if words(doc_macro.rules).any(|word| word == item_name) {
                POINTS_FOR_NAMING_MACRO
            } else {
                POINTS_FOR_DOC_MACRO
            };
            add_points(&mut scores, self.calls_with(doc_macro.name), points);
        }
        for word in words(docs).collect::<HashSet<_>>() {
            let calls = self.calls_with(word);
            if calls.len() <= FEW_CALLS {
                add_points(&mut scores, calls, POINTS_FOR_RARE_WORD);
            }
        }

        // Of equal scores, the call in the likelier file wins, and then the first.
        let (best, _) = scores.into_iter().max_by_key(|&(call, score)| {
            (
                score,
                self.sources[call.source].likeness(path),
                Reverse(call),
            )
        })?;
        self.sources[best.source].text.position(best.offset)
    }

    fn calls_with(&self, word: &str) -> &[Call] {
        match self.by_word.get(word) {
            Some(calls) => calls,
            None => &[],
        }
    }
}

fn add_points(scores: &mut HashMap<Call, usize>, calls: &[Call], points: usize) {
    for &call in calls {
        *scores.entry(call).or_default() += points;
    }
}

/// Whether a call stands in the rules of some macro of its source.
fn is_in_rules(call: &Macro, source: &Source) -> bool {
    let mut macros = source.outline.macros.iter();
    macros.any(|other| other.is_definition && other.inside.contains(&call.offset))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(ends_word).filter(|word| !word.is_empty())
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}
