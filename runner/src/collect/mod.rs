//! Gathers a run's documents. That takes a build, since only the compiler knows a library's docs,
//! and which Markdown files are among them.

mod documents;
mod loose_files;
mod sources;

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use dtrun_targets::Platform;
use rayon::prelude::*;

pub(crate) use self::sources::Lines;
use self::sources::{Kind, Source, Sources};
use crate::{
    Error, Expect, Problem, Severity,
    book::{self, Book},
    config::Settings,
    directive::Name,
    document::{Block, Document, Preview},
    project::{Builds, Checkout, Need, Project, Site},
    text::{MappedText, SourceFile, did_you_mean, nearest},
};

/// A document, with where and how much of it is to be checked.
pub(crate) struct Entry {
    pub(crate) document: Document,
    pub(crate) site: Arc<Site>,
    /// The platforms on which it exists, if not all: a doc comment is under its item's `cfg`.
    pub(crate) platforms: Option<Vec<Platform>>,
    /// For each block, whether it was asked for.
    pub(crate) wanted: Vec<bool>,
}

/// A Markdown file that has been read.
pub(crate) struct Page {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) chapter: book::Chapter,
    pub(crate) checkout: Arc<Checkout>,
    /// The settings that apply to it.
    pub(crate) settings: Arc<Settings>,
    pub(crate) book: Option<Arc<Book>>,
    pub(crate) lines: Lines,
    /// Whether a library includes it as docs.
    pub(crate) is_included: bool,
    /// `None` if it has no code, so that nothing need be built for it.
    site: Option<Arc<Site>>,
    only_for: Option<Vec<Name>>,
}

pub(crate) struct Collection {
    pub(crate) entries: Vec<Entry>,
    pub(crate) pages: Vec<Page>,
    pub(crate) sites: Vec<Arc<Site>>,
    pub(crate) builds: Builds,
    /// Broken includes and builds, and warnings about fences.
    pub(crate) problems: Vec<Problem>,
    /// What the defaults left out.
    pub(crate) notes: Vec<String>,
}

/// A source of doc comments, with its site.
type RustSource = (Source, Arc<Site>);

impl Entry {
    pub(crate) fn wanted_blocks(&self) -> impl Iterator<Item = &Block> {
        self.document.blocks.iter().zip(&self.wanted).filter(|(_, wanted)| **wanted).map(|(block, _)| block)
    }
}

/// The platforms that a block names.
pub(crate) fn named_platforms(block: &Block, host: &str) -> Vec<Platform> {
    let platforms = |name: &Name| match name.text.as_str() {
        "all" => Platform::usual(),
        name if name == host => vec![Platform::Native],
        name => vec![Platform::named(name)],
    };
    block.directives.platforms.iter().flatten().flat_map(platforms).collect()
}

pub(crate) fn collect(project: &mut Project, announce: &(dyn Fn(&str) + Sync)) -> Result<Collection, Error> {
    let sources = Sources::find(project)?;
    let (rust, markdown): (Vec<_>, Vec<_>) =
        sources.list.into_iter().partition(|source| matches!(source.kind, Kind::Rust | Kind::Library));
    let mut pages = read_pages(project, markdown)?;
    let site_of = |source: Source| {
        let folder = if matches!(source.kind, Kind::Library) {
            &source.path
        } else {
            source.path.parent().unwrap_or(&source.path)
        };
        let site = project.site(folder, None)?;
        Ok((source, site))
    };
    let rust: Vec<RustSource> = rust.into_iter().map(site_of).collect::<Result<_, Error>>()?;

    // A book's dialect does not depend on the library's docs.
    let of_pages = pages.iter().filter_map(|page| {
        Some(Need { site: page.site.clone()?, docs: page.book.is_none(), only_for: page.only_for.clone() })
    });
    let mut needs: Vec<_> = of_pages
        .chain(rust.iter().map(|(_, site)| Need { site: site.clone(), docs: true, only_for: None }))
        .collect();
    needs.sort_by_key(|need| need.site.id);
    needs.dedup_by(|next, kept| {
        let is_same = next.site.id == kept.site.id;
        if is_same {
            kept.docs |= next.docs;
            kept.only_for = kept.only_for.take().zip(next.only_for.take()).map(|(a, b)| [a, b].concat());
        }
        is_same
    });

    let mut builds = Builds::default();
    builds.add(project, &needs, project.targets(&project.settings.platforms, announce)?, announce)?;
    let (mut entries, mut problems) = documents::read(project, &builds, &mut pages, &rust)?;
    problems.extend(unknown_names(project, &entries)?);
    stop_at_mistakes(&problems)?;

    let mut named = Vec::new();
    let blocks = entries
        .iter()
        .flat_map(Entry::wanted_blocks)
        .filter(|block| project.settings.follows_named_platforms && block.expect != Expect::Skipped);
    for platform in blocks.flat_map(|block| {
        named_platforms(block, project.host.toolchain().map_or("", |toolchain| toolchain.host()))
    }) {
        if !named.contains(&platform) && !project.settings.platforms.contains(&platform) {
            named.push(platform);
        }
    }
    if !named.is_empty() {
        builds.add(project, &needs, project.targets(&named, announce)?, announce)?;
        (entries, problems) = documents::read(project, &builds, &mut pages, &rust)?;
        stop_at_mistakes(&problems)?;
    }

    problems.extend(sources.books.iter().flat_map(|book| book.problems.clone()));
    problems.extend(pages.iter().flat_map(|page| page.chapter.problems.clone()));
    problems.append(&mut builds.problems);
    let sites = needs.into_iter().map(|need| need.site).collect();
    Ok(Collection { entries, pages, sites, builds, problems, notes: sources.notes })
}

