//! The anchors of the pages that links lead to. Each page is read once in a run.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use dtrun_document::text::{did_you_mean, near_miss};

use super::{Outcome, target::Target};
use crate::Error;

pub(super) type Anchors = HashSet<String>;

/// Whose anchors they are. A book is named by its folder, since two may share their chapters.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    File(PathBuf),
    BookPage {
        book: PathBuf,
        page: PathBuf,
    },
    /// The template around each of a book's pages.
    BookTheme(PathBuf),
    /// The rules that a book's chapters name.
    BookRules(PathBuf),
}

/// The anchors, or why they could not be read.
type Reading = Result<Arc<Anchors>, String>;

#[derive(Default)]
pub(super) struct AnchorCache {
    readings: Mutex<HashMap<Owner, Arc<OnceLock<Reading>>>>,
}

impl AnchorCache {
    pub(super) fn get(
        &self,
        owner: Owner,
        read: impl FnOnce() -> Result<Anchors, Error>,
    ) -> Reading {
        // The lock is given back before the reading, so that other pages can be read meanwhile.
        let entry = self
            .readings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(owner)
            .or_default()
            .clone();
        entry
            .get_or_init(|| read().map(Arc::new).map_err(|error| error.to_string()))
            .clone()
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
