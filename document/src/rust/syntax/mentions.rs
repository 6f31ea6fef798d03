//! What a block's tokens mention, wherever they stand, macro calls included. [`survey`] finds out.
//!
//! It needs no syntax tree, so it also works on code that syn rejects.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};

use super::path_roots::{self, Imports};
use crate::rust::tokens::{is_any_word, is_group, is_punct, is_word, top_level};

/// Words that reach beyond a module, or reveal that the block is in one.
#[rustfmt::skip]
const NEED_OWN_CRATE: &[&str] = &[
    "no_mangle", "export_name", "link_section", "link_name", "global_allocator", "panic_handler",
    "macro_export", "global_asm", "naked_asm", "asm", "no_implicit_prelude", "crate_type", "crate_name",
    "no_std", "no_main", "no_core", "module_path", "type_name", "type_name_of_val", "current_exe",
    "Backtrace", "Location", "track_caller",
];
/// The same, for words that are also common names, and count only in an attribute.
const ATTRIBUTES_NEED_OWN_CRATE: [&str; 2] = ["link", "used"];

/// Built-in attributes that define nothing.
const PLAIN_ATTRIBUTES: [&str; 7] = [
    "allow",
    "warn",
    "deny",
    "doc",
    "must_use",
    "repr",
    "non_exhaustive",
];
/// Macros of the standard library that define nothing.
#[rustfmt::skip]
const PLAIN_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "print", "println", "eprintln", "format", "write", "writeln", "vec",
    "panic", "todo", "unimplemented", "unreachable", "matches", "dbg",
];

/// A string of this many bytes or more is not taken for a file's name.
const TOO_LONG_FOR_PATH: usize = 1024;

/// What some code mentions. Names are not resolved, so a mere namesake counts too.
#[derive(Debug, Default)]
pub struct Mentions {
    /// Something that would behave differently among other blocks.
    pub needs_own_crate: bool,
    /// `pub(crate)`, which at a crate's root means the same as private, and in a module does not.
    pub has_crate_visibility: bool,
    /// `crate::` or `super::`, which cannot see items inside a function.
    pub root_paths: bool,
    /// `include!` and the like, `#[path]`, or `mod name;`.
    pub reads_files: bool,
    /// `#![no_std]` or `#![no_main]`.
    pub is_freestanding: bool,
    /// An `impl`, which could sway inference in other blocks.
    pub implements: bool,
    /// A macro or attribute that is not built in, and so might do anything.
    pub calls_macros: bool,
    /// Something that depends on files which rustc does not list as read, such as `.incbin`.
    pub reads_unlisted: bool,
    /// `set_hook` or `take_hook`, either of which displaces the hook that reports a panic.
    pub sets_panic_hook: bool,
    /// A macro with `assert` in its name.
    pub asserts: bool,
    /// Where `#[test]` is.
    pub test: Option<usize>,
    /// How often the name `main` appears outside attributes.
    pub mains: usize,
    /// Whether one of those is neither a function's definition nor a member of something else.
    pub uses_main: bool,
    /// Whether such a use is a call.
    pub calls_main: bool,
    /// The first name of each path and import. The crates that the code names are among them.
    pub path_roots: BTreeSet<String>,
    /// The string literals that are short enough to name a file.
    pub strings: Vec<String>,
}

/// What one pass over some code's tokens finds.
#[derive(Default)]
pub(super) struct Survey {
    pub(super) mentions: Mentions,
    pub(super) token_count: usize,
    /// How deeply its brackets nest.
    pub(super) depth: usize,
}

/// What is around the tokens in one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// How many pairs of brackets.
    depth: usize,
    /// How many of those are the braces of a `mod`.
    modules: usize,
    within: Within,
    imports: Imports,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Code,
    Attribute,
    /// `pub(..)`
    Visibility,
}

