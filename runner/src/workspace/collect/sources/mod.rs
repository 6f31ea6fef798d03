//! Works out which files, books and libraries a run is to check. [`Sources::find`] is the way in.

mod defaults;
mod folders;
mod named;

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::abridged;
use dtrun_targets::Package;

use crate::{
    Error,
    files::paths,
    workspace::{
        book::{self, Book},
        project::Project,
        settings::Settings,
    },
};

pub(super) use self::{defaults::home_folders, folders::Contents};

/// Which of a source's blocks are asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Lines {
    All,
    /// The blocks at these lines.
    Only(BTreeSet<usize>),
}

#[derive(Debug)]
pub(crate) enum Kind {
    Markdown,
    Chapter(Arc<Book>),
    /// The doc comments of one `.rs` file.
    Rust,
    /// The doc comments of a library that are written in this folder; all of them, if it is the package's.
    Library,
}

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
    pub(crate) lines: Lines,
    /// The settings that apply to it.
    pub(crate) settings: Arc<Settings>,
    /// Whether it was only found beside a book's chapters, and so may be a part of one.
    pub(crate) is_beside_chapters: bool,
}

#[derive(Default)]
pub(super) struct Sources {
    pub(super) list: Vec<Source>,
    /// The books that are checked whole.
    pub(super) books: Vec<Arc<Book>>,
    /// What was left out, each with the way to mend it.
    pub(super) notes: Vec<String>,
    /// Each source's number in the list, by its real path.
    places: HashMap<PathBuf, usize>,
    opened: HashMap<PathBuf, Arc<Book>>,
    /// The hidden files that an untrusted checkout asked for.
    refused: BTreeSet<String>,
}

/// Who asks for a source.
#[derive(Clone)]
struct Asker {
    /// Their `exclude` applies to what is found, and so does the rest where no package has its own.
    settings: Arc<Settings>,
    /// Whether it is the command line. The operator may name what an untrusted checkout may not.
    is_operator: bool,
}

impl Asker {
    fn checkout(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            is_operator: false,
        }
    }

    fn may_not_read(&self, project: &Project, path: &Path) -> bool {
        !self.is_operator && is_off_limits(project, path)
    }

    /// The settings for a file that was not asked for by name, or `None` if `exclude` leaves it out.
    fn settings_unless_excluded(
        &self,
        project: &Project,
        file: &Path,
    ) -> Result<Option<Arc<Settings>>, Error> {
        if self.settings.excludes(file) {
            return Ok(None);
        }
        let settings = project.settings_for(paths::folder_of(file), &self.settings)?;
        Ok(if settings.excludes(file) {
            None
        } else {
            Some(settings)
        })
    }
}

/// Whether a path is one that an untrusted checkout may not have read by naming it.
pub(super) fn is_off_limits(project: &Project, path: &Path) -> bool {
    if !project.host.is_untrusted {
        return false;
    }
    let checkout = project.own_checkout();
    let is_visible = checkout.visible_below(path).next().is_some();
    let is_github_page = path.starts_with(checkout.root.join(".github"))
        && (path.is_dir() || paths::is_markdown(path));
    !is_visible && !is_github_page
}

impl Source {
    fn whole(path: PathBuf, kind: Kind, settings: Arc<Settings>) -> Self {
        Self {
            path,
            kind,
            lines: Lines::All,
            settings,
            is_beside_chapters: false,
        }
    }

    pub(super) fn is_doc_comments(&self) -> bool {
        matches!(self.kind, Kind::Rust | Kind::Library)
    }
}

impl Sources {
    pub(super) fn find(project: &mut Project) -> Result<Self, Error> {
        let config = project.host.config;
        let mut sources = Self::default();
        if config.sources.is_empty() {
            sources.without_paths(project)?;
        }
        for given in &config.sources {
            sources.command_line(project, given)?;
        }
        if config.doc {
            sources.list.retain(Source::is_doc_comments);
        }
        if !sources.refused.is_empty() {
            let names = abridged(&sources.refused.iter().cloned().collect::<Vec<_>>());
            sources.notes.push(format!(
                "hidden files of an untrusted checkout were not checked: {names}; name them to check them"
            ));
        }

        // A package that was chosen by a flag may well have no documents.
        let has_chosen_members = config.sources.is_empty()
            && !project.selected()?.is_empty()
            && (config.cargo.workspace || !config.cargo.packages.is_empty());
        if sources.list.is_empty() && sources.books.is_empty() && !has_chosen_members {
            let message = if config.doc {
                "there are no doc comments to check: `--doc` needs a package with a library, or `.rs` files"
            } else {
                "there is nothing to check; name a Markdown file, folder or book, or set `sources` in dtrun.toml"
            };
            return Err(Error::NoSources(message.into()));
        }
        Ok(sources)
    }

