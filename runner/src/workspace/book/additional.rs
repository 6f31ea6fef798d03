//! Finds the files of `additional-css` and `additional-js` that are missing, without which
//! `mdbook build` fails. [`missing_files`] is the way in.

use std::{path::Path, sync::Arc};

use dtrun_document::text::{SourceFile, did_you_mean, near_miss};
use ignore::gitignore::GitignoreBuilder;

use super::manifest::Manifest;
use crate::{
    Problem,
    files::{Checkout, paths},
};

/// An error for each missing file that nothing seems to make. `file` is the book's `book.toml`.
pub(super) fn missing_files(
    manifest: &Manifest,
    file: &Arc<SourceFile>,
    checkout: &Checkout,
) -> Vec<Problem> {
    let folder = paths::folder_of(&file.path);
    let preprocessors = manifest.preprocessors();
    let mut problems = Vec::new();
    for entry in &manifest.additional_files {
        let name = entry.get_ref();
        let path = paths::normalized(&folder.join(name));
        // A file that git is told to ignore is one that some step before the build makes.
        if path.is_file() || is_ignored_by_git(&path, checkout) {
            continue;
        }
        let similar = similar_file(manifest, folder, &path, checkout);
        if similar.is_none() && preprocessors.may_write(name) {
            continue;
        }
        let advice = match similar {
            Some(_) => did_you_mean(similar),
            None => "; if a step before the build makes it, list it in .gitignore".to_owned(),
        };
        let span = entry.span();
        problems.push(Problem::error(
            file.at(span.start).location(span.len()),
            format!("`{name}` does not exist, so `mdbook build` fails{advice}"),
        ));
    }
    problems
}

/// A visible file beside the missing one, of the same kind and nearly the same name, that the book
/// does not use yet. Its path starts at the book's `folder`.
fn similar_file(
    manifest: &Manifest,
    folder: &Path,
    missing: &Path,
    checkout: &Checkout,
) -> Option<String> {
    let mut used = Vec::new();
    for entry in &manifest.additional_files {
        used.push(paths::normalized(&folder.join(entry.get_ref())));
    }
    let mut names = Vec::new();
    for file in checkout.visible_below(missing.parent()?) {
        let is_alike = file.parent() == missing.parent() && file.extension() == missing.extension();
        if is_alike && !used.iter().any(|known| known == file) {
            names.extend(file.file_name()?.to_str());
        }
    }
    let similar = near_miss(missing.file_name()?.to_str()?, names)?;
    let path = paths::relative(&missing.with_file_name(similar), folder);
    Some(path.display().to_string())
}

/// Whether a `.gitignore` of the checkout covers a file, which need not exist.
fn is_ignored_by_git(file: &Path, checkout: &Checkout) -> bool {
    // The nearest one that has a word on the file decides.
    for folder in paths::folder_of(file).ancestors() {
        if !folder.starts_with(&checkout.root) {
            break;
        }
        let Ok(bytes) = checkout.read_listed(&folder.join(".gitignore")) else {
            continue;
        };
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(&bytes).lines() {
            // git passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        let Ok(patterns) = builder.build() else {
            continue;
        };
        let found = patterns.matched_path_or_any_parents(file, false);
        if !found.is_none() {
            return found.is_ignore();
        }
    }
    false
}