fn read_pages(project: &mut Project, sources: Vec<Source>) -> Result<Vec<Page>, Error> {
    let folder = |path: &PathBuf| path.parent().unwrap_or(path).to_owned();
    let checkouts = sources
        .iter()
        .map(|source| project.checkout(&folder(&source.path)))
        .collect::<Result<Vec<_>, _>>()?;
    let read = |(source, checkout): (Source, Arc<Checkout>)| {
        let file = checkout.load(&source.path)?;
        let (chapter, book) = match source.kind {
            Kind::Chapter(book) => (book::chapter(&file, &checkout), Some(book)),
            _ => (book::Chapter { text: MappedText::of_file(&file), ..book::Chapter::default() }, None),
        };
        let preview = crate::document::preview(&file, &chapter.text);
        Ok((
            Page {
                file,
                chapter,
                checkout,
                settings: project.settings.clone(),
                book,
                lines: source.lines,
                is_included: false,
                site: None,
                only_for: None,
            },
            preview,
        ))
    };
    let pages: Vec<_> = sources.into_par_iter().zip(checkouts).map(read).collect::<Result<_, Error>>()?;
    let place = |(mut page, preview): (Page, Option<Preview>)| {
        if let Some(Preview { code, only_for }) = preview {
            page.site = Some(project.site(&folder(&page.file.path), Some((&page.file.path, &code)))?);
            page.only_for = only_for;
        }
        Ok(page)
    };
    pages.into_iter().map(place).collect()
}

/// The mistakes that only the project can reveal: unknown platforms and features.
fn unknown_names(project: &Project, entries: &[Entry]) -> Result<Vec<Problem>, Error> {
    let (mut mistakes, mut known) = (Vec::new(), HashSet::new());
    for (entry, block) in
        entries.iter().flat_map(|entry| entry.document.blocks.iter().map(move |block| (entry, block)))
    {
        for name in block.directives.platforms.iter().flatten() {
            if !known.contains(&name.text) {
                match project.unknown_platform(&name.text)? {
                    Some(complaint) => mistakes.push(Problem::error(name.at.clone(), complaint)),
                    None => drop(known.insert(&name.text)),
                }
            }
        }
        let declared = entry.site.package.as_ref().map_or(&[][..], |package| &package.features);
        for name in block.directives.features.iter().flatten().filter(|name| !declared.contains(&name.text)) {
            let message = match &entry.site.package {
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
    let mut mistakes: Vec<_> =
        problems.iter().filter(|problem| problem.severity == Severity::Error).cloned().collect();
    mistakes.sort_by(|a, b| {
        (&a.location.file, a.location.line, a.location.column).cmp(&(
            &b.location.file,
            b.location.line,
            b.location.column,
        ))
    });
    mistakes.dedup();
    if mistakes.is_empty() { Ok(()) } else { Err(Error::Parse(mistakes)) }
}
