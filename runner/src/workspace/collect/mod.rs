//! Gathers a run's documents. That takes a build, since only the compiler knows a library's docs,
//! and which Markdown files are among them.

mod documents;
mod loose_files;
mod pages;
mod sources;
mod unselected;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use dtrun_document::{
    markdown::{Block, Document, directive::Name},
    text::{did_you_mean, nearest},
};
use dtrun_targets::Platform;

use self::sources::{Kind, Source, Sources};
use crate::{
    Error, Expect, Problem, Severity,
    config::platforms::named_platforms,
    files::paths,
    workspace::project::{BuildRequest, Builds, PackageContext, Project},
};

pub(crate) use self::{pages::Page, sources::Lines};

/// A document, with where and how much of it is to be checked.
pub(crate) struct SelectedDocument {
    pub(crate) document: Document,
    pub(crate) package_context: Arc<PackageContext>,
    /// The platforms on which it exists, if not all: a doc comment is under its item's `cfg`.
    pub(crate) platforms: Option<Vec<Platform>>,
    /// For each block, whether it was asked for.
    pub(crate) wanted: Vec<bool>,
}

pub(crate) struct Collection {
    pub(crate) entries: Vec<SelectedDocument>,
    pub(crate) pages: Vec<Page>,
    pub(crate) package_contexts: Vec<Arc<PackageContext>>,
    pub(crate) builds: Builds,
    /// Broken includes and builds, and warnings about fences.
    pub(crate) problems: Vec<Problem>,
    /// What was left out, each with the way to mend it.
    pub(crate) notes: Vec<String>,
}

/// A source of doc comments, with its site.
type RustSource = (Source, Arc<PackageContext>);

impl SelectedDocument {
    pub(crate) fn wanted_blocks(&self) -> impl Iterator<Item = &Block> {
        self.document
            .blocks
            .iter()
            .zip(&self.wanted)
            .filter(|(_, wanted)| **wanted)
            .map(|(block, _)| block)
    }
}

pub(crate) fn collect(
    project: &mut Project,
    announce: &(dyn Fn(&str) + Sync),
) -> Result<Collection, Error> {
    let sources = Sources::find(project)?;
    let platforms = platforms_of(project, &sources.list);
    let (doc_comments, markdown): (Vec<_>, Vec<_>) =
        sources.list.into_iter().partition(Source::is_doc_comments);
    let mut pages = pages::read(project, markdown)?;
    let mut rust: Vec<RustSource> = Vec::new();
    for source in doc_comments {
        let folder = if matches!(source.kind, Kind::Library) {
            &source.path
        } else {
            paths::folder_of(&source.path)
        };
        let package_context = project.package_context(folder, &source.settings, None)?;
        rust.push((source, package_context));
    }

    let needs = needs_of(&pages, &rust);
    let mut builds = Builds::default();
    builds.add(project, &needs, &platforms, announce)?;
    let (mut entries, mut problems) = documents::read(project, &builds, &mut pages, &rust)?;
    problems.extend(unknown_names(project, &entries)?);
    stop_at_mistakes(&problems)?;

    // Only the blocks can say which other platforms they want, and a library may have other docs there.
    let further_needs = needs_of_named_platforms(project, &needs, &entries)?;
    if !further_needs.is_empty() {
        let platforms = each_once(further_needs.iter().flat_map(|need| &need.platforms));
        builds.add(project, &further_needs, &platforms, announce)?;
        (entries, problems) = documents::read(project, &builds, &mut pages, &rust)?;
        problems.extend(unknown_names(project, &entries)?);
        stop_at_mistakes(&problems)?;
    }

    problems.extend(sources.books.iter().flat_map(|book| book.problems.clone()));
    problems.extend(pages.iter().flat_map(|page| page.chapter.problems.clone()));
    problems.append(&mut builds.problems);
    let package_contexts = needs.into_iter().map(|need| need.package_context).collect();
    let mut collection = Collection {
        entries,
        pages,
        package_contexts,
        builds,
        problems,
        notes: sources.notes,
    };
    unselected::report(project, &mut collection, &rust)?;
    Ok(collection)
}

/// The platforms that the sources' settings choose.
fn platforms_of(project: &Project, sources: &[Source]) -> Vec<Platform> {
    if sources.is_empty() {
        return project.settings.platforms.clone();
    }
    each_once(sources.iter().flat_map(|source| &source.settings.platforms))
}

