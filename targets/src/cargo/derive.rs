//! Works out the flags that cargo would have given rustdoc, from cargo's messages and its inputs.
//!
//! [`Derivation::build`] is the entry point. Each rule here copies one of cargo's, so the tests of
//! this folder build a package both ways and compare the flags.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use cargo_metadata::{Artifact, BuildScript, DependencyKind, Metadata, NodeDep, PackageId};

use super::{
    Cargo, Package, Request,
    artifact::{crate_file, looks_like_build_tool},
    manifest::Manifest,
    messages::Messages,
};
use crate::{AbsentCrate, Build, cargo_config::TargetConfig, flags::Flags};

/// Whether the libraries were built with the features that dev-dependencies ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DevFeatures {
    On,
    Off,
}

/// All that one package's flags are worked out from.
pub(super) struct Derivation<'a> {
    pub(super) cargo: &'a Cargo,
    pub(super) request: &'a Request<'a>,
    pub(super) package: &'a Package,
    /// What cargo built.
    pub(super) messages: &'a Messages,
    /// The dependencies on this target, with every feature on.
    pub(super) metadata: &'a Metadata,
    pub(super) config: &'a TargetConfig,
    pub(super) root_manifest: &'a Manifest,
    pub(super) dev_features: DevFeatures,
}

/// A library that cargo built.
struct BuiltLibrary<'a> {
    artifact: &'a Artifact,
    /// The file to give `--extern`.
    file: PathBuf,
}

