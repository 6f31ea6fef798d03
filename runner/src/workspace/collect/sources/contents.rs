//! Lists the files below a folder that could be sources, through links too. [`Contents::of`] is the
//! way in.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::asker::Asker;
use crate::{
    Error,
    files::{Checkout, Listed, Listing, Unreadable, paths},
    workspace::{
        book,
        project::{MANIFEST, Project},
        settings::Settings,
    },
};

/// The files of a folder that could be, or lead to, sources.
#[derive(Default)]
pub(crate) struct Contents {
    /// Markdown, Rust and manifests, each once. Links come last, so that a file keeps its own name.
    pub(crate) files: Vec<File>,
    /// What could not be read, and is not excluded.
    pub(crate) unreadable: Vec<Unreadable>,
    /// The folder itself, and those that its links lead to.
    folders: Vec<PathBuf>,
    /// Links to folders that are hidden, ignored or outside the project.
    pub(super) not_followed: Vec<PathBuf>,
}

/// A file that a folder holds, or leads to.
pub(crate) struct File {
    /// No folder on this path is a link, though the file may be one.
    pub(crate) path: PathBuf,
    /// The paths by which it was reached, which globs are matched against.
    pub(super) names: Vec<PathBuf>,
    pub(crate) is_link: bool,
}

/// A folder that is still to be listed.
struct PendingFolder {
    /// No folder on this path is a link.
    real: PathBuf,
    /// The path by which it was reached.
    name: PathBuf,
}

/// The state of one listing.
struct Walk<'a> {
    project: &'a Project<'a>,
    checkout: &'a Checkout,
    settings: &'a Arc<Settings>,
    /// The folder that was asked for.
    start: &'a Path,
    start_listing: &'a Listing,
    pending: VecDeque<PendingFolder>,
    /// Each link is followed once, which ends any loop.
    followed_links: HashSet<PathBuf>,
    /// Where each file is in the contents.
    indices: HashMap<PathBuf, usize>,
    contents: Contents,
}

fn may_be_source(path: &Path) -> bool {
    paths::is_markdown(path)
        || paths::is_rust(path)
        || path.ends_with(book::MANIFEST)
        || path.ends_with(MANIFEST)
}

impl Contents {
    /// Lists a folder, and the folders that its links lead to. `settings` say what is excluded.
    pub(crate) fn of(
        project: &mut Project,
        folder: &Path,
        settings: &Arc<Settings>,
    ) -> Result<Self, Error> {
        let checkout = project.checkout(folder)?;
        let start_listing = checkout.listing(folder);
        let mut walk = Walk {
            project,
            checkout: &checkout,
            settings,
            start: folder,
            start_listing: &start_listing,
            pending: VecDeque::from([PendingFolder {
                real: folder.to_owned(),
                name: folder.to_owned(),
            }]),
            followed_links: HashSet::new(),
            indices: HashMap::new(),
            contents: Self::default(),
        };
        while let Some(next) = walk.pending.pop_front() {
            walk.list(next)?;
        }
        let mut contents = walk.contents;
        contents
            .files
            .sort_by(|a, b| (a.is_link, &a.path).cmp(&(b.is_link, &b.path)));
        Ok(contents)
    }

    /// Documents may lie in what could not be read, so a run that passed over it would prove nothing.
    pub(super) fn require_readable(&self, project: &Project) -> Result<(), Error> {
        let Some(fault) = self.unreadable.first() else {
            return Ok(());
        };
        let mut why = fault.why.clone();
        if !fault.path.ends_with(".git") {
            why.push_str("; to leave it out, list it under `exclude` in dtrun.toml");
        }
        let shown = project.own_checkout().shown(&fault.path);
        Err(Error::io(&shown)(io::Error::other(why)))
    }

    /// The paths of the files with this name.
    pub(super) fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Path> {
        self.files
            .iter()
            .map(|file| file.path.as_path())
            .filter(move |path| path.ends_with(name))
    }

    /// Whether a path lies in one of the folders that were listed.
    pub(super) fn holds(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

impl Walk<'_> {
    /// Takes the files below one folder, and queues the folders that its links lead to.
    fn list(&mut self, folder: PendingFolder) -> Result<(), Error> {
        let listing = self.checkout.listing(&folder.real);
        // Every folder after the first was reached through a link.
        let is_behind_link = !self.contents.folders.is_empty();
        for entry in listing.below(&folder.real) {
            let is_link = entry.kind.is_symlink();
            if !is_link && (entry.kind.is_dir() || !may_be_source(&entry.path)) {
                continue;
            }
            let name = if is_behind_link {
                folder.name.join(paths::relative(&entry.path, &folder.real))
            } else {
                entry.path.clone()
            };
            if is_link && entry.path.is_dir() {
                self.follow(&entry.path, name)?;
            } else if may_be_source(&entry.path) {
                let is_taken = !is_behind_link
                    || (may_be_reached_by_link(self.checkout, entry)
                        && !self.settings.excludes(&name));
                if is_taken {
                    self.add_file(entry, name);
                }
            }
        }
        for fault in &listing.unreadable {
            self.add_fault(&folder.real, fault)?;
        }
        self.contents.folders.push(folder.real);
        Ok(())
    }

    /// Queues the folder that a link leads to, if it may be read. The link was reached as `name`.
    fn follow(&mut self, link: &Path, name: PathBuf) -> Result<(), Error> {
        if self.settings.excludes(&name) || !self.followed_links.insert(link.to_owned()) {
            return Ok(());
        }
        let real = link
            .canonicalize()
            .map_err(Error::io(&self.checkout.shown(link)))?;
        // What was asked for may be hidden itself, and its own folders may still link to each other.
        let is_listed = real.starts_with(self.start) && self.start_listing.contains(&real);
        if is_listed || self.checkout.is_visible_folder(&real) {
            self.pending.push_back(PendingFolder { real, name });
        } else {
            self.contents.not_followed.push(link.to_owned());
        }
        Ok(())
    }

    fn add_file(&mut self, entry: &Listed, name: PathBuf) {
        let files = &mut self.contents.files;
        let index = *self
            .indices
            .entry(entry.path.clone())
            .or_insert(files.len());
        if index == files.len() {
            files.push(File {
                path: entry.path.clone(),
                names: Vec::new(),
                is_link: entry.kind.is_symlink(),
            });
        }
        files[index].names.push(name);
    }

    /// Records what could not be read, if it bears on `folder` and is not excluded.
    fn add_fault(&mut self, folder: &Path, fault: &Unreadable) -> Result<(), Error> {
        // A fault outside the folder matters only if it is in the index of the repository around it.
        let is_index =
            fault.path.ends_with(".git") && folder.starts_with(paths::folder_of(&fault.path));
        if !is_index && !fault.path.starts_with(folder) {
            return Ok(());
        }
        let asker = Asker::checkout(self.settings.clone());
        if asker
            .settings_unless_excluded(self.project, &fault.path)?
            .is_some()
        {
            self.contents.unreadable.push(fault.clone());
        }
        Ok(())
    }
}

/// A stranger may have made a link, so it gives only visible files. A further link is judged when it is read.
fn may_be_reached_by_link(checkout: &Checkout, entry: &Listed) -> bool {
    entry.kind.is_symlink() || checkout.visible_below(&entry.path).next().is_some()
}
