//! Finds the files that hold Rust blocks and that a run with no path did not select.
//! [`report`] is the way in.

mod candidates;
mod probe;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::{candidates::Candidates, probe::Probe};
use super::{Collection, rust_sources::RustSource};
use crate::{Error, Severity, files::paths, workspace::project::Project};

/// How many files a note names. The search stops soon after it has more.
const MOST_NAMED: usize = 8;

/// How many files are searched at once.
const FILES_AT_ONCE: usize = 64;

/// Adds notes that name those files. If the run has found no block at all, they are an error.
pub(super) fn report(
    project: &mut Project,
    collection: &mut Collection,
    rust: &[RustSource],
) -> Result<(), Error> {
    let config = project.host.config;
    // With a path or `--doc`, the user has said what to leave out.
    if !config.sources.is_empty() || config.doc {
        return Ok(());
    }
    let candidates = Candidates::find(project, collection, rust)?;
    let probe = Probe::new(project.own_checkout(), &collection.pages);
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
    // An error, such as a library that does not build, is the better account of why there is no block.
    let has_errors = collection
        .problems
        .iter()
        .any(|problem| problem.severity == Severity::Error);
    if collection.entries.is_empty() && !lists.is_empty() && !has_errors {
        return Err(Error::NoSources(format!(
            "no Rust block was found, but {}; {mend}",
            lists.join(", and ")
        )));
    }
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
    files: &[PathBuf],
) -> Option<String> {
    let mut found = Vec::new();
    for chunk in files.chunks(FILES_AT_ONCE) {
        let with_blocks = chunk
            .par_iter()
            .map(PathBuf::as_path)
            .filter(|file| probe.holds_blocks(file) && !is_excluded(project, file));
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

/// Whether the `dtrun.toml` of the file's own package leaves it out. One that is broken does not, and
/// its mistakes are reported when that package is checked.
fn is_excluded(project: &Project, file: &Path) -> bool {
    let settings = project.settings_for(paths::folder_of(file), &project.settings);
    settings.is_ok_and(|settings| settings.excludes(file))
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
