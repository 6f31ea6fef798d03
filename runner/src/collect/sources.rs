//! Works out which files, books and libraries a run is to check.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Error,
    book::{self, Book},
    project::{Project, paths, walk},
};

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
    /// The doc comments of the library whose package is in this folder.
    Library,
}

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
    pub(crate) lines: Lines,
}

#[derive(Default)]
pub(super) struct Sources {
    pub(super) list: Vec<Source>,
    /// The books that are checked whole.
    pub(super) books: Vec<Arc<Book>>,
    /// What the defaults left out.
    pub(super) notes: Vec<String>,
    places: HashMap<PathBuf, usize>,
    opened: HashMap<PathBuf, Arc<Book>>,
}

/// Splits `FILE:LINE`, or `FILE:LINE:COLUMN` as reports give it, unless a file has that very name.
fn with_line(cwd: &Path, given: &Path) -> (PathBuf, Lines) {
    let number = |text: &'_ str| {
        text.rsplit_once(':').and_then(|(rest, last)| Some((rest.to_owned(), last.parse().ok()?)))
    };
    match given.to_str().filter(|_| !cwd.join(given).exists()).and_then(number) {
        Some((rest, last)) => {
            let (file, line) = number(&rest).filter(|_| !cwd.join(&rest).exists()).unwrap_or((rest, last));
            (file.into(), Lines::Only([line].into()))
        }
        None => (given.to_owned(), Lines::All),
    }
}

fn readme_in(folder: &Path) -> Option<PathBuf> {
    ["README.md", "Readme.md", "readme.md"]
        .map(|name| folder.join(name))
        .into_iter()
        .find(|path| path.is_file())
}

/// Whether a path is one that an untrusted checkout may not have read by naming it.
fn is_off_limits(project: &Project, path: &Path) -> bool {
    let checkout = project.own_checkout();
    let is_open = || {
        checkout.visible_below(path).next().is_some()
            || path.starts_with(checkout.root.join(".github"))
                && !paths::has_extension(path, &["rs"])
                && (path.is_dir() || paths::is_markdown(path))
    };
    project.host.is_untrusted && !is_open()
}

impl Sources {
    pub(super) fn find(project: &mut Project) -> Result<Self, Error> {
        let (config, cwd) = (project.host.config, project.host.cwd.clone());
        let mut sources = Self::default();
        if !config.sources.is_empty() {
            for given in &config.sources {
                let (path, lines) = with_line(&cwd, given);
                sources.named(project, &cwd, &path, lines, true)?;
            }
        } else if !project.settings.sources.is_empty() && !config.doc {
            for entry in project.settings.sources.clone() {
                sources.configured(project, &entry)?;
            }
        } else {
            sources.defaults(project)?;
        }
        if config.doc {
            sources.list.retain(|source| matches!(source.kind, Kind::Rust | Kind::Library));
        }
        let has_members = config.sources.is_empty()
            && !project.selected()?.is_empty()
            && (config.cargo.workspace || !config.cargo.packages.is_empty());
        if sources.list.is_empty() && sources.books.is_empty() && !has_members {
            return Err(Error::NoSources(if config.doc {
                "there are no doc comments to check: `--doc` needs a package with a library, or `.rs` files"
                    .into()
            } else {
                "there is nothing to check; name a Markdown file, folder or book, or set `sources` in dtrun.toml".into()
            }));
        }
        Ok(sources)
    }

    fn add(&mut self, path: PathBuf, kind: Kind, lines: Lines) {
        // A link to a file is that file, reached twice.
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let Some(&at) = self.places.get(&real) else {
            self.places.insert(real, self.list.len());
            return self.list.push(Source { path, kind, lines });
        };
        match (&mut self.list[at].lines, lines) {
            (Lines::Only(known), Lines::Only(more)) => known.extend(more),
            (known, _) => *known = Lines::All,
        }
    }

    fn configured(&mut self, project: &mut Project, entry: &str) -> Result<(), Error> {
        let root = project.settings.root.clone();
        if root.join(entry).exists() || !entry.contains(['*', '?', '[', '{']) {
            return self.named(project, &root, Path::new(entry), Lines::All, false);
        }
        let glob = crate::config::glob(entry)?;
        let mut files: Vec<_> = walk(&root, true)
            .map(ignore::DirEntry::into_path)
            .filter(|path| glob.is_match(paths::relative(path, &root)))
            .collect();
        files.retain(|path| {
            path.is_file() && (paths::is_markdown(path) || paths::has_extension(path, &["rs"]))
        });
        if files.is_empty() {
            return Err(Error::NoSources(format!(
                "the source `{entry}` of dtrun.toml matches no Markdown or Rust file"
            )));
        }
        files.sort();
        files.into_iter().try_for_each(|file| self.found(project, file))
    }

