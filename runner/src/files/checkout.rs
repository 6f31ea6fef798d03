//! The project's files, and which of them are visible to documents.
//!
//! dtrun's own reads of a checkout all go through here, under a `cap_std` handle on its root, so
//! no link leads them outside.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use cap_std::fs::Dir;
use dtrun_document::{input_limits::FILE_BYTES, text::SourceFile};

use super::{
    paths,
    walk::{Hidden, Listed, Listing, Walker},
};
use crate::{
    Error,
    files::{Digest, Globs},
};

#[derive(Debug)]
pub(crate) struct Checkout {
    /// The git repository, else the workspace or book, else just a folder.
    pub(crate) root: PathBuf,
    /// The caller's working folder, which reported paths are relative to.
    cwd: PathBuf,
    handle: Dir,
    /// Where the root is just a folder, only what the configuration lists is visible.
    listed: Option<OnceLock<(PathBuf, Globs)>>,
    walker: Walker,
    /// The folders that have been walked for sources.
    listings: Mutex<Vec<Arc<Listing>>>,
    visible: OnceLock<Visible>,
    digests: Mutex<HashMap<PathBuf, Digest>>,
    data_stamp: OnceLock<Digest>,
}

#[derive(Debug, Default)]
struct Visible {
    files: BTreeSet<PathBuf>,
    /// The fewest paths that cover those files and no others.
    cover: Vec<PathBuf>,
}

/// The root of the checkout that a folder lies in, and whether anything marks it as one.
pub(crate) fn root_of(folder: &Path) -> (&Path, bool) {
    let is_workspace = |folder: &&Path| {
        // cargo reports a manifest that cannot be read, if the run needs it.
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        manifest
            .trim_start_matches('\u{feff}')
            .lines()
            .any(|line| line.trim_start().starts_with("[workspace"))
    };
    let marked = paths::above(folder, ".git")
        .or_else(|| folder.ancestors().find(is_workspace))
        .or_else(|| paths::above(folder, "Cargo.toml"))
        .or_else(|| paths::above(folder, "book.toml"));
    (marked.unwrap_or(folder), marked.is_some())
}

impl Checkout {
    pub(crate) fn open(root: &Path, is_marked: bool, cwd: &Path) -> Result<Self, Error> {
        Ok(Self {
            handle: Dir::open_ambient_dir(root, cap_std::ambient_authority())
                .map_err(Error::io(root))?,
            root: root.to_owned(),
            cwd: cwd.to_owned(),
            listed: (!is_marked).then(OnceLock::new),
            walker: Walker::default(),
            listings: Mutex::default(),
            visible: OnceLock::new(),
            digests: Mutex::default(),
            data_stamp: OnceLock::new(),
        })
    }

    /// Says which files are visible if the root is just a folder: `globs`, from `base`.
    pub(crate) fn list(&self, base: &Path, globs: &[String]) -> Result<(), Error> {
        if let Some(listed) = self.listed.as_ref().filter(|_| !globs.is_empty()) {
            let _ = listed.set((base.to_owned(), Globs::new(globs)?));
        }
        Ok(())
    }

    /// Whether links that leave the root leave a project.
    pub(crate) fn is_marked(&self) -> bool {
        self.listed.is_none()
    }

    pub(crate) fn shown(&self, path: &Path) -> PathBuf {
        paths::relative(path, &self.cwd)
    }

