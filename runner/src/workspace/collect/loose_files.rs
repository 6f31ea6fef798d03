//! The doc comments of `.rs` files that no library is made of, such as a binary's.

use std::{collections::HashMap, path::Path, sync::Arc};

use dtrun_document::{
    rust::doc_comments::{self, ItemDocs, Surroundings},
    text::SourceFile,
};
use dtrun_targets::Platform;

use super::{Kind, RustSource};
use crate::{
    Error,
    workspace::project::{BuildEnv, Builds, PackageContext},
};

/// An item's docs, with the platforms on which they are just so.
pub(super) struct LooseDocs {
    pub(super) docs: ItemDocs,
    pub(super) package_context: Arc<PackageContext>,
    pub(super) platforms: Vec<Platform>,
}

/// A site, as it is built for one platform.
struct Built<'a> {
    package_context: &'a PackageContext,
    environment: &'a BuildEnv,
    cfg: &'a dtrun_targets::CfgSet,
}

impl Surroundings for Built<'_> {
    fn load(&self, path: &Path) -> Result<Arc<SourceFile>, String> {
        self.package_context
            .checkout
            .load_visible(path)
            .map_err(|error| error.to_string())
    }

    fn variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .environment
            .build
            .env
            .iter()
            .rfind(|(own, _)| own == name)?;
        Some(value)
    }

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

/// The docs of `.rs` files that were asked for but are in no library, such as a binary's.
pub(super) fn find(builds: &Builds, rust: &[RustSource]) -> Result<Vec<LooseDocs>, Error> {
    let mut found = Vec::new();
    for (source, package_context) in rust
        .iter()
        .filter(|(source, _)| matches!(source.kind, Kind::Rust))
    {
        let mut libraries = package_context
            .package
            .iter()
            .flat_map(|package| builds.docs(package.first_member()));
        if !libraries.any(|(_, docs)| docs.files.contains(&source.path)) {
            found.extend(of_file(
                builds,
                package_context,
                &package_context.checkout.load(&source.path)?,
            )?);
        }
    }
    Ok(found)
}

/// The docs of each item, once for all the platforms that agree on them.
fn of_file(
    builds: &Builds,
    package_context: &Arc<PackageContext>,
    file: &Arc<SourceFile>,
) -> Result<Vec<LooseDocs>, Error> {
    let (mut found, mut places) = (Vec::new(), HashMap::new());
    // Where the package does not build, the docs of the first platform where it does are reported as blocked.
    let mut blocked_platforms: Vec<_> = builds
        .targets
        .iter()
        .map(|target| target.platform.clone())
        .collect();
    blocked_platforms.retain(|platform| builds.environment(package_context, platform).is_none());
    for target in &builds.targets {
        let Some(environment) = builds.environment(package_context, &target.platform) else {
            continue;
        };
        let mut platforms = vec![target.platform.clone()];
        platforms.append(&mut blocked_platforms);
        let built = Built {
            package_context,
            environment,
            cfg: environment.cfg()?,
        };
        let items = doc_comments::of_file(file, &built).map_err(Error::Parse)?;
        for (number, docs) in items.into_iter().enumerate() {
            let text = docs.text.as_str().to_owned();
            let key = (
                number,
                text,
                docs.test_attributes.clone(),
                docs.no_crate_inject,
            );
            let place = *places.entry(key).or_insert(found.len());
            if place == found.len() {
                found.push(LooseDocs {
                    docs,
                    package_context: package_context.clone(),
                    platforms: Vec::new(),
                });
            }
            found[place].platforms.extend_from_slice(&platforms);
        }
    }
    Ok(found)
}
