//! The items that have docs, each once for all the platforms that agree on them.
//!
//! [`in_libraries`] lists those of the libraries that have been built.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    hash::Hash,
    path::PathBuf,
    sync::Arc,
};

use dtrun_document::rust::doc_comments::ItemDocs;
use dtrun_targets::Platform;

use crate::workspace::{
    collect::rust_sources::RustSource,
    project::{Builds, MemberId, PackageContext},
};

/// An item's docs, with the platforms on which they are just so.
pub(super) struct DocumentedItem<'a> {
    /// A library's are borrowed from its build.
    pub(super) docs: Cow<'a, ItemDocs>,
    pub(super) package_context: &'a Arc<PackageContext>,
    pub(super) platforms: Vec<Platform>,
}

/// Merges the items of one library or file across platforms. Those with equal keys are one item.
pub(super) struct ItemMerger<'a, Key> {
    package_context: &'a Arc<PackageContext>,
    /// In the order in which they were first seen.
    pub(super) items: Vec<DocumentedItem<'a>>,
    /// Where in `items` each one is.
    indices: HashMap<Key, usize>,
}

impl<'a, Key: Eq + Hash> ItemMerger<'a, Key> {
    pub(super) fn new(package_context: &'a Arc<PackageContext>) -> Self {
        Self {
            package_context,
            items: Vec::new(),
            indices: HashMap::new(),
        }
    }

    /// Records that an item has these docs on these platforms.
    pub(super) fn add(&mut self, key: Key, docs: Cow<'a, ItemDocs>, platforms: &[Platform]) {
        let index = *self.indices.entry(key).or_insert(self.items.len());
        if index == self.items.len() {
            self.items.push(DocumentedItem {
                docs,
                package_context: self.package_context,
                platforms: Vec::new(),
            });
        }
        self.items[index].platforms.extend_from_slice(platforms);
    }
}

/// What tells a library's items apart.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity<'a> {
    path: &'a str,
    text: &'a str,
    test_attributes: &'a [String],
    /// The file and the offset at which its docs start.
    start: Option<(PathBuf, usize)>,
}

impl<'a> Identity<'a> {
    fn of(docs: &'a ItemDocs) -> Self {
        let start = docs.text.first_position();
        Self {
            path: &docs.path,
            text: docs.text.as_str(),
            test_attributes: &docs.test_attributes,
            start: start.map(|at| (at.file.path.clone(), at.offset)),
        }
    }
}

/// The items of each library that a source is in.
pub(super) fn in_libraries<'a>(
    builds: &'a Builds,
    rust: &'a [RustSource],
) -> Vec<DocumentedItem<'a>> {
    let mut items = Vec::new();
    let mut seen = HashSet::new();
    for source in rust {
        if let Some(member) = source.member()
            && seen.insert(source.package_context.id)
        {
            items.extend(in_library(builds, member, &source.package_context));
        }
    }
    items
}

fn in_library<'a>(
    builds: &'a Builds,
    member: MemberId,
    package_context: &'a Arc<PackageContext>,
) -> Vec<DocumentedItem<'a>> {
    let mut merger = ItemMerger::new(package_context);
    // Where the library does not build, the docs of the first platform where it does are reported as blocked.
    let mut blocked_platforms = builds.platforms_without_docs(member);
    for (platform, library) in builds.docs(member) {
        let mut platforms = vec![platform.clone()];
        platforms.append(&mut blocked_platforms);
        // A macro can give two items one name, one text and one place, so such twins are numbered.
        let mut twins: HashMap<Identity, usize> = HashMap::new();
        for docs in &library.items {
            let identity = Identity::of(docs);
            let number = twins.entry(identity.clone()).or_default();
            *number += 1;
            merger.add((identity, *number), Cow::Borrowed(docs), &platforms);
        }
    }
    merger.items
}
