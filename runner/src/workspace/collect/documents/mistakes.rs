//! Stops a run at the mistakes in its documents, before any block is built. [`require_none`] is the
//! way in.

use std::{collections::HashSet, path::Path};

use dtrun_document::{
    markdown::{Block, directive::Name},
    text::{did_you_mean, nearest},
};

use super::Documents;
use crate::{
    Error, Problem, Severity,
    workspace::{
        collect::{Lines, Page, SelectedDocument, lines, rust_sources::RustSource},
        project::{PackageContext, Project},
    },
};

/// Fails with all the mistakes in the documents, or at a `FILE:LINE` that selects no block.
pub(super) fn require_none(
    project: &Project,
    documents: &Documents,
    pages: &[Page],
    rust: &[RustSource],
) -> Result<(), Error> {
    let mut mistakes = Vec::new();
    for problem in &documents.problems {
        if problem.severity == Severity::Error {
            mistakes.push(problem.clone());
        }
    }
    // A mistake may be the reason why there is no block at a line, and is then the better account.
    if mistakes.is_empty() {
        for page in pages {
            require_blocks(project, &documents.selected, &page.file.path, &page.lines)?;
        }
        for source in rust {
            require_blocks(project, &documents.selected, &source.path, &source.lines)?;
        }
    }
    mistakes.extend(unknown_names(project, &documents.selected)?);
    if mistakes.is_empty() {
        return Ok(());
    }

    // Docs that differ between platforms are read once for each, with the same mistakes.
    mistakes.sort_by_cached_key(|Problem { location, .. }| {
        (location.file.clone(), location.line, location.column)
    });
    mistakes.dedup();
    Err(Error::Parse(mistakes))
}

/// Requires a block at each line of `file` that was asked for.
fn require_blocks(
    project: &Project,
    documents: &[SelectedDocument],
    file: &Path,
    asked_for: &Lines,
) -> Result<(), Error> {
    let Lines::Only(numbers) = asked_for else {
        return Ok(());
    };
    let blocks: Vec<&Block> = documents
        .iter()
        .flat_map(SelectedDocument::wanted_blocks)
        .filter(|block| block.fence.at.file.path == file)
        .collect();
    for &line in numbers {
        if !blocks.iter().any(|block| lines::covers(block, line)) {
            return Err(Error::NoSources(format!(
                "there is no Rust block at {0}:{line}; `dtrun list {0}` shows where they are",
                project.own_checkout().shown(file).display()
            )));
        }
    }
    Ok(())
}

/// The mistakes that only the project can reveal: unknown platforms and features.
fn unknown_names(project: &Project, documents: &[SelectedDocument]) -> Result<Vec<Problem>, Error> {
    let mut mistakes = Vec::new();
    let mut known_platforms = HashSet::new();
    for selected in documents {
        for block in &selected.document.blocks {
            for name in block.directives.platforms.iter().flatten() {
                if known_platforms.contains(&name.text) {
                    continue;
                }
                if let Some(complaint) = project.unknown_platform(&name.text)? {
                    mistakes.push(Problem::error(name.at.clone(), complaint));
                } else {
                    known_platforms.insert(&name.text);
                }
            }
            for name in block.directives.features.iter().flatten() {
                if let Some(complaint) = unknown_feature(&selected.package_context, name) {
                    mistakes.push(Problem::error(name.at.clone(), complaint));
                }
            }
        }
    }
    Ok(mistakes)
}

/// What is wrong with a feature's name, unless the package declares it.
fn unknown_feature(package_context: &PackageContext, name: &Name) -> Option<String> {
    let Some(package) = &package_context.package else {
        return Some("`features=` needs a Cargo package around the document".to_owned());
    };
    if package.features.contains(&name.text) {
        return None;
    }
    let similar = nearest(&name.text, package.features.iter().map(String::as_str));
    Some(format!(
        "`{}` has no feature `{}`{}",
        package.name,
        name.text,
        did_you_mean(similar)
    ))
}
