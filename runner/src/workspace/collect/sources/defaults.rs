//! What a run takes when it is given no path: each package's `sources`, else its README, books and library.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::text::abridged;
use dtrun_targets::Package;

use super::{Asker, Contents, Sources, named::off_limits};
use crate::{
    Error,
    files::paths,
    workspace::{
        book,
        project::{MANIFEST, Project},
        settings::Settings,
    },
};

/// A folder that a run with no path is about.
pub(in crate::workspace::collect) struct HomeFolder {
    pub(in crate::workspace::collect) path: PathBuf,
    pub(in crate::workspace::collect) settings: Arc<Settings>,
    /// Whether it is a selected package, and not just the folder around some.
    pub(in crate::workspace::collect) is_package: bool,
}

/// The workspace's root if the run is about all of it, then the selected packages. Outside a package,
/// it is the working folder.
pub(in crate::workspace::collect) fn home_folders(
    project: &Project,
) -> Result<Vec<HomeFolder>, Error> {
    let (cwd, flags) = (&project.host.cwd, &project.host.config.cargo);
    let selected = project.selected()?;
    let Some(workspace) = project.own_workspace() else {
        return Ok(vec![HomeFolder {
            path: cwd.clone(),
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
    let unreadable = |error| Error::io(&project.own_checkout().shown(folder))(error);
    let mut readmes = Vec::new();
    for entry in folder.read_dir().map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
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
    match member.readme().map(|path| paths::normalized(&path)) {
        Some(named) if paths::is_markdown(&named) && paths::is_present(&named) => Ok(Some(named)),
        _ => readme_in(project, &member.folder),
    }
}

/// The README in the working folder, else the one above it, if that is still in the project.
fn nearby_readme(project: &Project) -> Result<Option<PathBuf>, Error> {
    let (cwd, checkout) = (&project.host.cwd, project.own_checkout());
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

impl Sources {
    pub(super) fn without_paths(&mut self, project: &mut Project) -> Result<(), Error> {
        let only_docs = project.host.config.doc;
        if !only_docs {
            self.markdown_without_paths(project)?;
        }
        for member in project.selected()? {
            if only_docs || project.member_settings(member)?.sources.is_empty() {
                self.library(project, member, &member.folder)?;
            }
        }
        self.note_members_not_selected(project)
    }

    fn markdown_without_paths(&mut self, project: &mut Project) -> Result<(), Error> {
        let mut configured: Vec<Arc<Settings>> = Vec::new();
        let mut by_default = Vec::new();
        for home in home_folders(project)? {
            if home.settings.sources.is_empty() {
                self.books_of(project, &home)?;
                by_default.push(home);
            } else if !configured
                .iter()
                .any(|known| Arc::ptr_eq(known, &home.settings))
            {
                self.configured(project, &home.settings)?;
                configured.push(home.settings);
            }
        }
        if by_default.is_empty() {
            return Ok(());
        }

        let mut readmes = Vec::new();
        for member in project.selected()? {
            let settings = project.member_settings(member)?;
            if settings.sources.is_empty()
                && let Some(readme) = readme_of(project, member)?
            {
                readmes.push((readme, settings));
            }
        }
        if project.settings.sources.is_empty() {
            let (cwd, settings) = (project.host.cwd.clone(), project.settings.clone());
            if paths::is_present(&cwd.join(book::MANIFEST)) {
                self.found_book(
                    project,
                    &Asker::checkout(settings.clone()),
                    &cwd.join(book::MANIFEST),
                )?;
            }
            let is_at_root = project
                .own_workspace()
                .is_some_and(|workspace| workspace.root == cwd)
                && project.host.config.cargo.packages.is_empty();
            let nearby = if readmes.is_empty() {
                nearby_readme(project)?
            } else if is_at_root {
                readme_in(project, &cwd)?
            } else {
                None
            };
            // If a member calls this README its own, that member's settings apply to it.
            if let Some(readme) = nearby
                && readmes.iter().all(|(known, _)| *known != readme)
            {
                readmes.insert(0, (readme, settings));
            }
        }
        for (readme, settings) in readmes {
            let asker = Asker::checkout(settings);
            // An untrusted manifest can name any file as its README.
            if asker.may_not_read(project, &readme) && !asker.settings.excludes(&readme) {
                return Err(off_limits(&project.own_checkout().shown(&readme)));
            }
            self.found(project, &asker, readme)?;
        }
        Ok(())
    }

    /// Takes the books in a folder, other than those of the packages that lie in it.
    fn books_of(&mut self, project: &mut Project, home: &HomeFolder) -> Result<(), Error> {
        let contents = Contents::of(project, &home.path, &home.settings)?;
        contents.require_readable(project)?;
        let asker = Asker::checkout(home.settings.clone());
        let is_workspace_root = project
            .own_workspace()
            .is_some_and(|workspace| workspace.root == home.path);
        for manifest in contents.named(book::MANIFEST) {
            let folder = paths::folder_of(manifest);
            let belongs_to_other = match paths::above(folder, MANIFEST) {
                Some(package) if package != home.path && package.starts_with(&home.path) => {
                    // A book often has a manifest of its own, only to give its examples their dependencies.
                    package != folder
                        || project
                            .member_around(folder)
                            .is_some_and(|member| member.folder == folder)
                }
                // A root package that is not selected keeps its books.
                _ => {
                    !home.is_package && is_workspace_root && project.member_around(folder).is_some()
                }
            };
            // The pages of a hidden book are not visible, so it cannot be read as one.
            let is_hidden = paths::relative(folder, &home.path).components().any(
                |part| matches!(part, std::path::Component::Normal(name) if paths::is_hidden_name(name)),
            );
            if !belongs_to_other && !is_hidden {
                self.found_book(project, &asker, manifest)?;
            }
        }
        Ok(())
    }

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