    /// A path that the operator wrote, or else the configuration.
    fn named(
        &mut self,
        project: &mut Project,
        base: &Path,
        given: &Path,
        lines: Lines,
        is_operators: bool,
    ) -> Result<(), Error> {
        let joined = base.join(given);
        // The last link is kept, so that reports use the name that was asked for.
        let real = joined.canonicalize().map_err(|_| Error::SourceNotFound(given.to_owned()))?;
        let beside =
            joined.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(joined.file_name()?)));
        let path = beside.filter(|_| real.is_file()).unwrap_or(real);
        if !is_operators && is_off_limits(project, &path) {
            return Err(Error::Config(format!(
                "the source `{}` is hidden or outside the untrusted checkout",
                given.display()
            )));
        }
        if path.ends_with(book::MANIFEST) {
            self.whole_book(project, path.parent().unwrap_or(&path))
        } else if path.is_dir() {
            self.folder(project, &path)
        } else {
            self.file(project, path, lines)
        }
    }

    /// A file that was not asked for by name, and so may be excluded.
    fn found(&mut self, project: &mut Project, path: PathBuf) -> Result<(), Error> {
        let is_hidden_from_run = project.host.config.sources.is_empty() && is_off_limits(project, &path);
        if project.settings.excludes(&path) || is_hidden_from_run {
            Ok(())
        } else {
            self.file(project, path, Lines::All)
        }
    }

    fn file(&mut self, project: &mut Project, path: PathBuf, lines: Lines) -> Result<(), Error> {
        let folder = path.parent().unwrap_or(&path);
        let root = project.checkout(folder)?.root.clone();
        let book = paths::above(folder, book::MANIFEST)
            .filter(|book| book.starts_with(&root))
            .map(|book| self.book(project, book));
        let kind = match book {
            _ if paths::has_extension(&path, &["rs"]) => Kind::Rust,
            Some(Ok(book)) if book.chapters.contains(&path) => Kind::Chapter(book),
            _ => Kind::Markdown,
        };
        self.add(path, kind, lines);
        Ok(())
    }

    fn folder(&mut self, project: &mut Project, folder: &Path) -> Result<(), Error> {
        if folder.join(book::MANIFEST).is_file() {
            return self.whole_book(project, folder);
        }
        let mut files: Vec<_> = walk(folder, true)
            .map(ignore::DirEntry::into_path)
            .filter(|path| paths::is_markdown(path) && path.is_file())
            .collect();
        if files.is_empty() {
            let shown = project.own_checkout().shown(folder);
            return Err(Error::NoSources(format!(
                "`./{}` holds no Markdown files; for doc comments, use `--doc`",
                shown.display()
            )));
        }
        files.sort_by_cached_key(|file| (file.is_symlink(), file.clone()));
        files.into_iter().try_for_each(|file| self.found(project, file))
    }

    fn book(&mut self, project: &mut Project, folder: &Path) -> Result<Arc<Book>, Error> {
        if !self.opened.contains_key(folder) {
            self.opened.insert(folder.to_owned(), Arc::new(Book::open(folder, &*project.checkout(folder)?)?));
        }
        Ok(self.opened[folder].clone())
    }

    fn whole_book(&mut self, project: &mut Project, folder: &Path) -> Result<(), Error> {
        let book = self.book(project, folder)?;
        for chapter in book.chapters.iter().filter(|chapter| !project.settings.excludes(chapter)) {
            self.add(chapter.clone(), Kind::Chapter(book.clone()), Lines::All);
        }
        self.books.push(book);
        Ok(())
    }

    fn defaults(&mut self, project: &mut Project) -> Result<(), Error> {
        let (cwd, only_docs) = (project.host.cwd.clone(), project.host.config.doc);
        let selected = project.selected()?;
        let mut readmes: Vec<_> = selected
            .iter()
            .filter_map(|member| member.readme())
            .map(|path| paths::normalized(&path))
            .filter(|path| path.is_file() && paths::is_markdown(path))
            .collect();
        let is_at_root = project.own_workspace().is_some_and(|workspace| workspace.root == cwd)
            && project.host.config.cargo.packages.is_empty();
        if readmes.is_empty() || is_at_root {
            let checkout = project.own_checkout();
            let above = cwd.parent().filter(|folder| {
                readmes.is_empty()
                    && (folder.starts_with(&checkout.root)
                        || !project.host.is_untrusted && !checkout.root.join(".git").exists())
            });
            readmes.splice(0..0, readme_in(&cwd).or_else(|| readme_in(above?)));
        }
        // An untrusted manifest can name any file as its README.
        readmes.retain(|path| !is_off_limits(project, path));

        let mut libraries = Vec::new();
        for member in selected.iter().filter(|member| member.has_library()) {
            // As with cargo, `--doc` overrides `doctest = false`.
            if member.has_doctests() || only_docs {
                libraries.push(member.folder.clone());
            } else {
                self.notes.push(format!(
                    "`{}` has `doctest = false`; `--doc` checks its doc comments",
                    member.name()
                ));
            }
        }
        let flags = &project.host.config.cargo;
        let left_out: Vec<_> = project
            .own_workspace()
            .into_iter()
            .flat_map(|workspace| &workspace.members)
            .filter(|member| selected.iter().all(|other| other.folder != member.folder))
            .map(|m| m.name().to_owned())
            .collect();
        if !left_out.is_empty() {
            let mend =
                if flags.workspace { "`--exclude` left them out" } else { "`--workspace` checks them all" };
            self.notes.push(format!(
                "workspace members not selected: {}; {mend}",
                crate::text::abridged(&left_out)
            ));
        }

        if !only_docs {
            if cwd.join(book::MANIFEST).is_file() {
                self.whole_book(project, &cwd)?;
            }
            readmes.into_iter().try_for_each(|readme| self.found(project, readme))?;
        }
        libraries.into_iter().for_each(|folder| self.add(folder, Kind::Library, Lines::All));
        Ok(())
    }
}
