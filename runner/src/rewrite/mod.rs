//! Changes documents: `fmt`, `--bless` and `adopt`. Each says what a fence should become, and
//! [`apply`] makes it so, keeping every other byte of the file.

pub(crate) mod adopt;
pub(crate) mod bless;
mod edits;
pub(crate) mod format;

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Write},
    sync::Arc,
};

use crate::{
    Error, Location, Problem, doc_comments,
    document::{Fence, markdown},
    project::paths,
    text::{MappedText, SourceFile},
};

/// What a fence should become.
#[derive(Debug, Clone)]
pub(crate) struct Rewrite {
    pub(crate) fence: Fence,
    pub(crate) change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Change {
    Info(String),
    Body(String),
}

/// What a command would change, and why it leaves some blocks that are wrong as they are.
#[derive(Debug, Default)]
pub(crate) struct Proposal {
    pub(crate) rewrites: Vec<Rewrite>,
    pub(crate) left: Vec<Problem>,
}

impl Proposal {
    pub(crate) fn append(&mut self, mut other: Self) {
        self.rewrites.append(&mut other.rewrites);
        self.left.append(&mut other.left);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Applied {
    pub(crate) done: Vec<(Location, Change)>,
    /// The fences that could not be rewritten safely.
    pub(crate) refused: Vec<Problem>,
}

/// A file's new text, and what went into it.
struct Draft {
    file: Arc<SourceFile>,
    text: String,
}

/// The fences that can be edited. A file that cannot be read has none, so every change to it is refused.
fn fences_of(file: &Arc<SourceFile>) -> Vec<Fence> {
    if !paths::has_extension(&file.path, &["rs"]) {
        return markdown::all_fences(&MappedText::of_file(file));
    }
    doc_comments::editable_texts(file)
        .unwrap_or_default()
        .iter()
        .flat_map(markdown::all_fences)
        .collect()
}

/// The file with these changes, if reading it again finds them and no others.
fn checked(file: &Arc<SourceFile>, before: &[Fence], rewrites: &[&Rewrite]) -> Option<String> {
    let text = edits::apply(file, rewrites)?;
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

fn draft(rewrites: &[Rewrite]) -> (Vec<Draft>, Applied) {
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
                .filter(|rewrite| edits::is_in_one_piece(rewrite))
                .collect::<Vec<_>>(),
        );
        let text = checked(file, &before, &kept).filter(|_| !kept.is_empty());
        let kept: std::collections::HashSet<_> = kept
            .iter()
            .filter(|_| text.is_some())
            .map(|rewrite| rewrite.fence.at.offset)
            .collect();
        for (offset, same) in &fences {
            let at = same[0].fence.at.location(usize::MAX);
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

/// Rewrites the files, each atomically and with its mode kept.
pub(crate) fn apply(rewrites: &[Rewrite]) -> Result<Applied, Error> {
    let (drafts, applied) = draft(rewrites);
    for Draft { file, text } in drafts {
        let write = || {
            let path = file.path.canonicalize()?;
            if std::fs::read(&path)? != file.text.as_bytes() {
                return Err(io::Error::other("it has changed since dtrun read it"));
            }
            let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            new.write_all(text.as_bytes())?;
            let metadata = path.metadata()?;
            // Only root may keep another's ownership, and only root needs to.
            #[cfg(unix)]
            let _ = {
                use std::os::unix::fs::MetadataExt;
                std::os::unix::fs::fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            };
            new.as_file().set_permissions(metadata.permissions())?;
            new.as_file().sync_all()?;
            new.persist(&path)?;
            Ok(())
        };
        write().map_err(Error::io(&file.shown))?;
    }
    Ok(applied)
}

/// What [`apply`] would do.
pub(crate) fn preview(rewrites: &[Rewrite]) -> Applied {
    draft(rewrites).1
}
