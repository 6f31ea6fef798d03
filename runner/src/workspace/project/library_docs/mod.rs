//! The doc comments of one library on one platform, from [`LibraryDocs::collect`].
//!
//! Only the compiler knows which docs a library has after its macros and `cfg`s. Having it expand
//! the library is slow, so the docs come from the cache if nothing that they depend on has changed.

mod cache;
mod reader;

use std::{
    cell::LazyCell,
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{
    rust::doc_comments::{self, ItemDocs},
    text::SourceFile,
};
use dtrun_targets::{Build, Cargo, Library, Target, unstable};
use rayon::prelude::*;
use tracing::debug;

use self::{
    cache::{DocsCache, Inputs},
    reader::Reader,
};
use super::{Host, PackageContext, Project, workspaces::MemberId};
use crate::{Error, files::paths};

pub(crate) struct LibraryDocs {
    pub(crate) items: Vec<ItemDocs>,
    /// Every file that the library's code is in.
    pub(crate) files: HashSet<PathBuf>,
}

/// A library's docs, with the text of the files that the compiler read for it.
struct Expanded {
    items: Vec<ItemDocs>,
    /// The library's root is the first.
    files: Vec<Arc<SourceFile>>,
}

impl LibraryDocs {
    /// `None` if the member has no library.
    pub(super) fn collect(
        project: &Project,
        context: &PackageContext,
        member: MemberId,
        target: &Target,
        build: &Build,
    ) -> Result<Option<Self>, Error> {
        let Some(library) = &build.library else {
            return Ok(None);
        };
        let host = &project.host;
        let package = project.workspaces.package(member);
        let name = package.name();
        let platform = &target.platform;
        let reader = Reader::new(host, &context.checkout, build);

        let cache = DocsCache::new(host, context.cache.as_ref(), platform, build, library)?;
        let expanded = match cache.read(&reader) {
            Ok(expanded) => {
                debug!("the docs of `{name}` on {platform} come from the cache");
                expanded
            }
            Err(miss) => {
                debug!("expanding `{name}` on {platform} for its docs, because {miss}");
                let cargo = &project.workspaces[member.workspace].cargo;
                let (expanded, inputs) = expand(host, cargo, build, library, &reader)?;
                cache.write(&expanded, inputs, &reader);
                expanded
            }
        };

        if let Some(private) = expanded.private_file(&reader) {
            return Err(Error::Build(format!(
                "the docs of `{name}` include `{}`, which is hidden, ignored by git, or outside the project",
                private.shown.display()
            )));
        }
        Ok(Some(Self {
            files: expanded.code_files(&library.root, &package.folder),
            items: expanded.items,
        }))
    }
}

/// Has the compiler expand a library, and traces the docs in its output back to the files.
fn expand(
    host: &Host,
    cargo: &Cargo,
    build: &Build,
    library: &Library,
    reader: &Reader,
) -> Result<(Expanded, Inputs), Error> {
    let folder = host
        .work
        .folder()
        .map_err(Error::io(&std::env::temp_dir()))?;
    let expansion = unstable::expand(cargo, build, library, folder.path(), host.cancel)?;

    let mut listed = Vec::new();
    for path in &expansion.inputs.files {
        listed.push(paths::normalized(path));
    }
    // This moves the root to the front, and keeps the order of the rest.
    listed.sort_by_key(|path| *path != library.root);
    let (files, digests): (Vec<_>, Vec<_>) = listed
        .par_iter()
        .filter_map(|path| reader.read(path))
        .unzip();

    // Learning the `cfg` options takes another call of rustc, which most libraries do not need.
    let cfg = LazyCell::new(|| library.cfg(cargo, build, host.cancel));
    let is_off = |condition: &str| matches!(&*cfg, Ok(cfg) if cfg.rules_out(condition));
    let items = doc_comments::of_expansion(&expansion.source, &files, &is_off)
        .map_err(unstable::format_changed)?;

    let inputs = Inputs {
        files: listed,
        digests,
        variables: expansion.inputs.variables,
    };
    Ok((Expanded { items, files }, inputs))
}

impl Expanded {
    /// The first file that the docs have text from, but that must not be quoted in a report.
    fn private_file(&self, reader: &Reader) -> Option<&Arc<SourceFile>> {
        let mut quoted = HashSet::new();
        for item in &self.items {
            for piece in item.text.pieces() {
                if let Some(origin) = &piece.origin {
                    quoted.insert(Arc::as_ptr(&origin.file));
                }
            }
        }
        self.files
            .iter()
            .find(|file| quoted.contains(&Arc::as_ptr(file)) && !reader.may_be_docs(&file.path))
    }

    /// The files, without the `.rs` files that are only included as data, as docs do to show an
    /// example. The compiler lists those like modules, but their doc comments are not the library's.
    fn code_files(&self, library_root: &Path, package_folder: &Path) -> HashSet<PathBuf> {
        let mut data = HashSet::new();
        for file in &self.files {
            data.extend(rust_files_included_by(file, package_folder));
        }
        // A file can be included as data and be a module too.
        data.remove(library_root);
        for item in &self.items {
            data.remove(&item.written_in);
        }

        let mut code = HashSet::new();
        for file in &self.files {
            if !data.contains(&file.path) {
                code.insert(file.path.clone());
            }
        }
        code
    }
}

/// The `.rs` files that a file names in `include_str!` or `include_bytes!`.
fn rust_files_included_by(file: &SourceFile, package_folder: &Path) -> Vec<PathBuf> {
    let mut included = Vec::new();
    for call in ["include_str!", "include_bytes!"] {
        for start in memchr::memmem::find_iter(file.text.as_bytes(), call) {
            let mut literals = file.text[start..].split('"').skip(1).step_by(2);
            let path = match (literals.next(), literals.next()) {
                // The call is `include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rest"))`.
                (Some("CARGO_MANIFEST_DIR"), Some(rest)) => {
                    package_folder.join(rest.trim_start_matches('/'))
                }
                (Some(name), _) => file.path.with_file_name(name),
                (None, _) => continue,
            };
            if paths::has_extension(&path, &["rs"]) {
                included.push(paths::normalized(&path));
            }
        }
    }
    included
}
