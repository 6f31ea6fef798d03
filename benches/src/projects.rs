//! Sets up the projects that are timed: generated ones, and published crates by name and version.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Result, commands::tool};

/// Makes a folder with these files, which are given by name and text.
fn write(folder: &Path, files: &[(&str, &str)]) -> Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    for (name, text) in files {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}

/// Makes a folder with a README that belongs to no package.
pub(crate) fn lone_readme(folder: &Path, readme: &str) -> Result<()> {
    write(folder, &[("README.md", readme)])
}

/// Makes a package whose README only rustdoc reads, so that editing it rebuilds nothing.
pub(crate) fn generated(folder: &Path, edition: &str, readme: &str) -> Result<()> {
    let manifest = format!(
        r#"[package]
name = "generated"
edition = "{edition}"
[workspace]"#
    );
    let library = r#"#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;"#;
    write(
        folder,
        &[
            ("Cargo.toml", &manifest),
            ("src/lib.rs", library),
            ("README.md", readme),
        ],
    )
}

/// Unpacks a published crate inside `folder`, and gives the package's own folder.
pub(crate) fn published(folder: &Path, name: &str, version: &str) -> Result<PathBuf> {
    // cargo downloads and unpacks it as the dependency of an empty package.
    let manifest = format!(
        r#"[package]
name = "fetch"
edition = "2021"
[dependencies]
{name} = "={version}"
[workspace]"#
    );
    let fetcher = folder.join("fetch");
    write(&fetcher, &[("Cargo.toml", &manifest), ("src/lib.rs", "")])?;
    let vendored = tool(&fetcher, "cargo", "vendor --versioned-dirs").output()?;
    if !vendored.status.success() {
        return Err(String::from_utf8_lossy(&vendored.stderr).into());
    }
    let package = folder.join(name);
    fs::rename(fetcher.join(format!("vendor/{name}-{version}")), &package)?;
    Ok(package)
}

/// Moves a package to edition 2024, on which rustdoc merges its doctests.
pub(crate) fn move_to_edition_2024(package: &Path) -> Result<()> {
    let path = package.join("Cargo.toml");
    let mut manifest = String::new();
    for line in fs::read_to_string(&path)?.lines() {
        // cargo refuses an edition that is newer than the package's `rust-version`.
        if line.starts_with("rust-version") {
            continue;
        }
        if line.starts_with("edition =") {
            manifest.push_str("edition = \"2024\"");
        } else {
            manifest.push_str(line);
        }
        manifest.push('\n');
    }
    Ok(fs::write(path, manifest)?)
}