    fn add(&mut self, source: Source) {
        // A link to a file is that file, reached twice. A broken link is reported when it is read.
        let real = source
            .path
            .canonicalize()
            .unwrap_or_else(|_| source.path.clone());
        let Some(&at) = self.places.get(&real) else {
            self.places.insert(real, self.list.len());
            self.list.push(source);
            return;
        };
        let known = &mut self.list[at];
        known.is_beside_chapters &= source.is_beside_chapters;
        if matches!(source.kind, Kind::Chapter(_)) && known.path == source.path {
            known.kind = source.kind;
        }
        match (&mut known.lines, source.lines) {
            (Lines::Only(lines), Lines::Only(more)) => lines.extend(more),
            (lines, _) => *lines = Lines::All,
        }
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Whether a file that was found is one that its asker may not read. The summary names those.
    fn refuses(&mut self, project: &Project, asker: &Asker, file: &Path) -> bool {
        // A link is not passed over: reading it is an error unless it leads to a visible file.
        let is_refused = asker.may_not_read(project, file) && !file.is_symlink();
        if is_refused {
            self.refused
                .insert(project.own_checkout().shown(file).display().to_string());
        }
        is_refused
    }

    /// Takes a file that was not asked for by name, and so may be excluded.
    fn found(&mut self, project: &mut Project, asker: &Asker, path: PathBuf) -> Result<(), Error> {
        let Some(settings) = asker.settings_unless_excluded(project, &path)? else {
            return Ok(());
        };
        if self.refuses(project, asker, &path) {
            return Ok(());
        }
        let kind = self.kind_of(project, &path)?;
        let mut source = Source::whole(path, kind, settings);
        if matches!(source.kind, Kind::Markdown)
            && let Some(book) = self
                .books
                .iter()
                .find(|book| source.path.starts_with(&book.source))
        {
            // The table of contents has been checked with its book.
            if source.path == book.source.join("SUMMARY.md") {
                return Ok(());
            }
            source.is_beside_chapters = true;
        }
        self.add(source);
        Ok(())
    }

    /// Only a book can say whether a page below it is a chapter, so a broken one is an error here too.
    fn kind_of(&mut self, project: &mut Project, file: &Path) -> Result<Kind, Error> {
        if paths::is_rust(file) {
            return Ok(Kind::Rust);
        }
        if project.host.config.doc || self.places.contains_key(file) {
            // It will not be read, or its kind is known already.
            return Ok(Kind::Markdown);
        }
        let folder = paths::folder_of(file);
        let checkout = project.checkout(folder)?;
        if let Some(book_folder) = paths::above(folder, book::MANIFEST)
            && book_folder.starts_with(&checkout.root)
        {
            let book = self.book(project, book_folder)?;
            if book
                .chapters
                .iter()
                .any(|chapter| chapter.as_os_str() == file.as_os_str())
            {
                return Ok(Kind::Chapter(book));
            }
        }
        Ok(Kind::Markdown)
    }

    fn book(&mut self, project: &mut Project, folder: &Path) -> Result<Arc<Book>, Error> {
        if !self.opened.contains_key(folder) {
            let checkout = project.checkout(folder)?;
            self.opened
                .insert(folder.to_owned(), Arc::new(Book::open(folder, &checkout)?));
        }
        Ok(self.opened[folder].clone())
    }

    fn whole_book(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        folder: &Path,
    ) -> Result<(), Error> {
        if project.host.config.doc {
            return Ok(());
        }
        let book = self.book(project, folder)?;
        for chapter in &book.chapters {
            if let Some(settings) = asker.settings_unless_excluded(project, chapter)? {
                self.add(Source::whole(
                    chapter.clone(),
                    Kind::Chapter(book.clone()),
                    settings,
                ));
            }
        }
        if !self.books.iter().any(|known| Arc::ptr_eq(known, &book)) {
            self.books.push(book);
        }
        Ok(())
    }

    /// Takes a book that was not asked for by name, and so may be excluded.
    fn found_book(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        manifest: &Path,
    ) -> Result<(), Error> {
        if asker.settings_unless_excluded(project, manifest)?.is_none()
            || self.refuses(project, asker, manifest)
        {
            return Ok(());
        }
        self.whole_book(project, asker, paths::folder_of(manifest))
    }

    /// Takes the doc comments of a member's library that are written in `folder`.
    fn library(&mut self, project: &Project, member: &Package, folder: &Path) -> Result<(), Error> {
        if !member.has_library() {
            return Ok(());
        }
        // As with cargo, `--doc` overrides `doctest = false`.
        if member.has_doctests() || project.host.config.doc {
            self.add(Source::whole(
                folder.to_owned(),
                Kind::Library,
                project.member_settings(member)?,
            ));
        } else {
            self.note(format!(
                "`{}` has `doctest = false`; `--doc` checks its doc comments",
                member.name()
            ));
        }
        Ok(())
    }
}
