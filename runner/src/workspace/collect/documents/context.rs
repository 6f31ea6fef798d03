//! What the surroundings of a document say about its blocks: their dialect, edition and expectation.
//!
//! There is one function for each kind of document: [`of_page`], [`of_chapter`] and [`of_item`].

use dtrun_document::{
    markdown::{Context, Dialect, Gap},
    rust::doc_comments::ItemDocs,
    text::Edition,
};

use crate::workspace::{book::Book, project::PackageContext};

/// For Markdown that is in no book, and that no item includes.
pub(super) fn of_page(package_context: &PackageContext) -> Context {
    Context {
        edition: default_edition(package_context, None),
        expect: package_context.settings.expect,
        ..Context::default()
    }
}

/// For a chapter of a book. `gaps` are its broken includes.
pub(super) fn of_chapter(package_context: &PackageContext, book: &Book, gaps: &[Gap]) -> Context {
    Context {
        dialect: Dialect::Rustdoc,
        edition: default_edition(package_context, Some(book)),
        no_crate_inject: book.edition.unwrap_or(package_context.edition) != Edition::E2015,
        gaps: gaps.to_vec(),
        ..of_page(package_context)
    }
}

/// For an item's docs, and for a page that they include.
pub(super) fn of_item(package_context: &PackageContext, docs: &ItemDocs) -> Context {
    // Before edition 2024, rustdoc resolves the includes of an included file from its includer.
    let include_base = if package_context.edition < Edition::E2024 {
        Some(docs.written_in.clone())
    } else {
        None
    };
    Context {
        dialect: Dialect::Rustdoc,
        item: Some(docs.path.clone()),
        test_attributes: docs.test_attributes.clone(),
        no_crate_inject: docs.no_crate_inject,
        include_base,
        ..of_page(package_context)
    }
}

/// The edition of the blocks that name none: that of the flags or `dtrun.toml`, else the book's, else
/// the package's.
fn default_edition(package_context: &PackageContext, book: Option<&Book>) -> Edition {
    if let Some(edition) = package_context.settings.edition {
        return edition;
    }
    if let Some(book) = book {
        if let Some(edition) = book.edition {
            return edition;
        }
        if package_context.package.is_none() {
            // This is mdBook's own default.
            return Edition::E2015;
        }
    }
    package_context.edition
}
