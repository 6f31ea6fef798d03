//! The parts of a link's target, and what its form alone tells. [`Target::parse`] is the way in.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::text::paths;

/// How the names of rustdoc's pages start.
const RUSTDOC_PAGES: [&str; 12] = [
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

/// The address that a link leads to.
#[derive(Debug)]
pub struct Target<'a> {
    /// The whole address, without the spaces around it.
    pub written: &'a str,
    /// Decoded, and without its query. It is empty in a link to the same page.
    pub path: String,
    /// Decoded, and without the `#`.
    pub anchor: String,
}

impl<'a> Target<'a> {
    /// Splits an address. Any text is one, so this cannot fail.
    pub fn parse(written: &'a str) -> Self {
        let written = written.trim();
        let (address, fragment) = written.split_once('#').unwrap_or((written, ""));
        let (path, _query) = address.split_once('?').unwrap_or((address, ""));
        // What follows `:~:` is text for the browser to highlight.
        let (anchor, _highlight) = fragment.split_once(":~:").unwrap_or((fragment, ""));
        Self {
            written,
            path: percent_decoded(path),
            anchor: percent_decoded(anchor),
        }
    }

    /// Whether it has a scheme or a host. A path such as `std::vec` only seems to have one.
    pub fn is_external(&self) -> bool {
        if self.written.starts_with("//") {
            return true;
        }
        let Some((scheme, rest)) = self.written.split_once(':') else {
            return false;
        };
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
            && !rest.starts_with(':')
    }

    /// Whether a template or a preprocessor would fill in a part of it.
    pub fn has_placeholder(&self) -> bool {
        self.written.contains("{{")
    }

    /// Whether it can only be meant as a Rust item: `a::b`, `f()`, `m!`, `macro@m`.
    pub fn is_item(&self) -> bool {
        let name = &self.path;
        let is_marked = name.contains(['@', '`']) || name.ends_with("()") || name.ends_with('!');
        name.contains("::") || (is_marked && !name.contains(['/', '.']))
    }

    /// Whether it could be the name of an item, as `std` and `Vec<T>` could. `LICENSE` is a file.
    pub fn could_be_item(&self) -> bool {
        let name = &self.path;
        name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_<>".contains(c))
            && (name.len() == 1 || name.contains(char::is_lowercase))
    }

    /// Whether it is named like a page that rustdoc writes, such as `struct.Vec.html`.
    pub fn is_rustdoc_page(&self) -> bool {
        let name = match self.path.rsplit_once('/') {
            Some((_folder, name)) => name,
            None => &self.path,
        };
        RUSTDOC_PAGES.iter().any(|start| name.starts_with(start))
            && paths::has_extension(Path::new(name), &["html"])
    }

    /// Whether any browser takes its anchor for the top of the page.
    pub fn leads_to_top(&self) -> bool {
        self.anchor.is_empty() || self.anchor.eq_ignore_ascii_case("top")
    }

    /// Whether its anchor selects lines on GitHub: `L10`, `L10-L12`.
    pub fn selects_lines(&self) -> bool {
        self.anchor.split('-').all(is_line_number)
    }
}

/// Whether it is `L` and a digit. GitHub allows more to follow, such as the column in `L10C4`.
fn is_line_number(part: &str) -> bool {
    matches!(part.as_bytes(), [b'L', b'0'..=b'9', ..])
}

/// A part of an address with each `%20` and the like decoded.
pub fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
