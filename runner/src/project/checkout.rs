//! The project's files, and which of them are visible to documents.
//!
//! dtrun's own reads of a checkout all go through here, under a `cap_std` handle on its root, so
//! no link leads them outside.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use cap_std::fs::Dir;

use super::paths;
use crate::{Error, cache::Key, config::Globs, input_limits::FILE_BYTES, text::SourceFile};

#[derive(Debug)]
pub(crate) struct Checkout {
    /// The git repository, else the workspace or book, else just a folder.
    pub(crate) root: PathBuf,
    /// The caller's working folder, which reported paths are relative to.
    cwd: PathBuf,
    handle: Dir,
    /// Where the root is just a folder, only what the configuration lists is visible.
    listed: Option<OnceLock<(PathBuf, Globs)>>,
    visible: OnceLock<Visible>,
    digests: Mutex<HashMap<PathBuf, Key>>,
    data_stamp: OnceLock<Key>,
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
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        manifest.lines().any(|line| line.trim_start().starts_with("[workspace"))
    };
    let marked = paths::above(folder, ".git")
        .or_else(|| folder.ancestors().find(is_workspace))
        .or_else(|| paths::above(folder, "Cargo.toml"))
        .or_else(|| paths::above(folder, "book.toml"));
    (marked.unwrap_or(folder), marked.is_some())
}

/// Walks what git does not ignore, leaving out its own folder and build folders.
pub(crate) fn walk(folder: &Path, with_hidden: bool) -> impl Iterator<Item = ignore::DirEntry> + use<> {
    let keep = move |entry: &ignore::DirEntry| {
        // The walker's own rule would let a `.gitignore` bring a hidden file back.
        let name = entry.file_name().as_encoded_bytes();
        let is_build_folder = || {
            entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.path().join("CACHEDIR.TAG").exists()
        };
        name != b".git" && (with_hidden || !name.starts_with(b".")) && !is_build_folder()
    };
    let in_repository = paths::above(folder, ".git").is_some();
    let mut walker = ignore::WalkBuilder::new(folder);
    walker.hidden(false).ignore(false).require_git(in_repository).parents(in_repository).filter_entry(keep);
    walker.build().flatten()
}

