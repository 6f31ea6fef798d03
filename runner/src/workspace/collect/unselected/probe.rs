//! Tells whether a file holds Rust blocks, with no build. [`Probe::holds_blocks`] is the way in.

use std::{collections::HashSet, path::Path, sync::Arc};

use dtrun_document::{
    markdown::{self, Context, Dialect},
    rust::doc_comments,
    text::{MappedText, SourceFile},
};
use memchr::memmem;

use super::{
    candidates::Candidate,
    included::{self, Included},
};
use crate::{
    Severity,
    files::{self, Checkout, paths},
    workspace::{book, collect::Page},
};

/// A file with none of these has no fence.
const FENCES: [&str; 2] = ["```", "~~~"];

/// A Rust file with none of these has no docs.
const DOCS: [&str; 6] = ["///", "//!", "/**", "/*!", "#[doc", "#![doc"];

/// How an indented block starts in a doc comment.
const INDENTED_CODE: [&str; 2] = ["///     ", "//!     "];

/// Looks into the files that a run did not select.
pub(super) struct Probe<'a> {
    included: &'a Included<'a>,
    /// The source folders of the books that the run has read.
    book_sources: HashSet<&'a Path>,
}

impl<'a> Probe<'a> {
    /// `pages` are those that the run has read.
    pub(super) fn new(included: &'a Included<'a>, pages: &'a [Page]) -> Self {
        let mut book_sources = HashSet::new();
        for page in pages {
            if let Some(book) = &page.book {
                book_sources.insert(book.source.as_path());
            }
        }
        Self {
            included,
            book_sources,
        }
    }

    /// A file that cannot be read or parsed counts, since nothing shows that it holds none.
    pub(super) fn holds_blocks(&self, candidate: &Candidate) -> bool {
        let Candidate { path, checkout } = candidate;
        let Ok(bytes) = checkout.read_listed(path) else {
            return true;
        };
        let may_include = paths::is_rust(path) && contains_any(&bytes, &[included::SIGN]);
        let may_hold_own = may_hold_blocks(path, &bytes);
        if !may_include && !may_hold_own {
            return false;
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let file = SourceFile::new(path.clone(), checkout.shown(path), text);
        if paths::is_markdown(path) {
            return has_blocks(
                &file,
                &MappedText::of_file(&file),
                self.dialect_of(path, checkout),
            );
        }
        if may_include {
            for inclusion in self.included.by(&file, checkout) {
                if self.included.unchecked_blocks(&inclusion.file) > 0 {
                    return true;
                }
            }
        }
        if !may_hold_own {
            return false;
        }
        match doc_comments::editable_texts(&file) {
            Ok(texts) => texts
                .iter()
                .any(|text| has_blocks(&file, text, Dialect::Rustdoc)),
            Err(_) => true,
        }
    }

    /// A page below a book may be a chapter, where a fence with no language is Rust. What is left over
    /// of a book that the run has read is not.
    fn dialect_of(&self, page: &Path, checkout: &Checkout) -> Dialect {
        let Some(source) = paths::above(paths::folder_of(page), book::SUMMARY) else {
            return Dialect::Plain;
        };
        if self.book_sources.contains(source) {
            return Dialect::Plain;
        }
        let has_settings = paths::above(source, book::MANIFEST)
            .is_some_and(|folder| folder.starts_with(&checkout.root));
        if has_settings
            || (source.ends_with("src")
                && files::is_book_without_settings(paths::folder_of(source)))
        {
            Dialect::Rustdoc
        } else {
            Dialect::Plain
        }
    }
}

/// A quick search that spares most files from being parsed.
fn may_hold_blocks(path: &Path, bytes: &[u8]) -> bool {
    let has_fence = contains_any(bytes, &FENCES);
    if paths::is_markdown(path) {
        return has_fence;
    }
    (has_fence && contains_any(bytes, &DOCS)) || contains_any(bytes, &INDENTED_CODE)
}

fn contains_any(bytes: &[u8], signs: &[&str]) -> bool {
    signs
        .iter()
        .any(|sign| memmem::find(bytes, sign.as_bytes()).is_some())
}

/// A mistake counts as a block, since it may be what hides one.
fn has_blocks(file: &Arc<SourceFile>, text: &MappedText, dialect: Dialect) -> bool {
    let context = Context {
        dialect,
        ..Context::default()
    };
    let (document, problems) = markdown::read(file.clone(), text, context);
    !document.blocks.is_empty()
        || problems
            .iter()
            .any(|problem| problem.severity == Severity::Error)
}
