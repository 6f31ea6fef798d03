//! Measures a folder, since no kernel offers a quota to an unprivileged user.

use std::{fs, io, path::Path};

/// Even an empty file or folder takes an inode, and a flood of them fills a disk too.
const SMALLEST_ENTRY: u64 = 4096;

/// Whether `folder` holds `limit` bytes or more. Links are not followed.
pub(crate) fn exceeds(folder: &Path, limit: u64) -> bool {
    let mut used = 0u64;
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                continue;
            }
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
