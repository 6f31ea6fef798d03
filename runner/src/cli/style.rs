//! The colours of the terminal, and the lines that start with a coloured word, as cargo's do.

use anstyle::{AnsiColor, Style};

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const PLATFORM: Style = AnsiColor::Magenta.on_default().bold();

/// A line whose first word is styled, and ends in the same column as that of other lines.
pub(super) fn headed_line(style: Style, word: &str, text: &str) -> String {
    format!("{style}{word:>12}{style:#} {text}")
}

/// A line of good or neutral news.
pub(super) fn status_line(word: &str, text: &str) -> String {
    headed_line(GOOD, word, text)
}

/// A line of bad news.
pub(super) fn failure_line(word: &str, text: &str) -> String {
    headed_line(BAD, word, text)
}

/// An error that is shown without its source.
pub(super) fn error_line(message: &str) -> String {
    format!("{BAD}error{BAD:#}: {message}")
}