impl Derivation<'_> {
    /// The package's build, or cargo's errors if its library or a dependency of that is missing.
    pub(super) fn build(&self) -> Result<Build, String> {
        let mut flags = Flags::default();
        let features = self.add_own_library(&mut flags)?;
        for feature in features {
            flags.push_feature(feature);
        }
        let absent = self.add_dependencies(&mut flags, features)?;
        self.add_search_folders(&mut flags);
        self.add_expected_cfgs(&mut flags);
        // cargo says this whenever link-time optimisation is off, as it is in the fallback.
        flags.push("-C", "embed-bitcode=no");
        if let Some(script) = self.messages.own_script(self.package, &flags) {
            self.add_build_script(&mut flags, script);
        }
        self.add_configuration(&mut flags);
        let build = self
            .cargo
            .describe(self.request, self.package, flags, self.messages, absent);
        Ok(build)
    }

    fn does_not_build(&self) -> String {
        format!(
            "`{}` does not build for {}:\n{}",
            self.package.name(),
            self.request.target.platform,
            self.messages.errors.trim_end()
        )
    }

    /// Adds the package's library, if it has one. Gives the features that the package was built with.
    fn add_own_library(&self, flags: &mut Flags) -> Result<&[String], String> {
        let id = &self.package.metadata.id;
        let Some(library) = self.package.library() else {
            return Ok(self.messages.features_of_program(id));
        };
        let Some(built) = self.built_library(id) else {
            return Err(self.does_not_build());
        };
        let name = self.package.crate_name();
        flags.push_extern(&name, &built.file);
        flags.push("--crate-name", name);
        flags.push("--edition", library.edition.as_str());
        for crate_type in &library.crate_types {
            flags.push("--crate-type", crate_type.to_string());
        }
        if library.is_proc_macro() {
            flags.push("--extern", "proc_macro");
        } else if self.cargo.names_target(self.request.target) {
            flags.push("--target", &self.request.target.triple);
        }
        Ok(&built.artifact.features)
    }

    /// Adds the dependencies that these features turn on, and the dev-dependencies. Gives the
    /// dev-dependencies that blocks must go without.
    fn add_dependencies(
        &self,
        flags: &mut Flags,
        features: &[String],
    ) -> Result<Vec<AbsentCrate>, String> {
        let mut absent = Vec::new();
        for dependency in self.dependencies() {
            let is_dev = has_kind(dependency, DependencyKind::Development);
            let package_name = &self.metadata[&dependency.pkg].name;
            let is_used_by_library = has_kind(dependency, DependencyKind::Normal)
                && self.package.uses(package_name, features);
            if !is_dev && !is_used_by_library {
                continue;
            }
            // It is there for the library, but without the features that the examples asked for.
            if is_dev && is_used_by_library && self.dev_features == DevFeatures::Off {
                absent.push(AbsentCrate::broken(&dependency.name));
            }
            // A package may be its own dev-dependency, to turn on its features.
            if dependency.pkg == self.package.metadata.id {
                continue;
            }
            match self.built_library(&dependency.pkg) {
                Some(built) => flags.push_extern(&dependency.name, &built.file),
                None if is_used_by_library => return Err(self.does_not_build()),
                None => absent.push(AbsentCrate::broken(&dependency.name)),
            }
        }
        Ok(absent)
    }

    /// Every dependency that the package can have on this target, whatever its features.
    fn dependencies(&self) -> &[NodeDep] {
        if let Some(resolve) = &self.metadata.resolve {
            for node in &resolve.nodes {
                if node.id == self.package.metadata.id {
                    return &node.deps;
                }
            }
        }
        &[]
    }

    fn add_search_folders(&self, flags: &mut Flags) {
        // cargo sorts the folders of all build scripts. The order decides which of two native
        // libraries with one name is linked.
        let mut native_folders = BTreeSet::new();
        for script in &self.messages.scripts {
            native_folders.extend(&script.linked_paths);
        }
        for folder in native_folders {
            flags.push("-L", folder.as_str());
        }

        let mut crate_folders = BTreeSet::new();
        for artifact in &self.messages.libraries {
            if let Some(file) = crate_file(artifact)
                && let Some(folder) = file.parent()
            {
                crate_folders.insert(folder.to_owned());
            }
        }
        for folder in crate_folders {
            flags.push_crate_folder(&folder);
        }
    }

    /// Says which `cfg`s exist. Any other draws a warning, which a block may deny.
    fn add_expected_cfgs(&self, flags: &mut Flags) {
        flags.push("--check-cfg", "cfg(docsrs,test)");
        let mut quoted = Vec::new();
        for feature in self.package.features() {
            quoted.push(format!("\"{feature}\""));
        }
        let values = quoted.join(", ");
        flags.push("--check-cfg", format!("cfg(feature, values({values}))"));

        let manifest = Manifest::read(&self.package.folder);
        for expected in manifest.expected_cfgs(self.root_manifest) {
            flags.push("--check-cfg", expected);
        }
    }

    /// Adds what the package's own build script asked for.
    fn add_build_script(&self, flags: &mut Flags, script: &BuildScript) {
        for cfg in &script.cfgs {
            flags.push("--cfg", cfg);
        }

        // cargo's message leaves the rest out. It keeps all that the script printed beside `OUT_DIR`.
        let file = script.out_dir.as_std_path().with_file_name("output");
        let printed = self.cargo.read_built_file(&file).unwrap_or_default();
        for line in String::from_utf8_lossy(&printed).lines() {
            if let Some(expected) = instruction_value(line, "rustc-check-cfg") {
                flags.push("--check-cfg", expected);
            }
            // Without a library, the script's arguments are for programs that no block is part of.
            if let Some(argument) = instruction_value(line, "rustc-link-arg")
                && self.package.has_library()
            {
                flags.push("-C", format!("link-arg={argument}"));
            }
        }
    }

    /// Adds the linker and rustdoc's flags from cargo's configuration.
    fn add_configuration(&self, flags: &mut Flags) {
        if let Some(linker) = &self.config.linker {
            flags.push("-C", format!("linker={}", linker.display()));
        }
        // Once cargo is given `--target`, it keeps these from what it builds for the host.
        let is_only_for_host =
            self.package.is_proc_macro() && self.cargo.names_target(self.request.target);
        if !is_only_for_host {
            flags.extend(Flags::parse(&self.config.rustdoc_flags));
        }
    }

    /// A package's library as this package uses it. It may also have been built for a build script.
    fn built_library(&self, package: &PackageId) -> Option<BuiltLibrary<'_>> {
        let mut candidates = Vec::new();
        for artifact in &self.messages.libraries {
            if artifact.package_id == *package
                && let Some(file) = crate_file(artifact)
                && self.is_for_right_machine(artifact, &file)
            {
                candidates.push(BuiltLibrary { artifact, file });
            }
        }
        // On native, only the profile tells the two apart.
        candidates
            .into_iter()
            .max_by_key(|built| !looks_like_build_tool(built.artifact))
    }

    /// Whether a library was built for the machine that this package needs it for.
    fn is_for_right_machine(&self, artifact: &Artifact, file: &Path) -> bool {
        // A procedural macro is only ever built for the host, and native has no other machine.
        if artifact.target.is_proc_macro() || !self.request.target.is_named() {
            return true;
        }
        if self.package.is_proc_macro() {
            !self.request.is_for_target(file)
        } else {
            self.request.is_for_target(file)
        }
    }
}

fn has_kind(dependency: &NodeDep, kind: DependencyKind) -> bool {
    dependency.dep_kinds.iter().any(|info| info.kind == kind)
}

/// The `VALUE` of a build script's line `cargo::KEY=VALUE`, which may also have a single colon.
fn instruction_value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let rest = line.trim().strip_prefix("cargo:")?;
    let instruction = rest.strip_prefix(':').unwrap_or(rest);
    instruction.strip_prefix(key)?.strip_prefix('=')
}
