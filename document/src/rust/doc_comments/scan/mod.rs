//! Finds the doc attributes in Rust source, and the items that they are on.
//!
//! It works on tokens, not a syntax tree, because expanded code holds syntax that only rustc reads.
//! Docs are kept unless they are seen to be on something that rustdoc does not test: a statement,
//! an expression, a parameter or a macro's call. So unknown syntax costs an item only its name.

use std::{borrow::Cow, ops::Range};

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::{
    attributes::{Attributes, Written},
    header::{self, Body, Header},
};
use crate::rust::syntax::tokens::{is_punct, is_word};

#[derive(Debug, Default)]
pub(super) struct Item {
    /// Empty for the root, and for what has no name.
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) attributes: Attributes,
}

/// A macro's call or definition.
#[derive(Debug)]
pub(super) struct Macro {
    pub(super) name: String,
    pub(super) is_definition: bool,
    pub(super) offset: usize,
    /// Its arguments, or its rules.
    pub(super) inside: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Scan {
    /// The first is the file itself. Parents come before their children.
    pub(super) items: Vec<Item>,
    /// Empty for expanded code.
    pub(super) macros: Vec<Macro>,
}

impl Scan {
    /// An item and those around it, from the root down.
    pub(super) fn lineage(&self, index: usize) -> Vec<&Item> {
        let mut lineage: Vec<_> = std::iter::successors(Some(&self.items[index]), |item| {
            Some(&self.items[item.parent?])
        })
        .collect();
        lineage.reverse();
        lineage
    }

    pub(super) fn path(&self, index: usize) -> Vec<&str> {
        self.lineage(index)
            .into_iter()
            .map(|item| item.name.as_str())
            .filter(|name| !name.is_empty())
            .collect()
    }
}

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
    owner: usize,
    contents: Contents,
    is_in_macro: bool,
    depth: usize,
}

/// An item whose end has not been reached.
#[derive(Clone, Copy)]
struct Open {
    index: usize,
    body: Body,
}

struct Scanner<'s> {
    source: &'s str,
    form: Form,
    scan: Scan,
}

pub(super) fn scan(source: &str, form: Form) -> Result<Scan, String> {
    let source = without_shebang(source);
    let scan = Scan {
        items: vec![Item::default()],
        macros: Vec::new(),
    };
    let mut scanner = Scanner {
        source: &source,
        form,
        scan,
    };
    let root = Inside {
        owner: 0,
        contents: Contents::Items,
        is_in_macro: false,
        depth: 0,
    };
    let scanned = match source.parse::<TokenStream>() {
        Ok(stream) => scanner.walk(stream, root),
        Err(error) => Err(format!("line {} is not Rust", error.span().start().line)),
    };
    proc_macro2::extra::invalidate_current_thread_spans();
    scanned.map(|()| scanner.scan)
}

/// A script's first line is not Rust. It is blanked, so that offsets stay the same.
fn without_shebang(source: &str) -> Cow<'_, str> {
    let is_script = source
        .strip_prefix("#!")
        .is_some_and(|rest| !rest.trim_start().starts_with('['));
    if !is_script {
        return source.into();
    }
    let end = source.find('\n').unwrap_or(source.len());
    (" ".repeat(end) + &source[end..]).into()
}

