//! What one cargo command reported.

use std::path::PathBuf;

use cargo_metadata::{Artifact, BuildScript, Message, PackageId, diagnostic::DiagnosticLevel};
use dtrun_sandbox::Finished;

use super::{linkage::NativeLink, workspace::is_library};

#[derive(Debug, Default)]
pub(super) struct Messages {
    pub(super) libraries: Vec<Artifact>,
    pub(super) scripts: Vec<BuildScript>,
    programs: Vec<Artifact>,
    /// The compiler's errors, then cargo's own.
    pub(super) errors: String,
}

impl Messages {
    pub(super) fn read(finished: &Finished) -> Self {
        let mut messages = Self::default();
        for message in Message::parse_stream(&finished.stdout[..]).flatten() {
            match message {
                Message::CompilerArtifact(artifact)
                    if is_library(&artifact.target) && !artifact.profile.test =>
                {
                    messages.libraries.push(artifact);
                }
                Message::CompilerArtifact(artifact) => messages.programs.push(artifact),
                Message::BuildScriptExecuted(script) => messages.scripts.push(script),
                Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Error => {
                    messages.errors.extend(said.message.rendered);
                }
                _ => {}
            }
        }
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let errors = stderr.lines().skip_while(|line| !line.starts_with("error"));
        messages.errors.extend(errors.flat_map(|line| [line, "\n"]));
        messages
            .libraries
            .sort_by(|a, b| a.filenames.cmp(&b.filenames));
        messages.scripts.sort_by(|a, b| a.out_dir.cmp(&b.out_dir));
        messages
    }

    /// The features of a package that has no library.
    pub(super) fn features_of(&self, package: &PackageId) -> Vec<String> {
        let built = self
            .programs
            .iter()
            .find(|artifact| artifact.package_id == *package);
        built
            .map(|artifact| artifact.features.clone())
            .unwrap_or_default()
    }

    pub(super) fn library_files(&self) -> impl Iterator<Item = PathBuf> {
        self.libraries
            .iter()
            .flat_map(|artifact| &artifact.filenames)
            .map(PathBuf::from)
    }

    pub(super) fn native_links(&self) -> Vec<NativeLink> {
        let mut links = Vec::new();
        for script in &self.scripts {
            let built = self
                .libraries
                .iter()
                .find(|artifact| artifact.package_id == script.package_id);
            let Some(artifact) = built else { continue };
            // Each has the form `[KIND[:MODIFIERS]=]NAME[:RENAME]`.
            for request in &script.linked_libs {
                let library = request
                    .as_str()
                    .rsplit(['=', ':'])
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                links.push(NativeLink {
                    crate_name: artifact.target.name.replace('-', "_"),
                    library,
                });
            }
        }
        links
    }

    /// The run of a package's build script for the target whose files are under `profile_folder`.
    pub(super) fn script(
        &self,
        package: &PackageId,
        profile_folder: Option<&std::path::Path>,
    ) -> Option<&BuildScript> {
        let mut runs = self
            .scripts
            .iter()
            .filter(|script| script.package_id == *package);
        let for_target = runs
            .clone()
            .find(|script| profile_folder.is_some_and(|folder| script.out_dir.starts_with(folder)));
        for_target.or_else(|| runs.next())
    }
}
