//! Finds the doc attributes in Rust source, and the items that they are on. [`scan`] is the
//! entry point.
//!
//! It works on tokens, not a syntax tree, because expanded code holds syntax that only rustc reads.
//! Docs are kept unless they are seen to be on something that rustdoc does not test: a statement,
//! an expression, a parameter or a macro's call. So unknown syntax costs an item only its name.

use std::borrow::Cow;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::{
    attributes::{Attributes, Written},
    header::{self, Body, Header},
    outline::{Item, ItemId, Macro, Outline},
};
use crate::{
    input_limits::NESTING,
    rust::tokens::{is_any_punct, is_any_word, is_punct, is_word, top_level},
};

/// Macros expand to code that nests much deeper than any that is written.
const MOST_NESTING: usize = 16 * NESTING;

/// Which form of some code is scanned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A file, in whose macros any docs may end up on an item.
    Written,
    /// The compiler's expansion, in which macros have made all that they will.
    Expanded,
}

/// What the tokens inside some brackets are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Items,
    /// Fields or variants.
    Members,
    FunctionBody,
    /// Part of an expression, pattern or type, where a block may yet hold items.
    Expression,
    /// A macro's tokens, or the body of an unknown kind of item.
    Unknown,
}

/// The brackets that are being scanned.
#[derive(Clone, Copy)]
struct Inside {
    /// The nearest item around them.
    owner: ItemId,
    contents: Contents,
    is_in_macro: bool,
    depth: usize,
}

/// An item whose end has not been reached.
#[derive(Clone, Copy)]
struct Open {
    id: ItemId,
    body: Body,
}

/// The name of a macro, before the brackets of its call or definition.
#[derive(Clone, Copy)]
struct MacroName<'a> {
    name: &'a Ident,
    is_definition: bool,
}

struct Scanner<'s> {
    source: &'s str,
    form: Form,
    outline: Outline,
}

/// The outline of some source, whose first item is the file itself. The error says why it has none.
pub(super) fn scan(source: &str, form: Form) -> Result<Outline, String> {
    let source = without_shebang(source);
    let mut scanner = Scanner {
        source: &source,
        form,
        outline: Outline::default(),
    };
    let root = Inside {
        owner: scanner.outline.add(Item::default()),
        contents: Contents::Items,
        is_in_macro: false,
        depth: 0,
    };
    let scanned = match source.parse::<TokenStream>() {
        Ok(stream) => scanner.walk(stream, root),
        Err(error) => Err(format!("line {} is not Rust", error.span().start().line)),
    };
    // proc-macro2 keeps every text that it has read on this thread.
    proc_macro2::extra::invalidate_current_thread_spans();
    scanned?;
    Ok(scanner.outline)
}

/// A script's first line is not Rust. It is blanked, so that offsets stay the same.
fn without_shebang(source: &str) -> Cow<'_, str> {
    let is_script = match source.strip_prefix("#!") {
        Some(rest) => !rest.trim_start().starts_with('['),
        None => false,
    };
    if !is_script {
        return source.into();
    }
    let end = source.find('\n').unwrap_or(source.len());
    (" ".repeat(end) + &source[end..]).into()
}

