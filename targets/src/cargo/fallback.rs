//! Builds what can be built, where `cargo test --doc` does not reach rustdoc: a dev-dependency does
//! not build for the target, or the package has no library.
//!
//! [`build`] is the entry point. It decides what cargo is asked for, and [`Derivation`] works each
//! package's flags out from the answer.

use cargo_metadata::Metadata;

use super::{
    Cargo, Package, Request,
    derive::{Derivation, DevFeatures},
    manifest::Manifest,
    messages::Messages,
};
use crate::{Build, Error, cargo_config::TargetConfig};

/// For each of `packages`, gives its build or cargo's reason why there is none.
pub(super) fn build(
    cargo: &Cargo,
    request: &Request,
    packages: &[&Package],
) -> Result<Vec<Result<Build, String>>, Error> {
    let mut results = Vec::new();
    if packages.is_empty() {
        return Ok(results);
    }
    let fallback = Fallback::start(cargo, request)?;
    // A second try is made at most once, and serves every package that needs it.
    let mut second_try = None;
    for package in packages {
        if request.target.triple == cargo.toolchain.host() {
            results.push(fallback.build_for_host(package, &mut second_try)?);
        } else {
            results.push(fallback.build_for_other_target(package, &mut second_try)?);
        }
    }
    Ok(results)
}

/// Which of a package's targets cargo builds beside its library.
#[derive(Debug, Clone, Copy)]
enum Beside {
    Nothing,
    Tests,
    /// Examples and benchmarks too.
    Everything,
}

/// What the packages of one request have in common.
struct Fallback<'a> {
    cargo: &'a Cargo,
    request: &'a Request<'a>,
    /// The dependencies on this target, with every feature on.
    metadata: Metadata,
    config: TargetConfig,
    root_manifest: Manifest,
    /// What cargo reported of the first try.
    with_tests: Messages,
}

impl<'a> Fallback<'a> {
    fn start(cargo: &'a Cargo, request: &'a Request<'a>) -> Result<Self, Error> {
        // Only a test target makes cargo build dev-dependencies.
        let with_tests = keep_going(cargo, request, Beside::Tests)?;

        let filter = format!("--filter-platform={}", request.target.triple);
        let args = [&filter, "--all-features"];
        let metadata = cargo.metadata(&request.workspace.manifest, &args, request.cancel);
        // If the build could not even start, its message says more than that of `cargo metadata`.
        if matches!(metadata, Err(Error::Build(_)))
            && with_tests.libraries.is_empty()
            && !with_tests.errors.is_empty()
        {
            return Err(Error::Build(format!(
                "cargo cannot build the project:\n{}",
                with_tests.errors.trim_end()
            )));
        }
        Ok(Self {
            cargo,
            request,
            metadata: metadata?,
            config: cargo.config.for_target(&request.target.triple)?,
            root_manifest: Manifest::read(&request.workspace.root),
            with_tests,
        })
    }

    /// On the host, `cargo test` fails if a dev-dependency does not build, so no block may be
    /// skipped for it. It is an error here too.
    fn build_for_host(
        &self,
        package: &Package,
        second_try: &mut Option<Messages>,
    ) -> Result<Result<Build, String>, Error> {
        let mut messages = &self.with_tests;
        let mut result = self.derive(package, messages, DevFeatures::On);
        if !broken_dependencies(&result).is_empty() && messages.errors.is_empty() {
            // An example or a benchmark makes cargo build the dev-dependencies too.
            tracing::debug!(
                package = package.name(),
                "building all targets, since no test target brought the dev-dependencies"
            );
            messages = self.try_again(second_try, Beside::Everything)?;
            result = self.derive(package, messages, DevFeatures::On);
        }

        let broken = broken_dependencies(&result);
        if !broken.is_empty() && !messages.errors.is_empty() {
            return Err(Error::Build(format!(
                "dev-dependencies of `{}` do not build: {}\n{}",
                package.name(),
                broken.join(", "),
                messages.errors.trim_end()
            )));
        }
        Ok(result)
    }

    /// On another target, blocks go without the dev-dependencies that do not build.
    fn build_for_other_target(
        &self,
        package: &Package,
        second_try: &mut Option<Messages>,
    ) -> Result<Result<Build, String>, Error> {
        let result = self.derive(package, &self.with_tests, DevFeatures::On);
        if result.is_ok() || !package.has_library() {
            return Ok(result);
        }
        // A dev-dependency can turn on a feature, such as `std`, that breaks the library.
        tracing::debug!(
            package = package.name(),
            "building the library alone, since it does not build with its dev-dependencies"
        );
        let messages = self.try_again(second_try, Beside::Nothing)?;
        Ok(self.derive(package, messages, DevFeatures::Off))
    }

    /// What cargo reports of the second try, which is made now if it has not been.
    fn try_again<'m>(
        &self,
        second_try: &'m mut Option<Messages>,
        beside: Beside,
    ) -> Result<&'m Messages, Error> {
        let messages = match second_try.take() {
            Some(messages) => messages,
            None => keep_going(self.cargo, self.request, beside)?,
        };
        Ok(second_try.insert(messages))
    }

    fn derive(
        &self,
        package: &Package,
        messages: &Messages,
        dev_features: DevFeatures,
    ) -> Result<Build, String> {
        let derivation = Derivation {
            cargo: self.cargo,
            request: self.request,
            package,
            messages,
            metadata: &self.metadata,
            config: &self.config,
            root_manifest: &self.root_manifest,
            dev_features,
        };
        derivation.build()
    }
}

/// Has cargo build the libraries as `cargo test` would, and go on past those that fail.
fn keep_going(cargo: &Cargo, request: &Request, beside: Beside) -> Result<Messages, Error> {
    let mut command = cargo.build_command("build", request)?;
    command.args(["--keep-going"]);
    match beside {
        Beside::Nothing => {}
        Beside::Tests => {
            command.args(["--tests"]);
        }
        Beside::Everything => {
            command.args(["--all-targets"]);
        }
    }
    // cargo refuses `--lib` if there is no library.
    if request.selected.iter().any(|package| package.has_library()) {
        command.args(["--lib"]);
    }

    // `cargo test` ignores the profile's `panic = "abort"`. `cargo build` would build each library
    // both ways, and a block cannot be linked with one that aborts.
    let profile = cargo.profile();
    let unwind = format!("--config=profile.{}.panic='unwind'", profile.base());
    // With link-time optimisation, libraries hold only bitcode, which few linkers can read, and no
    // message says so. Blocks need no such optimisation, and it would take a second for each.
    let no_lto = format!("--config=profile.{}.lto=false", profile.name());
    command.args([unwind, no_lto]);

    let finished = cargo.run(&command, None, request.cancel)?;
    Ok(Messages::read(&finished))
}

/// The names of the dev-dependencies that a build had to leave out, in backquotes.
fn broken_dependencies(result: &Result<Build, String>) -> Vec<String> {
    let Ok(build) = result else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for absent in &build.absent {
        if absent.is_broken {
            names.push(format!("`{}`", absent.name));
        }
    }
    names
}
