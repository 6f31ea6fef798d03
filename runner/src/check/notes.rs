//! What a run left out, each with the way to mend it.

use std::collections::{BTreeSet, HashSet};

use dtrun_document::text::{abridged, counted};

use crate::{
    Expect, Report,
    plan::{Admission, BlockGroup},
    workspace::{collect::Collection, project::Project},
};

pub(super) fn left_out(
    project: &Project,
    collection: &Collection,
    clusters: &[BlockGroup],
    report: &Report,
) -> Vec<String> {
    let summary = &report.summary;
    let mut notes = collection.notes.clone();
    notes.extend(features_off(collection));

    let unchecked = clusters
        .iter()
        .flat_map(|cluster| cluster.blocks.iter().map(move |&index| (cluster, index)))
        .filter(|&(cluster, index)| {
            let (block, snippets) = (
                cluster.material.block(index),
                &cluster.material.snippets[index],
            );
            let is_checked = cluster.lanes.iter().any(|lane| {
                lane.wanted.contains(&index) && matches!(lane.cases[&index], Admission::Check)
            });
            let is_by_default = block.expect == Expect::Compiles
                && block.directives.expect.is_none()
                && !block.directives.setup;
            is_checked
                && is_by_default
                && snippets
                    .iter()
                    .any(|snippet| snippet.shape.mentions.asserts)
        });
    if let count @ 1.. = unchecked.count() {
        notes.push(format!(
            "{} with assertions only compiled; `--expect runs` runs them",
            counted(count, "block")
        ));
    }
    notes.extend(uncalled_mains(report));

    let config = project.host.config;
    let planned: usize = clusters
        .iter()
        .flat_map(|cluster| &cluster.lanes)
        .map(|lane| lane.wanted.len())
        .sum();
    if config.fail_fast && planned > summary.blocks {
        notes.push(format!(
            "{} not checked, because of `--fail-fast`",
            counted(planned - summary.blocks, "block")
        ));
    }
    if config.no_jail {
        notes.push("`--no-jail`: rustc and native blocks were not confined".into());
    }
    if !summary.success && summary.failed == 0 && summary.errors == 0 {
        notes.push("the run failed because of `--deny-warnings`".into());
    }
    notes
}

fn uncalled_mains(report: &Report) -> Option<String> {
    let (mut seen, mut places) = (HashSet::new(), Vec::new());
    for verdict in report
        .verdicts
        .iter()
        .filter(|verdict| verdict.has_uncalled_main)
    {
        if seen.insert(verdict.block) {
            places.push(format!(
                "{}:{}",
                verdict.location.file.display(),
                verdict.location.line
            ));
        }
    }
    if places.is_empty() {
        return None;
    }
    Some(format!(
        "{} passed with a `fn main` that is never called: {}; write `fn main` at the top level, or call it",
        counted(places.len(), "block"),
        abridged(&places)
    ))
}

/// For each package, the features that were on for no platform.
fn features_off(collection: &Collection) -> BTreeSet<String> {
    let note = |package_context: &crate::workspace::project::PackageContext| {
        let package = package_context.package.as_ref()?;
        let builds: Vec<_> = collection
            .builds
            .targets
            .iter()
            .filter_map(|target| {
                collection
                    .builds
                    .environment(package_context, &target.platform)
            })
            .collect();
        let is_off = |feature: &&String| {
            *feature != "default"
                && builds
                    .iter()
                    .all(|environment| !environment.build.features.contains(feature))
        };
        let off: Vec<_> = package.features.iter().filter(is_off).cloned().collect();
        (!off.is_empty()).then(|| {
            format!(
                "features of `{}` that were off: {}; `-F NAME` or `--all-features` turns them on",
                package.name,
                abridged(&off)
            )
        })
    };
    collection
        .package_contexts
        .iter()
        .filter_map(|package_context| note(package_context))
        .collect()
}
