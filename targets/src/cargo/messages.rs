//! What one cargo command reported. [`Messages::read`] sorts its JSON lines.

use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, Message, PackageId, diagnostic::DiagnosticLevel};
use dtrun_sandbox::Finished;

use super::package::{Package, is_library};
use crate::flags::Flags;

/// What cargo built or found fresh, and what went wrong.
#[derive(Debug, Default)]
pub(super) struct Messages {
    /// The libraries of all packages, for the target and for the host.
    pub(super) libraries: Vec<Artifact>,
    /// Each run of a build script.
    pub(super) scripts: Vec<BuildScript>,
    /// All else that was compiled: binaries, tests and the build scripts themselves.
    programs: Vec<Artifact>,
    /// The compiler's errors, then cargo's own.
    pub(super) errors: String,
}

impl Messages {
    pub(super) fn read(finished: &Finished) -> Self {
        let mut messages = Self::default();
        for message in Message::parse_stream(&finished.stdout[..]).filter_map(Result::ok) {
            messages.add(message);
        }

        // cargo's own errors follow its lines of progress.
        let stderr = String::from_utf8_lossy(&finished.stderr);
        for line in stderr.lines().skip_while(|line| !line.starts_with("error")) {
            messages.errors.push_str(line);
            messages.errors.push('\n');
        }

        // cargo reports in the order that jobs finish, which must not change a fingerprint.
        messages
            .libraries
            .sort_by(|a, b| a.filenames.cmp(&b.filenames));
        messages.scripts.sort_by(|a, b| a.out_dir.cmp(&b.out_dir));
        messages
    }

    fn add(&mut self, message: Message) {
        match message {
            Message::CompilerArtifact(artifact) => {
                if is_library(&artifact.target) && !artifact.profile.test {
                    self.libraries.push(artifact);
                } else {
                    self.programs.push(artifact);
                }
            }
            Message::BuildScriptExecuted(script) => self.scripts.push(script),
            Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Error => {
                self.errors.extend(said.message.rendered);
            }
            _ => {}
        }
    }

    /// The features of a package that has no library.
    pub(super) fn features_of_program(&self, package: &PackageId) -> &[String] {
        match first_artifact(&self.programs, package) {
            Some(artifact) => &artifact.features,
            None => &[],
        }
    }

    /// Every file of every library.
    pub(super) fn library_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for artifact in &self.libraries {
            files.extend(artifact.filenames.iter().map(PathBuf::from));
        }
        files
    }

    pub(super) fn has_proc_macros(&self) -> bool {
        self.libraries
            .iter()
            .any(|artifact| artifact.target.is_proc_macro())
    }

    /// The run of a package's build script that goes with the package's library in `flags`. The
    /// script may also have run for the host.
    pub(super) fn own_script(&self, package: &Package, flags: &Flags) -> Option<&BuildScript> {
        let mut runs = Vec::new();
        for script in &self.scripts {
            if script.package_id == package.metadata.id {
                runs.push(script);
            }
        }
        if let Some(folder) = profile_folder(package, flags) {
            for script in &runs {
                if script.out_dir.starts_with(folder) {
                    return Some(script);
                }
            }
        }
        runs.first().copied()
    }
}

/// The names of the native libraries that a build script asks for.
pub(super) fn linked_libraries(script: &BuildScript) -> Vec<&str> {
    let mut names = Vec::new();
    for request in &script.linked_libs {
        // Each has the form `[KIND[:MODIFIERS]=]NAME[:RENAME]`, and the last name is the file's.
        names.extend(request.as_str().rsplit(['=', ':']).next());
    }
    names
}

fn first_artifact<'a>(artifacts: &'a [Artifact], package: &PackageId) -> Option<&'a Artifact> {
    artifacts
        .iter()
        .find(|artifact| artifact.package_id == *package)
}

/// The folder, such as `target/debug`, that has the package's library in its `deps`.
fn profile_folder<'a>(package: &Package, flags: &'a Flags) -> Option<&'a Path> {
    if !package.has_library() {
        return None;
    }
    flags.extern_file(&package.crate_name())?.parent()?.parent()
}
