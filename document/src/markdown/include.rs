//! Expands mdBook's `{{#include}}`, `{{#rustdoc_include}}` and `{{#playground}}`, keeping a map.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use crate::{
    input_limits::{FILE_BYTES, INCLUDE_DEPTH, INCLUDES},
    markdown::{
        self, Context, Dialect, Gap,
        scan::{self, Element},
    },
    text::{MappedText, Problem, SourceFile, did_you_mean, line_ranges, near_miss, paths},
};

/// A chapter with its includes in place.
#[derive(Debug, Default)]
pub struct Chapter {
    pub text: MappedText,
    pub gaps: Vec<Gap>,
    pub problems: Vec<Problem>,
}

/// Reads a file that a chapter includes, or says why not.
pub type Load<'a> = &'a dyn Fn(&Path) -> Result<Arc<SourceFile>, Unreadable>;

#[derive(Debug, Clone)]
pub struct Unreadable {
    pub exists: bool,
    pub why: String,
}

struct Expander<'a> {
    load: Load<'a>,
    files: HashMap<PathBuf, Result<Rc<Included>, Unreadable>>,
    chapter: Chapter,
    count: usize,
    chapter_file: &'a Arc<SourceFile>,
    /// Includes of files that exist but are not visible. They do no harm in a fence that is not checked.
    excusable: Vec<Gap>,
}

struct Included {
    text: MappedText,
    lines: Vec<Range<usize>>,
    /// The lines inside each anchor.
    anchors: HashMap<String, Range<usize>>,
}

pub fn expand(file: &Arc<SourceFile>, load: Load) -> Chapter {
    let mut expander = Expander {
        load,
        files: HashMap::new(),
        chapter: Chapter::default(),
        count: 0,
        chapter_file: file,
        excusable: Vec::new(),
    };
    expander.expand(
        &MappedText::of_file(file),
        file.path.parent().unwrap_or(&file.path),
        0,
    );
    let Expander {
        mut chapter,
        excusable,
        ..
    } = expander;
    if !excusable.is_empty() {
        let excused = gaps_in_other_fences(file, &chapter);
        for gap in excusable {
            if !excused.contains(&gap.offset) {
                chapter.problems.push(gap.problem);
            }
        }
    }
    chapter
}

/// The offsets of the gaps that lie in a fence which is neither a Rust block nor the output of one.
fn gaps_in_other_fences(file: &Arc<SourceFile>, chapter: &Chapter) -> HashSet<usize> {
    let mut offsets = HashSet::new();
    // If the text cannot be scanned, nothing is excused, and reading it as a document says why.
    for element in scan::scan(&chapter.text).unwrap_or_default() {
        if let Element::Code(_, range) = element {
            offsets.extend(
                Gap::within(&chapter.gaps, &range)
                    .iter()
                    .map(|gap| gap.offset),
            );
        }
    }
    let context = Context {
        dialect: Dialect::Rustdoc,
        gaps: chapter.gaps.clone(),
        ..Context::default()
    };
    let (document, _) = markdown::read(file.clone(), &chapter.text, context);
    for gap in document.blocks.iter().flat_map(|block| &block.gaps) {
        offsets.remove(&gap.offset);
    }
    offsets
}

/// The name after `mark` on a line, as in `// ANCHOR: name`.
fn anchor_name<'l>(line: &'l str, mark: &str) -> Option<&'l str> {
    let rest = line.split_once(mark)?.1.trim_start();
    rest.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
        .next()
        .filter(|name| !name.is_empty())
}

impl Included {
    fn new(file: &Arc<SourceFile>) -> Self {
        let text = MappedText::of_file(file);
        let lines: Vec<_> = line_ranges(text.as_str()).collect();
        let mut anchors: HashMap<String, Range<usize>> = HashMap::new();
        for (number, line) in lines
            .iter()
            .map(|line| &text.as_str()[line.clone()])
            .enumerate()
        {
            if let Some(name) = anchor_name(line, "ANCHOR:") {
                anchors
                    .entry(name.to_owned())
                    .or_insert(number + 1..lines.len());
            } else if let Some(open) =
                anchor_name(line, "ANCHOR_END:").and_then(|name| anchors.get_mut(name))
            {
                open.end = open.end.min(number);
            }
        }
        Self {
            text,
            lines,
            anchors,
        }
    }

