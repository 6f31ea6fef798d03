//! JUnit XML: a suite for each file, and a test case for each verdict and each broken link.

use std::{collections::BTreeMap, io};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::{
    Report, Severity, Status, Verdict,
    cli::console::{inert, inline},
};

/// XML has no way to write these two.
fn text(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(verdict: &Verdict) -> TestCase {
    let mut status = match verdict.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed(_) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skipped(_) => TestCaseStatus::skipped(),
    };
    match (verdict.status.reason(), verdict.findings.first()) {
        (Some(reason), Some(first)) => status
            .set_type(reason)
            .set_message(text(&inline(&first.message)))
            .set_description(text(&verdict.to_string())),
        (Some(reason), None) => status.set_message(reason),
        (None, _) => &mut status,
    };
    let name = inline(format_args!(
        "{}:{} {}",
        verdict.location.file.display(),
        verdict.location.line,
        verdict.title
    ));
    let mut case = TestCase::new(text(&format!("{name} [{}]", verdict.platform)), status);
    case.set_classname(&verdict.platform)
        .set_time(verdict.duration);
    if !verdict.output.is_empty() {
        case.set_system_out(text(
            &verdict.output[..verdict.output.floor_char_boundary(1 << 16)],
        ));
    }
    case
}

pub(super) fn xml(report: &Report) -> io::Result<String> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for verdict in &report.verdicts {
        files
            .entry(&verdict.location.file)
            .or_default()
            .push(case(verdict));
    }
    // Without these, a run that failed on a link would be green in the report.
    for problem in report
        .problems
        .iter()
        .filter(|problem| problem.severity == Severity::Error)
    {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_type("problem")
            .set_message(text(&inline(&problem.message)));
        let mut case = TestCase::new(text(&inline(&problem.location)), status);
        case.set_classname("problem");
        files.entry(&problem.location.file).or_default().push(case);
    }
    let mut junit = quick_junit::Report::new("dtrun");
    junit.set_time(report.summary.duration);
    for (file, cases) in files {
        let mut suite = TestSuite::new(text(&inline(file.display())));
        suite.add_test_cases(cases);
        junit.add_test_suite(suite);
    }
    // The schema that Jenkins and others validate against has no such count on the root element.
    Ok(junit.to_string().map_err(io::Error::other)?.replacen(
        &format!(" skipped=\"{}\"", report.summary.skipped),
        "",
        1,
    ))
}
