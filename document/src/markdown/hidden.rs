//! The lines of a block that rustdoc hides from readers, but compiles.

use crate::text::{MappedText, indentation, line_ranges};

/// Whether rustdoc hides this line from readers.
pub fn is_hidden(line: &str) -> bool {
    let line = line.trim();
    line == "#" || line.starts_with("# ") || line.starts_with("#\t")
}

/// Takes the marks off hidden lines, by rustdoc's rules, which are blind to strings.
pub fn reveal(body: &MappedText) -> MappedText {
    let mut code = MappedText::default();
    for range in line_ranges(body.as_str()) {
        let line = &body.as_str()[range.clone()];
        let mark = range.start + indentation(line);
        let end = (range.end + 1).min(body.len());
        if body.as_str()[mark..range.end].starts_with("##") {
            code.push_range(body, range.start..mark);
            code.push_range(body, mark + 1..end);
        } else if is_hidden(line) && body.as_str()[mark..].starts_with('#') {
            code.push_range(
                body,
                body.as_str().ceil_char_boundary(mark + 2).min(range.end)..end,
            );
        } else {
            code.push_range(body, range.start..end);
        }
    }
    code
}
