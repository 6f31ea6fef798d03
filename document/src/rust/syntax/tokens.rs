//! What a block's tokens mention, wherever they stand, macro calls included.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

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

/// Built-in attributes and macros that define nothing.
pub(super) const PLAIN_ATTRIBUTES: [&str; 7] = [
    "allow",
    "warn",
    "deny",
    "doc",
    "must_use",
    "repr",
    "non_exhaustive",
];
#[rustfmt::skip]
const PLAIN_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "print", "println", "eprintln", "format", "write", "writeln", "vec",
    "panic", "todo", "unimplemented", "unreachable", "matches", "dbg",
];

#[derive(Debug, Default)]
pub struct Mentions {
    /// Something that would behave differently among other blocks.
    pub needs_own_crate: bool,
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
    pub sets_panic_hook: bool,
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

#[derive(Default)]
pub(super) struct Extent {
    pub(super) count: usize,
    pub(super) depth: usize,
}

pub fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub fn is_punct(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Code,
    Attribute,
    /// `pub(..)`
    Visibility,
}

/// It keeps its own stack, since the depth is not yet known to be sane.
pub(super) fn survey(stream: TokenStream) -> (Mentions, Extent) {
    let (mut mentions, mut extent) = (Mentions::default(), Extent::default());
    let mut pending = vec![(stream, 0, 0, Within::Code)];
    while let Some((stream, depth, modules, within)) = pending.pop() {
        let tokens: Vec<_> = stream.into_iter().collect();
        extent.count += tokens.len();
        extent.depth = extent.depth.max(depth);
        for (at, token) in tokens.iter().enumerate() {
            let before = |back| tokens.get(at.wrapping_sub(back));
            match token {
                TokenTree::Group(group) => {
                    let after_hash = is_punct(before(1), '#')
                        || is_punct(before(1), '!') && is_punct(before(2), '#');
                    let inner = match group.delimiter() {
                        Delimiter::Bracket if after_hash => Within::Attribute,
                        Delimiter::Parenthesis if is_word(before(1), "pub") => Within::Visibility,
                        _ => within,
                    };
                    let is_plain = |name: TokenTree| {
                        PLAIN_ATTRIBUTES
                            .iter()
                            .any(|plain| is_word(Some(&name), plain))
                    };
                    mentions.calls_macros |=
                        after_hash && !group.stream().into_iter().next().is_some_and(is_plain);
                    if after_hash && is_test_attribute(group) {
                        mentions
                            .test
                            .get_or_insert(group.span().byte_range().start.saturating_sub(1));
                    }
                    let is_module =
                        group.delimiter() == Delimiter::Brace && is_word(before(2), "mod");
                    pending.push((
                        group.stream(),
                        depth + 1,
                        modules + usize::from(is_module),
                        inner,
                    ));
                }
                TokenTree::Literal(literal) => {
                    if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                        mentions.strings.extend(
                            Some(text.value()).filter(|text| (1..1024).contains(&text.len())),
                        );
                    }
                }
                TokenTree::Ident(ident) => {
                    let word = ident.to_string();
                    if word == "super" {
                        let steps = tokens[at..]
                            .iter()
                            .step_by(3)
                            .take(modules + 1)
                            .take_while(|next| is_word(Some(next), "super"));
                        mentions.needs_own_crate |= steps.count() > modules;
                    }
                    if starts_path(&tokens[..at], &tokens[at + 1..]) {
                        mentions
                            .path_roots
                            .insert(word.trim_start_matches("r#").to_owned());
                    }
                    mentions.note(
                        word.trim_start_matches("r#"),
                        within,
                        before(1),
                        &tokens[at + 1..],
                    );
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
    mentions.needs_own_crate |= mentions.reads_files;
    (mentions, extent)
}

/// Whether the name between these tokens is the first of a path, or is imported by itself.
fn starts_path(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let continues_path = match before {
        [.., TokenTree::Ident(earlier), first, second]
            if is_punct(Some(first), ':') && is_punct(Some(second), ':') =>
        {
            !["use", "as", "impl", "dyn", "for", "in", "mut", "return"]
                .iter()
                .any(|keyword| earlier == keyword)
        }
        _ => false,
    };
    let leads_path = is_punct(after.first(), ':') && is_punct(after.get(1), ':');
    let is_imported = is_word(before.last(), "use")
        || is_word(before.last(), "crate")
        || is_word(after.first(), "as");
    !continues_path && (leads_path || is_imported)
}

/// Whether some run of tokens at any depth satisfies `matches`, which is given each start in turn.
pub(super) fn has_run(stream: TokenStream, matches: &impl Fn(&[TokenTree]) -> bool) -> bool {
    let tokens: Vec<_> = stream.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        if matches(&tokens[at..]) {
            return true;
        }
        if let TokenTree::Group(group) = token
            && has_run(group.stream(), matches)
        {
            return true;
        }
    }
    false
}

/// Whether a macro is one of the standard library's that define nothing.
pub(super) fn is_plain_macro(call: &syn::Macro) -> bool {
    PLAIN_MACROS.iter().any(|name| call.path.is_ident(name))
}

/// `#[test]`, or one such as `#[tokio::test]`.
fn is_test_attribute(attribute: &proc_macro2::Group) -> bool {
    let path = attribute
        .stream()
        .into_iter()
        .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(Some(token), ':'));
    is_word(path.last().as_ref(), "test")
}

impl Mentions {
    fn note(
        &mut self,
        word: &str,
        within: Within,
        before: Option<&TokenTree>,
        after: &[TokenTree],
    ) {
        let is_call = is_punct(after.first(), '!');
        let in_attribute = within == Within::Attribute;
        match word {
            "main" if !in_attribute => {
                self.mains += 1;
                let is_use =
                    !is_word(before, "fn") && !is_punct(before, '.') && !is_punct(before, ':');
                self.uses_main |= is_use;
                self.calls_main |= is_use && matches!(after.first(), Some(TokenTree::Group(_)));
            }
            // At a crate's root a private item is as visible as a `pub` one. In a module it is not.
            "crate" if within == Within::Visibility && after.is_empty() => {
                self.needs_own_crate = true;
            }
            "crate" if !is_word(before, "extern") => {
                (self.root_paths, self.needs_own_crate) = (true, true);
            }
            "super" => self.root_paths = true,
            // An `extern` block declares symbols that another block might define.
            "extern" => {
                self.needs_own_crate |= after
                    .iter()
                    .take(2)
                    .any(|token| matches!(token, TokenTree::Group(_)));
            }
            "include_str" | "include_bytes" => self.reads_files = true,
            "include" => self.reads_files |= is_call,
            "path" => self.reads_files |= in_attribute,
            "mod" => self.reads_files |= is_punct(after.get(1), ';'),
            "file" => self.needs_own_crate |= is_call,
            "set_hook" | "take_hook" => self.sets_panic_hook = true,
            _ => {}
        }
        let is_macro = is_call
            && matches!(
                after.get(1),
                Some(TokenTree::Group(_) | TokenTree::Ident(_))
            );
        self.calls_macros |= is_macro && (!PLAIN_MACROS.contains(&word) || is_punct(before, ':'));
        self.implements |= word == "impl";
        self.reads_unlisted |=
            word.ends_with("asm") || word == "link" || word == "mod" && is_punct(after.get(1), ';');
        self.asserts |= is_call && word.contains("assert");
        self.is_freestanding |= in_attribute && matches!(word, "no_std" | "no_main" | "no_core");
        self.needs_own_crate |= NEED_OWN_CRATE.contains(&word)
            || in_attribute && ATTRIBUTES_NEED_OWN_CRATE.contains(&word);
    }
}
