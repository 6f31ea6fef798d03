//! Finds where the docs of the expanded crate are written. [`Locator::locate`] is the entry point.
//!
//! The expansion has the right docs for the platform but no places. So each item's fragments are
//! looked for in the source files, starting from the rarest and taking the longest run around it.

use std::{cmp::Reverse, collections::HashMap, ops::Range};

use super::{
    attributes::{Fragment, has_fence},
    outline::ItemId,
    source::Source,
};
use crate::text::MappedText;

/// Says whether a `cfg` predicate is false for the library. Asking may start the compiler.
pub type IsOff<'a> = &'a dyn Fn(&str) -> bool;

pub(super) struct Locator<'a> {
    sources: &'a [Source],
    is_off: IsOff<'a>,
    /// Every place where each fragment's text is written.
    by_text: HashMap<&'a str, Vec<WrittenFragment>>,
    /// How often each item's docs have been matched.
    uses: HashMap<WrittenItem, usize>,
}

/// An item of one of the sources.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WrittenItem {
    /// The index of its source.
    source: usize,
    id: ItemId,
}

/// A fragment of one of the sources.
#[derive(Clone, Copy)]
struct WrittenFragment {
    item: WrittenItem,
    /// Its index among that item's fragments.
    index: usize,
}

/// Some fragments of an expanded item that are written one after another in a source.
struct Run {
    /// Their indices among the expanded item's fragments.
    fragments: Range<usize>,
    /// Where the first of them is written.
    first: WrittenFragment,
}

/// Orders runs of equal length, the likeliest first. An earlier field outweighs the later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Whether a `#[cfg]` leaves the written item out on this platform.
    is_off: bool,
    /// How many names at the end of their paths the written and the expanded item share.
    shared_names: Reverse<usize>,
    file_likeness: Reverse<usize>,
    /// How many fragments the written item has besides the run.
    other_fragments: usize,
    /// Of equal twins, each is taken once before the first is taken again.
    uses: usize,
}

impl<'a> Locator<'a> {
    pub(super) fn new(sources: &'a [Source], is_off: IsOff<'a>) -> Self {
        let mut by_text: HashMap<_, Vec<_>> = HashMap::new();
        for (source_index, source) in sources.iter().enumerate() {
            for (id, written) in source.outline.items() {
                let item = WrittenItem {
                    source: source_index,
                    id,
                };
                for (index, fragment) in written.attributes.fragments.iter().enumerate() {
                    let places = by_text.entry(fragment.text.as_str()).or_default();
                    places.push(WrittenFragment { item, index });
                }
            }
        }
        Self {
            sources,
            is_off,
            by_text,
            uses: HashMap::new(),
        }
    }

    /// For each fragment of the item at `path`, its text with its place, or `None` if a macro computed it.
    pub(super) fn locate(
        &mut self,
        path: &[&str],
        fragments: &[Fragment],
    ) -> Vec<Option<MappedText>> {
        let mut found = vec![None; fragments.len()];
        // These are written on an item of another name, so likely in a macro's rules.
        let mut in_templates = Vec::new();
        let all = 0..fragments.len();
        let mut pending = vec![all];
        while let Some(range) = pending.pop() {
            let Some(run) = self.best_run(path, fragments, &range) else {
                continue;
            };
            let item = run.first.item;
            *self.uses.entry(item).or_default() += 1;
            let source = &self.sources[item.source];
            let written = &self.fragments_of(item)[run.first.index..];
            for (index, fragment) in run.fragments.clone().zip(written) {
                found[index] = Some(source.mapped(fragment));
            }
            if source.outline.path(item.id).last() != path.last() {
                in_templates.extend(run.fragments.clone());
            }
            pending.push(range.start..run.fragments.start);
            pending.push(run.fragments.end..range.end);
        }

        for (fragment, text) in fragments.iter().zip(&mut found) {
            if text.is_none()
                && let Some(source) = self.included_file(path, &fragment.text)
            {
                *text = Some(source.text.clone());
            }
        }
        // Where a macro computes both the item's name and its code, only the call tells its blocks apart.
        if !path.is_empty() && found.iter().any(Option::is_none) {
            for index in in_templates {
                if has_fence(&fragments[index].text) {
                    found[index] = None;
                }
            }
        }
        found
    }

