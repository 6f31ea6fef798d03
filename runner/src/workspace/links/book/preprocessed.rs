//! Tells the links that only a preprocessor could make good from those that are plain mistakes.
//!
//! [`may_be_added`] does that for an anchor, [`chapter_named_like`] for a name, and [`is_in_formula`]
//! for what only looks like a link.

use std::{ops::Range, path::Path};

use dtrun_document::{
    markdown::links::{Anchors, Target, slug},
    text::near_miss,
};

use crate::workspace::book::Book;

/// A shorter word is within one edit of too many others for that to be a sign of a slip.
const SHORTEST_MISSPELT: usize = 5;

/// The crates and types that any Rust code can name, and that books often have chapters about.
const BUILT_IN_NAMES: [&str; 14] = [
    "alloc",
    "array",
    "bool",
    "char",
    "core",
    "fn",
    "never",
    "pointer",
    "reference",
    "slice",
    "std",
    "str",
    "tuple",
    "unit",
];

/// The candidate that `word` is, or is a slip for.
fn meant_by<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let similar = near_miss(word, candidates)?;
    if word.chars().count() >= SHORTEST_MISSPELT || similar.eq_ignore_ascii_case(word) {
        Some(similar)
    } else {
        None
    }
}

/// Whether no heading could have that anchor, so that only a preprocessor can have made it. One that
/// is nearly among the page's `anchors`, whatever its case and dots, was meant for that one.
pub(super) fn may_be_added(anchors: &Anchors, target: &Target) -> bool {
    let anchor = &target.anchor;
    let is_from_github = target.selects_lines() || anchor.eq_ignore_ascii_case("readme");
    // The anchors of rules are known, and it is not among them.
    let is_for_rule = anchor.starts_with("r-");
    anchor.contains(|c: char| c == '.' || c.is_uppercase())
        && !is_from_github
        && !is_for_rule
        && meant_by(&slug::in_book(anchor), anchors.iter().map(String::as_str)).is_none()
}

/// The chapter that a bare name, such as `installation`, was meant for. Those beside the file `from`
/// come first. A name such as `Iterator` or `str` is an item's, even if a chapter is about that item.
pub(super) fn chapter_named_like<'a>(book: &'a Book, from: &Path, name: &str) -> Option<&'a Path> {
    if name.starts_with(char::is_uppercase) || BUILT_IN_NAMES.contains(&name) {
        return None;
    }
    let stems = book.chapters.iter().filter_map(|file| stem_of(file));
    let stem = meant_by(name, stems)?;
    book.chapters
        .iter()
        .filter(|file| stem_of(file) == Some(stem))
        .min_by_key(|file| file.parent() != from.parent())
        .map(AsRef::as_ref)
}

fn stem_of(file: &Path) -> Option<&str> {
    file.file_stem()?.to_str()
}

/// Whether a range of the text lies between `$` or `$$` signs of its paragraph, as in `$f[i](x)$`.
pub(super) fn is_in_formula(text: &str, range: &Range<usize>) -> bool {
    let before = text[..range.start].rsplit("\n\n").next().unwrap_or("");
    let after = text[range.end..].split("\n\n").next().unwrap_or("");
    let signs = before.replace("\\$", "").replace("$$", "$");
    signs.matches('$').count() % 2 == 1 && after.contains('$')
}
