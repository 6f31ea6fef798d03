//! What a folder gives: its Markdown, its books and its packages' doc comments, through links too.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::abridged;

use super::{Asker, Sources};
use crate::{
    Error,
    files::{Checkout, Listed, Unreadable, paths},
    workspace::{
        book,
        project::{MANIFEST, Project},
        settings::Settings,
    },
};

/// The files of a folder that could be, or lead to, sources.
#[derive(Default)]
pub(in crate::workspace::collect) struct Contents {
    /// Markdown, Rust and manifests, each once. Links come last, so that a file keeps its own name.
    pub(in crate::workspace::collect) files: Vec<File>,
    /// What could not be read, and is not excluded.
    pub(in crate::workspace::collect) unreadable: Vec<Unreadable>,
    /// The folder itself, and those that its links lead to.
    folders: Vec<PathBuf>,
    /// Links to folders that are hidden, ignored or outside the project.
    not_followed: Vec<PathBuf>,
}

pub(in crate::workspace::collect) struct File {
    /// No folder on this path is a link, though the file may be one.
    pub(in crate::workspace::collect) path: PathBuf,
    /// The paths by which it was reached, which globs are matched against.
    pub(super) names: Vec<PathBuf>,
    pub(in crate::workspace::collect) is_link: bool,
}

/// A folder that is still to be listed.
struct Pending {
    real: PathBuf,
    /// The path by which it was reached.
    name: PathBuf,
}

fn may_be_source(path: &Path) -> bool {
    paths::is_markdown(path)
        || paths::is_rust(path)
        || path.ends_with(book::MANIFEST)
        || path.ends_with(MANIFEST)
}

impl Contents {
    /// Lists a folder, and the folders that its links lead to. `settings` say what is excluded.
    pub(in crate::workspace::collect) fn of(
        project: &mut Project,
        folder: &Path,
        settings: &Arc<Settings>,
    ) -> Result<Self, Error> {
        let checkout = project.checkout(folder)?;
        let own_listing = checkout.listing(folder);
        let mut contents = Self::default();
        let mut numbers = HashMap::new();
        let mut followed_links = HashSet::new();
        let mut pending = VecDeque::from([Pending {
            real: folder.to_owned(),
            name: folder.to_owned(),
        }]);
        while let Some(Pending { real, name }) = pending.pop_front() {
            let listing = checkout.listing(&real);
            let is_behind_link = !contents.folders.is_empty();
            for entry in listing.below(&real) {
                if !entry.kind.is_symlink() && (entry.kind.is_dir() || !may_be_source(&entry.path))
                {
                    continue;
                }
                let name = if is_behind_link {
                    name.join(paths::relative(&entry.path, &real))
                } else {
                    entry.path.clone()
                };
                if entry.kind.is_symlink() && entry.path.is_dir() {
                    // Each link is followed once, which ends any loop.
                    if settings.excludes(&name) || !followed_links.insert(entry.path.clone()) {
                        continue;
                    }
                    let target = entry
                        .path
                        .canonicalize()
                        .map_err(Error::io(&checkout.shown(&entry.path)))?;
                    let is_listed = target.starts_with(folder) && own_listing.contains(&target);
                    if is_listed || checkout.is_visible_folder(&target) {
                        pending.push_back(Pending { real: target, name });
                    } else {
                        contents.not_followed.push(entry.path.clone());
                    }
                } else if may_be_source(&entry.path)
                    && (!is_behind_link
                        || may_be_reached_by_link(&checkout, entry) && !settings.excludes(&name))
                {
                    contents.add_file(&mut numbers, entry, name);
                }
            }
            for fault in &listing.unreadable {
                // A fault outside the folder matters only if it is in the index of the repository around it.
                let is_index =
                    fault.path.ends_with(".git") && real.starts_with(paths::folder_of(&fault.path));
                if (is_index || fault.path.starts_with(&real))
                    && !is_excluded(project, settings, &fault.path)?
                {
                    contents.unreadable.push(fault.clone());
                }
            }
            contents.folders.push(real);
        }
        contents
            .files
            .sort_by(|a, b| (a.is_link, &a.path).cmp(&(b.is_link, &b.path)));
        Ok(contents)
    }