    fn fragments_of(&self, item: WrittenItem) -> &'a [Fragment] {
        &self.sources[item.source].outline[item.id]
            .attributes
            .fragments
    }

    /// The file that `include_str!` made this text from.
    fn included_file(&self, path: &[&str], text: &str) -> Option<&'a Source> {
        if text.is_empty() {
            return None;
        }
        let equal = self
            .sources
            .iter()
            .filter(|source| source.file.text == text);
        equal.max_by_key(|source| source.likeness(path))
    }

    /// The longest run, among the fragments in `range`, that holds the rarest of them.
    fn best_run(&self, path: &[&str], fragments: &[Fragment], range: &Range<usize>) -> Option<Run> {
        let (anchor, places) = self.rarest(fragments, range)?;
        let mut runs = Vec::new();
        for &place in places {
            runs.push(self.run_around(fragments, range, anchor, place));
        }
        let longest = runs.iter().map(|run| run.fragments.len()).max()?;
        runs.retain(|run| run.fragments.len() == longest);
        // Ranking may start the compiler, so it is done only where there is a choice.
        if runs.len() == 1 {
            return runs.pop();
        }
        runs.into_iter().min_by_key(|run| self.rank(path, run))
    }

    /// The index of the fragment in `range` that is written in the fewest places, and those places.
    fn rarest(
        &self,
        fragments: &[Fragment],
        range: &Range<usize>,
    ) -> Option<(usize, &[WrittenFragment])> {
        let mut written = Vec::new();
        for index in range.clone() {
            if let Some(places) = self.by_text.get(fragments[index].text.as_str()) {
                written.push((index, places.as_slice()));
            }
        }
        written.into_iter().min_by_key(|(_, places)| places.len())
    }

    /// The run that results if the fragment at `anchor` is the one written at `place`.
    fn run_around(
        &self,
        fragments: &[Fragment],
        range: &Range<usize>,
        anchor: usize,
        place: WrittenFragment,
    ) -> Run {
        let (written_before, written_after) = self.fragments_of(place.item).split_at(place.index);
        let before = count_equal(
            fragments[range.start..anchor].iter().rev(),
            written_before.iter().rev(),
        );
        let after = count_equal(fragments[anchor..range.end].iter(), written_after.iter());
        Run {
            fragments: anchor - before..anchor + after,
            first: WrittenFragment {
                item: place.item,
                index: place.index - before,
            },
        }
    }

    fn rank(&self, path: &[&str], run: &Run) -> Rank {
        let item = run.first.item;
        let source = &self.sources[item.source];
        let written_path = source.outline.path(item.id);
        let from_the_end = written_path.iter().rev().zip(path.iter().rev());
        let shared_names = from_the_end.take_while(|(one, other)| one == other).count();
        Rank {
            is_off: shared_names > 0 && self.is_left_out(item),
            shared_names: Reverse(shared_names),
            file_likeness: Reverse(source.likeness(path)),
            other_fragments: self.fragments_of(item).len() - run.fragments.len(),
            uses: self.uses.get(&item).copied().unwrap_or(0),
        }
    }

    /// Whether a `#[cfg]` on the item, or on one around it, is false.
    fn is_left_out(&self, item: WrittenItem) -> bool {
        for around in self.sources[item.source].outline.lineage(item.id) {
            for condition in &around.attributes.conditions {
                if (self.is_off)(condition) {
                    return true;
                }
            }
        }
        false
    }
}

/// How many fragments at the start of two sequences have the same text.
fn count_equal<'a>(
    expanded: impl Iterator<Item = &'a Fragment>,
    written: impl Iterator<Item = &'a Fragment>,
) -> usize {
    let pairs = expanded.zip(written);
    pairs
        .take_while(|(one, other)| one.text == other.text)
        .count()
}
