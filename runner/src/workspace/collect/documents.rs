//! Reads each page and each item's docs in its dialect.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use dtrun_document::{
    markdown::{self, Block, Context, Dialect},
    rust::doc_comments::ItemDocs,
    text::Edition,
};
use dtrun_targets::Platform;
use rayon::prelude::*;

use super::{
    Kind, Lines, Page, RustSource, SelectedDocument,
    loose_files::{self, LooseDocs},
};
use crate::{
    Error, Problem,
    files::paths,
    workspace::{
        book::Book,
        project::{Builds, PackageContext, Project, may_include},
    },
};

/// An item's docs, with the platforms on which they are just so.
struct Found<'a> {
    docs: &'a ItemDocs,
    package_context: &'a Arc<PackageContext>,
    platforms: Option<Vec<Platform>>,
}

/// Whether a block lies at a line of its file.
fn covers(block: &Block, line: usize) -> bool {
    let fence = block.output.as_ref().unwrap_or(&block.fence);
    let end = fence
        .body
        .position(fence.body.len().saturating_sub(1))
        .filter(|end| end.file.path == block.fence.at.file.path);
    (block.fence.at.line()..=end.as_ref().unwrap_or(&fence.at).line() + 1).contains(&line)
}

impl Lines {
    fn takes(&self, block: &Block) -> bool {
        match self {
            Self::All => true,
            Self::Only(lines) => lines.iter().any(|&line| covers(block, line)),
        }
    }
}

/// The edition of the blocks that name none: that of the flags or `dtrun.toml`, else the book's, else
/// the package's.
fn default_edition(package_context: &PackageContext, book: Option<&Book>) -> Edition {
    if let Some(edition) = package_context.settings.edition {
        return edition;
    }
    match book.map(|book| book.edition) {
        Some(Some(edition)) => edition,
        // This is mdBook's own default.
        Some(None) if package_context.package.is_none() => Edition::E2015,
        _ => package_context.edition,
    }
}

fn item_context(package_context: &PackageContext, docs: &ItemDocs) -> Context {
    Context {
        dialect: Dialect::Rustdoc,
        edition: default_edition(package_context, None),
        item: Some(docs.path.clone()),
        test_attributes: docs.test_attributes.clone(),
        no_crate_inject: docs.no_crate_inject,
        // Before edition 2024, rustdoc resolves the includes of an included file from its includer.
        include_base: (package_context.edition < Edition::E2024).then(|| docs.written_in.clone()),
        expect: package_context.settings.expect,
        ..Context::default()
    }
}

pub(super) fn read(
    project: &Project,
    builds: &Builds,
    pages: &mut [Page],
    rust: &[RustSource],
) -> Result<(Vec<SelectedDocument>, Vec<Problem>), Error> {
    let loose = loose_files::find(builds, rust)?;
    let includers = includers(builds, &loose);
    let read_page = |page: &mut Page| {
        let includer = includers
            .get(page.file.path.as_path())
            .filter(|_| page.book.is_none());
        page.is_included = includer.is_some()
            || page.package_context.is_none() && is_named_by_library(&page.file.path);
        let package_context = page.package_context.clone()?;
        let context = match (&page.book, includer) {
            (Some(book), _) => Context {
                dialect: Dialect::Rustdoc,
                edition: default_edition(&package_context, Some(book)),
                no_crate_inject: book.edition.unwrap_or(package_context.edition) != Edition::E2015,
                gaps: page.chapter.gaps.clone(),
                expect: package_context.settings.expect,
                ..Context::default()
            },
            (None, Some(docs)) => item_context(&package_context, docs),
            (None, None) => Context {
                edition: default_edition(&package_context, None),
                expect: package_context.settings.expect,
                ..Context::default()
            },
        };
        let (document, problems) = markdown::read(page.file.clone(), &page.chapter.text, context);
        let wanted = document
            .blocks
            .iter()
            .map(|block| page.lines.takes(block))
            .collect();
        Some((
            SelectedDocument {
                document,
                package_context,
                platforms: None,
                wanted,
            },
            problems,
        ))
    };
    let mut results: Vec<_> = pages.par_iter_mut().filter_map(read_page).collect();

    let read_already: HashSet<_> = pages
        .iter()
        .flat_map(|page| {
            [
                Some(page.file.path.clone()),
                page.file.path.canonicalize().ok(),
            ]
        })
        .flatten()
        .collect();
    let read_item = |found: Found| {
        let file = found.docs.text.first_position()?.file;
        let is_asked = |path: &Path, takes: &dyn Fn(&Lines) -> bool| {
            let asks = |(source, package_context): &RustSource| match source.kind {
                Kind::Library => {
                    let is_written_there = source.path == package_context.folder
                        || found.docs.written_in.starts_with(&source.path);
                    package_context.id == found.package_context.id
                        && is_written_there
                        && !package_context.settings.excludes(path)
                }
                _ => {
                    (source.path == path
                        || source.path == found.docs.written_in && source.lines == Lines::All)
                        && takes(&source.lines)
                }
            };
            !read_already.contains(path) && rust.iter().any(asks)
        };
        let (document, mut problems) = markdown::read(
            file,
            &found.docs.text,
            item_context(found.package_context, found.docs),
        );
        let wanted: Vec<_> = document
            .blocks
            .iter()
            .map(|block| is_asked(&block.fence.at.file.path, &|lines| lines.takes(block)))
            .collect();
        problems.retain(|problem| {
            is_asked(
                &paths::normalized(&project.host.cwd.join(&problem.location.file)),
                &|_| true,
            )
        });
        Some((
            SelectedDocument {
                document,
                package_context: found.package_context.clone(),
                platforms: found.platforms,
                wanted,
            },
            problems,
        ))
    };
    let loose = loose.iter().map(
        |LooseDocs {
             docs,
             package_context,
             platforms,
         }| Found {
            docs,
            package_context,
            platforms: Some(platforms.clone()),
        },
    );
    let mut items: Vec<_> = in_libraries(builds, rust)
        .into_iter()
        .chain(loose)
        .collect::<Vec<_>>()
        .into_par_iter()
        .filter_map(read_item)
        .collect();
    items.sort_by_cached_key(|(entry, _)| {
        (
            entry.package_context.id,
            entry
                .document
                .blocks
                .first()
                .map(|block| (block.fence.at.file.path.clone(), block.fence.at.offset)),
        )
    });
    drop_repeats(&mut items);
    results.append(&mut items);

    let (mut entries, problems): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    entries.retain(|entry| entry.wanted.contains(&true));
    let selections = pages
        .iter()
        .map(|page| (&page.file.path, &page.lines))
        .chain(rust.iter().map(|(source, _)| (&source.path, &source.lines)));
    let problems = problems.concat();
    if problems
        .iter()
        .all(|problem| problem.severity != crate::Severity::Error)
    {
        selections
            .into_iter()
            .try_for_each(|(path, lines)| require_blocks(project, &entries, path, lines))?;
    }
    Ok((entries, problems))
}

