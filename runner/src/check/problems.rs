//! All that is wrong before any block is compiled: broken links, includes and builds.

use rayon::prelude::*;

use super::selection::is_in_partition;
use crate::{
    Problem,
    files::paths,
    workspace::{
        collect::{Collection, Lines, Page},
        links,
        project::{MANIFEST, Project},
    },
};

/// What came of checking the links of some pages.
#[derive(Default)]
pub(super) struct CheckedLinks {
    pub(super) count: usize,
    pub(super) broken: Vec<Problem>,
}

pub(super) fn check_links(project: &Project, collection: &Collection) -> CheckedLinks {
    let checker = links::Checker::default();
    let pages = collection
        .pages
        .par_iter()
        .filter(|page| has_links_to_check(project, page));
    let of_each_page: Vec<_> = pages.map(|page| checker.check(&subject(page))).collect();

    let mut all = CheckedLinks::default();
    for (count, broken) in of_each_page {
        all.count += count;
        all.broken.extend(broken);
    }
    all
}

/// A page of which only some lines were asked for has its links left alone.
fn has_links_to_check(project: &Project, page: &Page) -> bool {
    page.settings.links && page.lines == Lines::All && is_in_partition(project, &page.file.path, "")
}

fn subject(page: &Page) -> links::Subject<'_> {
    links::Subject {
        path: &page.file.path,
        text: &page.chapter.text,
        checkout: &page.checkout,
        book: page.book.as_deref(),
        ignored: &page.settings.links_ignore,
        is_rustdoc: page.is_included,
    }
}

/// Those of the collection's problems that this share of the run is to report.
pub(super) fn in_partition(project: &Project, collection: &Collection) -> Vec<Problem> {
    let mut problems = Vec::new();
    for problem in &collection.problems {
        let file = paths::normalized(&project.host.cwd.join(&problem.location.file));
        // A broken build may hide blocks of every share, so none of them may end green.
        if file.ends_with(MANIFEST) || is_in_partition(project, &file, "") {
            problems.push(problem.clone());
        }
    }
    problems
}
