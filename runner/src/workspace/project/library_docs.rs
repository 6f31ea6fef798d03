//! The doc comments of one library on one platform: from the cache, else from the compiler.

use std::{
    cell::LazyCell,
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{
    rust::doc_comments::{self, ItemDocs, Stored},
    text::SourceFile,
};
use dtrun_targets::{Build, Target, unstable};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    PackageContext, Project,
    builds::{Member, package},
};
use crate::{
    Error,
    files::{Checkout, Digest, DigestBuilder, changed_since, paths},
};

pub(crate) struct LibraryDocs {
    pub(crate) items: Vec<ItemDocs>,
    /// Every file that the library's code is in.
    pub(crate) files: HashSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct CachedDocs {
    key: Digest,
    files: Vec<(PathBuf, Digest)>,
    /// The variables that the library reads, each with the digest of its value.
    variables: Vec<(String, Digest)>,
    docs: Stored,
}

fn variable_digest(name: &str) -> Digest {
    Digest::of(format!("{:?}", std::env::var_os(name)))
}

/// Reads the files that the compiler has read.
struct Reader<'a> {
    checkout: &'a Checkout,
    build: &'a Build,
    is_untrusted: bool,
}

impl Reader<'_> {
    fn is_built(&self, real: &Path) -> bool {
        self.build
            .readable
            .iter()
            .any(|folder| real.starts_with(folder))
    }

    /// An untrusted macro can put any name on the compiler's list.
    fn read(&self, path: &Path) -> Option<(Arc<SourceFile>, Digest)> {
        let is_open = !self.is_untrusted || self.is_built(&path.canonicalize().ok()?);
        let bytes = if is_open {
            std::fs::read(path).ok()
        } else {
            self.checkout.read_visible(path).ok()
        }?;
        let digest = Digest::of(&bytes);
        // What `include_bytes!` reads need not be text.
        Some((
            SourceFile::new(
                path.to_owned(),
                self.checkout.shown(path),
                String::from_utf8(bytes).unwrap_or_default(),
            ),
            digest,
        ))
    }

    /// A change to documents alone, such as making the README a link, must not get a private file
    /// quoted in the report.
    fn may_be_docs(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| {
            let is_own_page =
                real == path && real.starts_with(&self.checkout.root) && paths::is_markdown(&real);
            paths::has_extension(&real, &["rs"])
                || is_own_page
                || self.is_built(&real)
                || self.checkout.is_visible(&real)
        })
    }
}

