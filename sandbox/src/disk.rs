//! Measures a folder, since no kernel offers a quota to an unprivileged user.
//! [`is_full`] is the entry point.

use std::{fs, io, path::Path};

/// Even an empty file or folder takes an inode, and a flood of them fills a disk too.
const SMALLEST_ENTRY: u64 = 4096;

/// Whether a program's scratch folder, if it has one, holds `limit` bytes or more. Links are not
/// followed.
pub(crate) fn is_full(scratch: Option<&Path>, limit: u64) -> bool {
    let Some(scratch) = scratch else {
        return false;
    };
    let mut used = 0u64;
    let mut pending = vec![scratch.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) if has_vanished(&error) => continue,
            // A folder that is unreadable, or nested too deep to name, could hide anything.
            Err(_) => return true,
        };
        for entry in entries.flatten() {
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            used = used.saturating_add(metadata.len().max(SMALLEST_ENTRY));
            if used >= limit {
                return true;
            }
            if metadata.is_dir() {
                pending.push(entry.path());
            }
        }
    }
    false
}

/// The program is still running, so it can remove or replace a folder while that is measured.
fn has_vanished(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}
