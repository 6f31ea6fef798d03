//! Breaks a long value into lines. `{:#?}` would give every number of every list a line of its own.

use super::tree::{self, Entry, Node};

const WIDTH: usize = 80;
/// Entries no longer than this share their lines.
const SHORT: usize = 16;
const INDENT: &str = "    ";

pub(super) fn wrapped(value: &str) -> String {
    match &tree::parse(value).entries[..] {
        [only] if !value.contains('\n') && only.range.len() == value.len() => {
            entry(value, only, "")
        }
        _ => value.to_owned(),
    }
}

fn entry(source: &str, whole: &Entry, margin: &str) -> String {
    let text = &source[whole.range.clone()];
    let Some(Node::Group(group)) = whole
        .nodes
        .last()
        .filter(|_| margin.len() + text.len() > WIDTH)
    else {
        return text.to_owned();
    };
    let Some(open) = group.brackets.filter(|_| !group.entries.is_empty()) else {
        return text.to_owned();
    };
    let inner = format!("{margin}{INDENT}");
    let may_share = open == '[' && group.entries.iter().all(|entry| entry.range.len() <= SHORT);
    let mut lines: Vec<String> = Vec::new();
    for text in group.entries.iter().map(|own| entry(source, own, &inner)) {
        match lines
            .last_mut()
            .filter(|line| may_share && line.len() + text.len() + 2 <= WIDTH)
        {
            Some(line) => line.extend([" ", &text, ","]),
            None => lines.push(format!("{inner}{text},")),
        }
    }
    format!(
        "{}\n{}\n{margin}{}",
        &source[whole.range.start..=group.range.start],
        lines.join("\n"),
        tree::closer(open)
    )
}
