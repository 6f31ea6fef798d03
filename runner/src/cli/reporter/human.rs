//! `--message-format human`: the report for people.

use std::{fmt::Write, mem, time::Duration};

use super::{
    format::{ReportFormat, file_and_line, listed_line},
    matrix::Matrix,
    rerun::Rerun,
    snippet,
};
use crate::{
    Config, Event, Location, Severity, Status, Summary, Verdict,
    cli::{
        args::OutputArgs,
        console::Console,
        inert::{inline, truncated},
        style::{
            BAD, DOUBTFUL, GOOD, PLATFORM, error_line, failure_line, headed_line, status_line,
        },
    },
};

/// How much of a failed block's output is shown, from its end, unless the report is verbose.
const MOST_OUTPUT_LINES: usize = 20;
/// How much of each of those lines is shown.
const MOST_OUTPUT_LINE_BYTES: usize = 500;

pub(super) struct Human<'a> {
    output: &'a OutputArgs,
    console: &'a Console,
    rerun: Rerun,
    /// The verdicts so far, for the table above the summary.
    matrix: Matrix,
    /// The last failure, so that the same one on the next platform can be brief.
    last_failure: Option<FailureIdentity>,
}

/// What two failures have in common if the second needs no report of its own.
#[derive(PartialEq, Eq)]
struct FailureIdentity {
    block: Location,
    message: String,
    at: Option<Location>,
}

impl ReportFormat for Human<'_> {
    fn event(&mut self, event: &Event) {
        let OutputArgs { quiet, verbose, .. } = *self.output;
        match event {
            Event::Activity(activity) if verbose => {
                self.console.say(&status_line("", &inline(activity)));
            }
            Event::Activity(activity) if !quiet => self.console.show_activity(&inline(activity)),
            Event::Progress { done, total } if !quiet => {
                self.console.show_progress("Checking", *done, *total);
            }
            Event::Verdict(verdict) => self.verdict(verdict),
            Event::Problem(problem) if !quiet || problem.severity == Severity::Error => {
                self.console.say(&snippet::problem(problem));
            }
            Event::Summary(summary) => self.summary(summary),
            Event::Listed(block) => self.console.out_text(&listed_line(block)),
            _ => {}
        }
    }
}

impl<'a> Human<'a> {
    pub(super) fn new(output: &'a OutputArgs, config: &Config, console: &'a Console) -> Self {
        Self {
            output,
            console,
            rerun: Rerun::new(config),
            matrix: Matrix::default(),
            last_failure: None,
        }
    }

    fn verdict(&mut self, verdict: &Verdict) {
        self.matrix.add(verdict);
        if !verdict.is_failure() && !self.output.verbose {
            return;
        }
        let mut lines = vec![headline(verdict)];
        if self.output.verbose {
            lines.extend(prompt_lines(verdict));
        }
        if verdict.is_failure() {
            let identity = Some(FailureIdentity {
                block: verdict.location.clone(),
                message: verdict.message(),
                at: verdict.at().cloned(),
            });
            if identity == self.last_failure {
                lines[0].push_str(" (in the same way)");
            } else if verdict.is_fragment && !self.output.verbose {
                lines.push(brief_failure(verdict));
            } else {
                lines.push(self.full_failure(verdict));
            }
            self.last_failure = identity;
            lines.push(String::new());
        }
        self.console.say(&lines.join("\n"));
    }

    /// Each finding with its source. Under the last come the block's output, the help, and how to
    /// rerun it.
    fn full_failure(&self, verdict: &Verdict) -> String {
        let mut footer = Vec::new();
        footer.extend(self.block_output(verdict));
        for help in &verdict.help {
            footer.push(format!("help: {help}"));
        }
        footer.push(format!("rerun: {}", self.rerun.command(verdict)));

        let mut drawn = Vec::new();
        if let Some((last, earlier)) = verdict.findings.split_last() {
            for finding in earlier {
                drawn.push(snippet::finding(finding, verdict.place_of(finding), &[]));
            }
            drawn.push(snippet::finding(last, verdict.place_of(last), &footer));
        }
        drawn.join("\n")
    }