fn require_blocks(
    project: &Project,
    entries: &[SelectedDocument],
    path: &Path,
    lines: &Lines,
) -> Result<(), Error> {
    let Lines::Only(lines) = lines else {
        return Ok(());
    };
    let blocks: Vec<_> = entries
        .iter()
        .flat_map(SelectedDocument::wanted_blocks)
        .filter(|block| block.fence.at.file.path == path)
        .collect();
    match lines
        .iter()
        .find(|&&line| !blocks.iter().any(|block| covers(block, line)))
    {
        Some(line) => {
            let shown = project.own_checkout().shown(path);
            Err(Error::NoSources(format!(
                "there is no Rust block at {0}:{line}; `dtrun list {0}` shows where they are",
                shown.display()
            )))
        }
        None => Ok(()),
    }
}

/// For a page with no code, nothing is built, and this guess only decides which links may name items.
fn is_named_by_library(page: &Path) -> bool {
    paths::above(page, "Cargo.toml").is_some_and(|package| may_include(package, page))
}

/// For each Markdown file that a library or a selected `.rs` file includes as docs, an item that includes it.
fn includers<'a>(builds: &'a Builds, loose: &'a [LooseDocs]) -> HashMap<PathBuf, &'a ItemDocs> {
    let mut found = HashMap::new();
    let in_libraries = builds.all_docs().flat_map(|docs| &docs.items);
    for item in in_libraries.chain(loose.iter().map(|loose| &loose.docs)) {
        let mut files: Vec<_> = item
            .text
            .pieces()
            .iter()
            .filter_map(|piece| Some(&piece.origin.as_ref()?.file))
            .collect();
        files.dedup_by(|a, b| Arc::ptr_eq(a, b));
        for file in files
            .into_iter()
            .filter(|file| paths::is_markdown(&file.path))
        {
            for path in [Some(file.path.clone()), file.path.canonicalize().ok()]
                .into_iter()
                .flatten()
            {
                found.entry(path).or_insert(item);
            }
        }
    }
    found
}

/// The docs of each library that is a source, once for all the platforms that agree on them.
fn in_libraries<'a>(builds: &'a Builds, rust: &'a [RustSource]) -> Vec<Found<'a>> {
    let (mut found, mut places, mut seen) = (Vec::<Found>::new(), HashMap::new(), HashSet::new());
    for (_, package_context) in rust
        .iter()
        .filter(|(_, package_context)| seen.insert(package_context.id))
    {
        let Some(package) = &package_context.package else {
            continue;
        };
        let member = package.first_member();
        // Where the library does not build, the docs of the first platform where it does are reported as blocked.
        let mut blocked_platforms = builds.platforms_without_docs(member);
        for (platform, docs) in builds.docs(member) {
            let mut platforms = vec![platform.clone()];
            platforms.append(&mut blocked_platforms);
            // A macro can give two items one name, one text and one place.
            let mut twins = HashMap::new();
            for docs in &docs.items {
                let start = docs
                    .text
                    .first_position()
                    .map(|at| (at.file.path.clone(), at.offset));
                let key = (
                    package_context.id,
                    &docs.path,
                    docs.text.as_str(),
                    &docs.test_attributes,
                    start,
                );
                let nth = *twins
                    .entry(key.clone())
                    .and_modify(|count| *count += 1)
                    .or_insert(0usize);
                let at = *places.entry((key, nth)).or_insert_with(|| {
                    found.push(Found {
                        docs,
                        package_context,
                        platforms: Some(Vec::new()),
                    });
                    found.len() - 1
                });
                found[at]
                    .platforms
                    .get_or_insert_default()
                    .extend_from_slice(&platforms);
            }
        }
    }
    found
}

/// A Markdown file that several items include is checked once.
fn drop_repeats(items: &mut [(SelectedDocument, Vec<Problem>)]) {
    let mut seen = HashSet::new();
    for (
        SelectedDocument {
            document,
            package_context,
            platforms,
            wanted,
        },
        _,
    ) in items
    {
        for (block, wanted) in document
            .blocks
            .iter()
            .zip(wanted)
            .filter(|(block, _)| paths::is_markdown(&block.fence.at.file.path))
        {
            *wanted &= seen.insert((
                package_context.id,
                block.fence.at.file.path.clone(),
                block.fence.at.offset,
                platforms.clone(),
            ));
        }
    }
}
