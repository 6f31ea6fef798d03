//! What a run takes when it is given no path: each package's `sources`, else its README, books and library.
//! [`Sources::add_defaults`] is the way in.

use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::abridged;
use dtrun_targets::Package;

use super::{
    Sources,
    asker::{Asker, off_limits_error},
    books,
    contents::Contents,
};
use crate::{
    Error,
    files::paths,
    workspace::{
        project::{MANIFEST, Project},
        settings::Settings,
    },
};

/// A folder that a run with no path is about.
pub(crate) struct HomeFolder {
    pub(crate) path: PathBuf,
    pub(crate) settings: Arc<Settings>,
    /// Whether it is a selected package, and not just the folder around some.
    pub(crate) is_package: bool,
}

/// The workspace's root if the run is about all of it, then the selected packages. Outside a package,
/// it is the working folder.
pub(crate) fn home_folders(project: &Project) -> Result<Vec<HomeFolder>, Error> {
    let flags = &project.host.config.cargo;
    let selected = project.selected()?;
    let Some(workspace) = project.own_workspace() else {
        return Ok(vec![HomeFolder {
            path: project.host.cwd.clone(),
            settings: project.settings.clone(),
            is_package: false,
        }]);
    };
    let mut homes = Vec::new();
    let is_root_selected = selected
        .iter()
        .any(|member| member.folder == workspace.root);
    if flags.packages.is_empty()
        && (flags.workspace || project.starts_at_workspace_root())
        && !is_root_selected
    {
        homes.push(HomeFolder {
            path: workspace.root.clone(),
            settings: project.shared_settings()?,
            is_package: false,
        });
    }
    for member in selected {
        let settings = project.member_settings(member)?;
        homes.push(HomeFolder {
            path: member.folder.clone(),
            settings,
            is_package: true,
        });
    }
    // One walk of the root then serves all the members in it.
    homes.sort_by_key(|home| home.path != workspace.root);
    Ok(homes)
}

/// A folder's README, in any case and with any of Markdown's endings. `.md` is preferred.
fn readme_in(project: &Project, folder: &Path) -> Result<Option<PathBuf>, Error> {
    let shown = project.own_checkout().shown(folder);
    let mut readmes = Vec::new();
    for entry in folder.read_dir().map_err(Error::io(&shown))? {
        let path = entry.map_err(Error::io(&shown))?.path();
        let is_readme = path
            .file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
        if is_readme && paths::is_markdown(&path) && !path.is_dir() {
            readmes.push(path);
        }
    }
    Ok(readmes
        .into_iter()
        .min_by_key(|path| (!paths::has_extension(path, &["md"]), path.clone())))
}

/// The README that a package's manifest names, else the one in its folder.
fn readme_of(project: &Project, member: &Package) -> Result<Option<PathBuf>, Error> {
    if let Some(named) = member.readme() {
        let named = paths::normalized(&named);
        if paths::is_markdown(&named) && paths::is_present(&named) {
            return Ok(Some(named));
        }
    }
    readme_in(project, &member.folder)
}

/// The README in the working folder, else the one above it, if that is still in the project.
fn nearby_readme(project: &Project) -> Result<Option<PathBuf>, Error> {
    let cwd = &project.host.cwd;
    let checkout = project.own_checkout();
    if let Some(readme) = readme_in(project, cwd)? {
        return Ok(Some(readme));
    }
    let Some(above) = cwd.parent() else {
        return Ok(None);
    };
    let may_leave_root = !project.host.is_untrusted && !checkout.root.join(".git").exists();
    if above.starts_with(&checkout.root) || may_leave_root {
        readme_in(project, above)
    } else {
        Ok(None)
    }
}

/// A README that a run takes by default.
struct Readme {
    path: PathBuf,
    /// The settings of the member, or else the project, whose README it is.
    settings: Arc<Settings>,
}

/// The READMEs of the selected members that list no `sources`.
fn members_readmes(project: &Project) -> Result<Vec<Readme>, Error> {
    let mut readmes = Vec::new();
    for member in project.selected()? {
        let settings = project.member_settings(member)?;
        if settings.sources.is_empty()
            && let Some(path) = readme_of(project, member)?
        {
            readmes.push(Readme { path, settings });
        }
    }
    Ok(readmes)
}

/// The README that the working folder adds to those of the members.
fn further_readme(project: &Project, of_members: &[Readme]) -> Result<Option<PathBuf>, Error> {
    if of_members.is_empty() {
        return nearby_readme(project);
    }
    let cwd = &project.host.cwd;
    if is_workspace_root(project, cwd) && project.host.config.cargo.packages.is_empty() {
        return readme_in(project, cwd);
    }
    Ok(None)
}

