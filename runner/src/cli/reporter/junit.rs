//! `--junit`: a suite for each file, and a test case for each verdict and each problem that is an
//! error. [`xml`] is the entry point.

use std::{collections::BTreeMap, fmt::Display, io, path::Path};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::format::file_and_line;
use crate::{
    Problem, Report, Severity, Status, Verdict,
    cli::inert::{inert, inline, truncated},
};

/// How much of a failed block's output its test case holds.
const MOST_OUTPUT_BYTES: usize = 1 << 16;

/// The whole report, as JUnit's XML.
pub(super) fn xml(report: &Report) -> io::Result<String> {
    let mut files: BTreeMap<&Path, Vec<TestCase>> = BTreeMap::new();
    for verdict in &report.verdicts {
        let cases = files.entry(&verdict.location.file).or_default();
        cases.push(verdict_case(verdict));
    }
    // Without these, a run that failed on a link would be green in the report.
    for problem in &report.problems {
        if problem.severity == Severity::Error {
            let cases = files.entry(&problem.location.file).or_default();
            cases.push(problem_case(problem));
        }
    }

    let mut junit = quick_junit::Report::new("dtrun");
    junit.set_time(report.summary.duration);
    for (file, cases) in files {
        let mut suite = TestSuite::new(xml_line(file.display()));
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    let xml = junit.to_string().map_err(io::Error::other)?;
    // The schema that Jenkins and others validate against has no such count on the root element.
    let skipped = format!(" skipped=\"{}\"", report.summary.skipped);
    Ok(xml.replacen(&skipped, "", 1))
}

fn verdict_case(verdict: &Verdict) -> TestCase {
    let mut status = match verdict.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skipped(_) => TestCaseStatus::skipped(),
    };
    if let Some(reason) = verdict.status.reason() {
        if let Some(first) = verdict.findings.first() {
            status
                .set_type(reason)
                .set_message(xml_line(&first.message))
                .set_description(xml_text(&verdict.to_string()));
        } else {
            status.set_message(reason);
        }
    }

    let place = file_and_line(&verdict.location);
    let name = inline(format_args!("{place} {}", verdict.title));
    let mut case = TestCase::new(xml_text(&format!("{name} [{}]", verdict.platform)), status);
    case.set_classname(&verdict.platform)
        .set_time(verdict.duration);
    if !verdict.output.is_empty() {
        case.set_system_out(xml_text(truncated(&verdict.output, MOST_OUTPUT_BYTES)));
    }
    case
}

fn problem_case(problem: &Problem) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status
        .set_type("problem")
        .set_message(xml_line(&problem.message));
    let mut case = TestCase::new(xml_line(&problem.location), status);
    case.set_classname("problem");
    case
}

/// [`inert`], and without the two other characters that XML has no way to write.
fn xml_text(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// [`xml_text`], on one line.
fn xml_line(text: impl Display) -> String {
    xml_text(&inline(text))
}
