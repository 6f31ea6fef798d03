//! The summary's notes: what a run left out, each with the way to mend it.

use std::collections::{BTreeSet, HashSet};

use dtrun_document::text::{abridged, counted};

use crate::{
    Config, Expect, Report,
    plan::{Admission, BlockGroup, BlockNumber},
    workspace::{collect::Collection, project::PackageContext},
};

pub(super) fn left_out(
    config: &Config,
    collection: &Collection,
    groups: &[BlockGroup],
    report: &Report,
) -> Vec<String> {
    let mut notes = collection.notes.clone();
    // Several contexts may be of one package.
    let mut on_features = BTreeSet::new();
    for context in &collection.package_contexts {
        on_features.extend(features_off(collection, context));
    }
    notes.extend(on_features);
    notes.extend(assertions_not_run(groups));
    notes.extend(uncalled_mains(report));

    let summary = &report.summary;
    if config.fail_fast {
        notes.extend(not_checked(groups, summary.blocks));
    }
    if config.no_jail {
        notes.push("`--no-jail`: rustc and native blocks were not confined".into());
    }
    if !summary.success && summary.failed == 0 && summary.errors == 0 {
        notes.push("the run failed because of `--deny-warnings`".into());
    }
    notes
}

/// Names a package's features that were on for no platform.
fn features_off(collection: &Collection, context: &PackageContext) -> Option<String> {
    let package = context.package.as_ref()?;
    let mut off = package.features.clone();
    off.retain(|feature| feature != "default");
    for target in &collection.builds.targets {
        if let Some(prepared) = collection.builds.prepared(context, &target.platform) {
            off.retain(|feature| !prepared.env.libraries().features.contains(feature));
        }
    }
    if off.is_empty() {
        return None;
    }
    Some(format!(
        "features of `{}` that were off: {}; `-F NAME` or `--all-features` turns them on",
        package.name,
        abridged(&off)
    ))
}

fn assertions_not_run(groups: &[BlockGroup]) -> Option<String> {
    let mut count = 0;
    for group in groups {
        for &number in &group.blocks {
            if has_assertions_not_run(group, number) {
                count += 1;
            }
        }
    }
    if count == 0 {
        return None;
    }
    Some(format!(
        "{} with assertions only compiled; `--expect runs` runs them",
        counted(count, "block")
    ))
}

/// Whether a block has assertions, and was only compiled because nothing asked for more.
fn has_assertions_not_run(group: &BlockGroup, number: BlockNumber) -> bool {
    let block = group.document.block(number);
    if block.expect != Expect::Compiles
        || block.directives.expect.is_some()
        || block.directives.setup
    {
        return false;
    }
    let has_assertions = group
        .document
        .snippets(number)
        .iter()
        .any(|snippet| snippet.shape.mentions.asserts);
    let mut plans = group.plans.iter();
    has_assertions
        && plans.any(|plan| {
            plan.wanted.contains(&number) && matches!(plan.admissions[&number], Admission::Check)
        })
}

fn uncalled_mains(report: &Report) -> Option<String> {
    let mut blocks = HashSet::new();
    let mut places = Vec::new();
    for verdict in &report.verdicts {
        if verdict.has_uncalled_main && blocks.insert(verdict.block) {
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

/// Says how many blocks `--fail-fast` has left without a verdict, if so many were `reported`.
fn not_checked(groups: &[BlockGroup], reported: usize) -> Option<String> {
    let mut planned = 0;
    for plan in groups.iter().flat_map(|group| &group.plans) {
        planned += plan.wanted.len();
    }
    if planned <= reported {
        return None;
    }
    Some(format!(
        "{} not checked, because of `--fail-fast`",
        counted(planned - reported, "block")
    ))
}
