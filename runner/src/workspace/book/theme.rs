//! The files and anchors that mdBook's theme adds to a built book: [`assets`] and [`ANCHORS`].

use std::path::{Path, PathBuf};

use mdbook_core::config::HtmlConfig;

use crate::files::paths;

/// The parts of the default template that every page has, and that a link could scroll to.
pub(crate) const ANCHORS: [&str; 5] = [
    "mdbook-body-container",
    "mdbook-content",
    "mdbook-menu-bar",
    "mdbook-page-wrapper",
    "mdbook-sidebar",
];

/// These come with the default fonts, and never get a digest in their names.
const LICENCES: [&str; 2] = [
    "fonts/OPEN-SANS-LICENSE.txt",
    "fonts/SOURCE-CODE-PRO-LICENSE.txt",
];
/// Every book has these.
const STYLES_AND_SCRIPTS: [&str; 11] = [
    "ayu-highlight.css",
    "book.js",
    "clipboard.min.js",
    "css/chrome.css",
    "css/general.css",
    "css/variables.css",
    "fonts/fonts.css",
    "highlight.css",
    "highlight.js",
    "toc.js",
    "tomorrow-night.css",
];
/// A book has these unless its search is turned off.
const SEARCH: [&str; 4] = [
    "elasticlunr.min.js",
    "mark.min.js",
    "searcher.js",
    "searchindex.js",
];
/// A book has these if its examples can be edited.
const EDITOR: [&str; 5] = [
    "ace.js",
    "editor.js",
    "mode-rust.js",
    "theme-dawn.js",
    "theme-tomorrow_night.js",
];

/// The files of the site that are no pages, and that keep their names from one build to the next.
pub(super) fn assets(html: &HtmlConfig, theme: &Path) -> Vec<PathBuf> {
    let mut names = vec!["toc.html", ".nojekyll"];
    if html.cname.is_some() {
        names.push("CNAME");
    }
    if !theme.join("fonts/fonts.css").exists() {
        names.extend(LICENCES);
    }
    // By default the others get a digest in their names, so that no link finds them.
    if html.hash_files {
        return names.into_iter().map(PathBuf::from).collect();
    }

    names.extend(STYLES_AND_SCRIPTS);
    if html.print.enable {
        names.push("css/print.css");
    }
    if html
        .search
        .as_ref()
        .is_none_or(|search| search.enable && search.copy_js)
    {
        names.extend(SEARCH);
    }
    if html.playground.editable && html.playground.copy_js {
        names.extend(EDITOR);
    }
    // A theme with one kind of icon gets no default for the other.
    for (icon, other) in [
        ("favicon.png", "favicon.svg"),
        ("favicon.svg", "favicon.png"),
    ] {
        if theme.join(icon).exists() || !theme.join(other).exists() {
            names.push(icon);
        }
    }
    let mut assets: Vec<_> = names.into_iter().map(PathBuf::from).collect();
    for file in html.additional_css.iter().chain(&html.additional_js) {
        assets.push(paths::normalized(file));
    }
    assets
}
