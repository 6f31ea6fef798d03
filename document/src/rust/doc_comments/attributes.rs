//! What an item's attributes say about its docs. [`Attributes::add`] reads one.

use std::ops::Range;

use proc_macro2::{Group, TokenStream, TokenTree};

use crate::rust::tokens::{is_punct, is_word, range_of, top_level};

/// How a fragment is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// `/// ..` or `//! ..`
    Line,
    /// `/** .. */` or `/*! .. */`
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
    /// The entries of its `attr(..)`s.
    pub(super) attributes: Vec<String>,
    pub(super) no_crate_inject: bool,
    pub(super) conditions: Vec<TokenText>,
}

/// What the attributes of one item say, inner ones included.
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
    /// All of the text that is scanned.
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

    /// Whether the docs that are written out show any sign of a block. Most do not, and need no place.
    pub(super) fn may_hold_code(&self) -> bool {
        for fragment in &self.fragments {
            let text = &fragment.text;
            let may_be_indented = text.contains("    ") || text.contains('\t');
            if has_fence(text) || may_be_indented || text.contains("doctest:") {
                return true;
            }
        }
        false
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

    /// Adds a `#[doc = value]`, which is also what a doc comment is as tokens.
    fn add_text(&mut self, value: &[TokenTree], written: &Written, conditions: Vec<TokenText>) {
        let hash = &written.hash;
        let spelling = &written.source[hash.clone()];
        // A comment is taken from the source, since its tokens have only an escaped copy.
        let (style, range, text) = if spelling.starts_with("//") {
            let range = hash.start + "///".len()..hash.end;
            (Style::Line, range.clone(), written.source[range].to_owned())
        } else if spelling.starts_with("/*") {
            let range = hash.start + "/**".len()..hash.end - "*/".len();
            (
                Style::Block,
                range.clone(),
                written.source[range].to_owned(),
            )
        } else if let [TokenTree::Literal(literal)] = value {
            // rustc takes no other kind of literal for docs.
            let syn::Lit::Str(string) = syn::Lit::new(literal.clone()) else {
                return;
            };
            (
                Style::Attribute,
                literal.span().byte_range(),
                string.value(),
            )
        } else {
            if !value.is_empty() {
                let range = range_of(value);
                self.computed.push(Computed { range, conditions });
            }
            return;
        };
        self.fragments.push(Fragment {
            text,
            style,
            range,
            conditions,
            is_in_macro: written.is_in_macro,
        });
    }

    /// Adds the `test(..)` entries of a `#[doc(..)]`.
    fn add_test_options(&mut self, list: &Group, conditions: Vec<TokenText>) {
        let listed = entries_of_lists("test", &entries(list));
        if listed.is_empty() {
            return;
        }
        let mut attributes = Vec::new();
        for attribute in entries_of_lists("attr", &listed) {
            // Tokens are printed with spaces between them, which would show in messages.
            attributes.push(text_of(&attribute).replace(" (", "("));
        }
        let no_crate_inject = listed
            .iter()
            .any(|option| is_word(option.first(), "no_crate_inject"));
        self.test_options.push(TestOptions {
            attributes,
            no_crate_inject,
            conditions,
        });
    }
}

fn text_of(tokens: &[TokenTree]) -> TokenText {
    tokens.iter().cloned().collect::<TokenStream>().to_string()
}

/// What lies between the commas of a group.
pub(super) fn entries(group: &Group) -> Vec<Vec<TokenTree>> {
    let mut entries = Vec::new();
    for entry in top_level(group.stream()).split(|token| is_punct(Some(token), ',')) {
        if !entry.is_empty() {
            entries.push(entry.to_vec());
        }
    }
    entries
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
