//! Learns the exact flags of a package's doctests, by having `cargo test --doc` call a stand-in
//! for rustdoc. That builds what `cargo test` builds, and no test targets.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::{Error, confined_folder};

const SCRIPT: &str =
    "#!/bin/sh\nprintf '%s\\0' \"$CARGO_MANIFEST_DIR\" \"$#\" \"$@\" >> \"$0.calls\"\n";

/// Writes the stand-in into `folder`, and gives its path.
pub(super) fn write(folder: &Path) -> Result<PathBuf, Error> {
    if cfg!(not(unix)) {
        return Err(Error::Toolchain(
            "dtrun needs a Unix shell to check a Cargo package; on Windows, use WSL".into(),
        ));
    }
    let path = folder.join("rustdoc");
    std::fs::write(&path, SCRIPT).map_err(Error::io(&path))?;
    #[cfg(unix)]
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .map_err(Error::io(&path))?;
    Ok(path)
}

/// The arguments of each call, by the package's folder.
pub(super) fn calls(folder: &Path) -> Result<HashMap<PathBuf, Vec<String>>, Error> {
    let record = confined_folder(folder)?
        .read_to_string("rustdoc.calls")
        .unwrap_or_default();
    let mut words = record.split('\0');
    let mut calls = HashMap::new();
    while let (Some(package), Some(Ok(count))) = (words.next(), words.next().map(str::parse)) {
        calls.insert(
            package.into(),
            words.by_ref().take(count).map(str::to_owned).collect(),
        );
    }
    Ok(calls)
}
