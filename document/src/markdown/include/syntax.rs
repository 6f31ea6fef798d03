//! Finds the `{{#include ..}}`s of a text, as mdBook writes them. [`find`] is the entry point.

use std::ops::Range;

/// How far the closing braces are looked for, so that many unclosed ones take linear time.
const LONGEST_INSIDE: usize = 4096;

/// Something in `{{# }}` that changes the text.
pub(super) struct Found<'a> {
    /// From its first brace to its last.
    pub(super) range: Range<usize>,
    /// It is `None` if a backslash escapes the braces. Then only that backslash is to go.
    pub(super) include: Option<Include<'a>>,
}

/// `{{#KIND FILE:SELECTOR ATTRIBUTES}}`
pub(super) struct Include<'a> {
    pub(super) kind: Kind,
    /// The path, relative to the file that includes it.
    pub(super) file: &'a str,
    /// Which lines to take. It is empty for all of them.
    pub(super) selector: &'a str,
    /// The words for a playground's fence.
    pub(super) attributes: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `include` gives the selected lines.
    Plain,
    /// `rustdoc_include` gives the other lines too, as hidden lines.
    Rustdoc,
    /// `playground`, once called `playpen`, gives the whole file in a Rust fence.
    Playground,
}

/// The first include or escape at or after `from`. Other helpers, such as `{{#title}}`, are passed over.
pub(super) fn find(text: &str, mut from: usize) -> Option<Found<'_>> {
    loop {
        let start = from + text[from..].find("{{")?;
        from = start + 1;
        let Some(rest) = text[start + "{{".len()..].trim_start().strip_prefix('#') else {
            continue;
        };
        let near = &rest[..rest.floor_char_boundary(LONGEST_INSIDE)];
        let Some((inside, after_brace)) = near.split_once('}') else {
            continue;
        };
        if !after_brace.starts_with('}') {
            continue;
        }
        let range = start..text.len() - rest.len() + inside.len() + "}}".len();
        if text[..start].ends_with('\\') {
            return Some(Found {
                range,
                include: None,
            });
        }
        let include = parse(inside);
        if include.is_some() {
            return Some(Found { range, include });
        }
    }
}

/// Reads what stands between `{{#` and `}}`.
fn parse(inside: &str) -> Option<Include<'_>> {
    let mut words = inside.split_whitespace();
    let kind = match words.next()? {
        "include" => Kind::Plain,
        "rustdoc_include" => Kind::Rustdoc,
        "playground" | "playpen" => Kind::Playground,
        _ => return None,
    };
    let target = words.next()?;
    let (file, selector) = match target.split_once(':') {
        Some(parts) if kind != Kind::Playground => parts,
        _ => (target, ""),
    };
    Some(Include {
        kind,
        file,
        selector,
        attributes: words.collect(),
    })
}
