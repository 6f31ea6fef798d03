//! Times, sizes and counts, as people write them. Each states a limit, so none may be zero.

use std::time::Duration;

/// Reads a time such as `500ms`. The error is a message for the user.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(duration) if !duration.is_zero() => Ok(duration),
        _ => Err(format!(
            "`{text}` is not a time; write it like `500ms`, `2s` or `1m`"
        )),
    }
}

/// Reads a size such as `64MiB`, and gives it in bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    match parse_size::parse_size(text) {
        Ok(size) if size > 0 => Ok(size),
        _ => Err(format!(
            "`{text}` is not a size; write it like `64MiB` or `2GiB`"
        )),
    }
}

/// Reads a count such as `1_000`.
pub fn parse_count(text: &str) -> Result<u64, String> {
    match text.replace('_', "").parse() {
        Ok(count) if count > 0 => Ok(count),
        _ => Err(format!("`{text}` is not a whole number above zero")),
    }
}

/// A size in the largest unit that divides it exactly.
pub fn show_size(bytes: u64) -> String {
    for (unit, name) in [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")] {
        if bytes.is_multiple_of(unit) {
            return format!("{} {name}", bytes / unit);
        }
    }
    format!("{bytes} bytes")
}
