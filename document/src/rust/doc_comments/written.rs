//! The docs of one file as it is written, where there is no expansion to read them from.

use std::{collections::HashSet, sync::Arc};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use super::{
    ItemDocs,
    attributes::{Fragment, Style, TokenText, has_fence},
    evaluate::{self, Surroundings},
    join::join,
    locate::Source,
    may_hold_code,
    scan::{self, Form},
};
use crate::text::{MappedText, Position, Problem, SourceFile};

fn read(file: &Arc<SourceFile>) -> Result<Source, Vec<Problem>> {
    let text = MappedText::of_file(file);
    match scan::scan(text.as_str(), Form::Written) {
        Ok(scan) => Ok(Source {
            file: file.clone(),
            text,
            scan,
        }),
        Err(why) => {
            let message = format!("cannot read this file: {why}");
            Err(vec![Problem::error(file.at(0).location(0), message)])
        }
    }
}

/// The docs of a file that is not part of a library. It is an error if some cannot be worked out.
pub fn of_file(
    file: &Arc<SourceFile>,
    surroundings: &dyn Surroundings,
) -> Result<Vec<ItemDocs>, Vec<Problem>> {
    let source = read(file)?;
    let passes_code = passes_code_to_own_macro(&source);
    let mut reader = Reader {
        source: &source,
        surroundings,
        passes_code,
        mistakes: Vec::new(),
    };
    let mut found = Vec::new();
    for (index, item) in source.scan.items.iter().enumerate() {
        let attributes = &item.attributes;
        if may_hold_code(&attributes.fragments) || !attributes.computed.is_empty() {
            found.push(reader.item(index));
        }
    }
    if reader.mistakes.is_empty() {
        Ok(found)
    } else {
        Err(reader.mistakes)
    }
}

struct Reader<'a> {
    source: &'a Source,
    surroundings: &'a dyn Surroundings,
    /// Whether any `$argument` in a doc attribute may stand for a block.
    passes_code: bool,
    mistakes: Vec<Problem>,
}

/// The text of one comment or attribute.
struct Part {
    offset: usize,
    style: Style,
    text: MappedText,
}

impl Reader<'_> {
    fn position(&self, offset: usize) -> Position {
        self.source
            .text
            .position(offset)
            .unwrap_or_else(|| self.source.file.at(0))
    }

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
            let holds = match condition.parse() {
                Ok(predicate) => self
                    .surroundings
                    .holds(&as_rustdoc_reads(predicate).to_string()),
                Err(_) => None,
            };
            if holds.is_none() {
                self.mistake(
                    offset,
                    &format!("the condition `{condition}` cannot be read"),
                );
            }
            if holds != Some(true) {
                return false;
            }
        }
        true
    }

    fn item(&mut self, index: usize) -> ItemDocs {
        let source = self.source;
        let attributes = &source.scan.items[index].attributes;
        let (mut parts, mut incomplete) = (Vec::new(), None);
        for fragment in &attributes.fragments {
            let offset = fragment.range.start;
            if self.is_on(&fragment.conditions, offset) {
                parts.push(Part {
                    offset,
                    style: fragment.style,
                    text: source.mapped(fragment),
                });
            }
        }
        for computed in &attributes.computed {
            let offset = computed.range.start;
            if !self.is_on(&computed.conditions, offset) {
                continue;
            }
            let expression = &source.text.as_str()[computed.range.clone()];
            match evaluate::value(expression, &self.position(offset), self.surroundings) {
                Ok(value) => {
                    if value.lacks_argument {
                        incomplete.get_or_insert(offset);
                    }
                    parts.push(Part {
                        offset,
                        style: Style::Attribute,
                        text: value.text,
                    });
                }
                Err(why) => self.mistake(offset, &why),
            }
        }
        parts.sort_by_key(|part| part.offset);
        let start = parts.first().map_or(0, |part| part.offset);
        let text = join(
            parts
                .into_iter()
                .map(|part| (part.style, part.text))
                .collect(),
        );
        if let Some(offset) = incomplete
            && (self.passes_code || has_fence(text.as_str()))
        {
            self.mistake(offset, "a macro's caller supplies a part of them");
        }

        let mut docs = ItemDocs::new(&source.scan, index, text, source.file.path.clone());
        for item in source.scan.lineage(index) {
            for options in &item.attributes.test_options {
                if self.is_on(&options.conditions, start) {
                    docs.add_options(options);
                }
            }
        }
        docs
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
    for item in &source.scan.items {
        for fragment in &item.attributes.fragments {
            without_docs[fragment.range.clone()].fill(b' ');
        }
        for computed in &item.attributes.computed {
            without_docs[computed.range.clone()].fill(b' ');
        }
    }
    let (definitions, calls): (Vec<_>, Vec<_>) =
        source.scan.macros.iter().partition(|own| own.is_definition);
    let defined: HashSet<_> = definitions
        .iter()
        .map(|definition| &definition.name)
        .collect();
    calls
        .iter()
        .filter(|call| defined.contains(&call.name))
        .any(|call| {
            let arguments = String::from_utf8_lossy(&without_docs[call.inside.clone()]);
            has_fence(&arguments) || arguments.contains("include_str")
        })
}

/// The texts in which a file's fences can be edited: its docs that are written out, outside macros.
///
/// `cfg_attr`s that stand side by side are alternatives, such as two ways to open one fence. Those
/// with the first one's condition are read with the docs around them, and each other one by itself.
pub fn editable_texts(file: &Arc<SourceFile>) -> Result<Vec<MappedText>, Vec<Problem>> {
    let source = read(file)?;
    let part = |fragment: &Fragment| (fragment.style, source.mapped(fragment));
    let mut texts = Vec::new();
    for item in source
        .scan
        .items
        .iter()
        .filter(|item| may_hold_code(&item.attributes.fragments))
    {
        let (mut together, mut chosen) = (Vec::new(), None);
        for fragment in item
            .attributes
            .fragments
            .iter()
            .filter(|fragment| !fragment.is_in_macro)
        {
            if fragment.conditions.is_empty() {
                chosen = None;
                together.push(part(fragment));
            } else if *chosen.get_or_insert(&fragment.conditions) == &fragment.conditions {
                together.push(part(fragment));
            } else {
                texts.push(join(vec![part(fragment)]));
            }
        }
        texts.push(join(together));
    }
    Ok(texts)
}