    /// The lines that `:N`, `:N:M`, `:N:`, `::M` or `:anchor` selects, and whether it is an anchor.
    fn select(&self, selector: Option<&str>) -> Result<(Range<usize>, bool), String> {
        let count = self.lines.len();
        let Some(selector) = selector.filter(|selector| !selector.is_empty()) else {
            return Ok((0..count, false));
        };
        let (first, last) = selector.split_once(':').unwrap_or((selector, selector));
        let number = |text: &str, absent| {
            if text.is_empty() {
                Ok(absent)
            } else {
                text.parse::<usize>()
            }
        };
        let Ok(start) = number(first, 1) else {
            let suggestion =
                did_you_mean(near_miss(first, self.anchors.keys().map(String::as_str)));
            return self
                .anchors
                .get(first)
                .map(|lines| (lines.clone(), true))
                .ok_or(format!("has no anchor `{first}`{suggestion}"));
        };
        match number(last, count) {
            // As in mdBook, a range may run past the end, so long as it takes a line.
            Ok(end) if start.max(1) <= end.min(count) => {
                Ok((start.max(1) - 1..end.min(count), false))
            }
            _ => Err(format!("has no lines `{selector}`; it has {count}")),
        }
    }

    /// With `hides_rest`, the other lines are there too, as hidden lines.
    fn excerpt(&self, (selected, is_anchor): (Range<usize>, bool), hides_rest: bool) -> MappedText {
        let mut text = MappedText::default();
        let mut is_first = true;
        for number in if hides_rest {
            0..self.lines.len()
        } else {
            selected.clone()
        } {
            let line = &self.text.as_str()[self.lines[number].clone()];
            if is_anchor
                && ["ANCHOR:", "ANCHOR_END:"]
                    .iter()
                    .any(|mark| anchor_name(line, mark).is_some())
            {
                continue;
            }
            if !std::mem::take(&mut is_first) {
                text.push_newline();
            }
            text.push_pinned(
                if selected.contains(&number) { "" } else { "# " },
                self.text.position(self.lines[number].start),
            );
            text.push_range(&self.text, self.lines[number].clone());
        }
        text
    }
}

impl Expander<'_> {
    fn expand(&mut self, text: &MappedText, folder: &Path, depth: usize) {
        let source = text.as_str();
        let (mut copied, mut from) = (0, 0);
        while let Some(start) = source[from..].find("{{").map(|at| from + at) {
            from = start + 1;
            let Some(rest) = source[start + 2..].trim_start().strip_prefix('#') else {
                continue;
            };
            let Some((inside, _)) = rest[..rest.floor_char_boundary(4096)]
                .split_once('}')
                .filter(|(_, after)| after.starts_with('}'))
            else {
                continue;
            };
            let end = source.len() - rest.len() + inside.len() + 2;
            if source[..start].ends_with('\\') {
                self.copy(text, copied..start - 1);
                (copied, from) = (start, end);
                continue;
            }
            let mut words = inside.split_whitespace();
            let (
                Some(kind @ ("include" | "rustdoc_include" | "playground" | "playpen")),
                Some(target),
            ) = (words.next(), words.next())
            else {
                continue;
            };
            self.copy(text, copied..start);
            self.include(
                &text.slice(start..end),
                kind,
                target,
                &words.collect::<Vec<_>>(),
                folder,
                depth,
            );
            (copied, from) = (end, end);
        }
        self.copy(text, copied..source.len());
    }

    fn copy(&mut self, text: &MappedText, range: Range<usize>) {
        self.chapter.text.push_range(text, range);
    }

    fn include(
        &mut self,
        directive: &MappedText,
        kind: &str,
        target: &str,
        attributes: &[&str],
        folder: &Path,
        depth: usize,
    ) {
        let is_playground = kind.starts_with("play");
        let (name, selector) = target
            .split_once(':')
            .filter(|_| !is_playground)
            .map_or((target, None), |(name, rest)| (name, Some(rest)));
        let path = paths::normalized(&folder.join(name));
        self.count += 1;
        let exceeded = if depth >= INCLUDE_DEPTH {
            Some(format!(
                "includes nest deeper than the limit of {INCLUDE_DEPTH}; does a file include itself?"
            ))
        } else if self.count > INCLUDES || self.chapter.text.len() > FILE_BYTES {
            Some(format!(
                "this chapter is past the limit of {INCLUDES} includes or {} MiB",
                FILE_BYTES >> 20
            ))
        } else {
            None
        };
        let excerpt = exceeded
            .map_or(Ok(()), |why| Err(Unreadable { exists: false, why }))
            .and_then(|()| {
                let file = self
                    .files
                    .entry(path.clone())
                    .or_insert_with(|| (self.load)(&path).map(|file| Rc::new(Included::new(&file))))
                    .clone()?;
                let lines = file.select(selector).map_err(|why| Unreadable {
                    exists: false,
                    why: format!("`{name}` {why}"),
                })?;
                Ok(file.excerpt(lines, kind == "rustdoc_include"))
            });

        // What is included inside a list or quote takes its indentation, or it would fall out.
        let done = self.chapter.text.as_str();
        let recent = &done[done.ceil_char_boundary(done.len().saturating_sub(256))..];
        let line = recent.rsplit('\n').next().unwrap_or_default();
        let margin = crate::text::margin_under(line).unwrap_or_default();
        let at = directive.position(0);
        if is_playground {
            self.chapter.text.push_pinned(
                &format!(
                    "```{}\n{margin}",
                    [&["rust"], attributes].concat().join(",")
                ),
                at.clone(),
            );
        }
        match excerpt {
            Ok(excerpt) => {
                self.expand(
                    &indented(&excerpt, &margin),
                    path.parent().unwrap_or(folder),
                    depth + 1,
                );
            }
            Err(unreadable) => self.broken(directive, unreadable),
        }
        if is_playground {
            self.chapter.text.push_pinned(&format!("\n{margin}```"), at);
        }
    }

    fn broken(&mut self, directive: &MappedText, Unreadable { exists, why }: Unreadable) {
        let at = directive
            .location(0..directive.len())
            .unwrap_or_else(|| self.chapter_file.at(0).location(0));
        let gap = Gap {
            offset: self.chapter.text.len(),
            problem: Problem::error(at, why),
        };
        self.chapter.text.push_all(directive);
        if exists {
            self.excusable.push(gap.clone());
        } else if self.count <= INCLUDES + 1 && self.chapter.problems.last() != Some(&gap.problem) {
            self.chapter.problems.push(gap.problem.clone());
        }
        self.chapter.gaps.push(gap);
    }
}

