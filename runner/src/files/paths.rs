//! Small questions about paths. Those that need no look at the disk come from the `document` crate.

use std::{io, path::Path};

pub(crate) use dtrun_document::text::paths::{
    folder_of, has_extension, is_hidden_name, is_markdown, is_rust, normalized, relative,
};

/// Whether anything has this name. A link that leads nowhere counts, so that reading it is an error
/// and it is not taken for a file that was never there.
pub(crate) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether an error only says that there is no such file.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// The nearest folder, from `start` upwards, that holds `name`.
pub(crate) fn above<'p>(start: &'p Path, name: &str) -> Option<&'p Path> {
    start
        .ancestors()
        .find(|folder| is_present(&folder.join(name)))
}