/// It keeps its own stack, since the depth is not yet known to be sane.
pub(super) fn survey(stream: TokenStream) -> Survey {
    let mut survey = Survey::default();
    let mentions = &mut survey.mentions;
    let mut pending = vec![(stream, Level::default())];
    while let Some((stream, level)) = pending.pop() {
        let tokens = top_level(stream);
        survey.token_count += tokens.len();
        survey.depth = survey.depth.max(level.depth);
        for (index, token) in tokens.iter().enumerate() {
            let before = &tokens[..index];
            match token {
                TokenTree::Group(group) => {
                    if opens_attribute(before) {
                        mentions.note_attribute(group);
                    }
                    pending.push((group.stream(), level.inside(group, before)));
                }
                TokenTree::Literal(literal) => mentions.note_literal(literal),
                TokenTree::Ident(ident) => {
                    let word = ident.to_string();
                    let after = &tokens[index + 1..];
                    if word == "super" && leaves_modules(&tokens[index..], level.modules) {
                        mentions.needs_own_crate = true;
                    }
                    let word = word.trim_start_matches("r#");
                    if path_roots::is_root(level.imports, before, after) {
                        mentions.path_roots.insert(word.to_owned());
                    }
                    mentions.note_word(word, level.within, before, after);
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
    mentions.needs_own_crate |= mentions.reads_files;
    survey
}

impl Level {
    /// The level inside a group at this level, which follows the tokens `before`.
    fn inside(mut self, group: &Group, before: &[TokenTree]) -> Self {
        self.depth += 1;
        self.imports = self.imports.inside(group, before);
        match group.delimiter() {
            Delimiter::Bracket if opens_attribute(before) => self.within = Within::Attribute,
            Delimiter::Parenthesis if is_word(before.last(), "pub") => {
                self.within = Within::Visibility;
            }
            Delimiter::Brace if is_word(second_last(before), "mod") => self.modules += 1,
            _ => {}
        }
        self
    }
}

fn second_last(tokens: &[TokenTree]) -> Option<&TokenTree> {
    tokens.iter().nth_back(1)
}

/// Whether the tokens end with `#` or `#!`.
fn opens_attribute(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.last(), '#')
        || (is_punct(tokens.last(), '!') && is_punct(second_last(tokens), '#'))
}

/// Whether a path starts with more `super`s than the block has `modules` around it.
fn leaves_modules(path: &[TokenTree], modules: usize) -> bool {
    // Each `super::` is three tokens.
    (0..=modules).all(|step| is_word(path.get(3 * step), "super"))
}

/// Whether a macro is one of the standard library's that define nothing.
pub(super) fn is_plain_macro(call: &syn::Macro) -> bool {
    PLAIN_MACROS.iter().any(|name| call.path.is_ident(name))
}

/// Whether an attribute is a built-in one that defines nothing. Any other may be a macro.
pub(super) fn is_plain_attribute(attribute: &syn::Attribute) -> bool {
    PLAIN_ATTRIBUTES
        .iter()
        .any(|name| attribute.path().is_ident(name))
}

/// Whether this is the inside of `#[test]`, or of one such as `#[tokio::test]`.
fn is_test_attribute(attribute: &Group) -> bool {
    let path = attribute
        .stream()
        .into_iter()
        .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(Some(token), ':'));
    is_word(path.last().as_ref(), "test")
}

impl Mentions {
    fn note_attribute(&mut self, brackets: &Group) {
        let name = brackets.stream().into_iter().next();
        if !is_any_word(name.as_ref(), &PLAIN_ATTRIBUTES) {
            self.calls_macros = true;
        }
        if self.test.is_none() && is_test_attribute(brackets) {
            let hash = brackets.span().byte_range().start.saturating_sub(1);
            self.test = Some(hash);
        }
    }

    fn note_literal(&mut self, literal: &Literal) {
        if let syn::Lit::Str(string) = syn::Lit::new(literal.clone()) {
            let text = string.value();
            if !text.is_empty() && text.len() < TOO_LONG_FOR_PATH {
                self.strings.push(text);
            }
        }
    }

    /// Notes a word that stands between the tokens `before` and `after`.
    fn note_word(&mut self, word: &str, within: Within, before: &[TokenTree], after: &[TokenTree]) {
        let previous = before.last();
        let has_bang = is_punct(after.first(), '!');
        if has_bang {
            self.note_macro(word, previous, after.get(1));
        }
        let is_in_attribute = within == Within::Attribute;
        match word {
            "main" if !is_in_attribute => self.note_main(previous, after.first()),
            "crate" if within == Within::Visibility && after.is_empty() => {
                self.has_crate_visibility = true;
            }
            "crate" if !is_word(previous, "extern") => {
                self.root_paths = true;
                self.needs_own_crate = true;
            }
            "super" => self.root_paths = true,
            // An `extern` block declares symbols that another block might define.
            "extern" => self.needs_own_crate |= is_group(after.first()) || is_group(after.get(1)),
            "include_str" | "include_bytes" => self.reads_files = true,
            "include" => self.reads_files |= has_bang,
            "path" => self.reads_files |= is_in_attribute,
            "mod" if is_punct(after.get(1), ';') => {
                self.reads_files = true;
                self.reads_unlisted = true;
            }
            "file" => self.needs_own_crate |= has_bang,
            "set_hook" | "take_hook" => self.sets_panic_hook = true,
            "impl" => self.implements = true,
            "no_std" | "no_main" | "no_core" => self.is_freestanding |= is_in_attribute,
            _ => {}
        }
        if word.ends_with("asm") || word == "link" {
            self.reads_unlisted = true;
        }
        if NEED_OWN_CRATE.contains(&word)
            || (is_in_attribute && ATTRIBUTES_NEED_OWN_CRATE.contains(&word))
        {
            self.needs_own_crate = true;
        }
    }

    /// Notes a name that a `!` follows. It is no macro's if that is the start of `!=`.
    fn note_macro(
        &mut self,
        name: &str,
        previous: Option<&TokenTree>,
        after_bang: Option<&TokenTree>,
    ) {
        let is_macro = matches!(after_bang, Some(TokenTree::Group(_) | TokenTree::Ident(_)));
        // With a path before it, even a plain name may be any crate's macro.
        let is_plain = PLAIN_MACROS.contains(&name) && !is_punct(previous, ':');
        self.calls_macros |= is_macro && !is_plain;
        self.asserts |= name.contains("assert");
    }

    fn note_main(&mut self, previous: Option<&TokenTree>, next: Option<&TokenTree>) {
        self.mains += 1;
        let is_member = is_punct(previous, '.') || is_punct(previous, ':');
        if !is_word(previous, "fn") && !is_member {
            self.uses_main = true;
            self.calls_main |= is_group(next);
        }
    }
}