fn indented(text: &MappedText, margin: &str) -> MappedText {
    let mut result = MappedText::default();
    for line in line_ranges(text.as_str()) {
        result.push_range(text, line.start..(line.end + 1).min(text.len()));
        result.push_pinned(
            if line.end < text.len() { margin } else { "" },
            text.position(line.end + 1),
        );
    }
    result
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Every file that the chapter includes has the text `included`.
    fn expanded(chapter: &str, included: &str) -> Chapter {
        expand(&SourceFile::for_test(chapter), &|_| {
            Ok(SourceFile::for_test(included))
        })
    }

    #[test]
    fn every_selector_takes_its_lines() {
        let file = "a\n// ANCHOR: x\nb\n// ANCHOR: y\nc\n// ANCHOR_END: x\nd\n";
        for (directive, text) in [
            ("{{#include f:3}}", "b"),
            ("{{ #include f:7: }}", "d"),
            ("{{#include f::1}}", "a"),
            ("{{#include f:7:99}}", "d"),
            ("{{#include f:x}}", "b\nc"),
            ("{{#include f:y}}", "c\nd"),
            ("{{#rustdoc_include f:x}}", "# a\nb\nc\n# d"),
            (">  {{#include f:x}}", ">  b\n>  c"),
            (
                "\\{{#include f}} {{#title t}}",
                "{{#include f}} {{#title t}}",
            ),
        ] {
            let chapter = expanded(directive, file);
            assert_eq!(
                (chapter.text.as_str(), chapter.problems.len()),
                (text, 0),
                "{directive}"
            );
        }
    }

    #[test]
    fn a_file_that_includes_itself_many_times_is_refused() {
        let bomb = "{{#include f}}".repeat(20);
        assert!(
            expanded(&bomb, &bomb)
                .problems
                .iter()
                .any(|problem| problem.message.contains("nest deeper"))
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_gap_always_has_a_problem(chapter in "(\\{\\{|\\}\\}|#include |#playground |#rustdoc_include |[f:0-3\\\\ é\n>]){0,14}") {
            let chapter = expanded(&chapter, "a\nb\n");
            prop_assert_eq!(chapter.gaps.is_empty(), chapter.problems.is_empty());
        }
    }
}
