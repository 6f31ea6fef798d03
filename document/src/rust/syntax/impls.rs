//! A block's `impl`s. Unlike other items they hold in the whole crate, wherever they are written.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Item, Stmt, Type,
    visit::{self, Visit},
};

use super::mentions::is_plain_macro;

/// What some code implements and defines. [`EarlierCode`] compares that with the code before it.
#[derive(Debug, Default)]
pub struct Impls {
    /// The types and traits that its top level defines.
    defined: HashSet<String>,
    /// Its `impl`s that concern no type or trait of its own.
    foreign: Vec<Impl>,
    /// The macros that it defines whose rules hold an `impl`.
    implementing_macros: HashSet<String>,
    /// The names in its calls of macros that might make items, the macros' own included.
    names_in_macro_calls: HashSet<String>,
    /// Whether it has a `#[macro_export]`, which also holds in the whole crate.
    exports_macro: bool,
}

/// An `impl`, by those of its trait and type that are written as a bare name.
#[derive(Debug)]
struct Impl {
    names: Vec<String>,
    has_trait: bool,
}

impl Impls {
    pub(super) fn of(statements: &[Stmt]) -> Self {
        let mut search = Search {
            impls: Self::default(),
            scopes: Vec::new(),
        };
        search.scopes.push(defined_by(items_among(statements)));
        for statement in statements {
            search.visit_stmt(statement);
        }
        Self {
            defined: search.scopes.remove(0),
            ..search.impls
        }
    }

    /// For code that has an `impl` but cannot be parsed, so that the `impl` might be foreign.
    pub(super) fn unknown() -> Self {
        let mut impls = Self::default();
        impls.foreign.push(Impl {
            names: Vec::new(),
            has_trait: true,
        });
        impls
    }

    /// Whether it implements another's trait for another's type, which any code can observe.
    pub fn has_foreign_trait_impl(&self) -> bool {
        self.foreign.iter().any(|found| found.has_trait)
    }
}

/// What the code so far has defined, for telling whether the next code has an `impl` that reaches back.
#[derive(Debug, Default)]
pub struct EarlierCode<'a> {
    /// Its types and traits, and its macros that make an `impl`.
    names: HashSet<&'a str>,
}

impl<'a> EarlierCode<'a> {
    /// Adds the next code, which may come in several pieces. Gives whether it may have an `impl`
    /// or an exported macro that changes what the earlier code means.
    pub fn add(&mut self, pieces: &[&'a Impls]) -> bool {
        let mut own = HashSet::new();
        let mut reaches_back = false;
        for piece in pieces {
            self.names
                .extend(piece.implementing_macros.iter().map(String::as_str));
            // An `impl` for a type of an earlier piece of this same code reaches no further back.
            for found in &piece.foreign {
                reaches_back |= !found.names.iter().any(|name| own.contains(name.as_str()));
            }
            reaches_back |= piece.exports_macro;
            own.extend(piece.defined.iter().map(String::as_str));
            // A macro may make an `impl` for any name that it is given.
            for name in &piece.names_in_macro_calls {
                reaches_back |= name == "impl" || self.names.contains(name.as_str());
            }
        }
        self.names.extend(own);
        reaches_back
    }
}

/// Walks the syntax tree, and collects its [`Impls`].
struct Search {
    impls: Impls,
    /// What each block and module around the current node defines.
    scopes: Vec<HashSet<String>>,
}

fn items_among(statements: &[Stmt]) -> impl Iterator<Item = &Item> {
    statements.iter().filter_map(|statement| match statement {
        Stmt::Item(item) => Some(item),
        _ => None,
    })
}

/// The names of the types and traits among these items.
fn defined_by<'a>(items: impl IntoIterator<Item = &'a Item>) -> HashSet<String> {
    let mut names = HashSet::new();
    for item in items {
        let name = match item {
            Item::Struct(item) => &item.ident,
            Item::Enum(item) => &item.ident,
            Item::Union(item) => &item.ident,
            Item::Trait(item) => &item.ident,
            _ => continue,
        };
        names.insert(name.to_string());
    }
    names
}

/// The name in a path of one segment, without its generic arguments.
fn bare_name(path: &syn::Path) -> Option<String> {
    if path.leading_colon.is_none() && path.segments.len() == 1 {
        Some(path.segments[0].ident.to_string())
    } else {
        None
    }
}

fn type_name(kind: &Type) -> Option<String> {
    match kind {
        Type::Path(named) => bare_name(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}

/// Adds every word of the stream, at any depth.
fn add_names(stream: TokenStream, names: &mut HashSet<String>) {
    for token in stream {
        match token {
            TokenTree::Group(group) => add_names(group.stream(), names),
            TokenTree::Ident(name) => {
                names.insert(name.to_string());
            }
            TokenTree::Literal(_) | TokenTree::Punct(_) => {}
        }
    }
}

impl Search {
    fn is_defined_here(&self, name: &str) -> bool {
        self.scopes.iter().any(|scope| scope.contains(name))
    }

    fn note_impl(&mut self, item: &syn::ItemImpl) {
        let mut names = Vec::from_iter(type_name(&item.self_ty));
        if let Some((path, _)) = &item.trait_ {
            names.extend(bare_name(path));
        }
        if !names.iter().any(|name| self.is_defined_here(name)) {
            self.impls.foreign.push(Impl {
                names,
                has_trait: item.trait_.is_some(),
            });
        }
    }

    fn note_call(&mut self, call: &syn::Macro) {
        if !is_plain_macro(call) {
            self.impls
                .names_in_macro_calls
                .extend(bare_name(&call.path));
            add_names(call.tokens.clone(), &mut self.impls.names_in_macro_calls);
        }
    }

    /// A macro makes an `impl` if its rules have one, or name another macro that does.
    fn note_definition(&mut self, name: &syn::Ident, rules: &syn::Macro) {
        let mut names = HashSet::new();
        add_names(rules.tokens.clone(), &mut names);
        if names.contains("impl") || !names.is_disjoint(&self.impls.implementing_macros) {
            self.impls.implementing_macros.insert(name.to_string());
        }
    }
}

impl Visit<'_> for Search {
    fn visit_item(&mut self, item: &Item) {
        if let Item::Macro(item) = item {
            self.impls.exports_macro |= item
                .attrs
                .iter()
                .any(|own| own.path().is_ident("macro_export"));
        }
        match item {
            Item::Impl(item) => self.note_impl(item),
            Item::Macro(syn::ItemMacro {
                ident: Some(name),
                mac,
                ..
            }) => self.note_definition(name, mac),
            Item::Macro(item) => self.note_call(&item.mac),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Macro(statement) => self.note_call(&statement.mac),
            Stmt::Expr(syn::Expr::Macro(expression), _) => self.note_call(&expression.mac),
            _ => visit::visit_stmt(self, statement),
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let Some((_, items)) = &module.content else {
            return;
        };
        self.scopes.push(defined_by(items));
        visit::visit_item_mod(self, module);
        self.scopes.pop();
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scopes.push(defined_by(items_among(&block.stmts)));
        visit::visit_block(self, block);
        self.scopes.pop();
    }
}
