//! Changes fences, and keeps every other byte of their files. [`draft`] is the entry point.

mod lines;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use crate::{
    markdown::{Fence, scan},
    rust::doc_comments,
    text::{Location, MappedText, Problem, SourceFile, paths},
};

pub use self::lines::is_body_in_one_piece;

/// What a fence should become.
#[derive(Debug, Clone)]
pub struct Rewrite {
    pub fence: Fence,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Info(String),
    Body(String),
}

#[derive(Debug, Default)]
pub struct Applied {
    pub done: Vec<(Location, Change)>,
    /// The fences that could not be rewritten safely.
    pub refused: Vec<Problem>,
}

/// A file's new text, and what went into it.
pub struct Draft {
    pub file: Arc<SourceFile>,
    pub text: String,
}

/// The fences that can be edited. A file that cannot be read has none, so every change to it is refused.
fn fences_of(file: &Arc<SourceFile>) -> Vec<Fence> {
    if !paths::has_extension(&file.path, &["rs"]) {
        return scan::all_fences(&MappedText::of_file(file));
    }
    doc_comments::editable_texts(file)
        .unwrap_or_default()
        .iter()
        .flat_map(scan::all_fences)
        .collect()
}

/// The file with these changes, if reading it again finds them and no others.
fn checked(file: &Arc<SourceFile>, before: &[Fence], rewrites: &[&Rewrite]) -> Option<String> {
    let text = lines::apply(file, rewrites)?;
    let changes: HashMap<_, _> = rewrites
        .iter()
        .map(|rewrite| (rewrite.fence.at.offset, &rewrite.change))
        .collect();
    let parts = |fence: &Fence| {
        (
            fence.info.as_ref().map(|info| info.as_str().to_owned()),
            fence.body.as_str().to_owned(),
        )
    };
    let intended = before.iter().map(
        |fence| match (changes.get(&fence.at.offset), parts(fence)) {
            (Some(Change::Info(info)), (_, body)) => (Some(info.clone()), body),
            (Some(Change::Body(body)), (info, _)) => (info, body.clone()),
            (None, same) => same,
        },
    );
    let after = fences_of(&SourceFile::new(
        file.path.clone(),
        file.shown.clone(),
        text.clone(),
    ));
    let all_found = before
        .iter()
        .filter(|fence| changes.contains_key(&fence.at.offset))
        .count()
        == changes.len();
    (all_found && intended.eq(after.iter().map(parts))).then_some(text)
}

/// Those of the rewrites that are safe, found by halving.
fn safe<'r>(
    file: &Arc<SourceFile>,
    before: &[Fence],
    rewrites: &[&'r Rewrite],
) -> Vec<&'r Rewrite> {
    match rewrites {
        _ if checked(file, before, rewrites).is_some() => rewrites.to_vec(),
        [] | [_] => Vec::new(),
        _ => rewrites
            .chunks(rewrites.len().div_ceil(2))
            .flat_map(|half| safe(file, before, half))
            .collect(),
    }
}

pub fn draft(rewrites: &[Rewrite]) -> (Vec<Draft>, Applied) {
    let mut by_file: BTreeMap<_, BTreeMap<usize, Vec<&Rewrite>>> = BTreeMap::new();
    for rewrite in rewrites {
        by_file
            .entry(&rewrite.fence.at.file.path)
            .or_default()
            .entry(rewrite.fence.at.offset)
            .or_default()
            .push(rewrite);
    }
    let (mut drafts, mut applied) = (Vec::new(), Applied::default());
    for fences in by_file.into_values() {
        // One fence of a macro's, or of a shared file, can be reached with two different results.
        let agreed = fences
            .values()
            .filter(|same| same.iter().all(|other| other.change == same[0].change))
            .map(|same| same[0]);
        let Some(file) = fences.values().next().map(|same| &same[0].fence.at.file) else {
            continue;
        };
        let before = fences_of(file);
        let kept = safe(
            file,
            &before,
            &agreed
                .filter(|rewrite| lines::is_in_one_piece(rewrite))
                .collect::<Vec<_>>(),
        );
        let text = checked(file, &before, &kept).filter(|_| !kept.is_empty());
        let kept: std::collections::HashSet<_> = kept
            .iter()
            .filter(|_| text.is_some())
            .map(|rewrite| rewrite.fence.at.offset)
            .collect();
        for (offset, same) in &fences {
            let at = same[0].fence.at.rest_of_line();
            if kept.contains(offset) {
                applied.done.push((at, same[0].change.clone()));
            } else {
                applied.refused.push(Problem::warning(
                    at,
                    "this block cannot be rewritten without changing more than was asked; edit it by hand",
                ));
            }
        }
        drafts.extend(text.map(|text| Draft {
            file: file.clone(),
            text,
        }));
    }
    (drafts, applied)
}
