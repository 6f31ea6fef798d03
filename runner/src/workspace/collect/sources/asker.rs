//! Who asks for a source, and so what may be read and what is excluded. See [`Asker`].

use std::{path::Path, sync::Arc};

use crate::{
    Error,
    files::paths,
    workspace::{project::Project, settings::Settings},
};

/// Who asks for a source.
#[derive(Clone)]
pub(super) struct Asker {
    /// Their `exclude` applies to what is found, and so does the rest where no package has its own.
    pub(super) settings: Arc<Settings>,
    /// Whether it is the command line. The operator may name what an untrusted checkout may not.
    pub(super) is_operator: bool,
}

impl Asker {
    /// The person who runs dtrun, by a path on the command line.
    pub(super) fn operator(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            is_operator: true,
        }
    }

    /// The checkout itself, by its manifests and its `dtrun.toml`.
    pub(super) fn checkout(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            is_operator: false,
        }
    }

    pub(super) fn may_not_read(&self, project: &Project, path: &Path) -> bool {
        !self.is_operator && is_off_limits(project, path)
    }

    /// The settings for a file that was not asked for by name, or `None` if `exclude` leaves it out.
    pub(super) fn settings_unless_excluded(
        &self,
        project: &Project,
        file: &Path,
    ) -> Result<Option<Arc<Settings>>, Error> {
        if self.settings.excludes(file) {
            return Ok(None);
        }
        let settings = project.settings_for(paths::folder_of(file), &self.settings)?;
        if settings.excludes(file) {
            return Ok(None);
        }
        Ok(Some(settings))
    }
}

/// Whether a path is one that an untrusted checkout may not have read by naming it.
pub(crate) fn is_off_limits(project: &Project, path: &Path) -> bool {
    if !project.host.is_untrusted {
        return false;
    }
    let checkout = project.own_checkout();
    let is_visible = checkout.visible_below(path).next().is_some();
    let is_github_page = path.starts_with(checkout.root.join(".github"))
        && (path.is_dir() || paths::is_markdown(path));
    !is_visible && !is_github_page
}

/// The error for a source that [`is_off_limits`].
pub(super) fn off_limits_error(source: &Path) -> Error {
    Error::Config(format!(
        "the source `{}` is hidden or outside the untrusted checkout",
        source.display()
    ))
}
