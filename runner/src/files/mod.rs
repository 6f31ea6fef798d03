//! The disk, as every stage may see it: a [`Checkout`] and its visible files, and the cache's [`Store`].

mod checkout;
mod digest;
mod git_index;
mod globs;
mod listing;
pub(crate) mod paths;
mod root;
mod store;
mod visible;
mod walk;

use std::{path::Path, time::SystemTime};

pub(crate) use self::{
    checkout::Checkout,
    digest::{Digest, DigestBuilder},
    globs::{Globs, glob},
    listing::{Listed, Listing, Unreadable},
    root::{DEFAULT_SUMMARY, is_book_without_settings, root_of},
    store::Store,
};
// Outside this module, only `--watch` walks a folder.
#[cfg(feature = "cli")]
pub(crate) use self::walk::{Hidden, Walker};

/// Whether a file may have changed since `time`, and so between two readings of it.
pub(crate) fn changed_since(file: &Path, time: SystemTime) -> bool {
    let Ok(metadata) = file.metadata() else {
        return true;
    };
    let Ok(modified) = metadata.modified() else {
        return true;
    };
    // A time in the future comes from a wrong clock, and not from an edit during the run.
    modified >= time && modified <= SystemTime::now()
}
