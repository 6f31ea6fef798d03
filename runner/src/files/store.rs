//! The cache's folder: checksummed files, each replaced whole.
//!
//! The cache is disposable, so a file that cannot be read is a miss, and one that cannot be
//! written is let go.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Digest, DigestBuilder};

const SUFFIX: &str = ".dtrun-cache";
const UNFINISHED: &str = ".dtrun-unfinished";
/// Past this, the files that were written longest ago are removed.
const MOST_BYTES: u64 = 256 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Store(pub(crate) PathBuf);

fn checksum(name: Digest, body: &[u8]) -> Digest {
    DigestBuilder::new().add(name).add(body).finish()
}

impl Store {
    fn path(&self, name: Digest) -> PathBuf {
        self.0
            .join(format!("{}{SUFFIX}", &String::from(name)[..32]))
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, name: Digest) -> Option<T> {
        let bytes = fs::read(self.path(name)).ok()?;
        let (sum, body) = bytes.split_at_checked(32)?;
        (sum == checksum(name, body).as_ref()).then(|| serde_json::from_slice(body).ok())?
    }

    pub(crate) fn write(&self, name: Digest, value: &impl Serialize) {
        let write = || -> io::Result<()> {
            let body = serde_json::to_vec(value)?;
            fs::create_dir_all(&self.0)?;
            let mut file = tempfile::Builder::new()
                .suffix(UNFINISHED)
                .tempfile_in(&self.0)?;
            file.write_all(&[checksum(name, &body).as_ref(), &body].concat())?;
            file.persist(self.path(name))?;
            Ok(())
        };
        let _ = write();
    }

    /// The folder may be one that the user also keeps other things in.
    fn own_files(&self) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        paths.filter(|path| has_suffix(path, SUFFIX) || has_suffix(path, UNFINISHED))
    }

    /// Keeps the folder within its size, and removes what killed runs left half written.
    pub(crate) fn prune(&self) {
        self.prune_to(MOST_BYTES);
    }

    fn prune_to(&self, most_bytes: u64) {
        let describe = |path: PathBuf| {
            let metadata = path.metadata().ok()?;
            Some((
                SystemTime::now()
                    .duration_since(metadata.modified().ok()?)
                    .unwrap_or_default(),
                metadata.len(),
                path,
            ))
        };
        let mut files: Vec<_> = self.own_files().filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (age, bytes, path) in files {
            total += bytes.max(4096);
            if total > most_bytes || has_suffix(&path, UNFINISHED) && age > Duration::from_mins(1) {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Removes every entry, and gives how many files there were.
    pub(crate) fn clear(&self) -> io::Result<usize> {
        let remove = |path| {
            fs::remove_file(path).or_else(|e| {
                if e.kind() == io::ErrorKind::NotFound {
                    Ok(())
                } else {
                    Err(e)
                }
            })
        };
        self.own_files()
            .try_fold(0, |count, path| remove(path).map(|()| count + 1))
    }
}

fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .ends_with(suffix.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_or_altered_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let (store, name) = (Store(folder.path().into()), Digest::of("a"));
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
        let age = |path: &Path, hours| {
            fs::File::options()
                .append(true)
                .create(true)
                .open(path)
                .unwrap()
                .set_modified(SystemTime::now() - Duration::from_hours(hours))
                .unwrap();
        };
        for hours in 1..=3u8 {
            store.write(Digest::of([hours]), &hours);
            age(&store.path(Digest::of([hours])), hours.into());
        }
        age(&folder.path().join(format!("killed{UNFINISHED}")), 9);
        age(&folder.path().join("notes.txt"), 9);
        store.prune_to(2 * 4096);
        assert_eq!(
            [1, 2, 3].map(|hours| store.read::<u8>(Digest::of([hours]))),
            [Some(1), Some(2), None]
        );
        assert_eq!(store.clear().unwrap(), 2);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
