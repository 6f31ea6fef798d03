//! Finds the Markdown that a library includes only under a `cfg` that is off. It is then no part of the
//! docs, and nothing says that its bare fences are Rust. [`notes`] is the way in.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{
    rust::doc_comments,
    text::{SourceFile, counted},
};
use memchr::memmem;
use rayon::prelude::*;

use super::{
    candidates::has_only_library_in_src,
    included::{self, Included},
};
use crate::{
    files::paths,
    workspace::{
        collect::{Collection, Lines, rust_sources::RustSource, sources},
        project::{PackageContext, Project},
    },
};

/// One note for each such file that has blocks which only rustdoc's rules find.
pub(super) fn notes(
    project: &Project,
    collection: &Collection,
    rust: &[RustSource],
    included: &Included,
) -> Vec<String> {
    let mut by_file = BTreeMap::new();
    let mut searched = BTreeSet::new();
    for package in &collection.package_contexts {
        if !searched.insert(&package.folder) {
            continue;
        }
        let compiled = compiled_files(collection, package);
        if compiled.is_empty() {
            // There is no library, or it does not build.
            continue;
        }
        for includer in possible_includers(project, package, &compiled) {
            let is_selected = rust.iter().any(|source| {
                source.lines == Lines::All && includer.path.starts_with(&source.path)
            });
            for inclusion in included.by(&includer, &package.checkout) {
                let file = &inclusion.file;
                let is_asked_for = is_selected || included.dialect_of(&file.path).is_some();
                if !is_asked_for || included.unchecked_blocks(file) == 0 {
                    continue;
                }
                let mut conditions = conditions_of_file(package, &includer.path);
                // With no sign of a `cfg`, a file that the compiler did not read may be a program's.
                let is_in_library = compiled.contains(includer.path.as_path())
                    || !conditions.is_empty()
                    || has_only_library_in_src(project, &package.folder);
                let count = included::blocks_only_for_rustdoc(file);
                if is_in_library && count > 0 {
                    conditions.extend(inclusion.conditions);
                    by_file
                        .entry(file.path.clone())
                        .or_insert_with(|| note(file, count, &includer, &conditions));
                }
            }
        }
    }
    by_file.into_values().collect()
}

fn note(file: &SourceFile, count: usize, includer: &SourceFile, conditions: &[String]) -> String {
    let condition = match conditions {
        [] => "a `cfg` that is off".to_owned(),
        [only] => format!("`cfg({only})`"),
        _ => format!("`cfg(all({}))`", conditions.join(", ")),
    };
    format!(
        "{} has {} that only rustdoc's rules find, left unchecked since {} includes it only under {}; \
         turn that on, or mark each as `rust` or `text`",
        file.shown.display(),
        counted(count, "block"),
        includer.shown.display(),
        // Tokens are printed with spaces between them.
        condition.replace(" (", "(").replace(" ,", ",")
    )
}

/// The files that the compiler read for the package's library, on any platform.
fn compiled_files<'a>(collection: &'a Collection, package: &PackageContext) -> BTreeSet<&'a Path> {
    let mut files = BTreeSet::new();
    if let Some(visible) = &package.package {
        for (_, docs) in collection.builds.docs(visible.first_member()) {
            files.extend(docs.files.iter().map(PathBuf::as_path));
        }
    }
    files
}

/// The Rust files that use `include_str!`, among those that were `compiled` and those in `src`, which
/// may be modules that are off.
fn possible_includers(
    project: &Project,
    package: &PackageContext,
    compiled: &BTreeSet<&Path>,
) -> Vec<Arc<SourceFile>> {
    let checkout = &package.checkout;
    let src = package.folder.join("src");
    let binaries = src.join("bin");
    let listing = checkout.listing(&src);
    let mut files = compiled.clone();
    for entry in listing.below(&src) {
        if entry.kind.is_file() && !entry.path.starts_with(&binaries) {
            files.insert(&entry.path);
        }
    }
    files
        .into_par_iter()
        .filter(|path| paths::is_rust(path) && !sources::is_off_limits(project, path))
        .filter_map(|path| {
            // What the build made, or what is no text, names no page of the project.
            let bytes = checkout.read_listed(path).ok()?;
            memmem::find(&bytes, included::SIGN.as_bytes())?;
            checkout.text(path, bytes).ok()
        })
        .collect()
}

/// The predicates on the `mod` lines that lead to a file, where the modules lie in their usual places.
fn conditions_of_file(package: &PackageContext, file: &Path) -> Vec<String> {
    let mut conditions = Vec::new();
    let mut folder = package.folder.join("src");
    let module = file.with_extension("");
    let Ok(way) = module.strip_prefix(&folder) else {
        return conditions;
    };
    let mut parent = folder.join("lib.rs");
    for name in way {
        if let Ok(declarer) = package.checkout.load(&parent) {
            let name = name.to_string_lossy();
            conditions.extend(doc_comments::conditions_of_module(&declarer, &name));
        }
        folder.push(name);
        parent = folder.with_extension("rs");
        if !parent.exists() {
            parent = folder.join("mod.rs");
        }
    }
    conditions
}
