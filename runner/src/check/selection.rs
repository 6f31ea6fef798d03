//! Says which blocks a run is to judge, and on which platforms.

use std::{fmt, path::Path};

use dtrun_targets::Platform;

use super::audit::Due;
use crate::{
    Error, Expect,
    config::platforms::named_platforms,
    files::paths,
    plan::{AnalyzedDocument, BlockNumber},
    report::BlockId,
    workspace::{
        collect::{Collection, SelectedDocument},
        project::Project,
    },
};

/// Whether this share of the run has the thing in `file` that `detail` names. Its name must be the same on
/// every machine.
pub(super) fn is_in_partition(project: &Project, file: &Path, detail: impl fmt::Display) -> bool {
    let Some(partition) = project.host.config.partition else {
        return true;
    };
    let file = paths::relative(file, &project.own_checkout().root);
    partition.holds(&format!("{}#{detail}", file.display()))
}

/// The blocks of each of a document's groups that falls to this share of the run.
pub(super) fn groups(project: &Project, document: &AnalyzedDocument) -> Vec<Vec<BlockNumber>> {
    let mut groups = Vec::new();
    for blocks in document.groups() {
        let first = document.block(blocks[0]);
        let at = &first.fence.at;
        if is_in_partition(
            project,
            &at.file.path,
            format_args!("{} {}", at.line(), first.title),
        ) {
            groups.push(blocks);
        }
    }
    groups
}

/// The platforms on which a block is to have a verdict. `host` is the triple of `native`.
pub(super) fn platforms(
    selected: &SelectedDocument,
    number: BlockNumber,
    host: &str,
) -> Vec<Platform> {
    if !selected.wanted[number.0] {
        return Vec::new();
    }
    let settings = &selected.package_context.settings;
    let block = &selected.document.blocks[number.0];
    let mut platforms = settings.platforms.clone();
    if settings.follows_named_platforms && block.expect != Expect::Skipped {
        platforms.extend(named_platforms(block, host));
    }
    if let Some(existing) = &selected.platforms {
        platforms.retain(|platform| existing.contains(platform));
    }
    platforms
}

/// The verdicts that the run owes, worked out from the documents and not from the plans.
pub(super) fn due(
    project: &Project,
    collection: &Collection,
    documents: &[AnalyzedDocument],
) -> Result<Vec<Due>, Error> {
    let mut due = Vec::new();
    for (selected, document) in collection.documents.iter().zip(documents) {
        let host = project.host.toolchain()?.host();
        for number in groups(project, document).into_iter().flatten() {
            for platform in platforms(selected, number, host) {
                due.push(Due {
                    block: BlockId {
                        document: document.number,
                        index: number.0,
                    },
                    platform: platform.name().to_owned(),
                    location: document.block(number).location(),
                });
            }
        }
    }
    Ok(due)
}
