//! Works out which files, books and libraries a run is to check. [`Sources::find`] is the way in.
//!
//! [`named`] takes the paths that someone wrote, [`defaults`] stands in when there are none, and
//! [`folders`] takes what a folder holds, with its [`books`]. All of them add
//! to the list through the methods here.

mod asker;
mod books;
mod contents;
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

use self::asker::Asker;
use super::Lines;
use crate::{
    Error,
    files::paths,
    workspace::{
        book::{self, Book},
        project::Project,
        settings::Settings,
    },
};

pub(super) use self::{
    asker::is_off_limits, contents::Contents, defaults::home_folders, folders::NamedFolder,
};

/// What a source is.
#[derive(Debug)]
pub(crate) enum Kind {
    /// A page that is in no book.
    Markdown,
    /// A page that this book lists.
    Chapter(Arc<Book>),
    /// The doc comments of one `.rs` file.
    Rust,
    /// The doc comments of a library that are written in this folder; all of them, if it is the package's.
    Library,
}

/// A file or library whose blocks are to be checked.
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

/// The sources of a run.
#[derive(Default)]
pub(super) struct Sources {
    /// Each once, in the order in which they were found.
    pub(super) list: Vec<Source>,
    /// The books that are checked whole.
    pub(super) books: Vec<Arc<Book>>,
    /// The folders that the command line names.
    pub(super) folders: Vec<NamedFolder>,
    /// What was left out, each with the way to mend it.
    pub(super) notes: Vec<String>,
    /// Each source's index in the list, by its real path.
    indices: HashMap<PathBuf, usize>,
    /// Each book that has been opened, by its folder.
    opened: HashMap<PathBuf, Arc<Book>>,
    /// Whether each folder that was asked about is a book with no `book.toml`.
    is_book_by_summary: HashMap<PathBuf, bool>,
    /// The hidden files that an untrusted checkout asked for.
    refused: BTreeSet<String>,
}

impl Source {
    /// A source with all its blocks.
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
    /// Finds the sources that the configuration asks for. Having nothing to check is an error.
    pub(super) fn find(project: &mut Project) -> Result<Self, Error> {
        let config = project.host.config;
        let mut sources = Self::default();
        if config.sources.is_empty() {
            sources.add_defaults(project)?;
        }
        for given in &config.sources {
            sources.add_argument(project, given)?;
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
        // What such a folder lacks is told once its Rust files have been searched.
        let has_empty_folder = sources.folders.iter().any(|folder| folder.gives_nothing);
        if sources.list.is_empty()
            && sources.books.is_empty()
            && !has_chosen_members
            && !has_empty_folder
        {
            let message = if config.doc {
                "there are no doc comments to check: `--doc` needs a package with a library, or `.rs` files"
            } else {
                "there is nothing to check; name a Markdown file, folder or book, or set `sources` in dtrun.toml"
            };
            return Err(Error::NoSources(message.into()));
        }
        Ok(sources)
    }

    /// Adds a source, or merges it with the same file that was found before.
    fn add(&mut self, source: Source) {
        // A link to a file is that file, reached twice. A broken link is reported when it is read.
        let real = source
            .path
            .canonicalize()
            .unwrap_or_else(|_| source.path.clone());
        let Some(&index) = self.indices.get(&real) else {
            self.indices.insert(real, self.list.len());
            self.list.push(source);
            return;
        };
        let known = &mut self.list[index];
        // A file that was also asked for in its own right is a page, whoever includes it.
        known.is_beside_chapters &= source.is_beside_chapters;
        if matches!(source.kind, Kind::Chapter(_)) && known.path == source.path {
            known.kind = source.kind;
        }
        known.lines.add(source.lines);
    }

    /// Adds a note, once.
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
    fn add_found_file(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        path: PathBuf,
    ) -> Result<(), Error> {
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
            if source.path == book.source.join(book::SUMMARY) {
                return Ok(());
            }
            source.is_beside_chapters = true;
        }
        self.add(source);
        Ok(())
    }

    fn kind_of(&mut self, project: &mut Project, file: &Path) -> Result<Kind, Error> {
        if paths::is_rust(file) {
            return Ok(Kind::Rust);
        }
        if project.host.config.doc || self.indices.contains_key(file) {
            // It will not be read, or its kind is known already.
            return Ok(Kind::Markdown);
        }
        match self.book_of(project, file)? {
            Some(book) => Ok(Kind::Chapter(book)),
            None => Ok(Kind::Markdown),
        }
    }

    /// Takes the doc comments of a member's library that are written in `folder`.
    fn add_library(
        &mut self,
        project: &Project,
        member: &Package,
        folder: &Path,
    ) -> Result<(), Error> {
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
