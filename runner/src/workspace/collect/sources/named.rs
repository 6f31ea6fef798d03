//! Paths and globs that someone wrote, on the command line or as `sources` in `dtrun.toml`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Asker, Contents, Lines, Source, Sources};
use crate::{
    Error,
    files::paths,
    workspace::{book, project::Project, settings::Settings},
};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Splits `FILE:LINE`, or `FILE:LINE:COLUMN` as reports give it, unless a file has that very name.
fn with_line(cwd: &Path, given: &Path) -> (PathBuf, Lines) {
    let without_number = |path: &Path| {
        let (rest, number) = path.to_str()?.rsplit_once(':')?;
        let number: usize = number.parse().ok()?;
        (!cwd.join(path).exists()).then(|| (PathBuf::from(rest), number))
    };
    let Some((rest, last_number)) = without_number(given) else {
        return (given.to_owned(), Lines::All);
    };
    let (file, line) = without_number(&rest).unwrap_or((rest, last_number));
    (file, Lines::Only([line].into()))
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
        return Err(off_limits(given));
    }
    Ok(path)
}

pub(super) fn off_limits(source: &Path) -> Error {
    Error::Config(format!(
        "the source `{}` is hidden or outside the untrusted checkout",
        source.display()
    ))
}

impl Sources {
    pub(super) fn command_line(
        &mut self,
        project: &mut Project,
        given: &Path,
    ) -> Result<(), Error> {
        let cwd = project.host.cwd.clone();
        let asker = Asker {
            settings: project.shared_settings()?,
            is_operator: true,
        };
        let (path, lines) = with_line(&cwd, given);
        self.named(project, &asker, &cwd, &path, lines)
    }

    /// Takes the `sources` of one `dtrun.toml`.
    pub(super) fn configured(
        &mut self,
        project: &mut Project,
        settings: &Arc<Settings>,
    ) -> Result<(), Error> {
        let asker = Asker::checkout(settings.clone());
        for entry in &settings.sources {
            if entry.contains(WILDCARDS) && !settings.root.join(entry).exists() {
                self.glob(project, &asker, entry)?;
            } else {
                self.named(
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

    fn named(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        base: &Path,
        given: &Path,
        lines: Lines,
    ) -> Result<(), Error> {
        let path = resolve(project, asker, base, given)?;
        if path.ends_with(book::MANIFEST) {
            return self.whole_book(project, asker, paths::folder_of(&path));
        }
        if path.is_dir() {
            return self.folder(project, asker, &path);
        }
        let settings = project.settings_for(paths::folder_of(&path), &asker.settings)?;
        let kind = self.kind_of(project, &path)?;
        self.add(Source {
            lines,
            ..Source::whole(path, kind, settings)
        });
        Ok(())
    }

    fn glob(&mut self, project: &mut Project, asker: &Asker, entry: &str) -> Result<(), Error> {
        // Only the folder before the first wildcard need be walked.
        let first_wildcard = entry.find(WILDCARDS).unwrap_or(entry.len());
        let (start, pattern) = entry.split_at(
            entry[..first_wildcard]
                .rfind('/')
                .map_or(0, |slash| slash + 1),
        );
        let glob = crate::files::glob(pattern)?;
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
                self.found(project, asker, file.path)?;
            }
        }
        if !has_match {
            let file = project.own_checkout().shown(
                &asker
                    .settings
                    .root
                    .join(crate::workspace::settings::FILE_NAME),
            );
            return Err(Error::NoSources(format!(
                "the source `{entry}` of {} matches no Markdown or Rust file",
                file.display()
            )));
        }
        Ok(())
    }
}