fn is_workspace_root(project: &Project, folder: &Path) -> bool {
    project
        .own_workspace()
        .is_some_and(|workspace| workspace.root == folder)
}

/// Whether the book in the folder `book`, below `home`, is some other package's.
fn belongs_to_other_package(project: &Project, home: &HomeFolder, book: &Path) -> bool {
    if let Some(package) = paths::above(book, MANIFEST)
        && package != home.path
        && package.starts_with(&home.path)
    {
        // A book often has a manifest of its own, only to give its examples their dependencies.
        return package != book
            || project
                .member_around(book)
                .is_some_and(|member| member.folder == book);
    }
    // A root package that is not selected keeps its books.
    !home.is_package
        && is_workspace_root(project, &home.path)
        && project.member_around(book).is_some()
}

fn has_hidden_part(path: &Path) -> bool {
    path.components()
        .any(|part| matches!(part, Component::Normal(name) if paths::is_hidden_name(name)))
}

impl Sources {
    /// Takes what a run with no path is about.
    pub(super) fn add_defaults(&mut self, project: &mut Project) -> Result<(), Error> {
        let only_docs = project.host.config.doc;
        if !only_docs {
            self.add_default_markdown(project)?;
        }
        for member in project.selected()? {
            if only_docs || project.member_settings(member)?.sources.is_empty() {
                self.add_library(project, member, &member.folder)?;
            }
        }
        self.note_members_not_selected(project)
    }

    /// Takes the `sources` of each folder that lists some, and the books and READMEs of the others.
    fn add_default_markdown(&mut self, project: &mut Project) -> Result<(), Error> {
        // Several members may share one `dtrun.toml`, whose `sources` are taken once.
        let mut configured: Vec<Arc<Settings>> = Vec::new();
        let mut takes_readmes = false;
        for home in home_folders(project)? {
            if home.settings.sources.is_empty() {
                self.add_books_of(project, &home)?;
                takes_readmes = true;
            } else if !configured
                .iter()
                .any(|known| Arc::ptr_eq(known, &home.settings))
            {
                self.add_configured(project, &home.settings)?;
                configured.push(home.settings);
            }
        }
        if !takes_readmes {
            return Ok(());
        }

        let mut readmes = members_readmes(project)?;
        if project.settings.sources.is_empty() {
            let settings = project.settings.clone();
            let cwd = project.host.cwd.clone();
            self.add_found_book(project, &Asker::checkout(settings.clone()), &cwd)?;
            // If a member calls this README its own, that member's settings apply to it.
            if let Some(path) = further_readme(project, &readmes)?
                && readmes.iter().all(|known| known.path != path)
            {
                readmes.insert(0, Readme { path, settings });
            }
        }
        for Readme { path, settings } in readmes {
            let asker = Asker::checkout(settings);
            // An untrusted manifest can name any file as its README.
            if asker.may_not_read(project, &path) && !asker.settings.excludes(&path) {
                return Err(off_limits_error(&project.own_checkout().shown(&path)));
            }
            self.add_found_file(project, &asker, path)?;
        }
        Ok(())
    }

    /// Takes the books in a folder, other than those of the packages that lie in it.
    fn add_books_of(&mut self, project: &mut Project, home: &HomeFolder) -> Result<(), Error> {
        let contents = Contents::of(project, &home.path, &home.settings)?;
        contents.require_readable(project)?;
        let asker = Asker::checkout(home.settings.clone());
        for folder in books::books_in(&contents) {
            // The pages of a hidden book are not visible, so it cannot be read as one.
            let is_hidden = has_hidden_part(&paths::relative(folder, &home.path));
            if !is_hidden && !belongs_to_other_package(project, home, folder) {
                self.add_found_book(project, &asker, folder)?;
            }
        }
        Ok(())
    }

    /// Names the workspace's members that the run leaves out.
    fn note_members_not_selected(&mut self, project: &Project) -> Result<(), Error> {
        let Some(workspace) = project.own_workspace() else {
            return Ok(());
        };
        let selected = project.selected()?;
        let mut left_out = Vec::new();
        for member in &workspace.members {
            if selected.iter().all(|other| other.folder != member.folder) {
                left_out.push(member.name().to_owned());
            }
        }
        if !left_out.is_empty() {
            let mend = if project.host.config.cargo.workspace {
                "`--exclude` left them out"
            } else {
                "`--workspace` checks them all"
            };
            self.note(format!(
                "workspace members not selected: {}; {mend}",
                abridged(&left_out)
            ));
        }
        Ok(())
    }
}
