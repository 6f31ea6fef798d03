//! The sources of doc comments: libraries and single `.rs` files. [`with_packages`] makes them.

use std::{path::PathBuf, sync::Arc};

use super::{
    Lines,
    sources::{Kind, Source},
};
use crate::{
    Error,
    files::paths,
    workspace::project::{MemberId, PackageContext, Project},
};

/// A source of doc comments, with the package that it is in.
pub(super) struct RustSource {
    /// The `.rs` file, or the folder whose part of a library is asked for.
    pub(super) path: PathBuf,
    /// Whether it is a library, and not one file.
    pub(super) is_library: bool,
    pub(super) lines: Lines,
    pub(super) package_context: Arc<PackageContext>,
}

impl RustSource {
    /// The workspace member that it belongs to, unless it is outside any package.
    pub(super) fn member(&self) -> Option<MemberId> {
        let package = self.package_context.package.as_ref()?;
        Some(package.first_member())
    }
}

/// Finds the package of each source. They must all be sources of doc comments.
pub(super) fn with_packages(
    project: &mut Project,
    sources: Vec<Source>,
) -> Result<Vec<RustSource>, Error> {
    let mut rust = Vec::new();
    for source in sources {
        let is_library = matches!(source.kind, Kind::Library);
        let folder = if is_library {
            &source.path
        } else {
            paths::folder_of(&source.path)
        };
        let package_context = project.package_context(folder, &source.settings, None)?;
        rust.push(RustSource {
            path: source.path,
            is_library,
            lines: source.lines,
            package_context,
        });
    }
    Ok(rust)
}