fn each_once<'a>(platforms: impl Iterator<Item = &'a Platform>) -> Vec<Platform> {
    let mut distinct = Vec::new();
    for platform in platforms {
        if !distinct.contains(platform) {
            distinct.push(platform.clone());
        }
    }
    distinct
}

/// What must be built for each site, on the platforms that its settings choose.
fn needs_of(pages: &[Page], rust: &[RustSource]) -> Vec<BuildRequest> {
    let mut needs: BTreeMap<usize, BuildRequest> = BTreeMap::new();
    let mut add = |package_context: &Arc<PackageContext>, docs: bool, only_for: Option<&[Name]>| {
        let need = needs
            .entry(package_context.id)
            .or_insert_with(|| BuildRequest {
                package_context: package_context.clone(),
                platforms: package_context.settings.platforms.clone(),
                docs: false,
                only_for: Some(Vec::new()),
            });
        need.docs |= docs;
        match (&mut need.only_for, only_for) {
            (Some(names), Some(more)) => names.extend_from_slice(more),
            (names, _) => *names = None,
        }
    };
    for page in pages {
        if let Some(package_context) = &page.package_context {
            // A book's dialect does not depend on the library's docs.
            add(
                package_context,
                page.book.is_none(),
                page.only_for.as_deref(),
            );
        }
    }
    for (_, package_context) in rust {
        add(package_context, true, None);
    }
    needs.into_values().collect()
}

/// What must also be built, for the blocks that name a platform which their settings do not.
fn needs_of_named_platforms(
    project: &Project,
    needs: &[BuildRequest],
    entries: &[SelectedDocument],
) -> Result<Vec<BuildRequest>, Error> {
    let host = project.host.toolchain()?.host();
    let mut named: BTreeMap<usize, Vec<Platform>> = BTreeMap::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.package_context.settings.follows_named_platforms)
    {
        for block in entry
            .wanted_blocks()
            .filter(|block| block.expect != Expect::Skipped)
        {
            for platform in named_platforms(block, host) {
                if !entry.package_context.settings.platforms.contains(&platform) {
                    named
                        .entry(entry.package_context.id)
                        .or_default()
                        .push(platform);
                }
            }
        }
    }
    let mut further_needs = Vec::new();
    for need in needs {
        if let Some(platforms) = named.get(&need.package_context.id) {
            further_needs.push(BuildRequest {
                platforms: each_once(platforms.iter()),
                ..need.clone()
            });
        }
    }
    Ok(further_needs)
}

/// The mistakes that only the project can reveal: unknown platforms and features.
fn unknown_names(project: &Project, entries: &[SelectedDocument]) -> Result<Vec<Problem>, Error> {
    let (mut mistakes, mut known) = (Vec::new(), HashSet::new());
    for (entry, block) in entries.iter().flat_map(|entry| {
        entry
            .document
            .blocks
            .iter()
            .map(move |block| (entry, block))
    }) {
        for name in block.directives.platforms.iter().flatten() {
            if !known.contains(&name.text) {
                match project.unknown_platform(&name.text)? {
                    Some(complaint) => mistakes.push(Problem::error(name.at.clone(), complaint)),
                    None => drop(known.insert(&name.text)),
                }
            }
        }
        let declared = entry
            .package_context
            .package
            .as_ref()
            .map_or(&[][..], |package| &package.features);
        for name in block
            .directives
            .features
            .iter()
            .flatten()
            .filter(|name| !declared.contains(&name.text))
        {
            let message = match &entry.package_context.package {
                Some(package) => format!(
                    "`{}` has no feature `{}`{}",
                    package.name,
                    name.text,
                    did_you_mean(nearest(&name.text, declared.iter().map(String::as_str)))
                ),
                None => "`features=` needs a Cargo package around the document".to_owned(),
            };
            mistakes.push(Problem::error(name.at.clone(), message));
        }
    }
    Ok(mistakes)
}

fn stop_at_mistakes(problems: &[Problem]) -> Result<(), Error> {
    let mut mistakes: Vec<_> = problems
        .iter()
        .filter(|problem| problem.severity == Severity::Error)
        .cloned()
        .collect();
    mistakes.sort_by(|a, b| {
        (&a.location.file, a.location.line, a.location.column).cmp(&(
            &b.location.file,
            b.location.line,
            b.location.column,
        ))
    });
    mistakes.dedup();
    if mistakes.is_empty() {
        Ok(())
    } else {
        Err(Error::Parse(mistakes))
    }
}
