//! Follows a link of plain Markdown through the project's files, as GitHub shows them.
//! [`follow`] is the way in.

use std::{
    io,
    path::{Path, PathBuf},
};

use dtrun_document::{
    markdown::links::{self, Anchors, Link, LinkKind, Target},
    text::MappedText,
};

use super::{
    Origin, Outcome,
    anchors::{Owner, no_such_anchor, unreadable},
    is_html,
};
use crate::{
    Error,
    files::{Checkout, paths},
};

/// Looks for the file that a link names, and then for its anchor there.
pub(super) fn follow(origin: &Origin, link: &Link, target: &Target) -> Outcome {
    let subject = origin.subject;
    let checkout = subject.checkout;
    if target.is_external() || target.has_placeholder() {
        return Outcome::LeftAlone;
    }
    if target.path.is_empty() {
        return follow_within_page(origin, target);
    }

    let file = if target.path.starts_with('/') {
        // A folder that is no project has no root that such a link could start from.
        if !checkout.is_marked() {
            return Outcome::LeftAlone;
        }
        checkout.root.join(target.path.trim_start_matches('/'))
    } else {
        subject.path.with_file_name(&target.path)
    };
    let file = paths::normalized(&file);
    // Such a link only means something where the pages are published.
    if !file.starts_with(&checkout.root) {
        return Outcome::LeftAlone;
    }
    if !file.exists() {
        let is_for_rustdoc =
            subject.is_rustdoc && (target.could_be_item() || target.is_rustdoc_page());
        if link.kind == LinkKind::Markdown && (target.is_item() || is_for_rustdoc) {
            return Outcome::LeftAlone;
        }
        return origin.no_such_file(&file, &target.path);
    }
    if is_built_in(target) {
        return Outcome::Live;
    }
    if !file.is_dir() {
        return find_anchor(origin, &file, target);
    }
    match front_page(&file) {
        Ok(Some(page)) => find_anchor(origin, &page, target),
        Ok(None) => no_such_anchor(target, None),
        Err(error) => unreadable(
            target,
            &Error::io(&checkout.shown(&file))(error).to_string(),
        ),
    }
}

/// Follows a link that is only an anchor.
fn follow_within_page(origin: &Origin, target: &Target) -> Outcome {
    // rustdoc adds anchors such as `#method.len` and `#impl-Clone`.
    if origin.subject.is_rustdoc
        && (target.anchor.contains('.') || target.anchor.starts_with("impl-"))
    {
        return Outcome::LeftAlone;
    }
    let anchors = &origin.page.anchors;
    if is_built_in(target) || has_anchor(anchors, target) {
        return Outcome::Live;
    }
    no_such_anchor(target, origin.suggests.then_some(anchors))
}

/// Whether GitHub has that anchor on every page.
fn is_built_in(target: &Target) -> bool {
    target.leads_to_top() || target.anchor.eq_ignore_ascii_case("readme") || target.selects_lines()
}

/// GitHub prefixes every anchor of a page, and finds it with or without that.
fn has_anchor(anchors: &Anchors, target: &Target) -> bool {
    let unprefixed = target.anchor.strip_prefix("user-content-");
    anchors.contains(&target.anchor) || unprefixed.is_some_and(|anchor| anchors.contains(anchor))
}

/// The page that is shown for a folder: its README, in Markdown if there are several, or its index.
fn front_page(folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut pages = Vec::new();
    for entry in folder.read_dir()? {
        let file = entry?.path();
        if is_named(&file, "readme") || (is_named(&file, "index") && has_known_anchors(&file)) {
            pages.push(file);
        }
    }
    Ok(pages.into_iter().min_by_key(|page| {
        (
            !is_named(page, "readme"),
            !paths::is_markdown(page),
            page.clone(),
        )
    }))
}

/// Whether a file has that name, in any case and with any ending.
fn is_named(file: &Path, name: &str) -> bool {
    file.file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case(name))
}

/// Other files have what anchors their viewer gives them, such as `#page=2` in a PDF.
fn has_known_anchors(file: &Path) -> bool {
    paths::is_markdown(file) || is_html(file)
}

fn find_anchor(origin: &Origin, file: &Path, target: &Target) -> Outcome {
    if !has_known_anchors(file) {
        return Outcome::Live;
    }
    let owner = Owner::File(file.to_owned());
    let reading = origin
        .cache
        .get(owner, || read_anchors(file, origin.subject.checkout));
    match reading {
        Ok(anchors) if has_anchor(&anchors, target) => Outcome::Live,
        Ok(anchors) => no_such_anchor(target, origin.may_quote(file).then_some(&anchors)),
        Err(why) => unreadable(target, &why),
    }
}

fn read_anchors(path: &Path, checkout: &Checkout) -> Result<Anchors, Error> {
    let file = checkout.load(path)?;
    let page = if paths::is_markdown(path) {
        links::of_markdown(&MappedText::of_file(&file))
    } else {
        links::of_html(&file.text)
    };
    Ok(page.anchors)
}
