//! Compares a run's verdicts with those that its documents state. The crate's own docs give the
//! notation, and [`wrong_verdicts`] is the entry point.

use std::{fs, path::Path};

use serde_json::Value;

use crate::run::{text, verdict};

/// A complaint for each of these `block` events that differs from what its document states.
pub(crate) fn wrong_verdicts(checkout: &Path, blocks: &[Value]) -> Vec<String> {
    // A statement lists its verdicts in the order in which the run first reports each platform.
    let mut platforms: Vec<&Value> = Vec::new();
    let mut wrong = Vec::new();
    for block in blocks {
        let platform = &block["platform"];
        let column = match platforms.iter().position(|known| *known == platform) {
            Some(column) => column,
            None => {
                platforms.push(platform);
                platforms.len() - 1
            }
        };

        let file = checkout.join(text(&block["file"]));
        let document = fs::read_to_string(file).expect("a text file");
        let fence_line = block["line"].as_i64().expect("a line");
        let stated = stated_verdict(line_above(&document, fence_line), column);

        // The place of a failure is only compared if the document states one.
        let actual = match block["at"]["line"].as_i64() {
            Some(line) if stated.contains(" at") => {
                format!("{} at{:+}", verdict(block), line - fence_line)
            }
            _ => verdict(block),
        };
        if actual != stated {
            wrong.push(format!("`{stated}` was stated, but: {block}"));
        }
    }
    wrong
}

/// The line before the one with this number. Lines count from 1.
fn line_above(document: &str, line: i64) -> &str {
    let lines_before = usize::try_from(line - 1).expect("a line from 1");
    document
        .lines()
        .take(lines_before)
        .last()
        .unwrap_or_default()
}

/// The verdict that a line states for the platform in this column. The last verdict of a statement
/// holds for all further platforms.
fn stated_verdict(line: &str, column: usize) -> &str {
    let Some((_, statement)) = line.split_once("=> ") else {
        return "passed";
    };
    let verdicts: Vec<&str> = statement.trim_end_matches("-->").split('|').collect();
    verdicts[column.min(verdicts.len() - 1)].trim()
}
