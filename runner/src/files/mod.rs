//! The disk, as every stage may see it: a [`Checkout`] and its visible files, and the cache's [`Store`].

mod checkout;
mod digest;
mod git_index;
mod globs;
pub(crate) mod paths;
mod store;
mod walk;

use std::{path::Path, time::SystemTime};

pub(crate) use self::{
    checkout::{Checkout, root_of},
    digest::{Digest, DigestBuilder},
    globs::{Globs, glob},
    store::Store,
    walk::{Hidden, Listed, Listing, Unreadable, Walker},
};

/// Whether a file may have changed since `time`, and so between two readings of it.
pub(crate) fn changed_since(file: &Path, time: SystemTime) -> bool {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.map_or(true, |modified| {
        modified >= time && modified <= SystemTime::now()
    })
}
