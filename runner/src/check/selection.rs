//! Says which blocks a run is to judge, and on which platforms.

use std::path::Path;

use dtrun_targets::Platform;

use super::audit::Due;
use crate::{
    Error, Expect,
    config::platforms::named_platforms,
    files::paths,
    plan::AnalyzedDocument,
    report::BlockId,
    workspace::{collect::SelectedDocument, project::Project},
};

/// Whether this partition has the thing of this name. Names must be the same on every machine.
pub(super) fn is_in_partition(
    project: &Project,
    file: &Path,
    detail: impl std::fmt::Display,
) -> bool {
    let Some(partition) = project.host.config.partition else {
        return true;
    };
    partition.holds(&format!(
        "{}#{detail}",
        paths::relative(file, &project.own_checkout().root).display()
    ))
}

/// The blocks of each cluster of a document that falls to this partition.
pub(super) fn clusters(project: &Project, material: &AnalyzedDocument) -> Vec<Vec<usize>> {
    let mut clusters = material.clusters();
    clusters.retain(|blocks| {
        let first = material.block(blocks[0]);
        let name = format_args!("{} {}", first.fence.at.line(), first.title);
        is_in_partition(project, &first.fence.at.file.path, name)
    });
    clusters
}

/// The platforms on which a block is to have a verdict. `host` is the triple of `native`.
pub(super) fn platforms(entry: &SelectedDocument, index: usize, host: &str) -> Vec<Platform> {
    if !entry.wanted[index] {
        return Vec::new();
    }
    let (settings, block) = (
        &entry.package_context.settings,
        &entry.document.blocks[index],
    );
    let mut platforms = settings.platforms.clone();
    if settings.follows_named_platforms && block.expect != Expect::Skipped {
        platforms.extend(named_platforms(block, host));
    }
    if let Some(existing) = &entry.platforms {
        platforms.retain(|platform| existing.contains(platform));
    }
    platforms
}

/// The verdicts that the run owes, worked out from the documents alone.
pub(super) fn due(
    project: &Project,
    entries: &[SelectedDocument],
    materials: &[AnalyzedDocument],
) -> Result<Vec<Due>, Error> {
    let mut due = Vec::new();
    for (entry, material) in entries.iter().zip(materials) {
        let host = project.host.toolchain()?.host();
        for index in clusters(project, material).into_iter().flatten() {
            for platform in platforms(entry, index, host) {
                due.push(Due {
                    block: BlockId {
                        document: material.number,
                        index,
                    },
                    platform: platform.name().to_owned(),
                    location: material.block(index).location(),
                });
            }
        }
    }
    Ok(due)
}
