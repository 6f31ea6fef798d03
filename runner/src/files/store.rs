//! The cache's folder, a [`Store`]: checksummed files, each replaced whole.
//!
//! The cache is disposable, so a file that cannot be read is a miss, and one that cannot be
//! written is let go.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Digest, DigestBuilder};

/// The extension of the files that hold entries.
pub(super) const ENTRY_EXTENSION: &str = "dtrun-cache";
/// The extension of a file that is still being written.
const UNFINISHED_EXTENSION: &str = "dtrun-unfinished";
/// An unfinished file that is older than this was left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_mins(1);
/// Past this, the files that were written longest ago are removed.
const MOST_BYTES: u64 = 256 << 20;
/// Even the smallest file takes this much of the disk.
const BLOCK_BYTES: u64 = 4096;
const CHECKSUM_BYTES: usize = 32;

/// A cache, by its folder. Each entry is one file: a checksum, and then JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Store(pub(crate) PathBuf);

/// A file of the cache, as pruning sees it. These sort from the newest to the oldest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct StoredFile {
    age: Duration,
    bytes: u64,
    path: PathBuf,
}

impl Store {
    fn path(&self, name: Digest) -> PathBuf {
        let hex = String::from(name);
        self.0.join(format!("{}.{ENTRY_EXTENSION}", &hex[..32]))
    }

    /// `None` if there is no such entry, or it is damaged, or it is not a `T`.
    pub(crate) fn read<T: DeserializeOwned>(&self, name: Digest) -> Option<T> {
        let bytes = fs::read(self.path(name)).ok()?;
        let (sum, body) = bytes.split_at_checked(CHECKSUM_BYTES)?;
        if sum != checksum(name, body).as_ref() {
            return None;
        }
        serde_json::from_slice(body).ok()
    }

    pub(crate) fn write(&self, name: Digest, value: &impl Serialize) {
        if let Err(error) = self.try_write(name, value) {
            tracing::debug!(
                "cannot write to the cache in `{}`: {error}",
                self.0.display()
            );
        }
    }

    /// The file gets its name only once it is whole, so another run never reads half of it.
    fn try_write(&self, name: Digest, value: &impl Serialize) -> io::Result<()> {
        let body = serde_json::to_vec(value)?;
        fs::create_dir_all(&self.0)?;
        let mut file = tempfile::Builder::new()
            .suffix(&format!(".{UNFINISHED_EXTENSION}"))
            .tempfile_in(&self.0)?;
        file.write_all(&[checksum(name, &body).as_ref(), &body].concat())?;
        file.persist(self.path(name))?;
        Ok(())
    }

    /// The folder may be one that the user also keeps other things in.
    fn own_files(&self) -> Vec<PathBuf> {
        let Ok(entries) = fs::read_dir(&self.0) else {
            return Vec::new();
        };
        let mut files = Vec::new();
        for entry in entries.flatten() {
            let path = entry.path();
            if has_extension(&path, ENTRY_EXTENSION) || has_extension(&path, UNFINISHED_EXTENSION) {
                files.push(path);
            }
        }
        files
    }

    /// Keeps the folder within its size, and removes what killed runs left half written.
    pub(crate) fn prune(&self) {
        self.prune_to(MOST_BYTES);
    }

    fn prune_to(&self, most_bytes: u64) {
        let mut files: Vec<_> = self
            .own_files()
            .into_iter()
            .filter_map(StoredFile::at)
            .collect();
        files.sort();
        let mut total = 0;
        for file in files {
            total += file.bytes.max(BLOCK_BYTES);
            if total > most_bytes || file.is_abandoned() {
                let _ = fs::remove_file(file.path);
            }
        }
    }

    /// Removes every entry, and gives how many files there were.
    pub(crate) fn clear(&self) -> io::Result<usize> {
        let files = self.own_files();
        for path in &files {
            // Another run may have removed it first.
            if let Err(error) = fs::remove_file(path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(files.len())
    }
}

impl StoredFile {
    /// `None` if the file has gone since it was listed.
    fn at(path: PathBuf) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            age: metadata.modified().ok()?.elapsed().unwrap_or_default(),
            bytes: metadata.len(),
            path,
        })
    }

    fn is_abandoned(&self) -> bool {
        has_extension(&self.path, UNFINISHED_EXTENSION) && self.age > ABANDONED_AFTER
    }
}

/// The name is covered too, so a file that is put under another entry's name is a miss.
fn checksum(name: Digest, body: &[u8]) -> Digest {
    DigestBuilder::new().add(name).add(body).finish()
}

/// The letters' case counts here, since these files are removed.
fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(extension.as_ref())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    /// Makes a file look this many hours old. It is created if it is missing.
    fn age(path: &Path, hours: u64) {
        let file = fs::File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(hours))
            .unwrap();
    }

    #[test]
    fn a_cut_or_altered_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store(folder.path().into());
        let name = Digest::of("a");
        store.write(name, &[10, 20]);
        assert_eq!(store.read(name), Some([10, 20]));
        let whole = fs::read(store.path(name)).unwrap();
        for at in 0..whole.len() {
            let mut altered = whole.clone();
            altered[at] ^= 1;
            for damaged in [&whole[..at], &altered] {
                fs::write(store.path(name), damaged).unwrap();
                assert_eq!(store.read::<[u8; 2]>(name), None);
            }
        }
    }

    #[test]
    fn pruning_drops_the_oldest_and_leaves_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store(folder.path().into());
        for hours in 1..=3u8 {
            store.write(Digest::of([hours]), &hours);
            age(&store.path(Digest::of([hours])), hours.into());
        }
        age(
            &folder.path().join(format!("killed.{UNFINISHED_EXTENSION}")),
            9,
        );
        age(&folder.path().join("notes.txt"), 9);
        store.prune_to(2 * BLOCK_BYTES);
        assert_eq!(
            [1, 2, 3].map(|hours| store.read::<u8>(Digest::of([hours]))),
            [Some(1), Some(2), None]
        );
        assert_eq!(store.clear().unwrap(), 2);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
