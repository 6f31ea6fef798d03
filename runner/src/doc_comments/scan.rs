//! Finds the doc attributes in Rust source, and the items that they are on.
//!
//! It works on tokens, not a syntax tree, because expanded code holds syntax that only rustc reads.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::header::header;
use crate::shape::tokens::{is_punct, is_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Line,
    Block,
    /// `#[doc = ".."]`
    Attribute,
}

/// One comment or attribute.
#[derive(Debug)]
pub(super) struct Fragment {
    pub(super) text: String,
    pub(super) style: Style,
    /// Where the text is written, with a string's quotes and escapes.
    pub(super) range: Range<usize>,
}

impl Fragment {
    pub(super) fn has_fence(&self) -> bool {
        self.text.contains("```") || self.text.contains("~~~")
    }
}

#[derive(Debug, Default)]
pub(super) struct Item {
    /// Empty for the root, and for what has no name.
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) fragments: Vec<Fragment>,
    /// From `#[doc(test(attr(..)))]`.
    pub(super) test_attributes: Vec<String>,
    pub(super) no_crate_inject: bool,
    /// The predicates of its `#[cfg]`s.
    pub(super) conditions: Vec<String>,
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
    pub(super) macros: Vec<Macro>,
}

impl Scan {
    /// An item and those around it, from the root down.
    pub(super) fn lineage(&self, index: usize) -> Vec<&Item> {
        let mut lineage: Vec<_> =
            std::iter::successors(Some(&self.items[index]), |item| Some(&self.items[item.parent?])).collect();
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

/// What the tokens inside some brackets are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    /// Items, or statements among which only items can have docs.
    Code,
    /// Fields or variants.
    Members,
    /// A macro's tokens, in which any doc attribute may end up on an item.
    Macro,
}

struct Scanner<'s> {
    source: &'s str,
    enters_macros: bool,
    scan: Scan,
}

/// With `enters_macros`, it also finds what is inside macros and `cfg_attr`.
pub(super) fn scan(source: &str, enters_macros: bool) -> Result<Scan, String> {
    let stream = source
        .parse::<TokenStream>()
        .map_err(|error| format!("line {} is not Rust", error.span().start().line));
    let mut scanner =
        Scanner { source, enters_macros, scan: Scan { items: vec![Item::default()], macros: Vec::new() } };
    let scanned = stream.and_then(|stream| scanner.walk(stream, 0, Contents::Code, 0));
    proc_macro2::extra::invalidate_current_thread_spans();
    scanned.map(|()| scanner.scan)
}