    /// What a failed block printed, under a heading, if it printed anything.
    fn block_output(&self, verdict: &Verdict) -> Option<String> {
        let lines: Vec<_> = verdict.output.trim_end().lines().collect();
        if lines.is_empty() {
            return None;
        }
        let hidden = if self.output.verbose {
            0
        } else {
            lines.len().saturating_sub(MOST_OUTPUT_LINES)
        };
        let mut text = if hidden > 0 {
            format!("output, after {hidden} lines that `--verbose` shows:")
        } else {
            "output:".to_owned()
        };
        for line in &lines[hidden..] {
            let _ = write!(text, "\n| {}", truncated(line, MOST_OUTPUT_LINE_BYTES));
        }
        Some(text)
    }

    fn summary(&mut self, summary: &Summary) {
        self.console.hide_progress();
        let matrix = mem::take(&mut self.matrix);
        if self.output.quiet && summary.success {
            return;
        }
        let mut lines = Vec::new();
        if !self.output.quiet {
            lines.extend(matrix.terminal());
            for note in &summary.notes {
                lines.push(headed_line(DOUBTFUL, "Note", &inline(note)));
            }
            let grants = &summary.protections.grants;
            if !grants.is_empty() {
                lines.push(headed_line(DOUBTFUL, "Granted", &inline(grants.join(", "))));
            }
        }
        let style = if summary.success { GOOD } else { BAD };
        let totals = format!("[{}] {summary}", seconds(summary.duration, 2));
        lines.push(headed_line(style, "Summary", &totals));
        self.console.say(&lines.join("\n"));
    }
}

/// The first line of a verdict: its status, time, platform and block.
fn headline(verdict: &Verdict) -> String {
    let (style, word) = match verdict.status {
        Status::Passed => (GOOD, "PASS"),
        Status::Failed(_) => (BAD, "FAIL"),
        Status::Skipped(_) => (DOUBTFUL, "SKIP"),
    };
    let time = if verdict.cached {
        " cached".to_owned()
    } else {
        seconds(verdict.duration, 3)
    };
    let place = file_and_line(&verdict.location);
    let title = inline(format_args!("{place} {}", verdict.title));
    let aside = match verdict.status {
        Status::Skipped(_) => format!(" ({})", verdict.status.reason().unwrap_or_default()),
        Status::Passed if !verdict.ran => " (only compiled)".to_owned(),
        Status::Passed | Status::Failed(_) => String::new(),
    };
    let text = format!(
        "[{time}] {PLATFORM}{}{PLATFORM:#} {}{aside}",
        verdict.platform,
        title.trim_end()
    );
    headed_line(style, word, &text)
}

/// A line for each prompt of a transcript that was checked.
fn prompt_lines(verdict: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    for (at, is_right) in &verdict.prompts {
        let prompt = inline(marked_text(at).unwrap_or_default());
        if *is_right {
            lines.push(status_line("ok", &prompt));
        } else {
            lines.push(failure_line("wrong", &prompt));
        }
    }
    lines
}

/// The source text that a location points at.
fn marked_text(at: &Location) -> Option<&str> {
    let excerpt = at.excerpt.as_ref()?;
    excerpt.text.get(excerpt.marked.clone())
}

/// The first error and the help, for a block that was probably never meant to compile.
fn brief_failure(verdict: &Verdict) -> String {
    let first = &verdict.findings[0];
    let place = verdict.place_of(first);
    let mut text = error_line(&inline(format_args!("{place}: {}", first.message)));
    for help in &verdict.help {
        let _ = write!(text, "\n   = help: {help}");
    }
    text
}

/// A time with so many decimal places, padded so that times of up to 99 seconds line up.
fn seconds(duration: Duration, places: usize) -> String {
    let width = places + 3;
    format!("{:width$.places$}s", duration.as_secs_f64())
}
