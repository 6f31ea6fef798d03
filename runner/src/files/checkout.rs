//! A [`Checkout`]: the project's files, and which of them are visible to documents.
//!
//! A file is visible if it is neither hidden nor ignored by git. dtrun's own reads of a checkout
//! all go through here, under a `cap_std` handle on its root, so no link leads them outside.

use std::{
    collections::HashMap,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use cap_std::fs::Dir;
use dtrun_document::{input_limits::FILE_BYTES, text::SourceFile};
use parking_lot::Mutex;

use super::{
    Digest, Globs,
    listing::Listing,
    paths, store,
    visible::Visible,
    walk::{Hidden, Walker},
};
use crate::Error;

/// The files below one root. What is learnt about them is kept for the rest of the run.
#[derive(Debug)]
pub(crate) struct Checkout {
    /// The git repository, else the workspace or book, else just a folder.
    pub(crate) root: PathBuf,
    /// The caller's working folder, which reported paths are relative to.
    cwd: PathBuf,
    handle: Dir,
    is_marked: bool,
    /// Where the root is just a folder, only what the configuration lists is visible.
    listed_files: OnceLock<ListedFiles>,
    walker: Walker,
    /// The folders that have been walked for sources.
    listings: Mutex<Vec<Arc<Listing>>>,
    visible: OnceLock<Visible>,
    digests: Mutex<HashMap<PathBuf, Digest>>,
    data_stamp: OnceLock<Digest>,
}

/// The `files` of a `dtrun.toml`.
#[derive(Debug)]
struct ListedFiles {
    /// The folder that the globs are relative to.
    base: PathBuf,
    globs: Globs,
}

impl Checkout {
    /// `root` and `is_marked` are what [`root_of`](super::root_of) gives.
    pub(crate) fn open(root: &Path, is_marked: bool, cwd: &Path) -> Result<Self, Error> {
        let handle =
            Dir::open_ambient_dir(root, cap_std::ambient_authority()).map_err(Error::io(root))?;
        Ok(Self {
            root: root.to_owned(),
            cwd: cwd.to_owned(),
            handle,
            is_marked,
            listed_files: OnceLock::new(),
            walker: Walker::default(),
            listings: Mutex::default(),
            visible: OnceLock::new(),
            digests: Mutex::default(),
            data_stamp: OnceLock::new(),
        })
    }

    /// Says which files are visible if the root is just a folder: `globs`, from `base`. Only the
    /// first such list counts.
    pub(crate) fn set_listed_files(&self, base: &Path, globs: &[String]) -> Result<(), Error> {
        if !self.is_marked && !globs.is_empty() {
            let _ = self.listed_files.set(ListedFiles {
                base: base.to_owned(),
                globs: Globs::new(globs)?,
            });
        }
        Ok(())
    }

    /// Whether the root is that of a project, so that a link which leaves it leaves the project.
    pub(crate) fn is_marked(&self) -> bool {
        self.is_marked
    }

    /// A path as reports show it.
    pub(crate) fn shown(&self, path: &Path) -> PathBuf {
        paths::relative(path, &self.cwd)
    }

    /// A listing that has all of a folder, hidden files too. It may be that of a folder around it.
    pub(crate) fn listing(&self, folder: &Path) -> Arc<Listing> {
        let mut listings = self.listings.lock();
        if let Some(known) = listings.iter().find(|listing| listing.contains(folder)) {
            return known.clone();
        }
        let listing = Arc::new(self.walker.walk(folder, Hidden::Take));
        listings.push(listing.clone());
        listing
    }

    fn visible(&self) -> &Visible {
        self.visible.get_or_init(|| self.find_visible())
    }

    fn find_visible(&self) -> Visible {
        let listed_files = self.listed_files.get();
        if !self.is_marked && listed_files.is_none() {
            return Visible::default();
        }
        // This is a walk of its own, since a build script may have made files since the sources were
        // found. What cannot be read stays invisible, so whatever needs it fails.
        let mut entries = self.walker.walk(&self.root, Hidden::Leave).entries;
        if let Some(ListedFiles { base, globs }) = listed_files {
            entries.retain(|entry| {
                entry.kind.is_dir() || globs.covers(&paths::relative(&entry.path, base))
            });
        }
        Visible::survey(&self.root, &entries)
    }

    /// What the compiler may read of the project.
    pub(crate) fn readable(&self) -> &[PathBuf] {
        &self.visible().cover
    }

    /// Whether a path leads to a visible file, through any links.
    pub(crate) fn is_visible(&self, path: &Path) -> bool {
        match path.canonicalize() {
            Ok(real) => self.visible().files.contains(&real),
            Err(_) => false,
        }
    }

    /// Whether a real path is a folder with visible files in it.
    pub(crate) fn is_visible_folder(&self, real: &Path) -> bool {
        real.starts_with(&self.root) && self.visible_below(real).next().is_some()
    }

    /// The visible files at or below a path, and the links there that lead to one.
    pub(crate) fn visible_below<'a>(
        &'a self,
        path: &Path,
    ) -> impl Iterator<Item = &'a Path> + use<'a> {
        // Paths sort by their components, so all that is below one follows it directly.
        let start = path.to_owned();
        self.visible()
            .files
            .range(start.clone()..)
            .take_while(move |file| file.starts_with(&start))
            .map(PathBuf::as_path)
    }

    fn read(&self, path: &Path, most_bytes: usize) -> Result<Vec<u8>, Error> {
        let bytes = match path.canonicalize() {
            Ok(real) => self.read_real(&real, most_bytes),
            Err(error) => Err(error),
        };
        bytes.map_err(Error::io(&self.shown(path)))
    }

    /// Reads a file that a listing gave. It may be hidden, so its text must not reach a report.
    pub(crate) fn read_listed(&self, real: &Path) -> io::Result<Vec<u8>> {
        self.read_real(real, FILE_BYTES)
    }

    fn read_real(&self, real: &Path, most_bytes: usize) -> io::Result<Vec<u8>> {
        let Ok(inside) = real.strip_prefix(&self.root) else {
            return Err(io::Error::other("it leads outside the project"));
        };
        let metadata = self.handle.metadata(inside)?;
        // Opening anything else, such as a pipe, could wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        if metadata.len() > most_bytes as u64 {
            return Err(io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                most_bytes >> 20
            )));
        }
        let mut bytes = Vec::new();
        self.handle.open(inside)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn require_visible(&self, path: &Path) -> Result<(), Error> {
        if self.is_visible(path) {
            return Ok(());
        }
        let source = match path.metadata() {
            Ok(_) => io::Error::other("it is hidden, ignored by git, or outside the project"),
            Err(error) => error,
        };
        Err(Error::Io {
            path: self.shown(path),
            source,
        })
    }

    /// The bytes of a visible file, of any size.
    pub(crate) fn read_visible(&self, path: &Path) -> Result<Vec<u8>, Error> {
        self.require_visible(path)?;
        self.read(path, usize::MAX)
    }

    /// The digest of a visible file.
    pub(crate) fn digest(&self, path: &Path) -> Result<Digest, Error> {
        if let Some(&known) = self.digests.lock().get(path) {
            return Ok(known);
        }
        // The lock is not held meanwhile, so that threads can hash different files at once.
        let digest = Digest::of(self.read_visible(path)?);
        self.digests.lock().insert(path.to_owned(), digest);
        Ok(digest)
    }

    /// A digest that changes when any visible file does, other than Markdown and dtrun's own cache.
    pub(crate) fn data_stamp(&self) -> Digest {
        *self.data_stamp.get_or_init(|| {
            let data = self.visible().files.iter().filter(|file| is_data(file));
            Digest::of(dtrun_targets::stamp(data))
        })
    }

    /// Reads a source. It may be hidden, since the operator chose it; but a link, which a
    /// stranger may have made, must lead to a visible file.
    pub(crate) fn load(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        if self.is_marked
            && let Ok(real) = path.canonicalize()
            && real != path
        {
            self.require_visible(path)?;
        }
        self.text(path, self.read(path, FILE_BYTES)?)
    }

    /// Reads a file that a document names.
    pub(crate) fn load_visible(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        self.require_visible(path)?;
        self.text(&paths::normalized(path), self.read(path, FILE_BYTES)?)
    }

    /// Takes the bytes of a file as text, or says on which line they stop being that.
    pub(crate) fn text(&self, path: &Path, bytes: Vec<u8>) -> Result<Arc<SourceFile>, Error> {
        let shown = self.shown(path);
        let line = match String::from_utf8(bytes) {
            // UTF-16 without a byte-order mark can be valid UTF-8, in which no fence would be
            // found. Its zero bytes give it away.
            Ok(text) => match memchr::memchr(0, text.as_bytes()) {
                Some(offset) => line_at(text.as_bytes(), offset),
                None => return Ok(SourceFile::new(path.to_owned(), shown, text)),
            },
            Err(error) => line_at(error.as_bytes(), error.utf8_error().valid_up_to()),
        };
        let why = format!("line {line} is not UTF-8 text; save the file as UTF-8");
        Err(Error::Io {
            path: shown,
            source: io::Error::new(io::ErrorKind::InvalidData, why),
        })
    }
}

fn is_data(file: &Path) -> bool {
    !paths::is_markdown(file) && !paths::has_extension(file, &[store::ENTRY_EXTENSION])
}

/// The number of the line that an offset is in, counted from 1.
fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1
}
