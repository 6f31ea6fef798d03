//! Expands mdBook's `{{#include}}`, `{{#rustdoc_include}}` and `{{#playground}}`, keeping a map.
//! [`expand`] is the entry point.

mod excerpt;
mod syntax;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use self::{
    excerpt::IncludedFile,
    syntax::{Found, Include, Kind},
};
use super::{
    Context, Dialect, Gap, read,
    scan::{self, Element},
};
use crate::{
    input_limits::{FILE_BYTES, INCLUDE_DEPTH, INCLUDES},
    text::{MappedText, Problem, SourceFile, line_ranges, margin_under, paths},
};

/// A chapter with its includes in place.
#[derive(Debug, Default)]
pub struct Chapter {
    /// The expanded text. An include that is broken stays as it was written.
    pub text: MappedText,
    /// Where those broken includes are, in order.
    pub gaps: Vec<Gap>,
    /// The problems of the broken includes that do harm.
    pub problems: Vec<Problem>,
}

/// Reads a file that a chapter includes, or says why not.
pub type Load<'a> = &'a dyn Fn(&Path) -> Result<Arc<SourceFile>, Unreadable>;

/// Why an include gives no text.
#[derive(Debug, Clone)]
pub struct Unreadable {
    /// Whether what it names is there, so that mdBook could include it, though dtrun may not.
    pub exists: bool,
    /// The message for the user.
    pub why: String,
}

/// The chapter in `file`, with its includes and theirs in place.
pub fn expand(file: &Arc<SourceFile>, load: Load) -> Chapter {
    let mut expander = Expander {
        load,
        chapter_file: file,
        files: HashMap::new(),
        chapter: Chapter::default(),
        include_count: 0,
        excusable: Vec::new(),
    };
    expander.expand(&MappedText::of_file(file), paths::folder_of(&file.path), 0);

    let mut chapter = expander.chapter;
    if !expander.excusable.is_empty() {
        let excused = gaps_in_other_fences(file, &chapter);
        for gap in expander.excusable {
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
        if let Element::Code { range, .. } = element {
            for gap in Gap::within(&chapter.gaps, &range) {
                offsets.insert(gap.offset);
            }
        }
    }
    let context = Context {
        dialect: Dialect::Rustdoc,
        gaps: chapter.gaps.clone(),
        ..Context::default()
    };
    let (document, _) = read(file.clone(), &chapter.text, context);
    for block in &document.blocks {
        for gap in &block.gaps {
            offsets.remove(&gap.offset);
        }
    }
    offsets
}

struct Expander<'a> {
    load: Load<'a>,
    chapter_file: &'a Arc<SourceFile>,
    /// Each file is loaded once, however often it is included.
    files: HashMap<PathBuf, Result<IncludedFile, Unreadable>>,
    /// The chapter so far.
    chapter: Chapter,
    /// How many includes were met so far, nested and broken ones too.
    include_count: usize,
    /// Includes of files that exist but are not visible. They do no harm in a fence that is not checked.
    excusable: Vec<Gap>,
}

impl Expander<'_> {
    /// Appends `text`, whose includes are relative to `folder` and lie inside `depth` others.
    fn expand(&mut self, text: &MappedText, folder: &Path, depth: usize) {
        let mut done = 0;
        while let Some(Found { range, include }) = syntax::find(text.as_str(), done) {
            let written = text.slice(range.clone());
            match include {
                Some(include) => {
                    self.chapter.text.push_range(text, done..range.start);
                    self.append_include(&include, &written, folder, depth);
                }
                None => {
                    let backslash = range.start - 1;
                    self.chapter.text.push_range(text, done..backslash);
                    self.chapter.text.push_all(&written);
                }
            }
            done = range.end;
        }
        self.chapter.text.push_range(text, done..text.len());
    }

    /// Appends what an include stands for. `written` is its own text, braces included.
    fn append_include(
        &mut self,
        include: &Include,
        written: &MappedText,
        folder: &Path,
        depth: usize,
    ) {
        self.include_count += 1;
        let path = paths::normalized(&folder.join(include.file));
        let excerpt = match self.exceeded_limit(depth) {
            Some(why) => Err(Unreadable { exists: false, why }),
            None => self.excerpt(include, &path),
        };

        // What is included inside a list or quote takes its indentation, or it would fall out.
        let margin = self.current_margin();
        if include.kind == Kind::Playground {
            let mut words = vec!["rust"];
            words.extend(&include.attributes);
            let opening = format!("```{}\n{margin}", words.join(","));
            self.chapter.text.push_pinned(&opening, written.position(0));
        }
        match excerpt {
            Ok(excerpt) => {
                let its_folder = path.parent().unwrap_or(folder);
                self.expand(&with_margin(&excerpt, &margin), its_folder, depth + 1);
            }
            Err(unreadable) => self.append_gap(written, unreadable),
        }
        if include.kind == Kind::Playground {
            let closing = format!("\n{margin}```");
            self.chapter.text.push_pinned(&closing, written.position(0));
        }
    }

    /// The message for a limit that the include at this depth is past, if any.
    fn exceeded_limit(&self, depth: usize) -> Option<String> {
        if depth >= INCLUDE_DEPTH {
            Some(format!(
                "includes nest deeper than the limit of {INCLUDE_DEPTH}; does a file include itself?"
            ))
        } else if self.include_count > INCLUDES || self.chapter.text.len() > FILE_BYTES {
            Some(format!(
                "this chapter is past the limit of {INCLUDES} includes or {} MiB",
                FILE_BYTES >> 20
            ))
        } else {
            None
        }
    }

    fn excerpt(&mut self, include: &Include, path: &Path) -> Result<MappedText, Unreadable> {
        let loaded = self.files.entry(path.to_owned()).or_insert_with(|| {
            let file = (self.load)(path)?;
            Ok(IncludedFile::new(&file))
        });
        match loaded {
            Ok(file) => file
                .excerpt(include)
                .map_err(|why| Unreadable { exists: false, why }),
            Err(unreadable) => Err(unreadable.clone()),
        }
    }

    /// The margin of the lists and quotes that the chapter's unfinished last line opens.
    fn current_margin(&self) -> String {
        /// Looking back no further keeps many includes on one long line linear.
        const LONGEST_MARGIN: usize = 256;
        let text = self.chapter.text.as_str();
        let recent = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_MARGIN))..];
        let line = recent.rsplit('\n').next().unwrap_or_default();
        margin_under(line).unwrap_or_default()
    }

    /// Appends a broken include as it was written, and notes the gap.
    fn append_gap(&mut self, written: &MappedText, unreadable: Unreadable) {
        let at = match written.location(0..written.len()) {
            Some(at) => at,
            None => self.chapter_file.at(0).location(0),
        };
        let gap = Gap {
            offset: self.chapter.text.len(),
            problem: Problem::error(at, unreadable.why),
        };
        self.chapter.text.push_all(written);

        // Of the includes past the limit on their number, only the first is reported.
        let is_repeat =
            self.include_count > INCLUDES + 1 || self.chapter.problems.last() == Some(&gap.problem);
        if unreadable.exists {
            self.excusable.push(gap.clone());
        } else if !is_repeat {
            self.chapter.problems.push(gap.problem.clone());
        }
        self.chapter.gaps.push(gap);
    }
}

/// The text with `margin` after each of its line feeds.
fn with_margin(text: &MappedText, margin: &str) -> MappedText {
    let mut indented = MappedText::default();
    for line in line_ranges(text.as_str()) {
        indented.push_line(text, line.clone());
        if line.end < text.len() {
            indented.push_pinned(margin, text.position(line.end + 1));
        }
    }
    indented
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
