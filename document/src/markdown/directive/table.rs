//! dtrun's own directives: [`TABLE`] has each one's word, and the function that reads it.

use super::{Directives, Name};
use crate::text::units::{parse_count, parse_duration};

/// Every directive of dtrun's own. Of two that are equally like a misspelt word, the first is
/// suggested.
pub(super) const TABLE: &[Definition] = &[
    define("expect", Form::Value(read_expect)),
    define("scope", Form::Value(read_scope)),
    define("platform", Form::List(read_platforms)),
    define("message", Form::Value(read_message)),
    define("features", Form::List(read_features)),
    define("files", Form::List(read_files)),
    define("timeout", Form::Value(read_timeout)),
    define("fuel", Form::Value(read_fuel)),
    define("setup", Form::Flag(Needs::RustOrPrefix, read_setup)),
    define("output", Form::Flag(Needs::OwnPrefix, read_output)),
    define("noformat", Form::Flag(Needs::Nothing, read_noformat)),
];

fn read_expect(directives: &mut Directives, value: &str) -> Result<(), Refusal> {
    set(&mut directives.expect, value.parse()?)
}

fn read_scope(directives: &mut Directives, value: &str) -> Result<(), Refusal> {
    set(&mut directives.scope, value.parse()?)
}

fn read_platforms(directives: &mut Directives, names: Vec<Name>) -> Result<(), Refusal> {
    set(&mut directives.platforms, names)
}

fn read_message(directives: &mut Directives, value: &str) -> Result<(), Refusal> {
    set(&mut directives.message, value.to_owned())
}

fn read_features(directives: &mut Directives, names: Vec<Name>) -> Result<(), Refusal> {
    set(&mut directives.features, names)
}

fn read_files(directives: &mut Directives, names: Vec<Name>) -> Result<(), Refusal> {
    set(&mut directives.files, names)
}

fn read_timeout(directives: &mut Directives, value: &str) -> Result<(), Refusal> {
    set(&mut directives.timeout, parse_duration(value)?)
}

fn read_fuel(directives: &mut Directives, value: &str) -> Result<(), Refusal> {
    set(&mut directives.fuel, parse_count(value)?)
}

fn read_setup(directives: &mut Directives) {
    directives.setup = true;
}

fn read_output(directives: &mut Directives) {
    directives.output = true;
}

fn read_noformat(directives: &mut Directives) {
    directives.noformat = true;
}

/// One directive.
pub(super) struct Definition {
    /// Its word, without the `doctest:` prefix.
    pub(super) word: &'static str,
    pub(super) form: Form,
}

const fn define(word: &'static str, form: Form) -> Definition {
    Definition { word, form }
}

/// How a directive is written, with the function that stores what it says.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// `word=value`. The function is given the value without its quotes, and never an empty one.
    Value(fn(&mut Directives, &str) -> Result<(), Refusal>),
    /// `word=a,b`
    List(fn(&mut Directives, Vec<Name>) -> Result<(), Refusal>),
    /// The word alone.
    Flag(Needs, fn(&mut Directives)),
}

/// What it takes for a flag to be dtrun's. Some flags are also plain English, which other tools use.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    /// The word is enough.
    Nothing,
    /// It follows `rust`, or some word beside it has the `doctest:` prefix.
    RustOrPrefix,
    /// It has the prefix itself.
    OwnPrefix,
}

/// How the directive with this word is written, if there is one.
pub(super) fn form_of(word: &str) -> Option<Form> {
    let definition = TABLE.iter().find(|definition| definition.word == word)?;
    Some(definition.form)
}

/// Whether this is the word of a directive that is written with `=`.
pub(super) fn takes_value(word: &str) -> bool {
    matches!(form_of(word), Some(Form::Value(_) | Form::List(_)))
}

pub(super) fn is_flag(word: &str) -> bool {
    matches!(form_of(word), Some(Form::Flag(..)))
}

/// Why a directive's value was not stored.
pub(super) enum Refusal {
    /// It is not a value of this directive. This is the message that says so.
    BadValue(String),
    /// The same fence or comment has already given another value.
    Contradiction,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self::BadValue(message)
    }
}

impl Refusal {
    /// The message for the user, about the directive with this word.
    pub(super) fn message(self, word: &str) -> String {
        match self {
            Self::BadValue(message) => message,
            Self::Contradiction => format!("this contradicts an earlier `{word}` on the same line"),
        }
    }
}

/// Stores a value that a fence may repeat, but not change.
pub(super) fn set<T: PartialEq>(field: &mut Option<T>, value: T) -> Result<(), Refusal> {
    if let Some(earlier) = field
        && *earlier != value
    {
        return Err(Refusal::Contradiction);
    }
    *field = Some(value);
    Ok(())
}
