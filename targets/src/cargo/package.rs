//! [`Package`]: what a workspace member's manifest says of its library, features and dependencies.

use std::path::{Path, PathBuf};

use cargo_metadata::{CrateType, Dependency, DependencyKind, Target, TargetKind};

/// A member of a workspace.
#[derive(Debug)]
pub struct Package {
    /// The folder of its manifest.
    pub folder: PathBuf,
    /// Whether cargo selects it when no flag says otherwise.
    pub is_default: bool,
    pub(super) metadata: cargo_metadata::Package,
}

impl Package {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Its name in code.
    pub fn crate_name(&self) -> String {
        match self.library() {
            Some(library) => name_in_code(&library.name),
            None => name_in_code(self.name()),
        }
    }

    /// Whether it is the package that `name@version`, or a prefix of that version, means.
    pub fn has_version(&self, version: &str) -> bool {
        // The dots keep `1.1` from matching `1.10.0`.
        format!("{}.", self.metadata.version).starts_with(&format!("{version}."))
    }

    /// The edition of its library, else its own.
    pub fn edition(&self) -> &str {
        match self.library() {
            Some(library) => library.edition.as_str(),
            None => self.metadata.edition.as_str(),
        }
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
        let mut crates = Vec::new();
        for dependency in &self.metadata.dependencies {
            let name = name_in_manifest(dependency);
            if dependency.optional
                && let Some(feature) = self.feature_listing(&format!("dep:{name}"))
            {
                crates.push((name_in_code(name), feature));
            }
        }
        crates
    }

    /// The first feature that has this entry in its list.
    fn feature_listing(&self, wanted: &str) -> Option<&str> {
        for (feature, entries) in &self.metadata.features {
            if entries.iter().any(|entry| entry == wanted) {
                return Some(feature);
            }
        }
        None
    }

    /// Whether, with these features on, it depends on the package of this name.
    pub(super) fn uses(&self, package: &str, features: &[String]) -> bool {
        for dependency in &self.metadata.dependencies {
            if dependency.kind != DependencyKind::Normal || dependency.name != package {
                continue;
            }
            if !dependency.optional || self.turns_on(features, name_in_manifest(dependency)) {
                return true;
            }
        }
        false
    }

    /// Whether one of these features turns on an optional dependency, by `dep:NAME` or `NAME/FEATURE`.
    fn turns_on(&self, features: &[String], name: &str) -> bool {
        for feature in features {
            let Some(entries) = self.metadata.features.get(feature) else {
                continue;
            };
            for entry in entries {
                if entry.strip_prefix("dep:") == Some(name) {
                    return true;
                }
                if let Some((dependency, _feature)) = entry.split_once('/')
                    && dependency == name
                {
                    return true;
                }
            }
        }
        false
    }

    /// Its library, if it has one that other crates can use.
    pub(super) fn library(&self) -> Option<&Target> {
        self.metadata
            .targets
            .iter()
            .find(|target| is_library(target) && is_usable_from_rust(target))
    }

    /// Whether it has a library that doctests can use.
    pub fn has_library(&self) -> bool {
        self.library().is_some()
    }

    /// The files that its binaries, examples, tests, benchmarks and build script start in.
    pub fn program_roots(&self) -> impl Iterator<Item = &Path> {
        let targets = self.metadata.targets.iter();
        targets
            .filter(|target| !is_library(target))
            .map(|target| target.src_path.as_std_path())
    }

    /// The README as its manifest names it, which is the value of `CARGO_PKG_README`.
    pub fn readme_as_written(&self) -> Option<&str> {
        Some(self.metadata.readme.as_ref()?.as_str())
    }

    pub(super) fn is_proc_macro(&self) -> bool {
        self.library().is_some_and(Target::is_proc_macro)
    }

    /// Whether `cargo test` would run its doctests: it has a library without `doctest = false`.
    pub fn has_doctests(&self) -> bool {
        self.library().is_some_and(|library| library.doctest)
    }

    /// The dependencies that its manifest gives for some targets only, by their names in code.
    pub(super) fn crates_for_some_targets(&self) -> Vec<String> {
        let mut names = Vec::new();
        for dependency in &self.metadata.dependencies {
            if dependency.target.is_some()
                && !dependency.optional
                && dependency.kind != DependencyKind::Build
            {
                names.push(name_in_code(name_in_manifest(dependency)));
            }
        }
        names
    }

    /// The variables that cargo sets when it compiles the library.
    pub(super) fn variables(&self) -> Vec<(String, String)> {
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

/// cargo sets the variable of a missing field to empty text.
fn text(field: Option<impl ToString>) -> String {
    match field {
        Some(value) => value.to_string(),
        None => String::new(),
    }
}

/// How Rust code spells the name of a package or of one of its targets.
pub(super) fn name_in_code(name: &str) -> String {
    name.replace('-', "_")
}

/// The name that a manifest knows a dependency by, which is not its package's if it is renamed.
fn name_in_manifest(dependency: &Dependency) -> &str {
    dependency.rename.as_ref().unwrap_or(&dependency.name)
}

/// Whether a target is its package's library, of whatever crate type.
pub(super) fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib | ProcMacro))
}

/// Whether a library has a crate type that cargo runs doctests for.
fn is_usable_from_rust(target: &Target) -> bool {
    use CrateType::{Lib, ProcMacro, RLib};
    target
        .crate_types
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | ProcMacro))
}
