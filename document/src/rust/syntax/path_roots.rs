//! Tells which names start a path, and so may be those of crates. [`is_root`] is the entry point.
//!
//! Blocks share a crate only if they name the same libraries, so a name too many is as wrong as one too few.

use proc_macro2::{Delimiter, Group, TokenTree};

use crate::rust::tokens::{is_any_word, is_punct, is_word};

/// After one of these keywords, `::` starts a path, and does not continue one.
#[rustfmt::skip]
const BEFORE_A_PATH: &[&str] = &[
    "as", "box", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let", "match", "mut",
    "return", "use", "where", "while", "yield",
];

/// Whether tokens stand in the braces of a `use`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Imports {
    #[default]
    No,
    /// In `use {..}`, where each entry starts a path.
    AtRoot,
    /// In `use a::{..}`, where none does.
    BelowRoot,
}

impl Imports {
    /// The same for the inside of a group that follows the tokens `before`.
    pub(super) fn inside(self, group: &Group, before: &[TokenTree]) -> Self {
        if group.delimiter() != Delimiter::Brace {
            Self::No
        } else if self == Self::BelowRoot || continues_path(before) {
            Self::BelowRoot
        } else if self == Self::AtRoot || ends_with_use(before) {
            Self::AtRoot
        } else {
            Self::No
        }
    }
}

/// Whether the name between these tokens is the first of a path, or is imported by itself.
pub(super) fn is_root(imports: Imports, before: &[TokenTree], after: &[TokenTree]) -> bool {
    if imports == Imports::BelowRoot || continues_path(before) {
        return false;
    }
    let is_imported = match imports {
        Imports::AtRoot => !is_word(before.last(), "as"),
        Imports::No | Imports::BelowRoot => {
            ends_with_use(before) || is_word(before.last(), "crate")
        }
    };
    // A name before `::<` is that of a generic function or type.
    let leads_path =
        is_punct(after.first(), ':') && is_punct(after.get(1), ':') && !is_punct(after.get(2), '<');
    is_imported || leads_path
}

/// The tokens without the `::` that they end in, if they do.
fn before_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (rest, [first, second]) = tokens.split_last_chunk()?;
    if is_punct(Some(first), ':') && is_punct(Some(second), ':') {
        Some(rest)
    } else {
        None
    }
}

/// Whether the tokens end with a segment of a path and `::`.
fn continues_path(tokens: &[TokenTree]) -> bool {
    let Some([rest @ .., last @ TokenTree::Ident(_)]) = before_colons(tokens) else {
        return false;
    };
    let is_lifetime = is_punct(rest.last(), '\'');
    !is_lifetime && !is_any_word(Some(last), BEFORE_A_PATH)
}

/// Whether the tokens end with `use` or `use ::`.
fn ends_with_use(tokens: &[TokenTree]) -> bool {
    is_word(before_colons(tokens).unwrap_or(tokens).last(), "use")
}

#[cfg(test)]
mod tests {
    use crate::rust::syntax::mentions::survey;

    #[test]
    fn only_the_first_name_of_a_path_is_a_root() {
        let cases = [
            ("a::b::c(); d.e::<u8>(); f::<u8>(); 0..g::H", "a g"),
            (
                "if ::a::b() {} match ::c::d() {} let _: &'static ::e::F;",
                "a c e",
            ),
            (
                "use a; use ::b; use c as d; extern crate e as f; g as u8;",
                "a b c e",
            ),
            ("use {a::b, c, d as e, ::f, {g}}; use ::{h};", "a c d f g h"),
            ("use a::{b::C, d, e::{f::G}}; fn h() { i::j() }", "a i"),
        ];
        for (code, expected) in cases {
            let mut roots = survey(code.parse().unwrap()).mentions.path_roots;
            // Keywords and lifetimes are no crate's name, so they do no harm.
            roots.retain(|root| root.len() == 1);
            assert_eq!(Vec::from_iter(roots).join(" "), expected, "{code}");
        }
    }
}