impl LibraryDocs {
    /// `None` if the member has no library.
    pub(super) fn collect(
        project: &Project,
        package_context: &PackageContext,
        member: Member,
        target: &Target,
        build: &Build,
    ) -> Result<Option<Self>, Error> {
        let Some(library) = &build.library else {
            return Ok(None);
        };
        let host = &project.host;
        let reader = Reader {
            checkout: &package_context.checkout,
            build,
            is_untrusted: host.is_untrusted,
        };

        let name = DigestBuilder::new()
            .add(library.root.as_os_str().as_encoded_bytes())
            .add(target.platform.name())
            .add(build.features.join(","))
            .finish();
        let key = DigestBuilder::new()
            .add(host.toolchain()?.fingerprint())
            .add(&build.fingerprint)
            .add(format!("{:?}", (&library.flags, &build.env)))
            .finish();
        let entry = package_context
            .cache
            .as_ref()
            .and_then(|cache| cache.read::<CachedDocs>(name))
            .filter(|entry| entry.key == key);
        let (items, files) = match entry.and_then(|entry| restore(entry, &reader)) {
            Some(restored) => restored,
            None => {
                let folder = host
                    .work
                    .folder()
                    .map_err(Error::io(&std::env::temp_dir()))?;
                let expansion = unstable::expand(
                    &project.workspaces[member.0].cargo,
                    build,
                    library,
                    folder.path(),
                    host.cancel,
                )?;
                let mut inputs: Vec<_> = expansion
                    .inputs
                    .files
                    .iter()
                    .map(|path| paths::normalized(path))
                    .collect();
                inputs.sort_by_key(|path| *path != library.root);
                let (files, digests): (Vec<_>, Vec<_>) = inputs
                    .par_iter()
                    .filter_map(|path| reader.read(path))
                    .unzip();
                let cfg = LazyCell::new(|| {
                    library.cfg(&project.workspaces[member.0].cargo, build, host.cancel)
                });
                let is_off =
                    |condition: &str| cfg.as_ref().is_ok_and(|cfg| cfg.rules_out(condition));
                let items = doc_comments::of_expansion(&expansion.source, &files, &is_off)
                    .map_err(unstable::format_changed)?;

                let is_settled =
                    |path: &PathBuf| reader.is_built(path) || !changed_since(path, host.started);
                if let Some(cache) = package_context
                    .cache
                    .as_ref()
                    .filter(|_| files.len() == inputs.len() && inputs.iter().all(is_settled))
                {
                    let variables = expansion
                        .inputs
                        .variables
                        .into_iter()
                        .map(|name| (name.clone(), variable_digest(&name)))
                        .collect();
                    cache.write(
                        name,
                        &CachedDocs {
                            key,
                            files: inputs.into_iter().zip(digests).collect(),
                            variables,
                            docs: Stored::new(&items, &files),
                        },
                    );
                }
                (items, files)
            }
        };

        let used: HashSet<_> = items
            .iter()
            .flat_map(|item| item.text.pieces())
            .filter_map(|piece| Some(Arc::as_ptr(&piece.origin.as_ref()?.file)))
            .collect();
        if let Some(private) = files
            .iter()
            .find(|file| used.contains(&Arc::as_ptr(file)) && !reader.may_be_docs(&file.path))
        {
            return Err(Error::Build(format!(
                "the docs of `{}` include `{}`, which is hidden, ignored by git, or outside the project",
                package(project, member).name(),
                private.shown.display()
            )));
        }
        let mut quoted = included_as_data(&files, &package(project, member).folder);
        quoted.remove(&library.root);
        for item in &items {
            quoted.remove(&item.written_in);
        }
        let code = files
            .iter()
            .map(|file| file.path.clone())
            .filter(|path| !quoted.contains(path));
        Ok(Some(Self {
            items,
            files: code.collect(),
        }))
    }
}

/// The `.rs` files that these name in `include_str!` or `include_bytes!`, as docs do to show an example.
/// The compiler lists them like modules, but their own doc comments are not the library's.
fn included_as_data(files: &[Arc<SourceFile>], package: &Path) -> HashSet<PathBuf> {
    let mut included = HashSet::new();
    for file in files {
        for call in ["include_str!", "include_bytes!"] {
            for start in memchr::memmem::find_iter(file.text.as_bytes(), call) {
                let mut literals = file.text[start..].split('"').skip(1).step_by(2);
                let path = match (literals.next(), literals.next()) {
                    (Some("CARGO_MANIFEST_DIR"), Some(rest)) => {
                        package.join(rest.trim_start_matches('/'))
                    }
                    (Some(name), _) => file.path.with_file_name(name),
                    (None, _) => continue,
                };
                if paths::has_extension(&path, &["rs"]) {
                    included.insert(paths::normalized(&path));
                }
            }
        }
    }
    included
}

fn restore(entry: CachedDocs, reader: &Reader) -> Option<(Vec<ItemDocs>, Vec<Arc<SourceFile>>)> {
    entry
        .variables
        .iter()
        .all(|(name, digest)| variable_digest(name) == *digest)
        .then_some(())?;
    let unchanged = |(path, digest): &(PathBuf, Digest)| {
        reader
            .read(path)
            .filter(|(_, now)| now == digest)
            .map(|(file, _)| file)
    };
    let files: Vec<_> = entry
        .files
        .par_iter()
        .map(unchanged)
        .collect::<Option<_>>()?;
    Some((entry.docs.restore(&files), files))
}
