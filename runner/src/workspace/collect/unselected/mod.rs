//! Finds the files that hold Rust blocks and that a run did not select, though it is about their
//! folder, and the blocks that are lost because a `cfg` is off. [`report`] is the way in.

mod candidates;
mod included;
mod probe;
mod switched_off;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::{
    candidates::{Candidate, Candidates},
    included::{Included, is_excluded},
    probe::Probe,
};
use super::{Collection, rust_sources::RustSource, sources::NamedFolder};
use crate::{Error, Severity, workspace::project::Project};

/// How many files a note names. The search stops soon after it has more.
const MOST_NAMED: usize = 8;

/// How many files are searched at once.
const FILES_AT_ONCE: usize = 64;

/// Adds notes that name those files. If the run has found no block at all, they are an error.
pub(super) fn report(
    project: &mut Project,
    collection: &mut Collection,
    rust: &[RustSource],
    named: &[NamedFolder],
) -> Result<(), Error> {
    // With `--doc`, the user has asked for just what `cargo test --doc` takes.
    if project.host.config.doc {
        return Ok(());
    }
    let candidates = Candidates::find(project, collection, rust, named)?;
    let included = Included::new(project, collection);
    let probe = Probe::new(&included, &collection.pages);
    for folder in named {
        if folder.gives_nothing
            && !candidates
                .rust
                .iter()
                .any(|file| file.path.starts_with(&folder.path) && counts(project, &probe, file))
        {
            return Err(folder.error(project));
        }
    }

    let mut lists = Vec::new();
    if let Some(names) = names_of_those_with_blocks(project, &probe, &candidates.markdown) {
        lists.push(format!(
            "Markdown with Rust blocks was not selected: {names}"
        ));
    }
    if let Some(names) = names_of_those_with_blocks(project, &probe, &candidates.rust) {
        lists.push(format!(
            "doc comments with Rust blocks were not selected: {names}"
        ));
    }

    let mend = "name them, or list them under `sources` or `exclude` in dtrun.toml";
    let mut switched_off = switched_off::notes(project, collection, rust, &included);
    // An error, such as a library that does not build, is the better account of why there is no block.
    let has_errors = collection
        .problems
        .iter()
        .any(|problem| problem.severity == Severity::Error);
    if collection.documents.is_empty() && !has_errors {
        let mut reasons = Vec::new();
        if !lists.is_empty() {
            reasons.push(format!("{}; {mend}", lists.join(", and ")));
        }
        reasons.append(&mut switched_off);
        if !reasons.is_empty() {
            return Err(Error::NoSources(format!(
                "no Rust block was found, but {}",
                reasons.join("\n")
            )));
        }
    }
    collection.notes.append(&mut switched_off);
    for list in lists {
        collection.notes.push(format!("{list}; {mend}"));
    }
    if !candidates.unreadable.is_empty() {
        let folders: Vec<_> = candidates.unreadable.iter().map(PathBuf::as_path).collect();
        let names = listed(project, &folders);
        collection.notes.push(format!(
            "folders that cannot be read were not searched for Rust blocks: {names}"
        ));
    }
    Ok(())
}

/// The first few of `files` that hold blocks, as a note lists them. `None` if none does.
fn names_of_those_with_blocks(
    project: &Project,
    probe: &Probe,
    files: &[Candidate],
) -> Option<String> {
    let mut found = Vec::new();
    for chunk in files.chunks(FILES_AT_ONCE) {
        let with_blocks = chunk
            .par_iter()
            .filter(|file| counts(project, probe, file))
            .map(|file| file.path.as_path());
        found.par_extend(with_blocks);
        if found.len() > MOST_NAMED {
            break;
        }
    }
    if found.is_empty() {
        return None;
    }
    Some(listed(project, &found))
}

/// Whether a file is one to name.
fn counts(project: &Project, probe: &Probe, file: &Candidate) -> bool {
    probe.holds_blocks(file) && !is_excluded(project, &file.path)
}

/// The names of the first [`MOST_NAMED`] files.
fn listed(project: &Project, files: &[&Path]) -> String {
    let checkout = project.own_checkout();
    let mut names = Vec::new();
    for file in files.iter().take(MOST_NAMED) {
        names.push(checkout.shown(file).display().to_string());
    }
    if files.len() > MOST_NAMED {
        format!("{} and more", names.join(", "))
    } else {
        names.join(", ")
    }
}
