//! Gives the planner what it needs of the workspace, for each document and platform.

use std::collections::BTreeSet;

use dtrun_targets::{Execution, Target};
use rayon::prelude::*;

use super::selection;
use crate::{
    Error,
    plan::{
        AnalyzedDocument, BlockGroup, BlockNumber, DocumentSettings, Libraries, PackageFeatures,
        PlatformPlan,
    },
    workspace::{
        collect::{Collection, SelectedDocument},
        project::Project,
    },
};

/// Parses the code of each document. One has the same number here as in the collection.
pub(super) fn analyze(collection: &Collection) -> Vec<AnalyzedDocument<'_>> {
    let numbered = collection.documents.par_iter().enumerate();
    numbered
        .map(|(number, selected)| {
            AnalyzedDocument::new(number, &selected.document, settings_of(selected))
        })
        .collect()
}

fn settings_of(selected: &SelectedDocument) -> DocumentSettings<'_> {
    let context = &selected.package_context;
    let settings = &context.settings;
    let mut library = None;
    let mut features = PackageFeatures::default();
    if let Some(package) = &context.package {
        library = Some(package.library_name.as_str());
        features = PackageFeatures {
            declared: &package.features,
            optional_crates: &package.optional_crates,
        };
    }
    DocumentSettings {
        predef: settings.predef.as_ref(),
        bindings: settings.bindings_for(&selected.document, library).collect(),
        grant: settings.grant_for(&selected.document.file.path),
        run_limits: settings.run_limits,
        isolate: settings.isolate,
        files: &settings.files,
        config_folder: &settings.root,
        package_folder: &context.folder,
        features,
    }
}

/// Plans each group of blocks of which the run is to judge any, in the order of the documents.
pub(super) fn plan<'a>(
    project: &Project,
    collection: &'a Collection,
    documents: &'a [AnalyzedDocument<'a>],
) -> Result<Vec<BlockGroup<'a>>, Error> {
    let mut groups = Vec::new();
    for document in documents {
        for blocks in selection::groups(project, document) {
            groups.push(BlockGroup {
                document,
                blocks,
                plans: Vec::new(),
            });
        }
    }
    groups
        .par_iter_mut()
        .try_for_each(|group| add_plans(project, collection, group))?;
    groups.retain(|group| !group.plans.is_empty());
    Ok(groups)
}

/// Gives a group a plan for each platform on which one of its blocks is asked for.
fn add_plans<'a>(
    project: &Project,
    collection: &'a Collection,
    group: &mut BlockGroup<'a>,
) -> Result<(), Error> {
    let selected = &collection.documents[group.document.number];
    let host = project.host.toolchain()?.host();
    for target in &collection.builds.targets {
        let mut wanted = BTreeSet::new();
        for &number in &group.blocks {
            if selection::platforms(selected, number, host).contains(&target.platform) {
                wanted.insert(number);
            }
        }
        if !wanted.is_empty() {
            let libraries = libraries(collection, group.document, &group.blocks, target)?;
            group.plans.push(PlatformPlan::new(
                group.document,
                &group.blocks,
                wanted,
                target,
                libraries,
            ));
        }
    }
    Ok(())
}

/// What has been built for these blocks. It is an error if they should run there and a tool for that is missing.
fn libraries<'a>(
    collection: &'a Collection,
    document: &AnalyzedDocument,
    blocks: &[BlockNumber],
    target: &Target,
) -> Result<Libraries<'a>, Error> {
    let context = &collection.documents[document.number].package_context;
    let platform = &target.platform;
    let Some(prepared) = collection.builds.prepared(context, platform) else {
        return Ok(Libraries::Missing(
            collection.builds.errors(context, platform),
        ));
    };
    if let Execution::Needs(tool) = &prepared.env.target().execution {
        return Err(Error::Toolchain(format!(
            "blocks cannot run on {platform} without {tool}\n\
             Install it, or ask for compiling only: `--no-run`, or `run = false` under `[platform.{platform}]` in dtrun.toml."
        )));
    }
    let cfg = if document.needs_cfg(blocks) {
        Some(prepared.cfg()?)
    } else {
        None
    };
    Ok(Libraries::Built {
        env: &prepared.env,
        cfg,
    })
}
