//! Checks the relative links of Markdown, and their anchors. It never uses the network.

mod page;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use globset::GlobMatcher;
use percent_encoding::percent_decode_str;

use self::page::{Link, Page, Slugs};
use crate::{
    Problem,
    book::Book,
    document::markdown::without_code,
    project::{Checkout, paths},
    text::{MappedText, did_you_mean, near_miss},
};

/// Looking for a near miss takes time for each anchor, so only so many links of a page get one.
const MOST_SUGGESTIONS: usize = 200;

/// A page whose links are to be checked.
pub(crate) struct Subject<'a> {
    pub(crate) path: &'a Path,
    /// With its includes in place.
    pub(crate) text: &'a MappedText,
    pub(crate) checkout: &'a Checkout,
    pub(crate) book: Option<&'a Book>,
    /// The targets that the configuration says to leave alone.
    pub(crate) ignored: &'a [GlobMatcher],
    /// Whether rustdoc also renders it, so that a link may name an item.
    pub(crate) is_rustdoc: bool,
}

type Anchors = Arc<OnceLock<Option<HashSet<String>>>>;

#[derive(Default)]
pub(crate) struct Checker {
    anchors: Mutex<HashMap<(PathBuf, Slugs), Anchors>>,
}

impl Subject<'_> {
    fn slugs(&self) -> Slugs {
        if self.book.is_some() { Slugs::MdBook } else { Slugs::GitHub }
    }
}

fn has_scheme(target: &str) -> bool {
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
    };
    target.starts_with("//") || target.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Whether a target reads as the path of an item: `Vec`, `a::b()`, `macro@m`.
fn names_an_item(target: &str, is_rustdoc: bool) -> bool {
    let target = target.split('#').next().unwrap_or_default();
    let is_page = [
        "struct.",
        "enum.",
        "trait.",
        "fn.",
        "macro.",
        "type.",
        "constant.",
        "static.",
        "union.",
        "attr.",
        "derive.",
        "index.html",
    ];
    let file = target.rsplit('/').next().unwrap_or_default();
    let is_plainly_one = target.contains("::")
        || !target.contains(['/', '.'])
            && (target.contains(['@', '`']) || target.ends_with("()") || target.ends_with('!'));
    let is_word = target.starts_with(char::is_alphabetic)
        && target.chars().all(|c| c.is_alphanumeric() || "_<>".contains(c))
        && (target.len() == 1 || target.contains(char::is_lowercase));
    is_plainly_one
        || is_rustdoc
            && (is_word
                || is_page.iter().any(|start| file.starts_with(start))
                    && paths::has_extension(Path::new(file), &["html"]))
}

impl Checker {
    /// Gives how many links were checked, and the broken ones.
    pub(crate) fn check(&self, subject: &Subject) -> (usize, Vec<Problem>) {
        let page = Page::of_markdown(&without_code(subject.text), subject.slugs());
        let (mut count, mut problems) = (0, Vec::new());
        for link in &page.links {
            let Some(result) = self.link(subject, &page, link, problems.len() < MOST_SUGGESTIONS) else {
                continue;
            };
            count += 1;
            problems.extend(result.err().and_then(|message| {
                Some(Problem::error(subject.text.location(link.range.clone())?, message))
            }));
        }
        (count, problems)
    }

