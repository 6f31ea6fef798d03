//! The lines of a block that rustdoc hides from readers, but compiles.

use crate::text::{MappedText, indentation, line_ranges};

/// Whether rustdoc hides this line from readers.
pub fn is_hidden(line: &str) -> bool {
    let line = line.trim();
    line == "#" || line.starts_with("# ") || line.starts_with("#\t")
}

/// Takes the marks off hidden lines, by rustdoc's rules, which are blind to strings.
pub(super) fn reveal(body: &MappedText) -> MappedText {
    let text = body.as_str();
    let mut code = MappedText::default();
    for range in line_ranges(text) {
        let line = &text[range.clone()];
        let mark = range.start + indentation(line);
        let unindented = &text[mark..range.end];
        if unindented.starts_with("##") {
            // This is the escape for a visible line that starts with `#`.
            code.push_range(body, range.start..mark);
            code.push_line(body, mark + 1..range.end);
        } else if is_hidden(line) && unindented.starts_with('#') {
            let after_mark = text.ceil_char_boundary(mark + "# ".len()).min(range.end);
            code.push_line(body, after_mark..range.end);
        } else {
            code.push_line(body, range);
        }
    }
    code
}
