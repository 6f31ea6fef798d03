//! Works a package's flags out from cargo's messages, where `cargo test --doc` does not reach
//! rustdoc: a dev-dependency does not build for the target, or the package has no library.

use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, DependencyKind, Metadata, PackageId};

use super::{AbsentCrate, Build, Cargo, Package, build::Request, flags::Flags, messages::Messages};
use crate::{Error, Platform};

impl Cargo {
    /// Builds what can be built, and gives a result for each of `wanted`.
    pub(super) fn salvage(
        &self,
        request: &Request,
        wanted: &[&Package],
    ) -> Result<Vec<Result<Build, String>>, Error> {
        // Only a test target makes cargo build dev-dependencies.
        let with_tests = self.keep_going(request, Some("--tests"))?;
        let args = [
            format!("--filter-platform={}", request.target.triple),
            "--all-features".into(),
        ];
        let metadata = match self.metadata(&request.workspace.manifest, &args, request.cancel) {
            Err(Error::Build(_))
                if with_tests.libraries.is_empty() && !with_tests.errors.is_empty() =>
            {
                return Err(Error::Build(format!(
                    "cargo cannot build the project:\n{}",
                    with_tests.errors.trim_end()
                )));
            }
            metadata => metadata?,
        };
        let rustdoc_flags = self.config.rustdoc_flags(&request.target.triple)?;
        let derive = |package, messages: &Messages, has_dev_features| {
            self.derive(
                request,
                package,
                messages,
                &metadata,
                has_dev_features,
                &rustdoc_flags,
            )
        };
        let is_host = request.target.triple == self.toolchain.host();
        let mut retry: Option<Messages> = None;
        let mut results = Vec::new();
        for &package in wanted {
            let mut result = derive(package, &with_tests, true);
            if is_host {
                let mut messages = &with_tests;
                if !broken_dependencies(&result).is_empty() && with_tests.errors.is_empty() {
                    // The package has no test target. An example or benchmark makes cargo build them too.
                    let with_all = match retry.take() {
                        Some(messages) => messages,
                        None => self.keep_going(request, Some("--all-targets"))?,
                    };
                    messages = retry.insert(with_all);
                    result = derive(package, messages, true);
                }
                require_dev_dependencies(package, &result, messages)?;
            } else if result.is_err() && package.has_library() {
                // A dev-dependency can turn on a feature, such as `std`, that breaks the library.
                let messages = match retry.take() {
                    Some(messages) => messages,
                    None => self.keep_going(request, None)?,
                };
                result = derive(package, retry.insert(messages), false);
            }
            results.push(result);
        }
        Ok(results)
    }

    /// `more_targets` is cargo's flag for what to build beside the libraries.
    fn keep_going(&self, request: &Request, more_targets: Option<&str>) -> Result<Messages, Error> {
        let mut command = self.build_command("build", request)?;
        command.args(["--keep-going"]).args(more_targets);
        command.args(
            request
                .selected
                .iter()
                .any(|package| package.has_library())
                .then_some("--lib"),
        );
        Ok(Messages::read(&self.run(&command, None, request.cancel)?))
    }

