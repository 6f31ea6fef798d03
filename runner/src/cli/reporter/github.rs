//! GitHub Actions: an annotation for each failure, and a job summary.

use std::{env, fmt::Write as _, io::Write as _, path::Path};

use super::matrix::{Matrix, escaped};
use crate::{
    Error, Event, Location, Report, Status,
    cli::console::{inert, without_hash_commands},
    files::paths,
};

/// GitHub drops a job summary of more than 1 MiB.
const MOST_LISTED: usize = 200;

fn data(text: &str) -> String {
    without_hash_commands(&inert(text))
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

fn annotation(level: &str, at: &Location, title: &str, message: &str) -> String {
    // GitHub wants a path from the repository's root, wherever the step runs.
    let from_root = env::var_os("GITHUB_WORKSPACE").and_then(|root| {
        let file = paths::normalized(&Path::new(".").canonicalize().ok()?.join(&at.file));
        Some(
            file.strip_prefix(Path::new(&root).canonicalize().ok()?)
                .ok()?
                .to_owned(),
        )
    });
    let file = property(&from_root.as_ref().unwrap_or(&at.file).to_string_lossy());
    format!(
        "::{level} file={file},line={},col={},title={}::{}",
        at.line,
        at.column,
        property(title),
        data(&message[..message.floor_char_boundary(4000)])
    )
}

pub(super) fn annotations(event: &Event) -> Vec<String> {
    match event {
        Event::Verdict(verdict) if matches!(verdict.status, Status::Failed(_)) => {
            let title = format!(
                "dtrun: {} on {}",
                verdict.status.reason().unwrap_or_default(),
                verdict.platform
            );
            let annotate = |finding: &crate::Finding| {
                let lines: Vec<_> = [&finding.message]
                    .into_iter()
                    .chain(&finding.diff)
                    .chain(&verdict.help)
                    .map(String::as_str)
                    .collect();
                annotation(
                    "error",
                    finding.at.as_ref().unwrap_or(&verdict.location),
                    &title,
                    &lines.join("\n"),
                )
            };
            verdict.findings.iter().map(annotate).collect()
        }
        Event::Problem(problem) => {
            vec![annotation(
                problem.severity.as_str(),
                problem.place(),
                "dtrun",
                &problem.message,
            )]
        }
        _ => Vec::new(),
    }
}

pub(super) fn write_job_summary(report: &Report) -> Result<(), Error> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let mut text = format!(
        "## dtrun\n\n{}\n\n{}\n",
        report.summary,
        Matrix::of(&report.verdicts).markdown()
    );
    let errors = report
        .problems
        .iter()
        .filter(|problem| problem.severity == crate::Severity::Error)
        .map(ToString::to_string);
    for line in report
        .failures()
        .map(ToString::to_string)
        .chain(errors)
        .take(MOST_LISTED)
        .chain(report.summary.notes.iter().cloned())
    {
        let _ = writeln!(
            text,
            "- {}",
            escaped(&line[..line.floor_char_boundary(500)])
        );
    }
    let file = std::fs::File::options()
        .append(true)
        .create(true)
        .open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(Error::io(Path::new(&path)))
}