impl Scanner<'_> {
    fn walk(
        &mut self,
        stream: TokenStream,
        parent: usize,
        contents: Contents,
        depth: usize,
    ) -> Result<(), String> {
        if depth > 16 * crate::input_limits::NESTING {
            return Err("its brackets nest too deeply".into());
        }
        let tokens: Vec<_> = stream.into_iter().collect();
        let (mut pending, mut current) = (Item::default(), None::<(usize, Contents)>);
        let (mut at, mut is_start) = (0, true);
        while let Some(token) = tokens.get(at) {
            let is_inner = is_punct(tokens.get(at + 1), '!');
            if is_punct(Some(token), '#')
                && let Some(TokenTree::Group(attribute)) = tokens.get(at + 1 + usize::from(is_inner))
            {
                let mut owner =
                    std::mem::take(if is_inner { &mut self.scan.items[parent] } else { &mut pending });
                self.attribute(token, attribute.stream(), &mut owner);
                *if is_inner { &mut self.scan.items[parent] } else { &mut pending } = owner;
                at += 2 + usize::from(is_inner);
                is_start = true;
                continue;
            }
            if std::mem::take(&mut is_start) {
                let header = header(&tokens[at..], contents);
                let own = std::mem::take(&mut pending);
                if header.is_some() || contents == Contents::Macro && !own.fragments.is_empty() {
                    let (name, inside) = header.unwrap_or((String::new(), contents));
                    current = Some((
                        self.scan.items.len(),
                        if contents == Contents::Macro { contents } else { inside },
                    ));
                    self.scan.items.push(Item { name, parent: Some(parent), ..own });
                }
            }
            match token {
                TokenTree::Group(group) => {
                    let is_braced = group.delimiter() == Delimiter::Brace;
                    if self.is_macro(&tokens[..at], group, contents) {
                        if self.enters_macros {
                            self.walk(group.stream(), parent, Contents::Macro, depth + 1)?;
                        }
                    } else {
                        let other = if contents == Contents::Macro { contents } else { Contents::Code };
                        let body = current.filter(|&(_, inside)| {
                            is_braced
                                || inside == Contents::Members
                                    && group.delimiter() == Delimiter::Parenthesis
                                    && !is_word(tokens.get(at.wrapping_sub(1)), "pub")
                        });
                        let (owner, inside) =
                            body.unwrap_or((current.map_or(parent, |(item, _)| item), other));
                        self.walk(group.stream(), owner, inside, depth + 1)?;
                    }
                    if is_braced {
                        (current, is_start) = (None, contents != Contents::Members);
                    }
                }
                TokenTree::Punct(mark)
                    if mark.as_char() == ';' || mark.as_char() == ',' && contents == Contents::Members =>
                {
                    (current, is_start) = (None, true);
                }
                _ => {}
            }
            at += 1;
        }
        Ok(())
    }

    /// Whether a group is a macro's, given the tokens before it. If so, the macro is noted.
    fn is_macro(&mut self, before: &[TokenTree], group: &Group, contents: Contents) -> bool {
        const KEYWORDS: [&str; 7] = ["if", "while", "return", "match", "in", "else", "break"];
        let (name, is_definition) = match before {
            [.., rules, bang, TokenTree::Ident(name)]
                if is_word(Some(rules), "macro_rules") && is_punct(Some(bang), '!') =>
            {
                (name, true)
            }
            [.., TokenTree::Ident(name), bang]
                if is_punct(Some(bang), '!') && !KEYWORDS.iter().any(|word| name == word) =>
            {
                (name, false)
            }
            _ => return false,
        };
        if self.enters_macros && (is_definition || contents != Contents::Members) {
            let (offset, inside) = (name.span().byte_range().start, group.span().byte_range());
            self.scan.macros.push(Macro { name: name.to_string(), is_definition, offset, inside });
        }
        true
    }

    fn attribute(&self, hash: &TokenTree, stream: TokenStream, item: &mut Item) {
        let tokens: Vec<_> = stream.into_iter().collect();
        match &tokens[..] {
            [name, _, TokenTree::Literal(literal)] if is_word(Some(name), "doc") => {
                let written = hash.span().byte_range();
                let comment = |style, end| {
                    let range = written.start + "///".len()..end;
                    Some(Fragment { text: self.source.get(range.clone())?.to_owned(), style, range })
                };
                item.fragments.extend(
                    match (self.source.as_bytes().get(written.start..written.start + 2), literal) {
                        (Some(b"//"), _) => comment(Style::Line, written.end),
                        (Some(b"/*"), _) => comment(Style::Block, written.end - "*/".len()),
                        _ => match syn::Lit::new(literal.clone()) {
                            syn::Lit::Str(text) => Some(Fragment {
                                text: text.value(),
                                style: Style::Attribute,
                                range: literal.span().byte_range(),
                            }),
                            _ => None,
                        },
                    },
                );
            }
            [name, TokenTree::Group(list)] if is_word(Some(name), "cfg") => {
                item.conditions.push(list.stream().to_string());
            }
            [name, TokenTree::Group(list)] if is_word(Some(name), "cfg_attr") && self.enters_macros => {
                for inner in entries(list).into_iter().skip(1) {
                    self.attribute(hash, inner.into_iter().collect(), item);
                }
            }
            [name, TokenTree::Group(list)] if is_word(Some(name), "doc") => {
                for option in lists_named("test", entries(list)) {
                    item.no_crate_inject |= is_word(option.first(), "no_crate_inject");
                    let attributes = lists_named("attr", vec![option]);
                    item.test_attributes.extend(attributes.map(|tokens| {
                        tokens.into_iter().collect::<TokenStream>().to_string().replace(" (", "(")
                    }));
                }
            }
            _ => {}
        }
    }
}

/// What lies between the commas of a group.
fn entries(group: &Group) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<_> = group.stream().into_iter().collect();
    tokens
        .split(|token| is_punct(Some(token), ','))
        .filter(|entry| !entry.is_empty())
        .map(<[_]>::to_vec)
        .collect()
}

/// The entries of each `name(..)` among these.
fn lists_named(name: &str, among: Vec<Vec<TokenTree>>) -> impl Iterator<Item = Vec<TokenTree>> {
    among.into_iter().flat_map(move |entry| match &entry[..] {
        [word, TokenTree::Group(list)] if is_word(Some(word), name) => entries(list),
        _ => Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docs_are_found_on_every_kind_of_item_and_nowhere_else() {
        let source = r#"
            //! root
            /// m
            pub(crate) mod m {
                //! more
                /** e */ enum E<A, B> { /** v */ V(/** t */ u8), W { /** f */ pub f: Map<A, B> } }
                impl<F: Fn() -> u8> Trait<F> for a::S<F> where F: Copy {
                    #[doc = "g"] pub const unsafe extern "C" fn g() { /** no */ let x = 1; /** h */ struct H; }
                }
                /** r */ macro_rules! r { () => { /** no */ fn n() {} } }
                unsafe extern "C" { /** x */ safe fn x(); }
            }"#;
        let scan = scan(source, false).unwrap();
        let documented = (0..scan.items.len()).filter(|&at| !scan.items[at].fragments.is_empty());
        let texts = |at: usize| {
            scan.items[at].fragments.iter().map(|fragment| fragment.text.trim()).collect::<Vec<_>>().join("+")
        };
        let found: Vec<_> =
            documented.map(|at| format!("{}={}", scan.path(at).join("::"), texts(at))).collect();
        assert_eq!(
            found,
            [
                "=root",
                "m=m+more",
                "m::E=e",
                "m::E::V=v",
                "m::E::V::u8=t",
                "m::E::W::f=f",
                "m::S::g=g",
                "m::S::g::H=h",
                "m::r=r",
                "m::x=x"
            ]
        );
    }
}
