//! Collects a library's doc comments as the compiler sees them on one platform, with true places.

mod attributes;
mod evaluate;
mod header;
mod join;
mod locate;
mod scan;
mod stored;
mod written;

use std::{path::PathBuf, sync::Arc};

use rayon::prelude::*;

use self::{
    attributes::{Fragment, TestOptions, has_fence},
    locate::{Locator, Source},
    scan::{Form, Scan},
};
use crate::text::{MappedText, SourceFile};

pub use evaluate::Surroundings;
pub use stored::Stored;
pub use written::{editable_texts, of_file};

/// The docs of one item.
#[derive(Debug, Clone)]
pub struct ItemDocs {
    /// Its path from the crate's root; empty for the root itself.
    pub path: String,
    pub text: MappedText,
    /// The source file that its attributes are in.
    pub written_in: PathBuf,
    pub test_attributes: Vec<String>,
    pub no_crate_inject: bool,
}

impl ItemDocs {
    fn new(scan: &Scan, index: usize, text: MappedText, written_in: PathBuf) -> Self {
        let path = scan.path(index).join("::");
        Self {
            path,
            text,
            written_in,
            test_attributes: Vec::new(),
            no_crate_inject: false,
        }
    }

    fn add_options(&mut self, options: &TestOptions) {
        self.test_attributes
            .extend(options.attributes.iter().cloned());
        self.no_crate_inject |= options.no_crate_inject;
    }
}

/// Most docs hold no code, and need no place.
fn may_hold_code(fragments: &[Fragment]) -> bool {
    let signs = ["```", "~~~", "    ", "\t", "doctest:"];
    fragments
        .iter()
        .any(|fragment| signs.iter().any(|sign| fragment.text.contains(sign)))
}

/// The compiler has read each of these files, so one that is not Rust was included as text, and
/// holds no attributes. Sources only give docs their places: the docs themselves come from the expansion.
fn source(file: &Arc<SourceFile>) -> Source {
    let text = MappedText::of_file(file);
    let scan = if crate::text::paths::is_markdown(&file.path) {
        Scan::default()
    } else {
        scan::scan(text.as_str(), Form::Written).unwrap_or_default()
    };
    Source {
        file: file.clone(),
        text,
        scan,
    }
}

/// The docs in a crate's expansion. `files` are those it came from, its root first.
pub fn of_expansion(
    expanded: &str,
    files: &[Arc<SourceFile>],
    is_off: locate::IsOff,
) -> Result<Vec<ItemDocs>, String> {
    let (scan, sources) = rayon::join(
        || scan::scan(expanded, Form::Expanded),
        || files.par_iter().map(source).collect::<Vec<_>>(),
    );
    let (scan, root) = (scan?, files.first().ok_or("it names no source file")?);
    let mut locator = Locator::new(&sources, is_off);
    let mut found = Vec::new();
    for (index, item) in scan.items.iter().enumerate() {
        if let Some(computed) = item.attributes.computed.first() {
            return Err(format!(
                "`#[doc = {}]` is not expanded",
                &expanded[computed.range.clone()]
            ));
        }
        let fragments = &item.attributes.fragments;
        if !may_hold_code(fragments) {
            continue;
        }
        let texts = placed(&mut locator, &scan.path(index), fragments, root);
        let first = texts.iter().find_map(MappedText::first_position);
        let written_in = written_in(first.as_ref().map_or(root, |at| &at.file), &sources);
        let text = join::join(
            fragments
                .iter()
                .map(|fragment| fragment.style)
                .zip(texts)
                .collect(),
        );
        let mut docs = ItemDocs::new(&scan, index, text, written_in);
        for around in scan.lineage(index) {
            for options in &around.attributes.test_options {
                docs.add_options(options);
            }
        }
        found.push(docs);
    }
    Ok(found)
}

/// The text of each fragment, at the best place that can be found for it.
fn placed(
    locator: &mut Locator,
    path: &[&str],
    fragments: &[Fragment],
    root: &Arc<SourceFile>,
) -> Vec<MappedText> {
    let mut previous = None;
    let mut texts = Vec::new();
    for (fragment, text) in fragments.iter().zip(locator.locate(path, fragments)) {
        let text = text.unwrap_or_else(|| {
            // A computed line belongs with the line before it, and a computed fence with the macro's call.
            let at = previous
                .clone()
                .filter(|_| !has_fence(&fragment.text))
                .or_else(|| locator.macro_call(path, &fragment.text));
            MappedText::pinned(
                &fragment.text.replace("\r\n", "\n"),
                at.or(previous.clone()).unwrap_or_else(|| root.at(0)),
            )
        });
        previous = text.position(text.len()).or(previous);
        texts.push(text);
    }
    texts
}

/// For an included file, the source that names it.
fn written_in(file: &SourceFile, sources: &[Source]) -> PathBuf {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let is_included = !crate::text::paths::has_extension(&file.path, &["rs"]);
    let includer = || {
        sources
            .iter()
            .find(|source| source.file.text.contains(&format!("{name}\"")))
            .or(sources.first())
    };
    is_included
        .then(includer)
        .flatten()
        .map_or(&file.path, |source| &source.file.path)
        .clone()
}
