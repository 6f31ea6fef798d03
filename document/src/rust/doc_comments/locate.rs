//! Finds where the docs of the expanded crate are written.
//!
//! The expansion has the right docs for the platform but no places. So each item's fragments are
//! looked for in the source files, starting from the rarest and taking the longest run around it.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use super::{
    attributes::{Fragment, has_fence},
    scan::Scan,
};
use crate::text::{MappedText, Position, SourceFile, line_ranges};

/// A file that the compiler read, and what is in it if it is Rust.
pub(super) struct Source {
    pub(super) file: Arc<SourceFile>,
    pub(super) text: MappedText,
    pub(super) scan: Scan,
}

/// A fragment, by its source, item and number.
type Place = (usize, usize, usize);

/// Whether a `cfg` predicate is false for the library. Asking may start the compiler.
pub type IsOff<'a> = &'a dyn Fn(&str) -> bool;

pub(super) struct Locator<'a> {
    sources: &'a [Source],
    is_off: IsOff<'a>,
    by_text: HashMap<&'a str, Vec<Place>>,
    /// How often each item's docs have been matched. Of equal twins, the first is taken first.
    uses: HashMap<(usize, usize), usize>,
    /// For each word, the macro calls that are given it.
    calls: Option<HashMap<&'a str, Vec<(usize, usize)>>>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

impl Source {
    /// A fragment's text, mapped as closely as its escapes allow.
    pub(super) fn mapped(&self, fragment: &Fragment) -> MappedText {
        let written = &self.text.as_str()[fragment.range.clone()];
        let start = fragment.range.start
            + if written == fragment.text {
                0
            } else {
                written.find('"').map_or(0, |quote| quote + 1)
            };
        if self.text.as_str()[start..].starts_with(&fragment.text) {
            return self.text.slice(start..start + fragment.text.len());
        }
        let lines_agree = written.matches('\n').count() == fragment.text.matches('\n').count();
        let mut physical = line_ranges(written).map(|line| fragment.range.start + line.start);
        let mut mapped = MappedText::default();
        for line in fragment.text.split_inclusive('\n') {
            mapped.push_pinned(
                line,
                self.text
                    .position(physical.next().filter(|_| lines_agree).unwrap_or(start)),
            );
        }
        mapped
    }
}

impl<'a> Locator<'a> {
    pub(super) fn new(sources: &'a [Source], is_off: IsOff<'a>) -> Self {
        let mut by_text: HashMap<_, Vec<_>> = HashMap::new();
        for (source_at, source) in sources.iter().enumerate() {
            for (item_at, item) in source.scan.items.iter().enumerate() {
                for (number, fragment) in item.attributes.fragments.iter().enumerate() {
                    by_text
                        .entry(fragment.text.as_str())
                        .or_default()
                        .push((source_at, item_at, number));
                }
            }
        }
        Self {
            sources,
            is_off,
            by_text,
            uses: HashMap::new(),
            calls: None,
        }
    }

    /// Each fragment's text with its place, or `None` if a macro computed it.
    pub(super) fn locate(
        &mut self,
        path: &[&str],
        fragments: &[Fragment],
    ) -> Vec<Option<MappedText>> {
        let (mut found, mut in_templates) = (vec![None; fragments.len()], Vec::new());
        let mut pending = vec![Range {
            start: 0,
            end: fragments.len(),
        }];
        while let Some(range) = pending.pop() {
            let Some((run, (source, item, first))) = self.best_run(path, fragments, &range) else {
                continue;
            };
            *self.uses.entry((source, item)).or_default() += 1;
            let source = &self.sources[source];
            for (at, written) in run
                .clone()
                .zip(&source.scan.items[item].attributes.fragments[first..])
            {
                found[at] = Some(source.mapped(written));
            }
            if source.scan.path(item).last() != path.last() {
                in_templates.extend(run.clone());
            }
            pending.extend([range.start..run.start, run.end..range.end]);
        }
        for (fragment, found) in fragments
            .iter()
            .zip(&mut found)
            .filter(|(_, found)| found.is_none())
        {
            *found = self
                .included(path, &fragment.text)
                .map(|source| source.text.clone());
        }
        // Where a macro computes both the item's name and its code, only the call tells its blocks apart.
        if !path.is_empty() && found.iter().any(Option::is_none) {
            for at in in_templates
                .into_iter()
                .filter(|&at| has_fence(&fragments[at].text))
            {
                found[at] = None;
            }
        }
        found
    }