impl Checkout {
    pub(crate) fn open(root: &Path, is_marked: bool, cwd: &Path) -> Result<Self, Error> {
        Ok(Self {
            handle: Dir::open_ambient_dir(root, cap_std::ambient_authority()).map_err(Error::io(root))?,
            root: root.to_owned(),
            cwd: cwd.to_owned(),
            listed: (!is_marked).then(OnceLock::new),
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

    fn visible(&self) -> &Visible {
        self.visible.get_or_init(|| {
            let listed = self.listed.as_ref().map(OnceLock::get);
            if matches!(listed, Some(None)) {
                return Visible::default();
            }
            let is_listed = |path: &Path| {
                listed.flatten().is_none_or(|(base, globs)| globs.covers(&paths::relative(path, base)))
            };
            let entries =
                walk(&self.root, false).filter_map(|entry| Some((entry.file_type()?, entry.into_path())));
            survey(&self.root, entries.filter(|(kind, path)| kind.is_dir() || is_listed(path)).collect())
        })
    }

    /// What the compiler may read of the project.
    pub(crate) fn readable(&self) -> &[PathBuf] {
        &self.visible().cover
    }

    pub(crate) fn is_visible(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.visible().files.contains(&real))
    }

    /// The visible files at or below a path, and the links there that lead to one.
    pub(crate) fn visible_below<'a>(&'a self, path: &Path) -> impl Iterator<Item = &'a Path> + use<'a> {
        let start = path.to_owned();
        self.visible()
            .files
            .range(start.clone()..)
            .take_while(move |file| file.starts_with(&start))
            .map(PathBuf::as_path)
    }

    fn read(&self, path: &Path, most_bytes: usize) -> Result<Vec<u8>, Error> {
        let read = || {
            let real = path.canonicalize()?;
            let inside = real
                .strip_prefix(&self.root)
                .map_err(|_| io::Error::other("it leads outside the project"))?;
            let metadata = self.handle.metadata(inside)?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is not a plain file"));
            } else if metadata.len() > most_bytes as u64 {
                return Err(io::Error::other(format!(
                    "it is larger than the limit of {} MiB",
                    most_bytes >> 20
                )));
            }
            let mut bytes = Vec::new();
            self.handle.open(inside)?.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().map_err(Error::io(&self.shown(path)))
    }

    fn require_visible(&self, path: &Path) -> Result<(), Error> {
        if self.is_visible(path) {
            return Ok(());
        }
        let why = path
            .metadata()
            .err()
            .unwrap_or_else(|| io::Error::other("it is hidden, ignored by git, or outside the project"));
        Err(Error::io(&self.shown(path))(why))
    }

    pub(crate) fn read_visible(&self, path: &Path) -> Result<Vec<u8>, Error> {
        self.require_visible(path)?;
        self.read(path, usize::MAX)
    }

    /// The digest of a visible file.
    pub(crate) fn digest(&self, path: &Path) -> Result<Key, Error> {
        let digests = || self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = digests().get(path) {
            return Ok(*known);
        }
        let digest = Key::of(self.read_visible(path)?);
        digests().insert(path.to_owned(), digest);
        Ok(digest)
    }

    /// Changes when any visible file does, other than Markdown and dtrun's own cache.
    pub(crate) fn data_stamp(&self) -> Key {
        let is_data = |file: &&PathBuf| !paths::has_extension(file, &["md", "markdown", "dtrun-cache"]);
        *self
            .data_stamp
            .get_or_init(|| Key::of(dtrun_targets::stamp(self.visible().files.iter().filter(is_data))))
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
                let bytes = text.map_or_else(std::string::FromUtf8Error::into_bytes, String::into_bytes);
                let line = memchr::memchr_iter(b'\n', &bytes[..at.unwrap_or_default()]).count() + 1;
                let why = format!("line {line} is not UTF-8 text; save the file as UTF-8");
                Err(Error::Io { path: shown, source: io::Error::new(io::ErrorKind::InvalidData, why) })
            }
        }
    }
}

/// Landlock can only grant a folder whole, so one with anything invisible in it is granted an
/// entry at a time. A link needs no grant: the kernel checks what it leads to.
fn survey(root: &Path, entries: Vec<(std::fs::FileType, PathBuf)>) -> Visible {
    let mut kept: HashMap<&Path, usize> = HashMap::new();
    for (_, path) in entries.iter().filter(|(kind, _)| kind.is_dir() || kind.is_file() || kind.is_symlink()) {
        *kept.entry(path.parent().unwrap_or(path)).or_default() += 1;
    }
    let mut partial: BTreeSet<&Path> = BTreeSet::new();
    for (_, folder) in entries.iter().filter(|(kind, _)| kind.is_dir()) {
        // dtrun itself, or a build, may yet make something hidden at the root.
        if folder == root
            || folder.read_dir().map(Iterator::count).ok()
                != Some(kept.get(folder.as_path()).copied().unwrap_or(0))
        {
            partial.extend(folder.ancestors().take_while(|above| above.starts_with(root)));
        }
    }
    let is_topmost =
        |path: &Path| !partial.contains(path) && path.parent().is_some_and(|parent| partial.contains(parent));
    let cover = entries
        .iter()
        .filter(|(kind, path)| (kind.is_dir() || kind.is_file()) && is_topmost(path))
        .map(|(_, path)| path.clone())
        .collect();

    let mut files: BTreeSet<_> =
        entries.iter().filter(|(kind, _)| kind.is_file()).map(|(_, path)| path.clone()).collect();
    let links = entries.into_iter().filter(|(kind, path)| {
        kind.is_symlink() && path.canonicalize().is_ok_and(|real| files.contains(&real))
    });
    let links: Vec<_> = links.map(|(_, path)| path).collect();
    files.extend(links);
    Visible { files, cover }
}
