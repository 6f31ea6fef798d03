//! The docs of a library, read from the compiler's expansion. [`of_expansion`] is the entry point.

use std::{path::PathBuf, sync::Arc};

use rayon::prelude::*;

use super::{
    ItemDocs,
    attributes::{Fragment, has_fence},
    join::{Part, join},
    locate::{IsOff, Locator},
    macro_calls::MacroCalls,
    outline::Outline,
    scan::{Form, scan},
    source::Source,
};
use crate::text::{MappedText, Position, SourceFile, paths};

/// The docs that may hold code in a crate's expansion. `files` are those it came from, its root
/// first. The error says why the expansion cannot be read.
pub fn of_expansion(
    expanded: &str,
    files: &[Arc<SourceFile>],
    is_off: IsOff,
) -> Result<Vec<ItemDocs>, String> {
    let (outline, sources) = rayon::join(
        || scan(expanded, Form::Expanded),
        || files.par_iter().map(read_source).collect::<Vec<_>>(),
    );
    let outline = outline?;
    let mut placer = Placer {
        root: sources.first().ok_or("it names no source file")?,
        sources: &sources,
        locator: Locator::new(&sources, is_off),
        macro_calls: None,
    };

    let mut found = Vec::new();
    for (id, item) in outline.items() {
        if let Some(computed) = item.attributes.computed.first() {
            let value = &expanded[computed.range.clone()];
            return Err(format!("`#[doc = {value}]` is not expanded"));
        }
        if !item.attributes.may_hold_code() {
            continue;
        }
        let path = outline.path(id);
        let parts = placer.place(&path, &item.attributes.fragments);
        let written_in = placer.written_in(&parts);
        let mut docs = ItemDocs::new(&path, join(parts), written_in);
        for around in outline.lineage(id) {
            for options in &around.attributes.test_options {
                docs.add_options(options);
            }
        }
        found.push(docs);
    }
    Ok(found)
}

/// The compiler has read each of these files, so one that is not Rust was included as text, and
/// holds no attributes. Sources only give docs their places: the docs themselves come from the expansion.
fn read_source(file: &Arc<SourceFile>) -> Source {
    let text = MappedText::of_file(file);
    let outline = if paths::is_markdown(&file.path) {
        Outline::default()
    } else {
        scan(text.as_str(), Form::Written).unwrap_or_default()
    };
    Source {
        file: file.clone(),
        text,
        outline,
    }
}

/// Gives every fragment of the expansion some place in the sources.
struct Placer<'a> {
    sources: &'a [Source],
    /// The crate's root, which is the place of last resort.
    root: &'a Source,
    locator: Locator<'a>,
    /// They are indexed when first needed, since few crates compute their docs.
    macro_calls: Option<MacroCalls<'a>>,
}

impl Placer<'_> {
    /// The fragments of the item at `path`, each at the best place that can be found for it.
    fn place(&mut self, path: &[&str], fragments: &[Fragment]) -> Vec<Part> {
        let located = self.locator.locate(path, fragments);
        let mut previous_end = None;
        let mut parts = Vec::new();
        for (fragment, text) in fragments.iter().zip(located) {
            let text = match text {
                Some(text) => text,
                None => {
                    let at = self.place_computed(path, &fragment.text, previous_end.clone());
                    MappedText::pinned(&fragment.text.replace("\r\n", "\n"), at)
                }
            };
            if let Some(end) = text.position(text.len()) {
                previous_end = Some(end);
            }
            parts.push(Part {
                style: fragment.style,
                text,
            });
        }
        parts
    }

    /// A computed line belongs with the line before it, and a computed fence with the macro's call.
    fn place_computed(
        &mut self,
        path: &[&str],
        text: &str,
        previous_end: Option<Position>,
    ) -> Position {
        if let Some(at) = &previous_end
            && !has_fence(text)
        {
            return at.clone();
        }
        let calls = self
            .macro_calls
            .get_or_insert_with(|| MacroCalls::new(self.sources));
        match calls.likeliest(path, text).or(previous_end) {
            Some(at) => at,
            None => self.root.file.at(0),
        }
    }

    /// The Rust file that an item's docs start in. For an included file, it is the one that names it.
    fn written_in(&self, parts: &[Part]) -> PathBuf {
        let file = match parts.iter().find_map(|part| part.text.first_position()) {
            Some(first) => first.file,
            None => self.root.file.clone(),
        };
        if paths::is_rust(&file.path) {
            return file.path.clone();
        }
        let name = file.path.file_name().unwrap_or_default();
        let end_of_literal = format!("{}\"", name.display());
        for source in self.sources {
            if source.file.text.contains(&end_of_literal) {
                return source.file.path.clone();
            }
        }
        self.root.file.path.clone()
    }
}
