//! Recognises the start of an item among tokens.

use proc_macro2::{Delimiter, TokenTree};

use super::scan::Contents;
use crate::shape::tokens::{is_punct, is_word};

/// If an item starts here: its name, and what its body holds.
pub(super) fn header(mut tokens: &[TokenTree], contents: Contents) -> Option<(String, Contents)> {
    let word = |token: Option<&TokenTree>| match token {
        Some(TokenTree::Ident(word)) => word.to_string(),
        _ => String::new(),
    };
    if is_word(tokens.first(), "pub") {
        tokens = &tokens[1 + usize::from(matches!(tokens.get(1), Some(TokenTree::Group(_))))..];
    }
    if contents == Contents::Members {
        return Some((word(tokens.first()), Contents::Members));
    }
    loop {
        let (first, second) = (word(tokens.first()), word(tokens.get(1)));
        match (first.as_str(), second.as_str()) {
            ("extern", "crate") | ("static", "mut") | ("macro_rules", _) => {
                return Some((word(tokens.get(2)), Contents::Code));
            }
            ("extern", _) => {
                match tokens.get(1 + usize::from(matches!(tokens.get(1), Some(TokenTree::Literal(_))))..)? {
                    [TokenTree::Group(_), ..] => return Some((String::new(), Contents::Code)),
                    rest => tokens = rest,
                }
            }
            ("unsafe" | "async" | "default" | "safe" | "auto", next)
                if !next.is_empty() && next != "move" =>
            {
                tokens = &tokens[1..];
            }
            ("const", "fn" | "unsafe" | "async" | "extern" | "trait" | "impl") => tokens = &tokens[1..],

            ("impl", _) => return Some((implemented_type(&tokens[1..]), Contents::Code)),
            ("use", _) => return Some((String::new(), Contents::Code)),
            (_, "") => return None,
            ("struct" | "enum" | "union", _) => return Some((second, Contents::Members)),
            ("fn" | "mod" | "trait" | "type" | "const" | "static" | "macro", _) => {
                return Some((second, Contents::Code));
            }
            _ => return None,
        }
    }
}

/// The last name, outside angle brackets, of the type after `impl`.
fn implemented_type(tokens: &[TokenTree]) -> String {
    let (mut name, mut depth) = (String::new(), 0usize);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Punct(mark) if mark.as_char() == '<' => depth += 1,
            TokenTree::Punct(mark)
                if mark.as_char() == '>' && !is_punct(tokens.get(at.wrapping_sub(1)), '-') =>
            {
                depth = depth.saturating_sub(1);
            }
            TokenTree::Group(body) if depth == 0 && body.delimiter() == Delimiter::Brace => break,
            TokenTree::Ident(word) if word == "where" => break,
            TokenTree::Ident(word) if depth == 0 => {
                name = if word == "for" { String::new() } else { word.to_string() }
            }
            _ => {}
        }
    }
    name
}
