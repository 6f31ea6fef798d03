//! Changes fences, and keeps every other byte of their files. [`draft`] is the entry point.
//!
//! No edit is trusted. The new text is read again, and must have just the fences that were meant.

mod lines;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
    sync::Arc,
};

pub use self::lines::is_body_in_one_piece;
use crate::{
    markdown::{Fence, scan},
    rust::doc_comments,
    text::{Location, MappedText, Problem, SourceFile, paths},
};

/// What a fence should become.
#[derive(Debug, Clone)]
pub struct Rewrite {
    /// The fence as it was read.
    pub fence: Fence,
    /// What is to be different.
    pub change: Change,
}

/// New text for one part of a fence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// The whole info string.
    Info(String),
    /// All the lines inside, without the marks of the lists, quotes and comments around them.
    Body(String),
}

/// What became of some rewrites.
#[derive(Debug, Default)]
pub struct Applied {
    /// The fences that are changed.
    pub done: Vec<ChangedFence>,
    /// The fences that could not be rewritten safely.
    pub refused: Vec<Problem>,
}

/// A rewrite that went into a draft.
#[derive(Debug)]
pub struct ChangedFence {
    /// Its opening, in the file as it was read.
    pub location: Location,
    /// What is different now.
    pub change: Change,
}

/// A file's new text, which has not been written yet.
pub struct Draft {
    /// The file as it was read.
    pub file: Arc<SourceFile>,
    /// All that it should hold.
    pub text: String,
}

/// The rewrites that are asked of one file, by the offset of their fence. No list is empty.
type RewritesByFence<'a> = BTreeMap<usize, Vec<&'a Rewrite>>;

/// The new text of each file that these rewrites change, and what became of each rewrite.
pub fn draft(rewrites: &[Rewrite]) -> (Vec<Draft>, Applied) {
    let mut by_file: BTreeMap<&Path, RewritesByFence> = BTreeMap::new();
    for rewrite in rewrites {
        let at = &rewrite.fence.at;
        let by_fence = by_file.entry(&at.file.path).or_default();
        by_fence.entry(at.offset).or_default().push(rewrite);
    }
    let mut drafts = Vec::new();
    let mut applied = Applied::default();
    for by_fence in by_file.values() {
        drafts.extend(draft_file(by_fence, &mut applied));
    }
    (drafts, applied)
}

/// The draft of one file, unless none of its rewrites can be made.
fn draft_file(by_fence: &RewritesByFence, applied: &mut Applied) -> Option<Draft> {
    let file = &by_fence.values().next()?[0].fence.at.file;
    let mut candidates = Vec::new();
    for rewrites in by_fence.values() {
        // One fence of a macro's, or of a shared file, can be reached with two different results.
        let first = rewrites[0];
        let all_agree = rewrites.iter().all(|other| other.change == first.change);
        if all_agree && lines::is_in_one_piece(first) {
            candidates.push(first);
        }
    }

    let original = Original {
        file,
        fences: fences_of(file),
    };
    let safe = original.safe_among(&candidates);
    let mut draft = None;
    let mut changed = HashSet::new();
    // Rewrites that are safe in halves might not be safe together.
    if !safe.is_empty()
        && let Some(text) = original.rewritten(&safe)
    {
        let file = file.clone();
        draft = Some(Draft { file, text });
        for rewrite in safe {
            changed.insert(rewrite.fence.at.offset);
        }
    }

    for (offset, rewrites) in by_fence {
        let at = rewrites[0].fence.at.rest_of_line();
        if changed.contains(offset) {
            applied.done.push(ChangedFence {
                location: at,
                change: rewrites[0].change.clone(),
            });
        } else {
            applied.refused.push(Problem::warning(
                at,
                "this block cannot be rewritten without changing more than was asked; edit it by hand",
            ));
        }
    }
    draft
}

/// The fences that can be edited. A file that cannot be read has none, so every change to it is refused.
fn fences_of(file: &Arc<SourceFile>) -> Vec<Fence> {
    if !paths::is_rust(&file.path) {
        return scan::all_fences(&MappedText::of_file(file));
    }
    let texts = doc_comments::editable_texts(file).unwrap_or_default();
    texts.iter().flat_map(scan::all_fences).collect()
}

/// A file before any change.
struct Original<'a> {
    file: &'a Arc<SourceFile>,
    fences: Vec<Fence>,
}

impl Original<'_> {
    /// Those of the rewrites that are safe, found by halving.
    fn safe_among<'r>(&self, rewrites: &[&'r Rewrite]) -> Vec<&'r Rewrite> {
        if self.rewritten(rewrites).is_some() {
            return rewrites.to_vec();
        }
        if rewrites.len() <= 1 {
            return Vec::new();
        }
        let (first_half, second_half) = rewrites.split_at(rewrites.len().div_ceil(2));
        let mut safe = self.safe_among(first_half);
        safe.extend(self.safe_among(second_half));
        safe
    }

    /// The text with these changes, if reading it again finds them and no others.
    fn rewritten(&self, rewrites: &[&Rewrite]) -> Option<String> {
        let text = lines::apply(self.file, rewrites)?;
        let new_file = SourceFile::new(
            self.file.path.clone(),
            self.file.shown.clone(),
            text.clone(),
        );
        let new_fences = fences_of(&new_file);
        if new_fences.len() != self.fences.len() {
            return None;
        }

        let mut changes = HashMap::new();
        for rewrite in rewrites {
            changes.insert(rewrite.fence.at.offset, &rewrite.change);
        }
        let mut changes_found = 0;
        for (old, new) in self.fences.iter().zip(&new_fences) {
            let change = changes.get(&old.at.offset).copied();
            if !is_as_intended(old, change, new) {
                return None;
            }
            if change.is_some() {
                changes_found += 1;
            }
        }
        if changes_found == changes.len() {
            Some(text)
        } else {
            None
        }
    }
}

/// Whether `new` is `old` with just this change.
fn is_as_intended(old: &Fence, change: Option<&Change>, new: &Fence) -> bool {
    let mut info = old.info.as_ref().map(MappedText::as_str);
    let mut body = old.body.as_str();
    match change {
        Some(Change::Info(changed)) => info = Some(changed),
        Some(Change::Body(changed)) => body = changed,
        None => {}
    }
    new.info.as_ref().map(MappedText::as_str) == info && new.body.as_str() == body
}
