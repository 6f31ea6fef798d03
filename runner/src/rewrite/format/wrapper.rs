//! Makes a block into something that rustfmt takes, with [`wrap`], and back, with [`unwrap`].
//!
//! The block becomes the body of a function, with a numbered comment in place of each hidden line.

use dtrun_document::{
    markdown::{Block, is_hidden, transcript::Strings},
    rust::syntax::Snippet,
    text::MappedText,
};

/// The first line of each wrapper.
const OPENING: &str = "fn __dtrun_block() {";
/// With the number of a hidden line after it, this stands for that line.
const PLACEHOLDER: &str = "// __dtrun_hidden_";

/// A block, with the text that rustfmt is given for it.
pub(super) struct WrappedBlock<'a> {
    pub(super) block: &'a Block,
    pub(super) text: String,
}

/// Gives `None` if the visible lines do not parse by themselves, or hold nothing to format.
pub(super) fn wrap<'a>(block: &'a Block, indent: &str) -> Option<WrappedBlock<'a>> {
    let mut code = String::new();
    let mut strings = Strings::default();
    for (number, line) in block.fence.body.as_str().lines().enumerate() {
        let line = if is_hidden(line) {
            &format!("{PLACEHOLDER}{number}")
        } else {
            line
        };
        // The lines are indented here, so that what rustfmt leaves alone comes back as it was.
        if !strings.is_open() && !line.is_empty() {
            code.push_str(indent);
        }
        code.push_str(line);
        code.push('\n');
        strings.feed(line);
    }

    let shape = Snippet::new(MappedText::pinned(&code, block.fence.at.clone())).shape;
    // A block that holds the opening itself would be split in two.
    if !shape.is_parsed() || shape.statements.is_empty() || code.contains(OPENING) {
        return None;
    }
    Some(WrappedBlock {
        block,
        text: format!("{OPENING}\n{code}}}\n"),
    })
}

/// What follows the opening of each wrapper in rustfmt's output.
pub(super) fn split(output: &str) -> impl Iterator<Item = &str> {
    output.split(OPENING).skip(1)
}

/// The new body of a fence, from its `old` one and its part of the [`split`] output. Gives `None` if
/// a hidden line was moved or lost.
pub(super) fn unwrap(old: &str, formatted: &str, indent: &str) -> Option<String> {
    let code = formatted.strip_prefix('\n')?.trim_end().strip_suffix('}')?;
    let mut hidden_lines = old.lines().enumerate().filter(|(_, line)| is_hidden(line));
    let mut body = String::new();
    let mut strings = Strings::default();
    for line in code.lines() {
        if let Some(stated_number) = line.trim_start().strip_prefix(PLACEHOLDER) {
            let (number, hidden_line) = hidden_lines.next()?;
            if number.to_string() != stated_number {
                return None;
            }
            body.push_str(hidden_line);
        } else if strings.is_open() {
            body.push_str(line);
        } else {
            body.push_str(line.strip_prefix(indent).unwrap_or(line));
        }
        body.push('\n');
        strings.feed(line);
    }
    if hidden_lines.next().is_some() {
        return None;
    }
    Some(body)
}
