//! Shows how two texts differ. [`diff`] is the entry point.

use std::time::Duration;

use similar::TextDiff;

use super::lines;

/// How many equal lines are shown on each side of a change.
const CONTEXT_LINES: usize = 3;
const MOST_LINES: usize = 60;
/// After this long the search settles for a longer diff than the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

/// Expected text against actual text, a line at a time.
pub fn diff(expected: &str, actual: &str) -> String {
    let expected = lines::split(expected);
    let actual = lines::split(actual);
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&expected, &actual);
    let mut shown = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        if !shown.is_empty() {
            shown.push("  [...]".to_owned());
        }
        for operation in &group {
            for change in diff.iter_changes(operation) {
                shown.push(format!("{} {}", change.tag(), change.value()));
            }
        }
    }
    if shown.len() > MOST_LINES {
        let left_out = shown.len() - MOST_LINES;
        shown.truncate(MOST_LINES);
        shown.push(format!("  [{left_out} more lines]"));
    }
    shown.join("\n")
}
