//! Tells, from its first tokens, what the thing after some attributes is. See [`item`] and
//! [`member`].

use proc_macro2::{Delimiter, TokenTree};

use crate::rust::tokens::{is_group, is_punct, is_word};

/// The start of an item, field or variant.
pub(super) struct Header {
    /// Empty if it has none.
    pub(super) name: String,
    pub(super) body: Body,
}

/// What an item has between its own brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    /// Fields or variants.
    Members,
    Items,
    Statements,
    /// It has no body, so any braces in it belong to an expression.
    Absent,
    Unknown,
}

impl Header {
    fn new(name: &str, body: Body) -> Self {
        Self {
            name: name.to_owned(),
            body,
        }
    }

    /// For something that has docs, in a syntax that dtrun does not know.
    pub(super) fn unknown() -> Self {
        Self::new("", Body::Unknown)
    }
}

/// Empty if the token is not a word.
fn word(token: Option<&TokenTree>) -> String {
    match token {
        Some(TokenTree::Ident(word)) => word.to_string(),
        _ => String::new(),
    }
}

fn without_visibility(tokens: &[TokenTree]) -> &[TokenTree] {
    if !is_word(tokens.first(), "pub") {
        tokens
    } else if is_group(tokens.get(1)) {
        &tokens[2..]
    } else {
        &tokens[1..]
    }
}

/// The field or variant that starts here. A lifetime starts neither: it is a parameter in `for<..>`.
pub(super) fn member(tokens: &[TokenTree]) -> Option<Header> {
    if is_punct(tokens.first(), '\'') {
        return None;
    }
    let tokens = without_visibility(tokens);
    let body = if is_group(tokens.get(1)) {
        Body::Members
    } else {
        Body::Absent
    };
    Some(Header::new(&word(tokens.first()), body))
}

/// The item that starts here, if it is of a known kind.
pub(super) fn item(tokens: &[TokenTree]) -> Option<Header> {
    let mut tokens = without_visibility(tokens);
    loop {
        let first = word(tokens.first());
        let second = word(tokens.get(1));
        match (first.as_str(), second.as_str()) {
            ("extern", "crate") | ("static", "mut") => {
                return Some(Header::new(&word(tokens.get(2)), Body::Absent));
            }
            ("macro_rules", _) => return Some(Header::new(&word(tokens.get(2)), Body::Absent)),
            ("extern", _) => {
                tokens = &tokens[1..];
                if let [TokenTree::Literal(_abi), rest @ ..] = tokens {
                    tokens = rest;
                }
                if is_group(tokens.first()) {
                    return Some(Header::new("", Body::Items));
                }
            }
            ("impl", _) => return Some(Header::new(&implemented_type(&tokens[1..]), Body::Items)),
            ("use", _) => return Some(Header::new("", Body::Absent)),
            // Here a word such as `unsafe`, `const` or `union` starts an expression.
            (_, "" | "as" | "if" | "move") => return None,
            // These only qualify the keyword that follows.
            ("unsafe" | "async" | "default" | "safe" | "auto", _)
            | ("const", "fn" | "unsafe" | "async" | "extern" | "trait" | "impl") => {
                tokens = &tokens[1..];
            }
            ("struct" | "enum" | "union", name) => return Some(Header::new(name, Body::Members)),
            ("mod" | "trait", name) => return Some(Header::new(name, Body::Items)),
            ("fn", name) => return Some(Header::new(name, Body::Statements)),
            ("type" | "const" | "static" | "macro", name) => {
                return Some(Header::new(name, Body::Absent));
            }
            _ => return None,
        }
    }
}

/// Whether what starts here, and is no known item, is surely a statement, expression or pattern.
/// Any other syntax that opens with `pub` or with two words is taken for a new kind of item.
pub(super) fn is_statement(tokens: &[TokenTree]) -> bool {
    const OPENING_WORDS: [&str; 13] = [
        "let", "if", "match", "for", "while", "return", "break", "yield", "become", "move", "mut",
        "ref", "box",
    ];
    let first = word(tokens.first());
    let second = word(tokens.get(1));
    if first == "pub" {
        return false;
    }
    first.is_empty()
        || OPENING_WORDS.contains(&first.as_str())
        || matches!(second.as_str(), "" | "as" | "if" | "move")
}

/// Whether a path and a `!` start here.
pub(super) fn is_macro_call(tokens: &[TokenTree]) -> bool {
    let mut may_be_name = true;
    for token in tokens {
        match token {
            TokenTree::Ident(_) if may_be_name => may_be_name = false,
            TokenTree::Punct(mark) if mark.as_char() == ':' => may_be_name = true,
            TokenTree::Punct(mark) => return mark.as_char() == '!' && !may_be_name,
            _ => return false,
        }
    }
    false
}

/// The last name, outside angle brackets, of the type after `impl`.
fn implemented_type(tokens: &[TokenTree]) -> String {
    let mut name = String::new();
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        let previous = tokens[..index].last();
        match token {
            TokenTree::Punct(mark) if mark.as_char() == '<' => depth += 1,
            // The `>` of `->` closes nothing.
            TokenTree::Punct(mark) if mark.as_char() == '>' && !is_punct(previous, '-') => {
                depth = depth.saturating_sub(1);
            }
            TokenTree::Group(body) if depth == 0 && body.delimiter() == Delimiter::Brace => break,
            TokenTree::Ident(word) if word == "where" => break,
            // What came before `for` was the trait.
            TokenTree::Ident(word) if depth == 0 && word == "for" => name.clear(),
            TokenTree::Ident(word) if depth == 0 => name = word.to_string(),
            _ => {}
        }
    }
    name
}
