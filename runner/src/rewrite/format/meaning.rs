//! Catches the two ways in which rustfmt can change what a block does. [`means_the_same`] is the
//! entry point.

use std::collections::BTreeSet;

use dtrun_document::markdown::is_hidden;
use proc_macro2::{TokenStream, TokenTree};

/// Compares the body of a fence before and after formatting.
pub(super) fn means_the_same(old: &str, new: &str) -> bool {
    // rustfmt shifts the lines of a macro call that it cannot parse, strings included.
    if multiline_literals(old) != multiline_literals(new) {
        return false;
    }
    // It also sorts imports without knowing that a hidden attribute is on one.
    let old_lines = lines_under_hidden_attributes(old);
    let new_lines = lines_under_hidden_attributes(new);
    for (old_line, new_line) in old_lines.iter().zip(&new_lines) {
        // A line may have been broken in two, or joined with the next.
        if !old_line.starts_with(new_line) && !new_line.starts_with(old_line) {
            return false;
        }
    }
    true
}

/// The literals of the visible lines that run over more than one line.
fn multiline_literals(body: &str) -> BTreeSet<String> {
    let visible: Vec<_> = body.lines().filter(|line| !is_hidden(line)).collect();
    let mut literals = BTreeSet::new();
    let Ok(tokens) = visible.join("\n").parse::<TokenStream>() else {
        return literals;
    };
    let mut pending = vec![tokens];
    while let Some(stream) = pending.pop() {
        for token in stream {
            match token {
                TokenTree::Group(group) => pending.push(group.stream()),
                TokenTree::Literal(literal) => {
                    let text = literal.to_string();
                    if text.contains('\n') {
                        literals.insert(text);
                    }
                }
                TokenTree::Ident(_) | TokenTree::Punct(_) => {}
            }
        }
    }
    literals
}

/// Each line that follows a hidden attribute, without its white space.
fn lines_under_hidden_attributes(body: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (line, next) in body.lines().zip(body.lines().skip(1)) {
        if is_hidden(line) && line.contains("#[") {
            lines.push(next.split_whitespace().collect());
        }
    }
    lines
}
