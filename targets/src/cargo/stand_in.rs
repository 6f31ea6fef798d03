//! Learns the exact flags of a package's doctests, by having `cargo test --doc` call a stand-in
//! for rustdoc. That builds what `cargo test` builds, and no test targets.
//!
//! [`RustdocCalls::record`] is the entry point.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use super::{Cargo, Package, Request, messages::Messages};
use crate::{Error, files::confined_folder, flags::Flags};

/// The stand-in appends each call to a file beside itself: the package's folder, the number of
/// arguments, then the arguments. Each word ends in a zero byte, so none needs quoting.
const SCRIPT: &str = r#"#!/bin/sh
printf '%s\0' "$CARGO_MANIFEST_DIR" "$#" "$@" >> "$0.calls"
"#;
const SCRIPT_FILE: &str = "rustdoc";
const RECORD_FILE: &str = "rustdoc.calls";

/// What one `cargo test --doc` built, and how it called rustdoc.
#[derive(Debug, Default)]
pub(super) struct RustdocCalls {
    /// The arguments of each call, by the package's folder.
    arguments: HashMap<PathBuf, Vec<String>>,
    pub(super) messages: Messages,
}

impl RustdocCalls {
    /// Runs `cargo test --doc`. The stand-in and its record are kept in `folder`.
    pub(super) fn record(cargo: &Cargo, request: &Request, folder: &Path) -> Result<Self, Error> {
        let mut command = cargo.build_command("test", request)?;
        command.args(["--doc"]);
        command.env("RUSTDOC", write_stand_in(folder)?);
        let finished = cargo.run(&command, Some(folder), request.cancel)?;

        // There is no record if cargo never called rustdoc.
        let record = confined_folder(folder)?
            .read_to_string(RECORD_FILE)
            .unwrap_or_default();
        Ok(Self {
            arguments: parse_record(&record),
            messages: Messages::read(&finished),
        })
    }

    /// Whether cargo called rustdoc for this package.
    pub(super) fn has(&self, package: &Package) -> bool {
        self.arguments.contains_key(&package.folder)
    }

    /// The flags that cargo gave rustdoc for this package, if it got that far.
    pub(super) fn flags_of(&self, package: &Package) -> Option<Flags> {
        let arguments = self.arguments.get(&package.folder)?;
        Some(Flags::parse(arguments))
    }

    /// Says for the log why cargo did not call rustdoc for this package.
    pub(super) fn why_missing(&self, package: &Package) -> String {
        if !package.has_library() {
            return "it has no library".to_owned();
        }
        match self.messages.errors.lines().next() {
            Some(headline) => format!("`cargo test --doc` failed: {headline}"),
            None => "`cargo test --doc` did not call rustdoc for it".to_owned(),
        }
    }
}

/// Writes the stand-in into `folder`, and gives its path.
fn write_stand_in(folder: &Path) -> Result<PathBuf, Error> {
    if cfg!(not(unix)) {
        return Err(Error::Toolchain(
            "dtrun needs a Unix shell to check a Cargo package; on Windows, use WSL".into(),
        ));
    }
    let path = folder.join(SCRIPT_FILE);
    fs::write(&path, SCRIPT).map_err(Error::io(&path))?;
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .map_err(Error::io(&path))?;
    Ok(path)
}

/// Reads what [`SCRIPT`] wrote, as far as it is whole.
fn parse_record(record: &str) -> HashMap<PathBuf, Vec<String>> {
    let mut calls = HashMap::new();
    let mut words = record.split('\0');
    while let Some(package_folder) = words.next()
        && let Some(count) = words.next()
        && let Ok(count) = count.parse()
    {
        let arguments = words.by_ref().take(count).map(str::to_owned).collect();
        calls.insert(PathBuf::from(package_folder), arguments);
    }
    calls
}
