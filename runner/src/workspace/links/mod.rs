//! Checks the relative links of Markdown, and their anchors. It never uses the network.
//! [`Checker::check`] is the way in.
//!
//! A link in a chapter is followed through the site that `mdbook build` would write ([`book`]). Any
//! other is followed through the project's files, as GitHub shows them ([`files`]).

mod anchors;
mod book;
mod files;

use std::path::Path;

use dtrun_document::{
    markdown::links::{self, Link, RenderedPage, Target},
    text::{MappedText, did_you_mean, near_miss},
};
use globset::GlobMatcher;

use self::anchors::AnchorCache;
use crate::{
    Location, Problem,
    files::{Checkout, paths},
    workspace::book::Book,
};

/// Looking for a near miss takes time for each anchor, so only so many links of a page get one.
const MOST_SUGGESTIONS: usize = 200;

/// A page whose links are to be checked.
pub(crate) struct Subject<'a> {
    pub(crate) path: &'a Path,
    /// Its text, with its includes in place.
    pub(crate) text: &'a MappedText,
    pub(crate) checkout: &'a Checkout,
    /// The book that it is a chapter of.
    pub(crate) book: Option<&'a Book>,
    /// Whether rustdoc also renders it, so that a link may name an item.
    pub(crate) is_rustdoc: bool,
    /// The targets that its settings leave alone.
    pub(crate) ignored: &'a [GlobMatcher],
}

/// Checks the pages of one run, and remembers the anchors of the pages that they link to.
#[derive(Default)]
pub(crate) struct Checker {
    cache: AnchorCache,
}

/// What came of following a link.
enum Outcome {
    Live,
    /// The link is broken, for this reason.
    Dead(String),
    /// Only another site or program can tell.
    LeftAlone,
}

/// All that following a link of one page needs.
struct Origin<'a> {
    subject: &'a Subject<'a>,
    /// The links and anchors of the subject itself.
    page: &'a RenderedPage,
    cache: &'a AnchorCache,
    /// Whether a dead link is to get a suggestion.
    suggests: bool,
}

impl Checker {
    /// Gives how many links were checked, and the broken ones.
    pub(crate) fn check(&self, subject: &Subject) -> (usize, Vec<Problem>) {
        let page = match subject.book {
            Some(book) => links::of_chapter(subject.text.as_str(), book.site.chapter_options()),
            None => links::of_markdown(subject.text),
        };
        let mut count = 0;
        let mut problems = Vec::new();
        for link in &page.links {
            let suggests = problems.len() < MOST_SUGGESTIONS;
            let origin = Origin {
                subject,
                page: &page,
                cache: &self.cache,
                suggests,
            };
            match origin.follow(link) {
                Outcome::LeftAlone => {}
                Outcome::Live => count += 1,
                Outcome::Dead(why) => {
                    count += 1;
                    let at = subject
                        .text
                        .location(link.range.clone())
                        .unwrap_or_else(|| subject.start());
                    problems.push(Problem::error(at, why));
                }
            }
        }
        (count, problems)
    }
}

impl Subject<'_> {
    /// Whether `links-ignore` matches the target as it is written, or its decoded path.
    fn ignores(&self, target: &Target) -> bool {
        let has_path = !target.path.is_empty();
        self.ignored
            .iter()
            .any(|glob| glob.is_match(target.written) || (has_path && glob.is_match(&target.path)))
    }

    /// The place for a problem that has no better one.
    fn start(&self) -> Location {
        Location::start_of(self.checkout.shown(self.path))
    }
}

impl Origin<'_> {
    fn follow(&self, link: &Link) -> Outcome {
        let target = Target::parse(&link.target);
        if target.written.is_empty() || self.subject.ignores(&target) {
            return Outcome::LeftAlone;
        }
        match self.subject.book {
            Some(book) => book::follow(self, book, link, &target),
            None => files::follow(self, link, &target),
        }
    }

    /// The outcome for a link, with the path `written`, to a file that is not there.
    fn no_such_file(&self, missing: &Path, written: &str) -> Outcome {
        let similar = if self.suggests {
            self.similar_file(missing, written)
        } else {
            None
        };
        Outcome::Dead(format!(
            "`{written}` does not exist{}",
            did_you_mean(similar)
        ))
    }

    /// The link with the name of a visible file that is nearly the one it has.
    fn similar_file(&self, missing: &Path, written: &str) -> Option<String> {
        let folder = missing.parent()?;
        let name = missing.file_name()?.to_str()?;
        let mut names = Vec::new();
        for file in self.subject.checkout.visible_below(folder) {
            names.extend(first_name_below(folder, file));
        }
        names.dedup();
        let way_there = written.trim_end_matches('/').strip_suffix(name)?;
        let similar = near_miss(name, names)?;
        Some(format!("{way_there}{similar}"))
    }

    /// Whether a suggestion may quote that file. Documents may not read all that they can link to.
    fn may_quote(&self, file: &Path) -> bool {
        self.suggests && self.subject.checkout.is_visible(file)
    }
}

/// The name of the entry of `folder` that is, or holds, `file`.
fn first_name_below<'a>(folder: &Path, file: &'a Path) -> Option<&'a str> {
    let inside = file.strip_prefix(folder).ok()?;
    inside.iter().next()?.to_str()
}

/// Whether a file is a page that a browser shows as it is.
fn is_html(file: &Path) -> bool {
    paths::has_extension(file, &["html", "htm"])
}
