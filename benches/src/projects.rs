//! What is timed: generated projects, and published crates by name and version.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Result, measure::tool};

pub(crate) fn write(folder: &Path, files: &[(&str, &str)]) -> Result<PathBuf> {
    fs::create_dir_all(folder.join("src"))?;
    for (name, text) in files {
        fs::write(folder.join(name), text)?;
    }
    Ok(folder.to_owned())
}

/// Unpacks a published crate, with its edition changed if one is given.
pub(crate) fn published(
    folder: &Path,
    name: &str,
    version: &str,
    edition: Option<&str>,
) -> Result<PathBuf> {
    let manifest = format!(
        "[package]\nname = \"fetch\"\nedition = \"2021\"\n[dependencies]\n{name} = \"={version}\"\n[workspace]"
    );
    let fetcher = write(
        &folder.join("fetch"),
        &[("Cargo.toml", &manifest), ("src/lib.rs", "")],
    )?;
    let vendored = tool(&fetcher, "cargo", "vendor --versioned-dirs").output()?;
    if !vendored.status.success() {
        return Err(String::from_utf8_lossy(&vendored.stderr).into());
    }
    let package = folder.join(name);
    fs::rename(fetcher.join(format!("vendor/{name}-{version}")), &package)?;
    if let Some(edition) = edition {
        let old = fs::read_to_string(package.join("Cargo.toml"))?;
        let line = |line: &str| {
            if line.starts_with("edition =") {
                format!("edition = \"{edition}\"\n")
            } else {
                format!("{line}\n")
            }
        };
        let new: String = old
            .lines()
            .filter(|line| !line.starts_with("rust-version"))
            .map(line)
            .collect();
        fs::write(package.join("Cargo.toml"), new)?;
    }
    Ok(package)
}

pub(crate) fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Examples of four everyday shapes. The first `broken` of every 25th do not compile.
pub(crate) fn examples(count: usize, broken: usize) -> String {
    repeated(count, |n| {
        let code = match n % 4 {
            _ if n % 25 == 0 && n / 25 < broken => format!("let text: String = {n};"),
            0 => format!(
                "let total: usize = (0..={n}).map(|n| n * 2).sum();\nassert_eq!(total, {});",
                n * (n + 1)
            ),
            1 => format!(
                "let mut list = vec![{n}, 1];\nlist.push(0);\nassert_eq!(list.last(), Some(&0));"
            ),
            2 => format!(
                "#[derive(Debug, PartialEq)]\nstruct Id(usize);\nassert_eq!(Id({n}), Id({n}));"
            ),
            _ => format!(
                "let text = format!(\"{{}}\", {n});\nassert_eq!(text.parse::<usize>(), Ok({n}));"
            ),
        };
        format!("## Example {n}\n\n```rust\n{code}\n```\n\n")
    })
}

/// A package whose README only rustdoc reads, so that editing it rebuilds nothing.
pub(crate) fn generated(folder: &Path, edition: &str, readme: &str) -> Result<PathBuf> {
    let manifest = format!("[package]\nname = \"generated\"\nedition = \"{edition}\"\n[workspace]");
    let library = "#[cfg(doctest)]\n#[doc = include_str!(\"../README.md\")]\nstruct Readme;";
    write(
        folder,
        &[
            ("Cargo.toml", &manifest),
            ("src/lib.rs", library),
            ("README.md", readme),
        ],
    )
}