impl Scanner<'_> {
    fn walk(&mut self, stream: TokenStream, inside: Inside) -> Result<(), String> {
        if inside.depth > 16 * crate::input_limits::NESTING {
            return Err("its brackets nest too deeply".into());
        }
        let tokens: Vec<_> = stream.into_iter().collect();
        let is_among_members = inside.contents == Contents::Members;
        let (mut at, mut open, mut is_start) = (0, None, true);
        while at < tokens.len() {
            let (attributes, next) = self.attributes(&tokens, at, inside);
            if is_start || next > at {
                let before = tokens[..at].last();
                if let Some(Header { name, body }) =
                    recognise(before, &attributes, &tokens[next..], inside)
                {
                    open = Some(Open {
                        index: self.scan.items.len(),
                        body,
                    });
                    self.scan.items.push(Item {
                        name,
                        parent: Some(inside.owner),
                        attributes,
                    });
                }
            }
            (at, is_start) = (next, false);
            let token = tokens.get(at);
            if let Some(TokenTree::Group(group)) = token {
                open = self.group(group, &tokens, at, open, inside)?;
                is_start = group.delimiter() == Delimiter::Brace && !is_among_members;
            } else if is_punct(token, ';') || is_punct(token, ',') && is_among_members {
                (open, is_start) = (None, true);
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
            let brackets = at + 1 + usize::from(is_inner);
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
            let attribute: Vec<_> = group.stream().into_iter().collect();
            if !is_inner {
                outer.add(&attribute, &written, &[]);
            } else if inside.contents != Contents::Expression {
                self.scan.items[inside.owner]
                    .attributes
                    .add(&attribute, &written, &[]);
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
        if let Some((name, is_definition)) = macro_before(&tokens[..at]) {
            self.macro_group(name, is_definition, group, deeper)?;
            let is_over = is_braced && (is_definition || around.contents == Contents::Unknown);
            return Ok(if is_over { None } else { open });
        }

        let body = open.map_or(Body::Absent, |open| open.body);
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
        let owner = open.map_or(around.owner, |open| open.index);
        self.walk(
            group.stream(),
            Inside {
                owner,
                contents,
                ..deeper
            },
        )?;

        if is_body && around.contents == Contents::Members {
            // Only a discriminant can follow a variant's fields.
            Ok(Some(Open {
                index: owner,
                body: Body::Absent,
            }))
        } else if is_braced && (is_body || around.contents == Contents::Unknown) {
            Ok(None)
        } else {
            Ok(open)
        }
    }

    fn macro_group(
        &mut self,
        name: &Ident,
        is_definition: bool,
        group: &Group,
        inside: Inside,
    ) -> Result<(), String> {
        /// These turn their arguments into data, so no docs in them are this crate's.
        const QUOTING: [&str; 4] = ["quote", "quote_spanned", "parse_quote", "stringify"];
        match self.form {
            Form::Expanded if is_definition => Ok(()),
            // Only the compiler's own macros are left, such as `format_args!`, and they take expressions.
            Form::Expanded => self.walk(
                group.stream(),
                Inside {
                    contents: Contents::Expression,
                    ..inside
                },
            ),
            Form::Written if QUOTING.iter().any(|quoting| name == quoting) => Ok(()),
            Form::Written => {
                self.scan.macros.push(Macro {
                    name: name.to_string(),
                    is_definition,
                    offset: name.span().byte_range().start,
                    inside: group.span().byte_range(),
                });
                self.walk(
                    group.stream(),
                    Inside {
                        contents: Contents::Unknown,
                        is_in_macro: true,
                        ..inside
                    },
                )
            }
        }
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
    let is_in_list = is_punct(before, '<') || is_punct(before, ',');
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
    let (before, after) = (tokens[..at].last(), tokens.get(at + 1));
    ['<', ',', '=']
        .into_iter()
        .any(|mark| is_punct(before, mark))
        && ['>', ','].into_iter().any(|mark| is_punct(after, mark))
}

/// If a group after these tokens is a macro's: its name, and whether this is its definition.
fn macro_before(before: &[TokenTree]) -> Option<(&Ident, bool)> {
    /// A `!` after one of these is a negation, or the type that has no values.
    const KEYWORDS: [&str; 12] = [
        "if", "while", "return", "match", "in", "else", "break", "for", "impl", "mut", "const",
        "as",
    ];
    match before {
        [.., rules, bang, TokenTree::Ident(name)]
            if is_word(Some(rules), "macro_rules") && is_punct(Some(bang), '!') =>
        {
            Some((name, true))
        }
        [.., keyword, TokenTree::Ident(name)]
        | [.., keyword, TokenTree::Ident(name), TokenTree::Group(_)]
            if is_word(Some(keyword), "macro") =>
        {
            Some((name, true))
        }
        [earlier @ .., TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => {
            let is_lifetime = is_punct(earlier.last(), '\'');
            let is_keyword = KEYWORDS.iter().any(|keyword| name == keyword);
            (!is_lifetime && !is_keyword).then_some((name, false))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
