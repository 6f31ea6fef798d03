//! Times, sizes and counts, as people write them.

use std::time::Duration;

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text)
        .ok()
        .filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| format!("`{text}` is not a time; write it like `500ms`, `2s` or `1m`"))
}

pub fn parse_size(text: &str) -> Result<u64, String> {
    let size = parse_size::parse_size(text).ok().filter(|&size| size > 0);
    size.ok_or_else(|| format!("`{text}` is not a size; write it like `64MiB` or `2GiB`"))
}

pub fn parse_count(text: &str) -> Result<u64, String> {
    let count = text
        .replace('_', "")
        .parse()
        .ok()
        .filter(|&count| count > 0);
    count.ok_or_else(|| format!("`{text}` is not a whole number above zero"))
}

pub fn show_size(bytes: u64) -> String {
    let unit = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|&(shift, _)| bytes.trailing_zeros() >= shift);
    unit.map_or_else(
        || format!("{bytes} bytes"),
        |(shift, name)| format!("{} {name}", bytes >> shift),
    )
}
