//! Decides which members' libraries a document's blocks see, in [`Project::visible_members`].
//!
//! A document inside a package sees that package. The root of a workspace may be no package, and a
//! page there is about the members that its code names or that include it.

use std::{collections::HashSet, path::Path};

use dtrun_targets::Package;

use super::{
    Project,
    workspaces::{MemberId, WorkspaceId},
};
use crate::{Error, files::paths, workspace::settings::Settings};

/// A Markdown file, with the code of its blocks.
#[derive(Clone, Copy)]
pub(crate) struct PageCode<'a> {
    pub(crate) file: &'a Path,
    pub(crate) code: &'a str,
}

impl Project<'_> {
    /// The members that a document sees, given the `folder` of the nearest manifest above it.
    pub(super) fn visible_members(
        &self,
        workspace: WorkspaceId,
        folder: &Path,
        settings: &Settings,
        page: Option<PageCode>,
    ) -> Result<Vec<MemberId>, Error> {
        for member in self.workspaces.members(workspace) {
            if self.workspaces.package(member).folder == folder {
                return Ok(vec![member]);
            }
        }
        match page {
            Some(page) => self.members_meant_by(page, workspace, settings),
            None => Ok(Vec::new()),
        }
    }

    /// The members that a page at the root of a workspace is about. One that calls the page its
    /// README comes first, and counts even if it is not selected.
    fn members_meant_by(
        &self,
        page: PageCode,
        workspace: WorkspaceId,
        settings: &Settings,
    ) -> Result<Vec<MemberId>, Error> {
        let mut words: HashSet<_> = words_of(page.code).collect();
        if let Some(predef) = &settings.predef {
            words.extend(words_of(predef.as_str()));
        }
        let selected = self.selected_in(workspace)?;

        let mut readme_owners = Vec::new();
        let mut others = Vec::new();
        for member in self.workspaces.members(workspace) {
            let package = self.workspaces.package(member);
            let is_meant = package.has_library()
                && (words.contains(package.crate_name().as_str())
                    || may_include(&package.folder, page.file));
            if !is_meant {
                continue;
            }
            if is_readme_of(package, page.file) {
                readme_owners.push(member);
            } else if selected.iter().any(|other| other.folder == package.folder) {
                others.push(member);
            }
        }
        Ok([readme_owners, others].concat())
    }

    /// cargo's flags are about the run's own workspace. In any other, the default members count.
    fn selected_in(&self, workspace: WorkspaceId) -> Result<Vec<&Package>, Error> {
        if self.workspaces.is_own(workspace) {
            return self.selected();
        }
        let members = &self.workspaces[workspace].workspace.members;
        Ok(members.iter().filter(|member| member.is_default).collect())
    }
}

fn words_of(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn is_readme_of(package: &Package, file: &Path) -> bool {
    match package.readme() {
        Some(readme) => paths::normalized(&readme) == file,
        None => false,
    }
}

/// Whether the root of a package's library names a file, as it would to include it. This is a guess,
/// for deciding what is worth building.
pub(crate) fn may_include(package: &Path, file: &Path) -> bool {
    let source = std::fs::read_to_string(package.join("src/lib.rs")).unwrap_or_default();
    if source.contains("CARGO_PKG_README") {
        return true;
    }
    let Some(name) = file.file_name() else {
        return false;
    };
    for text in source.split('"') {
        if !Path::new(text).ends_with(name) {
            continue;
        }
        // The path is relative to `lib.rs`, or it follows `CARGO_MANIFEST_DIR`.
        let relative = text.trim_start_matches('/');
        for base in [&package.join("src"), package] {
            if paths::normalized(&base.join(relative)) == file {
                return true;
            }
        }
    }
    false
}
