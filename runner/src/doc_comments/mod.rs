//! Collects a library's doc comments as the compiler sees them on one platform, with true places.

mod header;
mod join;
mod locate;
mod scan;
mod stored;

use std::{path::PathBuf, sync::Arc};

use rayon::prelude::*;
pub(crate) use stored::Stored;

use self::{
    locate::{Locator, Source},
    scan::{Item, Scan},
};
use crate::text::{MappedText, SourceFile};

/// The docs of one item.
#[derive(Debug, Clone)]
pub(crate) struct ItemDocs {
    /// Its path from the crate's root; empty for the root itself.
    pub(crate) path: String,
    pub(crate) text: MappedText,
    /// The source file that its attributes are in.
    pub(crate) written_in: PathBuf,
    pub(crate) test_attributes: Vec<String>,
    pub(crate) no_crate_inject: bool,
}

/// Most docs hold no code, and need no place.
fn may_hold_code(item: &Item) -> bool {
    let signs = ["```", "~~~", "    ", "\t", "doctest:"];
    item.fragments.iter().any(|fragment| signs.iter().any(|sign| fragment.text.contains(sign)))
}

/// A file that is not Rust was included as text, and holds no attributes.
fn source(file: &Arc<SourceFile>) -> Source {
    let text = MappedText::of_file(file);
    let is_rust = !crate::project::paths::is_markdown(&file.path);
    let scan = is_rust.then(|| scan::scan(text.as_str(), true).ok()).flatten().unwrap_or_default();
    Source { file: file.clone(), text, scan }
}

fn item_docs(scan: &Scan, index: usize, texts: Vec<MappedText>, written_in: PathBuf) -> ItemDocs {
    let lineage = scan.lineage(index);
    ItemDocs {
        path: scan.path(index).join("::"),
        text: join::join(
            scan.items[index].fragments.iter().map(|fragment| fragment.style).zip(texts).collect(),
        ),
        written_in,
        test_attributes: lineage.iter().flat_map(|item| item.test_attributes.clone()).collect(),
        no_crate_inject: lineage.iter().any(|item| item.no_crate_inject),
    }
}

/// The docs in a crate's expansion. `files` are those it came from, its root first.
pub(crate) fn of_expansion(
    expanded: &str,
    files: &[Arc<SourceFile>],
    is_off: locate::IsOff,
) -> Result<Vec<ItemDocs>, String> {
    let (scan, sources) =
        rayon::join(|| scan::scan(expanded, false), || files.par_iter().map(source).collect::<Vec<_>>());
    let (scan, root) = (scan?, files.first().ok_or("it names no source file")?);
    let mut locator = Locator::new(&sources, is_off);
    let documented = (0..scan.items.len()).filter(|&index| may_hold_code(&scan.items[index]));
    let docs = documented.map(|index| {
        let (path, fragments) = (scan.path(index), &scan.items[index].fragments);
        let located = locator.locate(&path, fragments);
        let mut previous = None;
        let mut texts = Vec::new();
        for (fragment, text) in fragments.iter().zip(located) {
            let text = text.unwrap_or_else(|| {
                // A computed line belongs with the line before it, and a computed fence with the macro's call.

                let at = previous
                    .clone()
                    .filter(|_| !fragment.has_fence())
                    .or_else(|| locator.macro_call(&path, &fragment.text));
                MappedText::pinned(
                    &fragment.text.replace("\r\n", "\n"),
                    at.or(previous.clone()).unwrap_or_else(|| root.at(0)),
                )
            });
            previous = text.position(text.len()).or(previous);
            texts.push(text);
        }
        let first =
            texts.iter().find_map(MappedText::first_position).map_or_else(|| root.clone(), |at| at.file);
        item_docs(&scan, index, texts, written_in(&first, &sources))
    });
    Ok(docs.collect())
}

/// For an included file, the source that names it.
fn written_in(file: &SourceFile, sources: &[Source]) -> PathBuf {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let is_included = !crate::project::paths::has_extension(&file.path, &["rs"]);
    let includer =
        || sources.iter().find(|source| source.file.text.contains(&format!("{name}\""))).or(sources.first());
    is_included.then(includer).flatten().map_or(&file.path, |source| &source.file.path).clone()
}

/// The docs of one file as it is written, for a file that is not part of a library.
pub(crate) fn of_file(file: &Arc<SourceFile>) -> Result<Vec<ItemDocs>, String> {
    let text = MappedText::of_file(file);
    let source = Source { file: file.clone(), scan: scan::scan(text.as_str(), false)?, text };
    let documented = source.scan.items.iter().enumerate().filter(|(_, item)| may_hold_code(item));
    let docs = documented.map(|(index, item)| {
        item_docs(
            &source.scan,
            index,
            item.fragments.iter().map(|fragment| source.mapped(fragment)).collect(),
            file.path.clone(),
        )
    });
    Ok(docs.collect())
}
