//! The anchors of the pages that links lead to. With an [`AnchorCache`], each page is read once in a run.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use dtrun_document::{
    markdown::links::{Anchors, Target},
    text::{did_you_mean, near_miss},
};
use parking_lot::Mutex;

use super::Outcome;
use crate::Error;

/// Whose anchors they are. A book is named by its folder, since two may share their chapters.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    /// A file of the project, as GitHub shows it.
    File(PathBuf),
    /// A page of a built book, by its path in the site.
    BookPage { book: PathBuf, page: PathBuf },
    /// The template around each of a book's pages.
    BookTheme(PathBuf),
    /// The rules that a book's chapters name.
    BookRules(PathBuf),
}

/// The anchors, or why they could not be read.
pub(super) type Reading = Result<Arc<Anchors>, String>;

/// The anchors that have been read so far, by any thread.
#[derive(Default)]
pub(super) struct AnchorCache {
    readings: Mutex<HashMap<Owner, Arc<OnceLock<Reading>>>>,
}

impl AnchorCache {
    /// The owner's anchors. Only the first to ask calls `read`, and the others wait for it.
    pub(super) fn get(
        &self,
        owner: Owner,
        read: impl FnOnce() -> Result<Anchors, Error>,
    ) -> Reading {
        // The lock is given back before the reading, so that other pages can be read meanwhile.
        let entry = self.readings.lock().entry(owner).or_default().clone();
        let reading = entry.get_or_init(|| match read() {
            Ok(anchors) => Ok(Arc::new(anchors)),
            Err(error) => Err(error.to_string()),
        });
        reading.clone()
    }
}

/// The outcome for an anchor that its page lacks. A suggestion is taken from `known`, if given.
pub(super) fn no_such_anchor(target: &Target, known: Option<&Anchors>) -> Outcome {
    let mut similar = None;
    if let Some(known) = known {
        let mut candidates: Vec<_> = known.iter().map(String::as_str).collect();
        candidates.sort_unstable();
        similar = near_miss(&target.anchor, candidates).map(|anchor| format!("#{anchor}"));
    }
    let place = if target.path.is_empty() {
        String::new()
    } else {
        format!(" in `{}`", target.path)
    };
    Outcome::Dead(format!(
        "no heading `#{}`{place}{}",
        target.anchor,
        did_you_mean(similar)
    ))
}

/// An anchor that cannot be looked for is not known to be there.
pub(super) fn unreadable(target: &Target, why: &str) -> Outcome {
    Outcome::Dead(format!("cannot look for `#{}`: {why}", target.anchor))
}
