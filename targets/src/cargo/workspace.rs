//! A [`Workspace`] and its members, as `cargo metadata --no-deps` describes them.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;

use super::Package;

/// A cargo workspace; a lone package is one too.
#[derive(Debug)]
pub struct Workspace {
    /// Its root folder.
    pub root: PathBuf,
    /// Its target folder.
    pub target_dir: PathBuf,
    /// Its members.
    pub members: Vec<Package>,
    /// The manifest through which it was reached, which decides what cargo selects by default.
    pub(super) manifest: PathBuf,
}

impl Workspace {
    pub(super) fn new(metadata: Metadata, manifest: &Path) -> Self {
        let defaults = metadata.workspace_default_members;
        let mut members = Vec::new();
        for package in metadata.packages {
            let folder = package.manifest_path.parent().map(PathBuf::from);
            members.push(Package {
                folder: folder.unwrap_or_default(),
                // An old cargo does not say which members are the default ones.
                is_default: !defaults.is_available() || defaults.contains(&package.id),
                metadata: package,
            });
        }
        Self {
            root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
            members,
            manifest: manifest.to_owned(),
        }
    }
}
