//! What cargo's message about one library leaves unsaid: which file rustc should be given
//! ([`crate_file`]), and whom the library was built for ([`looks_like_build_tool`]).

use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, ArtifactDebuginfo};

use crate::files::{entries, file_name, has_extension, version};

/// The file to give `--extern`.
///
/// For a selected package, cargo reports a link in the profile's folder, which a later build
/// replaces. The original in `deps` stays, and is what cargo gives rustdoc.
pub(super) fn crate_file(artifact: &Artifact) -> Option<PathBuf> {
    // Metadata is never linked elsewhere, so it shows where the original is.
    if let Some(metadata) = file_with_extension(artifact, "rmeta") {
        let beside_metadata = metadata.with_extension("rlib");
        if beside_metadata.exists() {
            return Some(beside_metadata);
        }
    }
    let file = match file_with_extension(artifact, "rlib") {
        Some(rlib) => rlib,
        None => artifact.filenames.first()?.as_std_path(),
    };
    match original_in_deps(file) {
        Some(original) => Some(original),
        None => Some(file.to_owned()),
    }
}

fn file_with_extension<'a>(artifact: &'a Artifact, extension: &str) -> Option<&'a Path> {
    for file in &artifact.filenames {
        if has_extension(file.as_std_path(), &[extension]) {
            return Some(file.as_std_path());
        }
    }
    None
}

/// The file that cargo linked to `link`, if that is in a profile's folder. Its name may have a hash
/// added, and older builds lie beside it, so it is known by its size and time.
fn original_in_deps(link: &Path) -> Option<PathBuf> {
    let stem = link.file_stem()?.to_str()?;
    let wanted = version(link)?;
    let mut candidates = entries(&link.with_file_name("deps")).into_iter();
    candidates.find(|file| {
        file_name(file).starts_with(stem)
            && file.extension() == link.extension()
            && version(file) == Some(wanted)
    })
}

/// cargo leaves debug information and optimisation out of what it builds only for build scripts and
/// procedural macros.
pub(super) fn looks_like_build_tool(artifact: &Artifact) -> bool {
    let profile = &artifact.profile;
    profile.debuginfo == ArtifactDebuginfo::None && profile.opt_level == "0"
}