    /// The file that `include_str!` made this text from.
    fn included(&self, path: &[&str], text: &str) -> Option<&'a Source> {
        let same = self
            .sources
            .iter()
            .filter(|source| source.file.text == text && !text.is_empty());
        same.max_by_key(|source| likeness(path, &source.file.path))
    }

    fn best_run(
        &self,
        path: &[&str],
        fragments: &[Fragment],
        range: &Range<usize>,
    ) -> Option<(Range<usize>, Place)> {
        let candidates = range
            .clone()
            .filter_map(|at| Some((at, self.by_text.get(fragments[at].text.as_str())?)));
        let (anchor, places) = candidates.min_by_key(|(_, places)| places.len())?;
        let runs = places.iter().map(|&(source, item, number)| {
            let written = &self.sources[source].scan.items[item].attributes.fragments;
            let agree = |(a, b): &(&Fragment, &Fragment)| a.text == b.text;
            let before = fragments[range.start..anchor]
                .iter()
                .rev()
                .zip(written[..number].iter().rev())
                .take_while(agree)
                .count();
            let after = fragments[anchor..range.end]
                .iter()
                .zip(&written[number..])
                .take_while(agree)
                .count();
            (
                anchor - before..anchor + after,
                (source, item, number - before),
            )
        });
        let runs: Vec<_> = runs.collect();
        let longest = runs.iter().map(|(run, _)| run.len()).max()?;
        let best: Vec<_> = runs
            .into_iter()
            .filter(|(run, _)| run.len() == longest)
            .collect();
        let has_twins = best.len() > 1;
        best.into_iter().min_by_key(|&(_, (source, item, _))| {
            let Source { file, scan, .. } = &self.sources[source];
            let shared = scan
                .path(item)
                .iter()
                .rev()
                .zip(path.iter().rev())
                .take_while(|(a, b)| a == b)
                .count();
            let mut conditions = scan
                .lineage(item)
                .into_iter()
                .flat_map(|item| &item.attributes.conditions);
            let is_off =
                has_twins && shared > 0 && conditions.any(|condition| (self.is_off)(condition));
            let extra = scan.items[item].attributes.fragments.len() - longest;
            (
                is_off,
                std::cmp::Reverse((shared, likeness(path, &file.path))),
                extra,
                self.uses.get(&(source, item)).copied(),
            )
        })
    }

    /// The macro call that most likely made an item: one that is given the names in its path, and
    /// whose macro writes docs.
    pub(super) fn macro_call(&mut self, path: &[&str], docs: &str) -> Option<Position> {
        let sources = self.sources;
        let inside = |source: usize, number: usize| {
            &sources[source].text.as_str()[sources[source].scan.macros[number].inside.clone()]
        };
        let all = || {
            sources.iter().enumerate().flat_map(|(at, source)| {
                source
                    .scan
                    .macros
                    .iter()
                    .enumerate()
                    .map(move |(number, found)| (at, number, found))
            })
        };
        let calls = self.calls.get_or_insert_with(|| {
            let mut calls: HashMap<_, Vec<_>> = HashMap::new();
            for (source, number, call) in all().filter(|(.., found)| !found.is_definition) {
                let in_definition = |other: &super::scan::Macro| {
                    other.is_definition && other.inside.contains(&call.offset)
                };
                if !sources[source].scan.macros.iter().any(in_definition) {
                    let given: HashSet<_> = words(inside(source, number))
                        .chain([call.name.as_str()])
                        .collect();
                    given
                        .into_iter()
                        .for_each(|word| calls.entry(word).or_default().push((source, number)));
                }
            }
            calls
        });

        let name = path.last().copied().unwrap_or_default();
        let writers: Vec<_> = all()
            .filter(|&(source, number, found)| {
                found.is_definition && inside(source, number).contains("doc")
            })
            .collect();
        let mut scores: HashMap<(usize, usize), usize> = HashMap::new();
        let mut credit = |word: &str, points| {
            calls
                .get(word)
                .into_iter()
                .flatten()
                .for_each(|call| *scores.entry(*call).or_default() += points);
        };
        path.iter()
            .rev()
            .zip([40, 20])
            .for_each(|(word, points)| credit(word, points));
        for &(source, number, writer) in &writers {
            credit(
                &writer.name,
                if words(inside(source, number)).any(|word| word == name) {
                    45
                } else {
                    15
                },
            );
        }
        words(docs)
            .collect::<HashSet<_>>()
            .into_iter()
            .filter(|word| calls.get(word).is_some_and(|list| list.len() <= 3))
            .for_each(|word| credit(word, 1));

        let rank = |&((source, number), score): &((usize, usize), usize)| {
            (
                score,
                likeness(path, &sources[source].file.path),
                std::cmp::Reverse((source, number)),
            )
        };
        let ((source, number), _) = scores.into_iter().max_by_key(rank)?;
        sources[source]
            .text
            .position(sources[source].scan.macros[number].offset)
    }
}

/// How many of the names in an item's path are also in a file's.
fn likeness(path: &[&str], file: &std::path::Path) -> usize {
    let file = file.with_extension("");
    path.iter()
        .filter(|name| {
            file.iter()
                .rev()
                .take(path.len() + 1)
                .any(|part| part == **name)
        })
        .count()
}
