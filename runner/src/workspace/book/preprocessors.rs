//! What the programs that rewrite a book's chapters may do to its links. See [`Preprocessors`].

use std::path::Path;

/// The preprocessors that, by their own documentation, give no anchor for a link to lead to and turn
/// no name into an address.
const LEAVE_LINKS_ALONE: [&str; 8] = [
    "alerts",
    "gettext",
    "katex",
    "mermaid",
    "open-on-gh",
    "pagetoc",
    "svgbob",
    "toc",
];

/// The preprocessors, other than mdBook's own, that have a hand in a book's HTML. dtrun runs none.
#[derive(Debug, Default)]
pub(crate) struct Preprocessors {
    /// Their names, without `mdbook-`.
    names: Vec<String>,
    has_unknown: bool,
}

impl Preprocessors {
    /// Adds that of the table `[preprocessor.NAME]`. A `command` says which program it really is.
    pub(super) fn add(&mut self, table: &str, command: Option<&str>) {
        let name = match command {
            Some(command) => name_in_command(command),
            None => Some(table),
        };
        if !name.is_some_and(|name| LEAVE_LINKS_ALONE.contains(&name)) {
            self.has_unknown = true;
        }
        self.names.push(name.unwrap_or(table).to_owned());
    }

    /// Whether one of them may do anything, such as resolve names, add anchors or write files.
    pub(crate) fn has_unknown(&self) -> bool {
        self.has_unknown
    }

    /// Whether text between dollar signs is a formula, and no Markdown.
    pub(crate) fn has_formulas(&self) -> bool {
        self.names.iter().any(|name| name == "katex")
    }

    /// Whether one of them, or its installer, may write this file. Those that are known put their
    /// name in their files, as in `mermaid.min.js`.
    pub(super) fn may_write(&self, file: &str) -> bool {
        self.has_unknown || self.names.iter().any(|name| file.contains(name))
    }
}

/// The `NAME` of a command that runs `mdbook-NAME`.
fn name_in_command(command: &str) -> Option<&str> {
    let program = command.split_whitespace().next()?;
    let name = Path::new(program).file_stem()?.to_str()?;
    name.strip_prefix("mdbook-")
}