    /// `None` if the link is left alone.
    fn link(&self, subject: &Subject, own: &Page, link: &Link, suggests: bool) -> Option<Result<(), String>> {
        let target = link.target.trim();
        let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (path, anchor) = (decode(path.split('?').next().unwrap_or_default()), decode(anchor));
        // A template, or a preprocessor of the book's, fills in what has braces.
        if target.is_empty()
            || has_scheme(target)
            || target.contains("{{")
            || subject
                .ignored
                .iter()
                .any(|glob| glob.is_match(target) || !path.is_empty() && glob.is_match(&path))
        {
            return None;
        }
        // Such an anchor is no heading's, and such a path is no file's.
        let is_preprocessed = subject.book.is_some_and(|book| book.has_preprocessors);
        let anchor = if is_preprocessed && anchor.contains(|c: char| c == '.' || c.is_uppercase()) {
            String::new()
        } else {
            anchor
        };
        let is_name = !path.is_empty()
            && !path.contains('/')
            && !paths::has_extension(Path::new(&path), &["md", "html", "png", "jpg", "svg", "gif", "rs"]);
        if is_preprocessed && is_name {
            return None;
        }
        if path.is_empty() {
            let is_items = subject.is_rustdoc
                && anchor
                    .split_once(['.', '-'])
                    .is_some_and(|(kind, _)| anchor.contains('.') || kind == "impl");
            return (!is_items).then(|| check_anchor(&own.anchors, &anchor, "", suggests));
        }

        let boundary = subject.book.map_or(&subject.checkout.root, |book| &book.source);
        let base = if path.starts_with('/') { boundary } else { subject.path.parent()? };
        let file = paths::normalized(&base.join(path.trim_start_matches('/')));
        // Such links only mean something where the pages are published.
        if !file.starts_with(boundary) && (subject.checkout.is_marked() || !file.exists())
            || path.starts_with('/') && !subject.checkout.is_marked()
        {
            return None;
        }
        let Some(file) = resolve(&file, subject.book) else {
            let is_made = subject.book.is_some_and(|book| {
                book.redirects.contains(&file.with_extension("html"))
                    || file == book.source.join("print.html")
            });
            if is_made || link.is_markdown && names_an_item(target, subject.is_rustdoc) {
                return None;
            }
            return Some(Err(format!(
                "`{path}` does not exist{}",
                did_you_mean(suggests.then(|| similar_file(subject, &file, &path)).flatten())
            )));
        };
        if anchor.is_empty() {
            return Some(Ok(()));
        }
        let entry = self
            .anchors
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((file.clone(), subject.slugs()))
            .or_default()
            .clone();
        let anchors = entry.get_or_init(|| anchors_of(subject, &file)).as_ref();
        // A suggestion would quote a file that documents may not read.
        Some(anchors.map_or(Ok(()), |anchors| {
            check_anchor(anchors, &anchor, "", false).or_else(|_| {
                check_anchor(
                    anchors,
                    &anchor,
                    &format!(" in `{path}`"),
                    suggests && subject.checkout.is_visible(&file),
                )
            })
        }))
    }
}

/// The file that a link leads to. In a book, that is the source of the page that it names.
fn resolve(file: &Path, book: Option<&Book>) -> Option<PathBuf> {
    let mut candidates = vec![file.to_owned()];
    if book.is_some() {
        if paths::has_extension(file, &["html"]) {
            candidates.push(file.with_extension("md"));
        }
        if file.file_stem().is_some_and(|stem| stem == "index") {
            candidates.push(file.with_file_name("README.md"));
            // The first chapter is also the book's front page.
            candidates.extend(
                book.filter(|book| file.parent() == Some(&book.source))
                    .and_then(|book| book.chapters.first().cloned()),
            );
        }
    }
    let found = candidates.into_iter().find(|candidate| candidate.exists())?;
    let front_page =
        ["README.md", "index.md"].map(|name| found.join(name)).into_iter().find(|page| page.exists());
    Some(front_page.unwrap_or(found))
}

/// `None` for a file whose anchors cannot be known, such as `#L10` in source code.
fn anchors_of(subject: &Subject, path: &Path) -> Option<HashSet<String>> {
    let is_html = paths::has_extension(path, &["html", "htm"]);
    let file = (is_html || paths::is_markdown(path)).then(|| subject.checkout.load(path).ok())??;
    let page = match subject.book {
        _ if is_html => Page::of_html(&file.text),
        Some(_) => Page::of_markdown(
            &without_code(&crate::book::chapter(&file, subject.checkout).text),
            Slugs::MdBook,
        ),
        None => Page::of_markdown(&without_code(&MappedText::of_file(&file)), Slugs::GitHub),
    };
    Some(page.anchors)
}

fn check_anchor(anchors: &HashSet<String>, anchor: &str, place: &str, suggests: bool) -> Result<(), String> {
    let is_line = |part: &str| {
        part.strip_prefix('L').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    // GitHub prefixes every anchor of a page, and finds it with or without that.
    let plain = anchor.strip_prefix("user-content-").unwrap_or(anchor);
    let is_built_in = ["", "top", "readme"].iter().any(|name| anchor.eq_ignore_ascii_case(name))
        || anchor.split('-').all(is_line)
        || anchor.starts_with(":~:");
    if is_built_in || anchors.contains(anchor) || anchors.contains(plain) {
        return Ok(());
    }
    let mut known: Vec<_> = anchors.iter().filter(|_| suggests).map(String::as_str).collect();
    known.sort_unstable();
    Err(format!(
        "no heading `#{anchor}`{place}{}",
        did_you_mean(near_miss(anchor, known).map(|near| format!("#{near}")))
    ))
}

/// The link with the name of a visible file that is nearly the one it has.
fn similar_file(subject: &Subject, missing: &Path, written: &str) -> Option<String> {
    let (folder, name) = (missing.parent()?, missing.file_name()?.to_str()?);
    let below = subject
        .checkout
        .visible_below(folder)
        .filter_map(|file| file.strip_prefix(folder).ok()?.iter().next()?.to_str());
    let mut names: Vec<_> = below.collect();
    names.dedup();
    Some(format!("{}{}", written.trim_end_matches('/').strip_suffix(name)?, near_miss(name, names)?))
}