    fn add_file(&mut self, numbers: &mut HashMap<PathBuf, usize>, entry: &Listed, name: PathBuf) {
        let number = *numbers
            .entry(entry.path.clone())
            .or_insert(self.files.len());
        if number == self.files.len() {
            self.files.push(File {
                path: entry.path.clone(),
                names: Vec::new(),
                is_link: entry.kind.is_symlink(),
            });
        }
        self.files[number].names.push(name);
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
        Err(Error::io(&project.own_checkout().shown(&fault.path))(
            std::io::Error::other(why),
        ))
    }

    /// The paths of the files with this name.
    pub(super) fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Path> {
        self.files
            .iter()
            .map(|file| file.path.as_path())
            .filter(move |path| path.ends_with(name))
    }

    fn holds(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

/// A stranger may have made a link, so it gives only visible files. A further link is judged when it is read.
fn may_be_reached_by_link(checkout: &Checkout, entry: &Listed) -> bool {
    entry.kind.is_symlink() || checkout.visible_below(&entry.path).next().is_some()
}

fn is_excluded(project: &Project, settings: &Arc<Settings>, path: &Path) -> Result<bool, Error> {
    Ok(Asker::checkout(settings.clone())
        .settings_unless_excluded(project, path)?
        .is_none())
}

impl Sources {
    pub(super) fn folder(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        folder: &Path,
    ) -> Result<(), Error> {
        let contents = Contents::of(project, folder, &asker.settings)?;
        contents.require_readable(project)?;
        self.note_links_not_followed(project, &contents);

        // Books come first, so that their pages are known as chapters.
        let is_book = paths::is_present(&folder.join(book::MANIFEST));
        if is_book {
            self.whole_book(project, asker, folder)?;
        }
        for manifest in contents.named(book::MANIFEST) {
            self.found_book(project, asker, manifest)?;
        }
        let mut has_markdown = false;
        for file in contents
            .files
            .iter()
            .filter(|file| paths::is_markdown(&file.path))
        {
            has_markdown = true;
            self.found(project, asker, file.path.clone())?;
        }
        let has_library = self.libraries_in(project, asker, folder, &contents)?;

        if !is_book && !has_markdown && !has_library {
            return Err(Error::NoSources(format!(
                "`./{}` holds no Markdown files, and no library of a selected package",
                project.own_checkout().shown(folder).display()
            )));
        }
        Ok(())
    }

    /// Takes the doc comments of the selected packages in a folder, and gives whether there are any.
    fn libraries_in(
        &mut self,
        project: &Project,
        asker: &Asker,
        folder: &Path,
        contents: &Contents,
    ) -> Result<bool, Error> {
        let selected = project.selected()?;
        let has_rust = contents.files.iter().any(|file| paths::is_rust(&file.path));
        let mut has_library = false;
        for member in selected.iter().filter(|member| member.has_library()) {
            if contents.holds(&member.folder) {
                has_library = true;
                if !asker.settings.excludes(&member.folder.join(MANIFEST)) {
                    self.library(project, member, &member.folder)?;
                }
            } else if has_rust && folder.starts_with(member.folder.join("src")) {
                has_library = true;
                self.library(project, member, folder)?;
            }
        }

        let mut left_out = Vec::new();
        for manifest in contents.named(MANIFEST) {
            let package = paths::folder_of(manifest);
            let is_selected = selected.iter().any(|member| member.folder == package);
            if !is_selected
                && package.join("src/lib.rs").exists()
                && !asker.settings.excludes(manifest)
            {
                left_out.push(project.own_checkout().shown(manifest).display().to_string());
            }
        }
        if !left_out.is_empty() {
            self.note(format!(
                "doc comments of packages that are not selected were left out: {}; `--workspace` or `--manifest-path` selects them",
                abridged(&left_out)
            ));
        }
        Ok(has_library)
    }

    pub(super) fn note_links_not_followed(&mut self, project: &Project, contents: &Contents) {
        let checkout = project.own_checkout();
        let links: Vec<_> = contents
            .not_followed
            .iter()
            .map(|link| checkout.shown(link).display().to_string())
            .collect();
        if !links.is_empty() {
            self.note(format!(
                "links to folders that are hidden, ignored by git or outside the project were not followed: {}; name them to check them",
                abridged(&links)
            ));
        }
    }
}
