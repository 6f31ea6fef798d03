//! The doc comments of `.rs` files that no library is made of, such as a binary's.

use std::sync::Arc;

use super::{Kind, RustSource};
use crate::{
    Error, Problem,
    doc_comments::{self, ItemDocs},
    project::{Builds, Site},
};

/// The docs of `.rs` files that were asked for but are in no library, such as a binary's.
pub(super) fn docs(builds: &Builds, rust: &[RustSource]) -> Result<Vec<(ItemDocs, Arc<Site>)>, Error> {
    let mut found = Vec::new();
    for (source, site) in rust.iter().filter(|(source, _)| matches!(source.kind, Kind::Rust)) {
        let mut libraries =
            site.package.iter().flat_map(|package| builds.docs((package.workspace, package.members[0])));
        if !libraries.any(|(_, docs)| docs.files.contains(&source.path)) {
            let file = site.checkout.load(&source.path)?;
            let docs = doc_comments::of_file(&file).map_err(|why| {
                Error::Parse(vec![Problem::error(
                    file.at(0).location(0),
                    format!("cannot read this file: {why}"),
                )])
            })?;
            found.extend(docs.into_iter().map(|docs| (docs, site.clone())));
        }
    }
    Ok(found)
}
