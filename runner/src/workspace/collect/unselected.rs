//! Finds the files that hold Rust blocks and that a run with no path did not select.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use dtrun_document::{
    markdown::{self, Context, Dialect},
    rust::doc_comments,
    text::{MappedText, SourceFile},
};
use memchr::memmem;
use rayon::prelude::*;

use super::{
    Collection, RustSource,
    sources::{self, Contents, Kind},
};
use crate::{
    Error, Severity,
    files::{Checkout, paths},
    workspace::{book, project::Project},
};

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
    let candidates = candidates(project, collection, rust)?;
    let books = collection
        .pages
        .iter()
        .filter_map(|page| page.book.as_ref());
    let book_sources: HashSet<_> = books.map(|book| book.source.as_path()).collect();
    let mut lists = Vec::new();
    if let Some(names) = names_of_those_with_blocks(project, &book_sources, &candidates.markdown) {
        lists.push(format!(
            "Markdown with Rust blocks was not selected: {names}"
        ));
    }
    if let Some(names) = names_of_those_with_blocks(project, &book_sources, &candidates.rust) {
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

/// The files that were not selected, before anything is known of what they hold.
#[derive(Default)]
struct Candidates {
    markdown: Vec<PathBuf>,
    rust: Vec<PathBuf>,
    unreadable: BTreeSet<PathBuf>,
}

fn candidates(
    project: &mut Project,
    collection: &Collection,
    rust: &[RustSource],
) -> Result<Candidates, Error> {
    let mut seen = selected_files(collection, rust);
    let library_folders = library_folders(rust);
    let flags = &project.host.config.cargo;
    let has_chosen_members =
        flags.workspace || !flags.packages.is_empty() || !flags.exclude.is_empty();
    let selected: Vec<_> = project
        .selected()?
        .iter()
        .map(|member| member.folder.clone())
        .collect();

    let mut candidates = Candidates::default();
    for home in sources::home_folders(project)? {
        let contents = Contents::of(project, &home.path, &home.settings)?;
        candidates
            .unreadable
            .extend(contents.unreadable.into_iter().map(|fault| fault.path));
        for file in contents.files {
            let path = if file.is_link {
                file.path.canonicalize().unwrap_or(file.path)
            } else {
                file.path
            };
            let is_markdown = paths::is_markdown(&path);
            let is_source =
                is_markdown || paths::is_rust(&path) && !is_in_library(&library_folders, &path);
            if !is_source || !seen.insert(path.clone()) || home.settings.excludes(&path) {
                continue;
            }
            let is_deselected = has_chosen_members
                && project
                    .member_around(&path)
                    .is_some_and(|member| !selected.contains(&member.folder));
            let may_be_read = path.starts_with(&project.own_checkout().root)
                && !sources::is_off_limits(project, &path);
            if is_deselected || !may_be_read {
                continue;
            }
            if is_markdown {
                candidates.markdown.push(path);
            } else {
                candidates.rust.push(path);
            }
        }
    }
    Ok(candidates)
}

/// The files that the run has read as sources, or as parts of them.
fn selected_files(collection: &Collection, rust: &[RustSource]) -> HashSet<PathBuf> {
    let mut files = HashSet::new();
    for page in &collection.pages {
        files.insert(page.file.path.as_path());
        files.extend(page.included_files());
    }
    for entry in &collection.entries {
        files.extend(
            entry
                .wanted_blocks()
                .map(|block| block.fence.at.file.path.as_path()),
        );
    }
    let mut library_files = HashSet::new();
    for (source, package_context) in rust {
        files.insert(&source.path);
        if let (Kind::Library, Some(package)) = (&source.kind, &package_context.package) {
            for (_, docs) in collection.builds.docs(package.first_member()) {
                let is_selected =
                    |file: &&PathBuf| paths::is_rust(file) && file.starts_with(&source.path);
                library_files.extend(docs.files.iter().filter(is_selected).cloned());
            }
        }
    }
    // A file that was reached through a link is known by its real path as well.
    let real_paths: Vec<_> = files
        .par_iter()
        .filter_map(|file| file.canonicalize().ok())
        .collect();
    files
        .into_iter()
        .map(Path::to_owned)
        .chain(real_paths)
        .chain(library_files)
        .collect()
}

/// The `src` folders that hold a selected library and no `main.rs`. A file there that the compiler
/// did not read is under a `cfg` that is off, and its doc comments are selected wherever it is on.
fn library_folders(rust: &[RustSource]) -> HashSet<PathBuf> {
    let mut folders = HashSet::new();
    for (source, package_context) in rust {
        let folder = package_context.folder.join("src");
        if matches!(source.kind, Kind::Library)
            && folder.starts_with(&source.path)
            && !folder.join("main.rs").exists()
        {
            folders.insert(folder);
        }
    }
    folders
}

fn is_in_library(library_folders: &HashSet<PathBuf>, file: &Path) -> bool {
    file.ancestors()
        .any(|folder| library_folders.contains(folder) && !file.starts_with(folder.join("bin")))
}

/// `book_sources` are the folders of the books that the run has read.
fn names_of_those_with_blocks(
    project: &Project,
    book_sources: &HashSet<&Path>,
    files: &[PathBuf],
) -> Option<String> {
    let mut found = Vec::new();
    for files in files.chunks(FILES_AT_ONCE) {
        let is_named = |file: &&PathBuf| {
            holds_blocks(project.own_checkout(), book_sources, file) && !is_excluded(project, file)
        };
        found.par_extend(files.par_iter().filter(is_named).map(PathBuf::as_path));
        if found.len() > MOST_NAMED {
            break;
        }
    }
    (!found.is_empty()).then(|| listed(project, &found))
}

/// Whether the `dtrun.toml` of the file's own package leaves it out. One that is broken does not, and
/// its mistakes are reported when that package is checked.
fn is_excluded(project: &Project, file: &Path) -> bool {
    let settings = project.settings_for(paths::folder_of(file), &project.settings);
    settings.is_ok_and(|settings| settings.excludes(file))
}

fn listed(project: &Project, files: &[&Path]) -> String {
    let checkout = project.own_checkout();
    let names: Vec<_> = files
        .iter()
        .take(MOST_NAMED)
        .map(|file| checkout.shown(file).display().to_string())
        .collect();
    if files.len() > MOST_NAMED {
        format!("{} and more", names.join(", "))
    } else {
        names.join(", ")
    }
}

/// A file that cannot be read or parsed counts, since nothing shows that it holds none.
fn holds_blocks(checkout: &Checkout, book_sources: &HashSet<&Path>, path: &Path) -> bool {
    let Ok(bytes) = checkout.read_listed(path) else {
        return true;
    };
    let has = |sign: &str| memmem::find(&bytes, sign.as_bytes()).is_some();
    let has_fence = has("```") || has("~~~");
    let is_markdown = paths::is_markdown(path);
    let may_hold_blocks = if is_markdown {
        has_fence
    } else {
        let has_docs = ["///", "//!", "/**", "/*!", "#[doc", "#![doc"]
            .into_iter()
            .any(has);
        let has_indented_code = ["///     ", "//!     "].into_iter().any(has);
        has_docs && has_fence || has_indented_code
    };
    if !may_hold_blocks {
        return false;
    }

    let file = SourceFile::new(
        path.to_owned(),
        checkout.shown(path),
        String::from_utf8_lossy(&bytes).into_owned(),
    );
    let has_blocks = |text: &MappedText, dialect| {
        let (document, problems) = markdown::read(
            file.clone(),
            text,
            Context {
                dialect,
                ..Context::default()
            },
        );
        !document.blocks.is_empty()
            || problems
                .iter()
                .any(|problem| problem.severity == Severity::Error)
    };
    if is_markdown {
        let dialect = if may_be_chapter(checkout, book_sources, path) {
            Dialect::Rustdoc
        } else {
            Dialect::Plain
        };
        return has_blocks(&MappedText::of_file(&file), dialect);
    }
    match doc_comments::editable_texts(&file) {
        Ok(texts) => texts.iter().any(|text| has_blocks(text, Dialect::Rustdoc)),
        Err(_) => true,
    }
}

/// Whether a page may be a chapter, where a fence with no language is Rust. What is left over of a book
/// that the run has read is not.
fn may_be_chapter(checkout: &Checkout, book_sources: &HashSet<&Path>, page: &Path) -> bool {
    let Some(source) = paths::above(paths::folder_of(page), "SUMMARY.md") else {
        return false;
    };
    !book_sources.contains(source)
        && paths::above(source, book::MANIFEST).is_some_and(|book| book.starts_with(&checkout.root))
}
