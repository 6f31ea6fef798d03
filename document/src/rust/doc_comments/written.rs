//! The docs of one file as it is written, where there is no expansion to read them from.
//! [`of_file`] and [`editable_texts`] are the entry points.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use super::{
    ItemDocs,
    attributes::{Attributes, Style, TokenText, has_fence},
    evaluate::{self, Surroundings},
    join::{Part, join},
    outline::ItemId,
    scan::{Form, scan},
    source::Source,
};
use crate::text::{MappedText, Position, Problem, SourceFile};

/// The docs of a file that is not part of a library. It is an error if some cannot be worked out.
pub fn of_file(
    file: &Arc<SourceFile>,
    surroundings: &dyn Surroundings,
) -> Result<Vec<ItemDocs>, Vec<Problem>> {
    let source = read_source(file)?;
    let mut reader = Reader {
        source: &source,
        surroundings,
        passes_code: passes_code_to_own_macro(&source),
        mistakes: Vec::new(),
    };
    let mut found = Vec::new();
    for (id, item) in source.outline.items() {
        if item.attributes.may_hold_code() || !item.attributes.computed.is_empty() {
            found.push(reader.read_item(id));
        }
    }
    if reader.mistakes.is_empty() {
        Ok(found)
    } else {
        Err(reader.mistakes)
    }
}

fn read_source(file: &Arc<SourceFile>) -> Result<Source, Vec<Problem>> {
    let text = MappedText::of_file(file);
    match scan(text.as_str(), Form::Written) {
        Ok(outline) => Ok(Source {
            file: file.clone(),
            text,
            outline,
        }),
        Err(why) => {
            let message = format!("cannot read this file: {why}");
            Err(vec![Problem::error(file.at(0).location(0), message)])
        }
    }
}

struct Reader<'a> {
    source: &'a Source,
    surroundings: &'a dyn Surroundings,
    /// Whether any `$argument` in a doc attribute may stand for a block.
    passes_code: bool,
    mistakes: Vec<Problem>,
}

/// The docs of an item that exist on the platform, written out or computed.
#[derive(Default)]
struct Parts {
    /// Each part by its offset in the source, which gives their order.
    by_offset: BTreeMap<usize, Part>,
    /// The offset of the first that lacks what a macro's caller supplies.
    first_incomplete: Option<usize>,
}

impl Reader<'_> {
    fn position(&self, offset: usize) -> Position {
        self.source
            .text
            .position(offset)
            .unwrap_or_else(|| self.source.file.at(0))
    }

    /// Reports that the docs at `offset` cannot be worked out.
    fn mistake(&mut self, offset: usize, why: &str) {
        let message = format!(
            "cannot work out these docs, so their blocks would go unchecked: {why}\n\
             outside a library, write the text out, or include a visible file with `include_str!`"
        );
        self.mistakes.push(Problem::error(
            self.position(offset).rest_of_line(),
            message,
        ));
    }

    /// Whether all these predicates are true, for the docs at `offset`.
    fn is_on(&mut self, conditions: &[TokenText], offset: usize) -> bool {
        for condition in conditions {
            match self.holds(condition) {
                Some(true) => {}
                Some(false) => return false,
                None => {
                    self.mistake(
                        offset,
                        &format!("the condition `{condition}` cannot be read"),
                    );
                    return false;
                }
            }
        }
        true
    }

    fn holds(&self, condition: &str) -> Option<bool> {
        let predicate = as_rustdoc_reads(condition.parse().ok()?);
        self.surroundings.holds(&predicate.to_string())
    }

    fn read_item(&mut self, id: ItemId) -> ItemDocs {
        let source = self.source;
        let parts = self.read_parts(&source.outline[id].attributes);
        let start = parts.by_offset.keys().next().copied().unwrap_or(0);
        let text = join(parts.by_offset.into_values().collect());
        // What a caller supplies does no harm if it is surely only prose.
        if let Some(offset) = parts.first_incomplete
            && (self.passes_code || has_fence(text.as_str()))
        {
            self.mistake(offset, "a macro's caller supplies a part of them");
        }

        let mut docs = ItemDocs::new(&source.outline.path(id), text, source.file.path.clone());
        for around in source.outline.lineage(id) {
            for options in &around.attributes.test_options {
                if self.is_on(&options.conditions, start) {
                    docs.add_options(options);
                }
            }
        }
        docs
    }

    fn read_parts(&mut self, attributes: &Attributes) -> Parts {
        let mut parts = Parts::default();
        for fragment in &attributes.fragments {
            let offset = fragment.range.start;
            if self.is_on(&fragment.conditions, offset) {
                let part = Part {
                    style: fragment.style,
                    text: self.source.mapped(fragment),
                };
                parts.by_offset.insert(offset, part);
            }
        }
        for computed in &attributes.computed {
            let offset = computed.range.start;
            if !self.is_on(&computed.conditions, offset) {
                continue;
            }
            let expression = &self.source.text.as_str()[computed.range.clone()];
            match evaluate::value(expression, &self.position(offset), self.surroundings) {
                Ok(value) => {
                    if value.lacks_argument {
                        parts.first_incomplete.get_or_insert(offset);
                    }
                    let part = Part {
                        style: Style::Attribute,
                        text: value.text,
                    };
                    parts.by_offset.insert(offset, part);
                }
                Err(why) => self.mistake(offset, &why),
            }
        }
        parts
    }
}