    fn derive(
        &self,
        request: &Request,
        package: &Package,
        messages: &Messages,
        metadata: &Metadata,
        has_dev_features: bool,
        rustdoc_flags: &[String],
    ) -> Result<Build, String> {
        let id = &package.metadata.id;
        let failed = || {
            let platform = &request.target.platform;
            format!(
                "`{}` does not build for {platform}:\n{}",
                package.name(),
                messages.errors.trim_end()
            )
        };
        let mut flags = Flags::default();
        let features = match package.library() {
            Some(library) => {
                let (artifact, file) = artifact(request, messages, id).ok_or_else(failed)?;
                let name = package.crate_name();
                flags.push("--extern", format!("{name}={}", file.display()));
                flags.push("--crate-name", name);
                flags.push("--edition", library.edition.as_str());
                if library.is_proc_macro() {
                    flags.push("--crate-type", "proc-macro");
                    flags.push("--extern", "proc_macro");
                } else {
                    flags.push("--crate-type", "lib");
                    flags.push("--target", &request.target.triple);
                }
                artifact.features.clone()
            }
            None => messages.features_of(id),
        };
        for feature in &features {
            flags.push("--cfg", format!("feature=\"{feature}\""));
        }

        let mut absent = Vec::new();
        let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
        for dependency in nodes
            .filter(|node| node.id == *id)
            .flat_map(|node| &node.deps)
        {
            let is = |kind| dependency.dep_kinds.iter().any(|info| info.kind == kind);
            let is_dev = is(DependencyKind::Development);
            let is_on = is(DependencyKind::Normal)
                && package.uses(&metadata[&dependency.pkg].name, &features);
            // It is there for the library, but without the features that the examples asked for.
            if is_dev && is_on && !has_dev_features {
                absent.push(AbsentCrate {
                    name: dependency.name.clone(),
                    is_broken: true,
                });
            }
            match artifact(request, messages, &dependency.pkg) {
                _ if dependency.pkg == *id || !(is_dev || is_on) => {}
                Some((_, file)) => flags.push(
                    "--extern",
                    format!("{}={}", dependency.name, file.display()),
                ),
                None if is_on => return Err(failed()),
                None => absent.push(AbsentCrate {
                    name: dependency.name.clone(),
                    is_broken: true,
                }),
            }
        }

        let files: Vec<_> = messages.libraries.iter().filter_map(crate_file).collect();
        let mut folders: Vec<_> = files.iter().filter_map(|file| file.parent()).collect();
        folders.sort_unstable();
        folders.dedup();
        for folder in folders {
            flags.push("-L", format!("dependency={}", folder.display()));
        }
        for path in messages
            .scripts
            .iter()
            .flat_map(|script| &script.linked_paths)
        {
            flags.push("-L", path.as_str());
        }
        let profile_folder = artifact(request, messages, id)
            .and_then(|(_, file)| Some(file.parent()?.parent()?.to_owned()));
        for cfg in messages
            .script(id, profile_folder.as_deref())
            .iter()
            .flat_map(|script| &script.cfgs)
        {
            flags.push("--cfg", cfg);
        }
        flags.extend(Flags::from_rustdoc(rustdoc_flags));
        Ok(self.describe(request, package, flags, messages, absent))
    }
}

/// The names of the dev-dependencies that a build had to leave out, in backquotes.
fn broken_dependencies(result: &Result<Build, String>) -> Vec<String> {
    let absent = result.iter().flat_map(|build| &build.absent);
    absent
        .filter(|absent| absent.is_broken)
        .map(|absent| format!("`{}`", absent.name))
        .collect()
}

/// On the host, `cargo test` fails if a dev-dependency does not build, so no block may be skipped for it.
fn require_dev_dependencies(
    package: &Package,
    result: &Result<Build, String>,
    messages: &Messages,
) -> Result<(), Error> {
    let broken = broken_dependencies(result);
    if broken.is_empty() || messages.errors.is_empty() {
        return Ok(());
    }
    Err(Error::Build(format!(
        "dev-dependencies of `{}` do not build: {}\n{}",
        package.name(),
        broken.join(", "),
        messages.errors.trim_end()
    )))
}

/// The file to give `--extern`. cargo links a selected library into the profile's folder, where
/// a later build replaces it, so the copy beside its metadata is preferred.
fn crate_file(artifact: &Artifact) -> Option<PathBuf> {
    let with = |extension| {
        artifact
            .filenames
            .iter()
            .find(|file| file.extension() == Some(extension))
    };
    let beside_metadata = with("rmeta")
        .map(|file| file.with_extension("rlib"))
        .filter(|file| file.exists());
    beside_metadata
        .or_else(|| with("rlib").or(artifact.filenames.first()).cloned())
        .map(PathBuf::from)
}

/// A package's library as built for the target. It may also have been built for a build script.
fn artifact<'a>(
    request: &Request,
    messages: &'a Messages,
    package: &PackageId,
) -> Option<(&'a Artifact, PathBuf)> {
    let for_target = |file: &Path| {
        request.target.platform == Platform::Native
            || file.iter().any(|part| *part == *request.target.triple)
    };
    let built = messages
        .libraries
        .iter()
        .filter(|artifact| artifact.package_id == *package);
    built
        .filter_map(|artifact| Some((artifact, crate_file(artifact)?)))
        .filter(|(artifact, file)| artifact.target.is_proc_macro() || for_target(file))
        // cargo leaves debug information out of what it builds only for the host's use.
        .max_by_key(|(artifact, _)| {
            artifact.profile.debuginfo != cargo_metadata::ArtifactDebuginfo::None
        })
}
