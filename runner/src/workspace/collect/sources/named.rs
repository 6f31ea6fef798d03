//! Paths and globs that someone wrote, on the command line or as `sources` in `dtrun.toml`.
//! [`Sources::add_argument`] and [`Sources::add_configured`] take them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Source, Sources,
    asker::{Asker, off_limits_error},
    contents::Contents,
};
use crate::{
    Error,
    files::{self, paths},
    workspace::{book, collect::Lines, project::Project, settings::Settings},
};

/// The characters that make an entry of `sources` a glob, unless a file has that very name.
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Splits `FILE:LINE`, or `FILE:LINE:COLUMN` as reports give it, unless a file has that very name.
fn with_line(cwd: &Path, given: &Path) -> (PathBuf, Lines) {
    let Some((rest, last_number)) = split_number(cwd, given) else {
        return (given.to_owned(), Lines::All);
    };
    let (file, line) = split_number(cwd, rest).unwrap_or((rest, last_number));
    (file.to_owned(), Lines::Only([line].into()))
}

/// Splits `:NUMBER` off the end of a path that does not exist.
fn split_number<'p>(cwd: &Path, path: &'p Path) -> Option<(&'p Path, usize)> {
    let (rest, digits) = path.to_str()?.rsplit_once(':')?;
    let number = digits.parse().ok()?;
    if cwd.join(path).exists() {
        return None;
    }
    Some((Path::new(rest), number))
}

/// Splits a glob after the last folder that has no wildcard in it or above it.
fn split_glob(glob: &str) -> (&str, &str) {
    let first_wildcard = glob.find(WILDCARDS).unwrap_or(glob.len());
    match glob[..first_wildcard].rfind('/') {
        Some(slash) => glob.split_at(slash + 1),
        None => ("", glob),
    }
}

/// The real path of a source. If that is a link to a file, the link is kept, so that reports use the
/// name that was asked for.
fn resolve(project: &Project, asker: &Asker, base: &Path, given: &Path) -> Result<PathBuf, Error> {
    let joined = base.join(given);
    let mut path = match joined.canonicalize() {
        Ok(real) => real,
        Err(error) if paths::is_absence(&error) => {
            // A member's file is read from its own folder, which may not be the working one.
            let shown = if base == project.host.cwd {
                given.to_owned()
            } else {
                project.own_checkout().shown(&joined)
            };
            return Err(Error::SourceNotFound(shown));
        }
        Err(error) => return Err(Error::io(given)(error)),
    };
    if path.is_file()
        && let Some(name) = joined.file_name()
    {
        path = paths::folder_of(&joined)
            .canonicalize()
            .map_err(Error::io(given))?
            .join(name);
    }
    if asker.may_not_read(project, &path) {
        return Err(off_limits_error(given));
    }
    Ok(path)
}

impl Sources {
    /// Takes a path from the command line.
    pub(super) fn add_argument(
        &mut self,
        project: &mut Project,
        given: &Path,
    ) -> Result<(), Error> {
        let cwd = project.host.cwd.clone();
        let asker = Asker::operator(project.shared_settings()?);
        let (path, lines) = with_line(&cwd, given);
        self.add_named(project, &asker, &cwd, &path, lines)
    }

    /// Takes the `sources` of one `dtrun.toml`.
    pub(super) fn add_configured(
        &mut self,
        project: &mut Project,
        settings: &Arc<Settings>,
    ) -> Result<(), Error> {
        let asker = Asker::checkout(settings.clone());
        for entry in &settings.sources {
            if entry.contains(WILDCARDS) && !settings.root.join(entry).exists() {
                self.add_glob(project, &asker, entry)?;
            } else {
                self.add_named(
                    project,
                    &asker,
                    &settings.root,
                    Path::new(entry),
                    Lines::All,
                )?;
            }
        }
        Ok(())
    }

    /// Takes the file, book or folder at `given`, from the folder `base`. `exclude` does not apply to
    /// a file that is named.
    fn add_named(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        base: &Path,
        given: &Path,
        lines: Lines,
    ) -> Result<(), Error> {
        let path = resolve(project, asker, base, given)?;
        if path.ends_with(book::MANIFEST) {
            return self.add_book(project, asker, paths::folder_of(&path));
        }
        if path.is_dir() {
            return self.add_folder(project, asker, &path);
        }
        let settings = project.settings_for(paths::folder_of(&path), &asker.settings)?;
        let kind = self.kind_of(project, &path)?;
        self.add(Source {
            lines,
            ..Source::whole(path, kind, settings)
        });
        Ok(())
    }

    /// Takes the files that a glob matches. One that matches none is an error.
    fn add_glob(&mut self, project: &mut Project, asker: &Asker, entry: &str) -> Result<(), Error> {
        // Only the folder before the first wildcard need be walked.
        let (start, pattern) = split_glob(entry);
        let glob = files::glob(pattern)?;
        let folder = resolve(project, asker, &asker.settings.root, Path::new(start))?;
        let contents = Contents::of(project, &folder, &asker.settings)?;
        contents.require_readable(project)?;
        self.note_links_not_followed(project, &contents);

        let mut has_match = false;
        for file in contents.files {
            let is_source = paths::is_markdown(&file.path) || paths::is_rust(&file.path);
            if is_source
                && file
                    .names
                    .iter()
                    .any(|name| glob.is_match(paths::relative(name, &folder)))
            {
                has_match = true;
                self.add_found_file(project, asker, file.path)?;
            }
        }
        if !has_match {
            let file = asker.settings.root.join(crate::config::FILE_NAME);
            return Err(Error::NoSources(format!(
                "the source `{entry}` of {} matches no Markdown or Rust file",
                project.own_checkout().shown(&file).display()
            )));
        }
        Ok(())
    }
}