    /// A listing that has all of a folder, hidden files too. It may be that of a folder around it.
    pub(crate) fn listing(&self, folder: &Path) -> Arc<Listing> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = listings.iter().find(|listing| listing.contains(folder)) {
            return known.clone();
        }
        let listing = Arc::new(self.walker.walk(folder, Hidden::Take));
        listings.push(listing.clone());
        listing
    }

    fn visible(&self) -> &Visible {
        self.visible.get_or_init(|| {
            let listed = self.listed.as_ref().map(OnceLock::get);
            if matches!(listed, Some(None)) {
                return Visible::default();
            }
            let is_listed = |path: &Path| {
                listed
                    .flatten()
                    .is_none_or(|(base, globs)| globs.covers(&paths::relative(path, base)))
            };
            // This is a walk of its own, since a build script may have made files since the sources were
            // found. What cannot be read stays invisible, so whatever needs it fails.
            let mut entries = self.walker.walk(&self.root, Hidden::Leave).entries;
            entries.retain(|entry| entry.kind.is_dir() || is_listed(&entry.path));
            survey(&self.root, &entries)
        })
    }

    /// What the compiler may read of the project.
    pub(crate) fn readable(&self) -> &[PathBuf] {
        &self.visible().cover
    }

    pub(crate) fn is_visible(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|real| self.visible().files.contains(&real))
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
        let start = path.to_owned();
        self.visible()
            .files
            .range(start.clone()..)
            .take_while(move |file| file.starts_with(&start))
            .map(PathBuf::as_path)
    }

    fn read(&self, path: &Path, most_bytes: usize) -> Result<Vec<u8>, Error> {
        let bytes = path
            .canonicalize()
            .and_then(|real| self.read_real(&real, most_bytes));
        bytes.map_err(Error::io(&self.shown(path)))
    }

    /// Reads a file that a listing gave. It may be hidden, so its text must not reach a report.
    pub(crate) fn read_listed(&self, real: &Path) -> io::Result<Vec<u8>> {
        self.read_real(real, FILE_BYTES)
    }

    fn read_real(&self, real: &Path, most_bytes: usize) -> io::Result<Vec<u8>> {
        let inside = real
            .strip_prefix(&self.root)
            .map_err(|_| io::Error::other("it leads outside the project"))?;
        let metadata = self.handle.metadata(inside)?;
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
        let why = path.metadata().err().unwrap_or_else(|| {
            io::Error::other("it is hidden, ignored by git, or outside the project")
        });
        Err(Error::io(&self.shown(path))(why))
    }

    pub(crate) fn read_visible(&self, path: &Path) -> Result<Vec<u8>, Error> {
        self.require_visible(path)?;
        self.read(path, usize::MAX)
    }

    /// The digest of a visible file.
    pub(crate) fn digest(&self, path: &Path) -> Result<Digest, Error> {
        let digests = || self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = digests().get(path) {
            return Ok(*known);
        }
        let digest = Digest::of(self.read_visible(path)?);
        digests().insert(path.to_owned(), digest);
        Ok(digest)
    }

    /// Changes when any visible file does, other than Markdown and dtrun's own cache.
    pub(crate) fn data_stamp(&self) -> Digest {
        let is_data = |file: &&PathBuf| {
            !paths::is_markdown(file) && !paths::has_extension(file, &["dtrun-cache"])
        };
        *self.data_stamp.get_or_init(|| {
            Digest::of(dtrun_targets::stamp(
                self.visible().files.iter().filter(is_data),
            ))
        })
    }

    /// Reads a source. It may be hidden, since the operator chose it; but a link, which a
    /// stranger may have made, must lead to a visible file.
    pub(crate) fn load(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        if self.is_marked() && path.canonicalize().is_ok_and(|real| real != path) {
            self.require_visible(path)?;
        }
        self.text(path, self.read(path, FILE_BYTES)?)
    }

    /// Reads a file that a document names.
    pub(crate) fn load_visible(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        self.require_visible(path)?;
        self.text(&paths::normalized(path), self.read(path, FILE_BYTES)?)
    }

    pub(crate) fn text(&self, path: &Path, bytes: Vec<u8>) -> Result<Arc<SourceFile>, Error> {
        let shown = self.shown(path);
        // UTF-16 without a byte-order mark can be valid UTF-8, in which no fence would be found.
        let fault = std::str::from_utf8(&bytes)
            .err()
            .map(|error| error.valid_up_to())
            .or_else(|| memchr::memchr(0, &bytes));
        match (fault, String::from_utf8(bytes)) {
            (None, Ok(text)) => Ok(SourceFile::new(path.to_owned(), shown, text)),
            (at, text) => {
                let bytes =
                    text.map_or_else(std::string::FromUtf8Error::into_bytes, String::into_bytes);
                let line = memchr::memchr_iter(b'\n', &bytes[..at.unwrap_or_default()]).count() + 1;
                let why = format!("line {line} is not UTF-8 text; save the file as UTF-8");
                Err(Error::Io {
                    path: shown,
                    source: io::Error::new(io::ErrorKind::InvalidData, why),
                })
            }
        }
    }
}

/// Landlock can only grant a folder whole, so one with anything invisible in it is granted an
/// entry at a time. A link needs no grant: the kernel checks what it leads to.
fn survey(root: &Path, entries: &[Listed]) -> Visible {
    let mut visible_counts: HashMap<&Path, usize> = HashMap::new();
    for Listed { path, kind } in entries {
        if kind.is_dir() || kind.is_file() || kind.is_symlink() {
            *visible_counts.entry(paths::folder_of(path)).or_default() += 1;
        }
    }
    let mut partial: HashSet<&Path> = HashSet::new();
    for Listed { path: folder, .. } in entries.iter().filter(|entry| entry.kind.is_dir()) {
        let visible_count = visible_counts.get(folder.as_path()).copied().unwrap_or(0);
        let is_all_visible = folder
            .read_dir()
            .is_ok_and(|all| all.count() == visible_count);
        // dtrun itself, or a build, may yet make something hidden at the root.
        if folder == root || !is_all_visible {
            partial.extend(
                folder
                    .ancestors()
                    .take_while(|above| above.starts_with(root)),
            );
        }
    }
    let mut cover = Vec::new();
    for Listed { path, kind } in entries {
        let is_topmost =
            !partial.contains(path.as_path()) && partial.contains(paths::folder_of(path));
        if is_topmost && (kind.is_dir() || kind.is_file()) {
            cover.push(path.clone());
        }
    }

    let plain_files = entries.iter().filter(|entry| entry.kind.is_file());
    let mut files: BTreeSet<_> = plain_files.map(|entry| entry.path.clone()).collect();
    for link in entries.iter().filter(|entry| entry.kind.is_symlink()) {
        if link
            .path
            .canonicalize()
            .is_ok_and(|real| files.contains(&real))
        {
            files.insert(link.path.clone());
        }
    }
    Visible { files, cover }
}
