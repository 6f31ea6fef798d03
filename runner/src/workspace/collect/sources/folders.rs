//! What a folder gives: its Markdown, its books and its packages' doc comments, through links too.
//! [`Sources::add_folder`] is the way in.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::abridged;

use super::{Sources, asker::Asker, books, contents::Contents};
use crate::{
    Error,
    files::paths,
    workspace::{
        project::{MANIFEST, Project},
        settings::Settings,
    },
};

/// A folder that the command line names. Its Rust files that are in no library are not selected.
pub(crate) struct NamedFolder {
    pub(crate) path: PathBuf,
    /// Their `exclude` applies to what it holds.
    pub(crate) settings: Arc<Settings>,
    /// Whether it gave no source. That is an error, unless it holds doc comments to name.
    pub(crate) gives_nothing: bool,
}

impl NamedFolder {
    /// The error for one that gives nothing.
    pub(crate) fn error(&self, project: &Project) -> Error {
        Error::NoSources(format!(
            "`./{}` holds no Markdown files, and no library of a selected package",
            project.own_checkout().shown(&self.path).display()
        ))
    }
}

impl Sources {
    /// Takes all that a folder holds. One that gives nothing was surely named by mistake, and is an error.
    pub(super) fn add_folder(
        &mut self,
        project: &mut Project,
        asker: &Asker,
        folder: &Path,
    ) -> Result<(), Error> {
        let contents = Contents::of(project, folder, &asker.settings)?;
        contents.require_readable(project)?;
        self.note_links_not_followed(project, &contents);

        // Books come first, so that their pages are known as chapters.
        let is_book = books::has_settings(folder);
        if is_book {
            self.add_book(project, asker, folder)?;
        }
        for book in books::books_in(&contents) {
            self.add_found_book(project, asker, book)?;
        }
        let mut has_markdown = false;
        for file in &contents.files {
            if paths::is_markdown(&file.path) {
                has_markdown = true;
                self.add_found_file(project, asker, file.path.clone())?;
            }
        }
        let has_library = self.add_libraries_in(project, asker, folder, &contents)?;

        let named = NamedFolder {
            path: folder.to_owned(),
            settings: asker.settings.clone(),
            gives_nothing: !is_book && !has_markdown && !has_library,
        };
        if asker.is_operator && !project.host.config.doc {
            self.folders.push(named);
        } else if named.gives_nothing {
            return Err(named.error(project));
        }
        Ok(())
    }

    /// Takes the doc comments of the selected packages in a folder, and gives whether there are any.
    fn add_libraries_in(
        &mut self,
        project: &Project,
        asker: &Asker,
        folder: &Path,
        contents: &Contents,
    ) -> Result<bool, Error> {
        let selected = project.selected()?;
        let has_rust = contents.files.iter().any(|file| paths::is_rust(&file.path));
        let mut has_library = false;
        for member in &selected {
            if !member.has_library() {
                continue;
            }
            if contents.holds(&member.folder) {
                has_library = true;
                if !asker.settings.excludes(&member.folder.join(MANIFEST)) {
                    self.add_library(project, member, &member.folder)?;
                }
            } else if has_rust && folder.starts_with(member.folder.join("src")) {
                has_library = true;
                // The folder is a part of the library, and only the docs written there are asked for.
                self.add_library(project, member, folder)?;
            }
        }

        // The folder holds these too, so their docs must not be passed over in silence.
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

    /// Names the links in a folder that its listing did not follow.
    pub(super) fn note_links_not_followed(&mut self, project: &Project, contents: &Contents) {
        let checkout = project.own_checkout();
        let mut links = Vec::new();
        for link in &contents.not_followed {
            links.push(checkout.shown(link).display().to_string());
        }
        if !links.is_empty() {
            self.note(format!(
                "links to folders that are hidden, ignored by git or outside the project were not followed: {}; name them to check them",
                abridged(&links)
            ));
        }
    }
}
