//! [`Run`]: what dtrun printed and how it ended, with assertions about that.

use std::process::Output;

use serde_json::Value;

/// What one run of dtrun gave.
pub struct Run {
    /// Its exit status.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).expect("UTF-8"),
            stderr: String::from_utf8(output.stderr).expect("UTF-8"),
        }
    }
}

#[allow(
    clippy::return_self_not_must_use,
    reason = "the last assertion of a chain has no use for it"
)]
impl Run {
    /// Requires an exit status.
    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(
            self.status,
            Some(status),
            "\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Requires text in either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "`{text}` is not in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Requires that neither stream has this text.
    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` is in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The JSON lines of one type.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let mut events = Vec::new();
        for line in self.stdout.lines() {
            let event: Value = serde_json::from_str(line).expect("a line of JSON");
            if event["type"] == kind {
                events.push(event);
            }
        }
        events
    }

    /// A field of the summary.
    pub fn summary(&self, field: &str) -> Value {
        let Some(summary) = self.events("summary").pop() else {
            panic!("no summary:\n{}", self.stderr);
        };
        summary[field].clone()
    }

    /// Each verdict's status, and reason if it has one.
    pub fn verdicts(&self) -> Vec<String> {
        self.events("block").iter().map(verdict).collect()
    }

    /// `FILE:LINE` of each verdict.
    pub fn places(&self) -> Vec<String> {
        self.events("block").iter().map(place).collect()
    }

    /// `FILE:LINE` of each problem of this severity.
    pub fn problems(&self, severity: &str) -> Vec<String> {
        let mut places = Vec::new();
        for problem in self.events("problem") {
            if problem["severity"] == severity {
                places.push(place(&problem));
            }
        }
        places
    }
}

/// A field of an event as text, which is empty if the event has no such field.
pub(crate) fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// A block's status, and its reason if it has one, such as `failed crashed`.
pub(crate) fn verdict(block: &Value) -> String {
    let words = format!("{} {}", text(&block["status"]), text(&block["reason"]));
    words.trim_end().to_owned()
}

fn place(event: &Value) -> String {
    format!("{}:{}", text(&event["file"]), event["line"])
}
