//! `--message-format github`: the report for people, an annotation for each failure, and a job
//! summary, for GitHub Actions.

use std::{
    env,
    fmt::Write as _,
    fs::File,
    io::Write as _,
    path::{Path, PathBuf},
};

use super::{
    format::ReportFormat,
    human::Human,
    matrix::{Matrix, markdown_escaped},
};
use crate::{
    Config, Error, Event, Location, Report, Severity, Verdict,
    cli::{
        args::OutputArgs,
        console::Console,
        inert::{inert, truncated, without_hash_commands},
    },
    files::paths,
};

/// How many failures a job summary lists. GitHub drops one of more than 1 MiB.
const MOST_LISTED: usize = 200;
/// How much of each of them it shows.
const MOST_LISTED_BYTES: usize = 500;
/// How much of a message an annotation shows.
const MOST_ANNOTATION_BYTES: usize = 4000;

pub(super) struct Github<'a> {
    /// It writes the job's log.
    human: Human<'a>,
    console: &'a Console,
}

impl<'a> Github<'a> {
    pub(super) fn new(output: &'a OutputArgs, config: &Config, console: &'a Console) -> Self {
        Self {
            human: Human::new(output, config, console),
            console,
        }
    }

    /// Annotates each finding. An annotation is read by itself, so each has the block's help.
    fn annotate_failure(&self, verdict: &Verdict) {
        let reason = verdict.status.reason().unwrap_or_default();
        let title = format!("dtrun: {reason} on {}", verdict.platform);
        for finding in &verdict.findings {
            let mut lines = vec![finding.message.as_str()];
            lines.extend(finding.diff.as_deref());
            lines.extend(verdict.help.iter().map(String::as_str));
            let place = verdict.place_of(finding);
            self.annotate(Severity::Error, place, &title, &lines.join("\n"));
        }
    }

    fn annotate(&self, severity: Severity, at: &Location, title: &str, message: &str) {
        let from_root = from_repository_root(&at.file);
        let file = from_root.as_ref().unwrap_or(&at.file);
        self.console.out(&format!(
            "::{} file={},line={},col={},title={}::{}",
            severity.as_str(),
            escaped_property(&file.to_string_lossy()),
            at.line,
            at.column,
            escaped_property(title),
            escaped_data(truncated(message, MOST_ANNOTATION_BYTES))
        ));
    }
}

impl ReportFormat for Github<'_> {
    fn event(&mut self, event: &Event) {
        self.human.event(event);
        match event {
            Event::Verdict(verdict) if verdict.is_failure() => self.annotate_failure(verdict),
            Event::Problem(problem) => {
                self.annotate(problem.severity, problem.place(), "dtrun", &problem.message);
            }
            _ => {}
        }
    }

    /// Adds to the job summary, if the run has one.
    fn finish(&self, report: &Report) -> Result<(), Error> {
        let path = PathBuf::from(env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default());
        if path.as_os_str().is_empty() {
            return Ok(());
        }
        let mut file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .map_err(Error::io(&path))?;
        file.write_all(job_summary(report).as_bytes())
            .map_err(Error::io(&path))
    }
}

/// GitHub wants a path from the repository's root, wherever the step runs.
fn from_repository_root(file: &Path) -> Option<PathBuf> {
    let root = PathBuf::from(env::var_os("GITHUB_WORKSPACE")?);
    let root = root.canonicalize().ok()?;
    let cwd = Path::new(".").canonicalize().ok()?;
    let file = paths::normalized(&cwd.join(file));
    Some(file.strip_prefix(root).ok()?.to_owned())
}

/// Text as the message of a workflow command.
fn escaped_data(text: &str) -> String {
    without_hash_commands(&inert(text))
        .replace('%', "%25")
        .replace('\n', "%0A")
}

/// Text as the value of a workflow command's property.
fn escaped_property(text: &str) -> String {
    escaped_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The totals, the matrix, the first failures and the notes, in Markdown.
fn job_summary(report: &Report) -> String {
    let mut items = Vec::new();
    for verdict in report.failures().take(MOST_LISTED) {
        items.push(verdict.to_string());
    }
    for problem in &report.problems {
        if problem.severity == Severity::Error && items.len() < MOST_LISTED {
            items.push(problem.to_string());
        }
    }
    items.extend_from_slice(&report.summary.notes);

    let matrix = Matrix::of(&report.verdicts).markdown();
    let mut text = format!("## dtrun\n\n{}\n\n{matrix}\n", report.summary);
    for item in &items {
        let item = markdown_escaped(truncated(item, MOST_LISTED_BYTES));
        let _ = writeln!(text, "- {item}");
    }
    text
}
