//! What an item's attributes say about its docs.

use std::ops::Range;

use proc_macro2::{Group, TokenStream, TokenTree};

use crate::rust::syntax::tokens::{is_punct, is_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Line,
    Block,
    /// `#[doc = ".."]`
    Attribute,
}

/// One comment or attribute whose text is written out.
#[derive(Debug)]
pub(super) struct Fragment {
    pub(super) text: String,
    pub(super) style: Style,
    /// Where the text is written, with a string's quotes and escapes.
    pub(super) range: Range<usize>,
    /// The predicates of the `cfg_attr`s around it.
    pub(super) conditions: Vec<TokenText>,
    /// Whether it stands in a macro's call or definition.
    pub(super) is_in_macro: bool,
}

/// Tokens, kept as text since they cannot leave their thread.
pub(super) type TokenText = String;

/// A `#[doc = ..]` whose value is not a literal.
#[derive(Debug)]
pub(super) struct Computed {
    /// Where the value is written.
    pub(super) range: Range<usize>,
    pub(super) conditions: Vec<TokenText>,
}

/// One `#[doc(test(..))]`.
#[derive(Debug, Default)]
pub(super) struct TestOptions {
    pub(super) attributes: Vec<String>,
    pub(super) no_crate_inject: bool,
    pub(super) conditions: Vec<TokenText>,
}

#[derive(Debug, Default)]
pub(super) struct Attributes {
    pub(super) fragments: Vec<Fragment>,
    pub(super) computed: Vec<Computed>,
    pub(super) test_options: Vec<TestOptions>,
    /// The predicates of its `#[cfg]`s.
    pub(super) conditions: Vec<TokenText>,
}

/// Where an attribute stands.
pub(super) struct Written<'a> {
    pub(super) source: &'a str,
    /// The range of its `#`. For a comment, that is the whole comment.
    pub(super) hash: Range<usize>,
    pub(super) is_in_macro: bool,
}

pub(super) fn has_fence(text: &str) -> bool {
    text.contains("```") || text.contains("~~~")
}

impl Attributes {
    pub(super) fn has_docs(&self) -> bool {
        !self.fragments.is_empty() || !self.computed.is_empty()
    }

    /// Adds the attribute that has these tokens between its brackets, under `cfg_attr`s with `conditions`.
    pub(super) fn add(
        &mut self,
        tokens: &[TokenTree],
        written: &Written,
        conditions: &[TokenText],
    ) {
        match tokens {
            [name, equals, value @ ..]
                if is_word(Some(name), "doc") && is_punct(Some(equals), '=') =>
            {
                self.add_text(value, written, conditions.to_vec());
            }
            [name, TokenTree::Group(list)] if is_word(Some(name), "doc") => {
                self.add_test_options(list, conditions.to_vec());
            }
            [name, TokenTree::Group(list)]
                if is_word(Some(name), "cfg") && conditions.is_empty() =>
            {
                self.conditions.push(list.stream().to_string());
            }
            [name, TokenTree::Group(list)] if is_word(Some(name), "cfg_attr") => {
                if let Some((predicate, attributes)) = entries(list).split_first() {
                    let conditions = [conditions, &[text_of(predicate)]].concat();
                    for attribute in attributes {
                        self.add(attribute, written, &conditions);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_text(&mut self, value: &[TokenTree], written: &Written, conditions: Vec<TokenText>) {
        let Written {
            source,
            hash,
            is_in_macro,
        } = written;
        let mut push = |text: String, style, range| {
            let conditions = conditions.clone();
            self.fragments.push(Fragment {
                text,
                style,
                range,
                conditions,
                is_in_macro: *is_in_macro,
            });
        };
        if source[hash.clone()].starts_with("//") {
            let range = hash.start + "///".len()..hash.end;
            push(source[range.clone()].to_owned(), Style::Line, range);
        } else if source[hash.clone()].starts_with("/*") {
            let range = hash.start + "/**".len()..hash.end - "*/".len();
            push(source[range.clone()].to_owned(), Style::Block, range);
        } else if let [TokenTree::Literal(literal)] = value {
            // rustc takes no other kind of literal for docs.
            if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                push(text.value(), Style::Attribute, literal.span().byte_range());
            }
        } else if let (Some(first), Some(last)) = (value.first(), value.last()) {
            let range = first.span().byte_range().start..last.span().byte_range().end;
            self.computed.push(Computed { range, conditions });
        }
    }

    fn add_test_options(&mut self, list: &Group, conditions: Vec<TokenText>) {
        let listed = entries_of_lists("test", &entries(list));
        if listed.is_empty() {
            return;
        }
        let mut options = TestOptions {
            conditions,
            ..TestOptions::default()
        };
        options.no_crate_inject = listed
            .iter()
            .any(|option| is_word(option.first(), "no_crate_inject"));
        for attribute in entries_of_lists("attr", &listed) {
            options
                .attributes
                .push(text_of(&attribute).replace(" (", "("));
        }
        self.test_options.push(options);
    }
}

pub(super) fn text_of(tokens: &[TokenTree]) -> TokenText {
    tokens.iter().cloned().collect::<TokenStream>().to_string()
}

/// What lies between the commas of a group.
pub(super) fn entries(group: &Group) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<_> = group.stream().into_iter().collect();
    tokens
        .split(|token| is_punct(Some(token), ','))
        .filter(|entry| !entry.is_empty())
        .map(<[_]>::to_vec)
        .collect()
}

/// The entries of each `name(..)` among these.
fn entries_of_lists(name: &str, among: &[Vec<TokenTree>]) -> Vec<Vec<TokenTree>> {
    let mut found = Vec::new();
    for entry in among {
        if let [word, TokenTree::Group(list)] = &entry[..]
            && is_word(Some(word), name)
        {
            found.extend(entries(list));
        }
    }
    found
}
