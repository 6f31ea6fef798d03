//! Chooses the project's files that are copied into a run's scratch folder.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use dtrun_document::markdown::Block;

use super::AnalyzedDocument;
use crate::plan::program::Part;

/// A literal that names a folder with more files than this is taken to be a coincidence.
const MOST_IN_NAMED_FOLDER: usize = 1000;

/// Each copy's path in the scratch folder, with the file that it copies.
pub(crate) type Staged = BTreeMap<PathBuf, PathBuf>;

/// Where a block's relative paths start: where `cargo test` runs it, else beside its document.
fn bases<'a>(material: &'a AnalyzedDocument, block: &'a Block) -> impl Iterator<Item = &'a Path> {
    [
        Some(material.package_context.folder.as_path()),
        block.fence.at.file.path.parent(),
    ]
    .into_iter()
    .flatten()
}

/// The visible files at or below a relative path.
fn named(material: &AnalyzedDocument, base: &Path, name: &str) -> Vec<(PathBuf, PathBuf)> {
    let relative: PathBuf = Path::new(name)
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    let stays_inside = relative
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if !stays_inside || relative.as_os_str().is_empty() || !base.join(&relative).exists() {
        return Vec::new();
    }
    let files = material
        .package_context
        .checkout
        .visible_below(&base.join(relative));
    files
        .filter_map(|file| Some((file.strip_prefix(base).ok()?.to_owned(), file.to_owned())))
        .collect()
}

fn matching(material: &AnalyzedDocument, base: &Path, pattern: &str) -> Vec<(PathBuf, PathBuf)> {
    if !pattern.contains(['*', '?', '[', '{']) {
        return named(material, base, pattern);
    }
    let Ok(glob) = crate::files::glob(pattern) else {
        return Vec::new();
    };
    let files = material
        .package_context
        .checkout
        .visible_below(base)
        .filter_map(|file| Some((file.strip_prefix(base).ok()?, file)));
    files
        .filter(|(relative, _)| glob.is_match(relative))
        .map(|(relative, file)| (relative.to_owned(), file.to_owned()))
        .collect()
}

/// The files that an entry of `files=` lists.
pub(super) fn listed(
    material: &AnalyzedDocument,
    block: &Block,
    pattern: &str,
) -> Vec<(PathBuf, PathBuf)> {
    bases(material, block)
        .map(|base| matching(material, base, pattern))
        .find(|files| !files.is_empty())
        .unwrap_or_default()
}

pub(super) fn staged(material: &AnalyzedDocument, parts: &[Part], subject: &Block) -> Staged {
    let settings = material.settings;
    let mut staged: Staged = settings
        .files
        .iter()
        .flat_map(|pattern| matching(material, &settings.root, pattern))
        .collect();
    for part in parts {
        let block = part.block.map_or(subject, |(_, block)| block);
        staged.extend(
            block
                .directives
                .files
                .iter()
                .flatten()
                .flat_map(|name| listed(material, block, &name.text)),
        );
        for literal in part
            .snippets
            .iter()
            .flat_map(|snippet| &snippet.shape.mentions.strings)
        {
            let files = bases(material, block)
                .map(|base| named(material, base, literal))
                .find(|files| !files.is_empty());
            staged.extend(
                files
                    .filter(|files| files.len() <= MOST_IN_NAMED_FOLDER)
                    .into_iter()
                    .flatten(),
            );
        }
    }
    staged
}
