//! The doc comments of `.rs` files that no library is made of, such as a binary's.
//! [`items`] finds them.

use std::{borrow::Cow, path::Path, sync::Arc};

use dtrun_document::{
    rust::doc_comments::{self, ItemDocs, Surroundings},
    text::SourceFile,
};
use dtrun_targets::CfgSet;

use super::items::{DocumentedItem, ItemMerger};
use crate::{
    Error,
    job::BuildEnv,
    workspace::{
        collect::rust_sources::RustSource,
        project::{Builds, PackageContext},
    },
};

/// A package as it is built for one platform. It answers `include_str!`, `env!` and `cfg` in the
/// compiler's stead.
struct PackageOnPlatform<'a> {
    package_context: &'a PackageContext,
    env: &'a BuildEnv,
    cfg: &'a CfgSet,
}

impl Surroundings for PackageOnPlatform<'_> {
    fn load(&self, path: &Path) -> Result<Arc<SourceFile>, String> {
        self.package_context
            .checkout
            .load_visible(path)
            .map_err(|error| error.to_string())
    }

    fn variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .env
            .libraries()
            .env
            .iter()
            .rfind(|(own, _)| own == name)?;
        Some(value)
    }

    /// `None` where the `cfg`s that are known do not settle it.
    fn holds(&self, predicate: &str) -> Option<bool> {
        if self.cfg.rules_out(predicate) {
            Some(false)
        } else if self.cfg.rules_out(&format!("not({predicate})")) {
            Some(true)
        } else {
            None
        }
    }
}

/// What tells the items of a file apart.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    /// How many items with docs come before it.
    number: usize,
    text: String,
    test_attributes: Vec<String>,
    no_crate_inject: bool,
}

impl Identity {
    fn of(number: usize, docs: &ItemDocs) -> Self {
        Self {
            number,
            text: docs.text.as_str().to_owned(),
            test_attributes: docs.test_attributes.clone(),
            no_crate_inject: docs.no_crate_inject,
        }
    }
}

/// The items of the `.rs` files that were asked for but are in no library.
pub(super) fn items<'a>(
    builds: &Builds,
    rust: &'a [RustSource],
) -> Result<Vec<DocumentedItem<'a>>, Error> {
    let mut items = Vec::new();
    for source in rust {
        if !source.is_library && !is_part_of_library(builds, source) {
            let file = source.package_context.checkout.load(&source.path)?;
            items.extend(in_file(builds, &source.package_context, &file)?);
        }
    }
    Ok(items)
}

/// Whether the compiler read the file for its package's library, on any platform.
fn is_part_of_library(builds: &Builds, source: &RustSource) -> bool {
    let Some(member) = source.member() else {
        return false;
    };
    builds
        .docs(member)
        .any(|(_, library)| library.files.contains(&source.path))
}

/// The items of one file, each once for all the platforms that agree on its docs.
fn in_file<'a>(
    builds: &Builds,
    package_context: &'a Arc<PackageContext>,
    file: &Arc<SourceFile>,
) -> Result<Vec<DocumentedItem<'a>>, Error> {
    // Where the package does not build, the docs of the first platform where it does are reported as blocked.
    let mut blocked_platforms = Vec::new();
    for target in &builds.targets {
        if builds.prepared(package_context, &target.platform).is_none() {
            blocked_platforms.push(target.platform.clone());
        }
    }

    let mut merger = ItemMerger::new(package_context);
    for target in &builds.targets {
        let Some(prepared) = builds.prepared(package_context, &target.platform) else {
            continue;
        };
        let mut platforms = vec![target.platform.clone()];
        platforms.append(&mut blocked_platforms);
        let surroundings = PackageOnPlatform {
            package_context,
            env: &prepared.env,
            cfg: prepared.cfg()?,
        };
        let items = doc_comments::of_file(file, &surroundings).map_err(Error::Parse)?;
        for (number, docs) in items.into_iter().enumerate() {
            merger.add(Identity::of(number, &docs), Cow::Owned(docs), &platforms);
        }
    }
    Ok(merger.items)
}
