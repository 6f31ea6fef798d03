//! Makes text from documents and blocks stay text on its way out. It may hold terminal escapes, or
//! lines that a CI runner would take for commands.
//!
//! Reporters pass all that they quote through [`inert`] or [`inline`].

use std::fmt::Display;

/// Makes control characters visible, all but tabs and line feeds.
pub(super) fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if is_active(character) {
            safe.extend(character.escape_unicode());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Whether a terminal would act on a character, and not show it.
fn is_active(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // These reorder the text around them, or break its line.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' => true,
        _ => character.is_control(),
    }
}

/// [`inert`], on one line.
pub(super) fn inline(text: impl Display) -> String {
    let text = inert(&text.to_string());
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    lines.join(" ")
}

/// The start of a text, in whole characters, since a block can make a message of any length.
pub(super) fn truncated(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

/// Breaks the marks that GitHub, Azure and TeamCity obey anywhere in a line.
pub(super) fn without_hash_commands(text: &str) -> String {
    text.replace("##[", "##\\[")
        .replace("##vso[", "##\\vso[")
        .replace("##teamcity[", "##\\teamcity[")
}

/// Breaks every command that a CI runner would obey.
pub(super) fn without_commands(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if is_colon_command(line) {
            safe.push_str(&line.replacen("::", "\\::", 1));
        } else {
            safe.push_str(line);
        }
    }
    without_hash_commands(&safe)
}

/// GitHub also obeys `::name::` at the start of a line, after any white space.
fn is_colon_command(line: &str) -> bool {
    // This spares most lines the stripping of their colours.
    if !line.contains("::") {
        return false;
    }
    let unstyled = anstream::adapter::strip_str(line).to_string();
    match unstyled.trim_start().strip_prefix("::") {
        Some(rest) => rest.contains("::"),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_commands_stay_text() {
        let text = without_commands(&inert(
            "a\x1b[2J\r::one::\n \t::two::\nx ##[three]\u{9b}\u{202e}",
        ));
        assert_eq!(
            text,
            "a\\u{1b}[2J\\u{d}::one::\n \t\\::two::\nx ##\\[three]\\u{9b}\\u{202e}"
        );
    }
}
