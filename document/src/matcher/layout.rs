//! Breaks a long value into lines. `{:#?}` would give every number of every list a line of its own.

use super::tree::{self, Element, Node};

const WIDTH: usize = 80;
/// The elements of a list share their lines if none is longer than this.
const SHORT: usize = 16;
const INDENT: &str = "    ";

/// The value, over several lines if it is long. One with a layout of its own is left as it is.
pub(super) fn wrapped(value: &str) -> String {
    match &tree::parse(value).elements[..] {
        [only] if !value.contains('\n') && only.range.len() == value.len() => wrap(value, only, ""),
        _ => value.to_owned(),
    }
}

/// An element of `value` that starts after `margin`. It is broken only inside its final brackets.
fn wrap(value: &str, element: &Element, margin: &str) -> String {
    let text = &value[element.range.clone()];
    let fits = margin.len() + text.len() <= WIDTH;
    let group = match element.nodes.last() {
        Some(Node::Group(group)) if !fits && !group.elements.is_empty() => group,
        _ => return text.to_owned(),
    };
    let Some(opening) = group.bracket else {
        return text.to_owned();
    };

    let inner_margin = format!("{margin}{INDENT}");
    let are_short = group
        .elements
        .iter()
        .all(|inner| inner.range.len() <= SHORT);
    let may_share_lines = opening == '[' && are_short;
    let mut lines: Vec<String> = Vec::new();
    for inner in &group.elements {
        let inner = wrap(value, inner, &inner_margin);
        match lines.last_mut() {
            Some(line) if may_share_lines && line.len() + inner.len() + " ,".len() <= WIDTH => {
                line.extend([" ", &inner, ","]);
            }
            _ => lines.push(format!("{inner_margin}{inner},")),
        }
    }
    let name = &value[element.range.start..group.range.start];
    let closing = tree::closing_bracket(opening);
    format!("{name}{opening}\n{}\n{margin}{closing}", lines.join("\n"))
}
