//! A workspace and its members, as `cargo metadata --no-deps` describes them.

use std::path::{Path, PathBuf};

use cargo_metadata::{CrateType, DependencyKind, Metadata, TargetKind};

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

/// A member of a workspace.
#[derive(Debug)]
pub struct Package {
    /// The folder of its manifest.
    pub folder: PathBuf,
    /// Whether cargo selects it when no flag says otherwise.
    pub is_default: bool,
    pub(super) metadata: cargo_metadata::Package,
}

impl Workspace {
    pub(super) fn new(metadata: Metadata, manifest: &Path) -> Self {
        let defaults = metadata.workspace_default_members;
        let members = metadata.packages.into_iter().map(|package| Package {
            folder: package
                .manifest_path
                .parent()
                .map(Into::into)
                .unwrap_or_default(),
            is_default: !defaults.is_available() || defaults.contains(&package.id),
            metadata: package,
        });
        Self {
            root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
            members: members.collect(),
            manifest: manifest.to_owned(),
        }
    }
}

pub(super) fn is_library(target: &cargo_metadata::Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib | ProcMacro))
}

impl Package {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Its name in code.
    pub fn crate_name(&self) -> String {
        self.library()
            .map_or(self.name(), |library| &library.name)
            .replace('-', "_")
    }

    /// Whether it is the package that `name@version`, or a prefix of that version, means.
    pub fn has_version(&self, version: &str) -> bool {
        format!("{}.", self.metadata.version).starts_with(&format!("{version}."))
    }

    /// The edition of its library, else its own.
    pub fn edition(&self) -> &str {
        self.library()
            .map_or(&self.metadata.edition, |library| &library.edition)
            .as_str()
    }

    /// Its README, as the manifest gives it or cargo finds it.
    pub fn readme(&self) -> Option<PathBuf> {
        self.metadata.readme().map(Into::into)
    }

    /// The features that it declares.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.metadata.features.keys().map(String::as_str)
    }

    /// The crates that only a feature brings in, each with a feature that does.
    pub fn optional_crates(&self) -> Vec<(String, &str)> {
        let optional = self
            .metadata
            .dependencies
            .iter()
            .filter(|dependency| dependency.optional);
        optional
            .filter_map(|dependency| {
                let name = dependency.rename.as_ref().unwrap_or(&dependency.name);
                let enables = format!("dep:{name}");
                let (feature, _) = self
                    .metadata
                    .features
                    .iter()
                    .find(|(_, list)| list.contains(&enables))?;
                Some((name.replace('-', "_"), feature.as_str()))
            })
            .collect()
    }

    /// Whether, with these features on, it depends on the package of this name.
    pub(super) fn uses(&self, package: &str, features: &[String]) -> bool {
        let enabled = || {
            features
                .iter()
                .filter_map(|feature| self.metadata.features.get(feature))
                .flatten()
        };
        let mut declared = self
            .metadata
            .dependencies
            .iter()
            .filter(|d| d.kind == DependencyKind::Normal && d.name == package);
        declared.any(|dependency| {
            let name = dependency.rename.as_ref().unwrap_or(&dependency.name);
            let turns_on = |entry: &String| {
                entry
                    .strip_prefix("dep:")
                    .or(entry.split_once('/').map(|(own, _)| own))
                    == Some(name)
            };
            !dependency.optional || enabled().any(turns_on)
        })
    }

    /// Its library, if it has one that other crates can use.
    pub(super) fn library(&self) -> Option<&cargo_metadata::Target> {
        let usable = |kind: &CrateType| {
            matches!(
                kind,
                CrateType::Lib | CrateType::RLib | CrateType::ProcMacro
            )
        };
        self.metadata
            .targets
            .iter()
            .find(|target| is_library(target) && target.crate_types.iter().any(usable))
    }

    /// Whether it has a library that doctests can use.
    pub fn has_library(&self) -> bool {
        self.library().is_some()
    }

    /// Whether `cargo test` would run its doctests: it has a library without `doctest = false`.
    pub fn has_doctests(&self) -> bool {
        self.library().is_some_and(|library| library.doctest)
    }

    /// The dependencies that its manifest gives for some targets only, by their names in code.
    pub(super) fn gated_crates(&self) -> impl Iterator<Item = String> {
        let dependencies = self.metadata.dependencies.iter();
        dependencies
            .filter(|dependency| {
                dependency.target.is_some()
                    && !dependency.optional
                    && dependency.kind != DependencyKind::Build
            })
            .map(|dependency| {
                dependency
                    .rename
                    .as_ref()
                    .unwrap_or(&dependency.name)
                    .replace('-', "_")
            })
    }

    /// The variables that cargo sets when it compiles the library.
    pub(super) fn variables(&self) -> Vec<(String, String)> {
        fn text(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }

        let package = &self.metadata;
        [
            ("CARGO_CRATE_NAME", self.crate_name()),
            ("CARGO_MANIFEST_DIR", self.folder.display().to_string()),
            ("CARGO_MANIFEST_PATH", package.manifest_path.to_string()),
            ("CARGO_PKG_AUTHORS", package.authors.join(":")),
            ("CARGO_PKG_DESCRIPTION", text(package.description.as_ref())),
            ("CARGO_PKG_HOMEPAGE", text(package.homepage.as_ref())),
            ("CARGO_PKG_LICENSE", text(package.license.as_ref())),
            (
                "CARGO_PKG_LICENSE_FILE",
                text(package.license_file.as_ref()),
            ),
            ("CARGO_PKG_NAME", package.name.to_string()),
            ("CARGO_PKG_README", text(package.readme.as_ref())),
            ("CARGO_PKG_REPOSITORY", text(package.repository.as_ref())),
            (
                "CARGO_PKG_RUST_VERSION",
                text(package.rust_version.as_ref()),
            ),
            ("CARGO_PKG_VERSION", package.version.to_string()),
            ("CARGO_PKG_VERSION_MAJOR", package.version.major.to_string()),
            ("CARGO_PKG_VERSION_MINOR", package.version.minor.to_string()),
            ("CARGO_PKG_VERSION_PATCH", package.version.patch.to_string()),
            ("CARGO_PKG_VERSION_PRE", package.version.pre.to_string()),
        ]
        .map(|(name, value)| (name.to_owned(), value))
        .into()
    }
}