/// A predicate with `doc` and `doctest` made true, as they are while rustdoc collects doctests.
fn as_rustdoc_reads(predicate: TokenStream) -> TokenStream {
    let mut changed = TokenStream::new();
    for token in predicate {
        match token {
            TokenTree::Ident(name) if name == "doc" || name == "doctest" => {
                changed.extend(quote!(all()));
            }
            TokenTree::Group(list) => {
                let list = Group::new(list.delimiter(), as_rustdoc_reads(list.stream()));
                changed.extend([TokenTree::Group(list)]);
            }
            other => changed.extend([other]),
        }
    }
    changed
}

/// Whether the file gives one of its own macros a fence or an included file, other than in docs.
/// Docs in a call are read where they stand, but a plain argument only becomes docs by expansion.
fn passes_code_to_own_macro(source: &Source) -> bool {
    let mut without_docs = source.text.as_str().as_bytes().to_vec();
    for (_, item) in source.outline.items() {
        for fragment in &item.attributes.fragments {
            without_docs[fragment.range.clone()].fill(b' ');
        }
        for computed in &item.attributes.computed {
            without_docs[computed.range.clone()].fill(b' ');
        }
    }
    let mut defined = HashSet::new();
    for found in &source.outline.macros {
        if found.is_definition {
            defined.insert(&found.name);
        }
    }
    for found in &source.outline.macros {
        if !found.is_definition && defined.contains(&found.name) {
            let arguments = String::from_utf8_lossy(&without_docs[found.inside.clone()]);
            if has_fence(&arguments) || arguments.contains("include_str") {
                return true;
            }
        }
    }
    false
}

/// The texts in which a file's fences can be edited: its docs that are written out, outside macros.
///
/// `cfg_attr`s that stand side by side are alternatives, such as two ways to open one fence. Those
/// with the first one's condition are read with the docs around them, and each other one by itself.
pub fn editable_texts(file: &Arc<SourceFile>) -> Result<Vec<MappedText>, Vec<Problem>> {
    let source = read_source(file)?;
    let mut texts = Vec::new();
    for (_, item) in source.outline.items() {
        if !item.attributes.may_hold_code() {
            continue;
        }
        let mut together = Vec::new();
        let mut chosen_conditions = None;
        for fragment in &item.attributes.fragments {
            if fragment.is_in_macro {
                continue;
            }
            let part = Part {
                style: fragment.style,
                text: source.mapped(fragment),
            };
            if fragment.conditions.is_empty() {
                chosen_conditions = None;
                together.push(part);
            } else if chosen_conditions.is_none() || chosen_conditions == Some(&fragment.conditions)
            {
                chosen_conditions = Some(&fragment.conditions);
                together.push(part);
            } else {
                texts.push(join(vec![part]));
            }
        }
        texts.push(join(together));
    }
    Ok(texts)
}
