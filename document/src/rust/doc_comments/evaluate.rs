//! Works out the value of a `#[doc = ..]` without the compiler, where only its own macros are used.
//! [`value`] is the entry point.

use std::{path::Path, sync::Arc};

use proc_macro2::{Group, Ident, TokenStream, TokenTree};

use super::attributes::entries;
use crate::{
    rust::tokens::{is_any_punct, is_punct, top_level},
    text::{MappedText, Position, SourceFile},
};

/// What the compiler would know of a file's package and platform.
pub trait Surroundings {
    /// Reads a file that `include_str!` names.
    fn load(&self, path: &Path) -> Result<Arc<SourceFile>, String>;
    /// The value of a variable that cargo sets.
    fn variable(&self, name: &str) -> Option<&str>;
    /// Whether a `cfg` predicate is true, or `None` if it cannot be read.
    fn holds(&self, predicate: &str) -> Option<bool>;
}

/// The text that an expression makes.
#[derive(Default)]
pub(super) struct Value {
    pub(super) text: MappedText,
    /// Whether a part of it is left out, because only a macro's caller supplies it.
    pub(super) lacks_argument: bool,
}

struct Evaluator<'a> {
    /// Where the value is written.
    at: &'a Position,
    surroundings: &'a dyn Surroundings,
    lacks_argument: bool,
}

/// The value of the `expression` that is written `at`, or why it cannot be known.
pub(super) fn value(
    expression: &str,
    at: &Position,
    surroundings: &dyn Surroundings,
) -> Result<Value, String> {
    let stream = expression
        .parse::<TokenStream>()
        .map_err(|_| "it is not Rust")?;
    let mut evaluator = Evaluator {
        at,
        surroundings,
        lacks_argument: false,
    };
    let text = evaluator.expression(&top_level(stream))?;
    Ok(Value {
        text,
        lacks_argument: evaluator.lacks_argument,
    })
}

impl Evaluator<'_> {
    /// Computed text has no place of its own, so it stands for the whole value.
    fn pinned(&self, text: &str) -> MappedText {
        MappedText::pinned(text, self.at.clone())
    }

    fn expression(&mut self, tokens: &[TokenTree]) -> Result<MappedText, String> {
        // The last of these is what is left of `$(..),*` after its comma.
        let is_argument = is_any_punct(tokens.first(), &['$', '*']);
        match tokens {
            [
                ..,
                TokenTree::Ident(name),
                bang,
                TokenTree::Group(arguments),
            ] if is_punct(Some(bang), '!') => self.call(name, arguments),
            _ if is_argument => {
                self.lacks_argument = true;
                Ok(MappedText::default())
            }
            _ => match syn::parse2(tokens.iter().cloned().collect()) {
                Ok(syn::Lit::Str(text)) => Ok(self.pinned(&text.value())),
                Ok(syn::Lit::Char(letter)) => Ok(self.pinned(&letter.value().to_string())),
                Ok(syn::Lit::Int(number)) => Ok(self.pinned(number.base10_digits())),
                Ok(syn::Lit::Float(number)) => Ok(self.pinned(number.base10_digits())),
                Ok(syn::Lit::Bool(truth)) => Ok(self.pinned(&truth.value.to_string())),
                _ => Err("it is neither a literal nor a macro's call".into()),
            },
        }
    }

    /// The value of a call of one of the compiler's own macros.
    fn call(&mut self, name: &Ident, arguments: &Group) -> Result<MappedText, String> {
        match name.to_string().as_str() {
            "concat" => {
                let mut joined = MappedText::default();
                for part in entries(arguments) {
                    joined.push_all(&self.expression(&part)?);
                }
                Ok(joined)
            }
            "stringify" => {
                let text = arguments.stream().to_string();
                self.lacks_argument |= text.contains('$');
                Ok(self.pinned(&text))
            }
            "env" => {
                let variable = self.name_in(arguments)?;
                match self.surroundings.variable(&variable) {
                    Some(value) => Ok(self.pinned(value)),
                    None => Err(format!("cargo does not set `{variable}` here")),
                }
            }
            "include_str" => {
                let mut path = self.at.file.path.clone();
                path.pop();
                path.push(self.name_in(arguments)?);
                let file = self.surroundings.load(&path)?;
                Ok(MappedText::of_file(&file))
            }
            _ => Err(format!("only the compiler can expand `{name}!`")),
        }
    }

    /// The first argument, which names a file or variable and so must be known in full.
    fn name_in(&self, arguments: &Group) -> Result<String, String> {
        let entries = entries(arguments);
        let first = entries.first().ok_or("a macro in it lacks its argument")?;
        let mut own = Evaluator {
            lacks_argument: false,
            ..*self
        };
        let name = own.expression(first)?;
        if own.lacks_argument {
            return Err("a macro's caller chooses what it reads".into());
        }
        Ok(name.as_str().to_owned())
    }
}