impl Scanner<'_> {
    /// Scans the tokens inside one pair of brackets, or those of the whole source.
    fn walk(&mut self, stream: TokenStream, inside: Inside) -> Result<(), String> {
        if inside.depth > MOST_NESTING {
            return Err("its brackets nest too deeply".into());
        }
        let tokens = top_level(stream);
        let is_among_members = inside.contents == Contents::Members;
        let mut open = None;
        let mut may_start_item = true;
        let mut at = 0;
        while at < tokens.len() {
            let before = tokens[..at].last();
            let (attributes, after_attributes) = self.attributes(&tokens, at, inside);
            // Attributes show that something starts here, even where the end of the last was missed.
            if (may_start_item || after_attributes > at)
                && let Some(header) =
                    recognise(before, &attributes, &tokens[after_attributes..], inside)
            {
                let id = self.outline.add(Item {
                    name: header.name,
                    parent: Some(inside.owner),
                    attributes,
                });
                open = Some(Open {
                    id,
                    body: header.body,
                });
            }

            at = after_attributes;
            let token = tokens.get(at);
            if let Some(TokenTree::Group(group)) = token {
                open = self.group(group, &tokens, at, open, inside)?;
                may_start_item = group.delimiter() == Delimiter::Brace && !is_among_members;
            } else if is_punct(token, ';') || (is_punct(token, ',') && is_among_members) {
                open = None;
                may_start_item = true;
            } else {
                may_start_item = false;
            }
            at += 1;
        }
        Ok(())
    }

    /// Reads the attributes that start at `at`, and gives the outer ones and where they end.
    fn attributes(
        &mut self,
        tokens: &[TokenTree],
        mut at: usize,
        inside: Inside,
    ) -> (Attributes, usize) {
        let mut outer = Attributes::default();
        while is_punct(tokens.get(at), '#') {
            let is_inner = is_punct(tokens.get(at + 1), '!');
            let brackets = if is_inner { at + 2 } else { at + 1 };
            let Some(TokenTree::Group(group)) = tokens.get(brackets) else {
                break;
            };
            if group.delimiter() != Delimiter::Bracket {
                break;
            }
            let hash = tokens[at].span().byte_range();
            let written = Written {
                source: self.source,
                hash,
                is_in_macro: inside.is_in_macro,
            };
            let attribute = top_level(group.stream());
            if !is_inner {
                outer.add(&attribute, &written, &[]);
            } else if inside.contents != Contents::Expression {
                let owner = &mut self.outline[inside.owner];
                owner.attributes.add(&attribute, &written, &[]);
            }
            at = brackets + 1;
        }
        (outer, at)
    }

    /// Scans the group at `at`, and gives the item that is still open after it.
    fn group(
        &mut self,
        group: &Group,
        tokens: &[TokenTree],
        at: usize,
        open: Option<Open>,
        around: Inside,
    ) -> Result<Option<Open>, String> {
        let is_braced = group.delimiter() == Delimiter::Brace;
        let deeper = Inside {
            depth: around.depth + 1,
            ..around
        };
        if let Some(found) = macro_before(&tokens[..at]) {
            self.macro_group(found, group, deeper)?;
            let is_over =
                is_braced && (found.is_definition || around.contents == Contents::Unknown);
            return Ok(if is_over { None } else { open });
        }

        let (owner, body) = match open {
            Some(item) => (item.id, item.body),
            None => (around.owner, Body::Absent),
        };
        let is_body = match group.delimiter() {
            Delimiter::Brace => body != Body::Absent && !is_const_argument(tokens, at),
            Delimiter::Parenthesis => body == Body::Members && !is_word(tokens[..at].last(), "pub"),
            Delimiter::Bracket | Delimiter::None => false,
        };
        let contents = match body {
            _ if around.contents == Contents::Unknown => Contents::Unknown,
            Body::Unknown => Contents::Unknown,
            Body::Members if is_body => Contents::Members,
            Body::Items if is_body => Contents::Items,
            Body::Statements if is_body => Contents::FunctionBody,
            Body::Members | Body::Items | Body::Statements | Body::Absent => Contents::Expression,
        };
        let inside = Inside {
            owner,
            contents,
            ..deeper
        };
        self.walk(group.stream(), inside)?;

        if is_body && around.contents == Contents::Members {
            // Only a discriminant can follow a variant's fields.
            Ok(Some(Open {
                id: owner,
                body: Body::Absent,
            }))
        } else if is_braced && (is_body || around.contents == Contents::Unknown) {
            Ok(None)
        } else {
            Ok(open)
        }
    }

    /// Scans the arguments or the rules of a macro.
    fn macro_group(
        &mut self,
        found: MacroName,
        group: &Group,
        mut inside: Inside,
    ) -> Result<(), String> {
        /// These turn their arguments into data, so no docs in them are this crate's.
        const QUOTING: [&str; 4] = ["quote", "quote_spanned", "parse_quote", "stringify"];
        let MacroName {
            name,
            is_definition,
        } = found;
        match self.form {
            Form::Expanded if is_definition => return Ok(()),
            // Only the compiler's own macros are left, such as `format_args!`, and they take expressions.
            Form::Expanded => inside.contents = Contents::Expression,
            Form::Written if QUOTING.iter().any(|quoting| name == quoting) => return Ok(()),
            Form::Written => {
                self.outline.macros.push(Macro {
                    name: name.to_string(),
                    is_definition,
                    offset: name.span().byte_range().start,
                    inside: group.span().byte_range(),
                });
                inside.contents = Contents::Unknown;
                inside.is_in_macro = true;
            }
        }
        self.walk(group.stream(), inside)
    }
}

/// The item that starts with `rest`, after its attributes and the token `before` them.
fn recognise(
    before: Option<&TokenTree>,
    attributes: &Attributes,
    rest: &[TokenTree],
    inside: Inside,
) -> Option<Header> {
    // No item follows one of these marks, but a generic parameter may look like a constant.
    let is_in_list = is_any_punct(before, &['<', ',']);
    let is_no_item = match inside.contents {
        Contents::Members => return header::member(rest),
        Contents::Unknown => false,
        _ if is_in_list => return None,
        Contents::Items => header::is_macro_call(rest),
        Contents::FunctionBody | Contents::Expression => header::is_statement(rest),
    };
    let known = header::item(rest);
    if known.is_none() && attributes.has_docs() && !is_no_item {
        return Some(Header::unknown());
    }
    known
}

/// Whether the braces at `at` stand between angle brackets, as in `Trait<{ 1 }>` or `<const N: u8 = { 1 }>`.
fn is_const_argument(tokens: &[TokenTree], at: usize) -> bool {
    is_any_punct(tokens[..at].last(), &['<', ',', '='])
        && is_any_punct(tokens.get(at + 1), &['>', ','])
}

/// The macro that a group after these tokens belongs to, if any.
fn macro_before(before: &[TokenTree]) -> Option<MacroName<'_>> {
    /// A `!` after one of these is a negation, or the type that has no values.
    const KEYWORDS: [&str; 12] = [
        "if", "while", "return", "match", "in", "else", "break", "for", "impl", "mut", "const",
        "as",
    ];
    match before {
        [.., rules, bang, TokenTree::Ident(name)]
            if is_word(Some(rules), "macro_rules") && is_punct(Some(bang), '!') =>
        {
            Some(MacroName {
                name,
                is_definition: true,
            })
        }
        [.., keyword, TokenTree::Ident(name)]
        | [.., keyword, TokenTree::Ident(name), TokenTree::Group(_)]
            if is_word(Some(keyword), "macro") =>
        {
            Some(MacroName {
                name,
                is_definition: true,
            })
        }
        [earlier @ .., word @ TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => {
            let is_lifetime = is_punct(earlier.last(), '\'');
            if is_lifetime || is_any_word(Some(word), &KEYWORDS) {
                return None;
            }
            Some(MacroName {
                name,
                is_definition: false,
            })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
