//! The library, from this crate's own test binary, with no `dtrun` program involved.

use dtrun::{Config, Error, Event, Failure, Status};
use dtrun_tests::{Project, block};

use crate::readme;

fn config(project: &Project) -> Config {
    Config {
        dir: Some(project.path("")),
        fresh: true,
        ..Config::default()
    }
}

#[test]
fn a_failing_block_is_in_the_report_and_the_jail_is_on() {
    let project = readme("").file("../canary", "");
    let read = format!(
        "std::fs::read({:?}).unwrap();",
        project.outside().join("canary").to_str().unwrap()
    );
    project.write(
        "README.md",
        block("", "") + &block("expect=runs", &read) + "[a](gone)",
    );

    let mut streamed = 0;
    let config = Config {
        platforms: vec!["all".into()],
        ..config(&project)
    };
    let report = dtrun::check_with(&config, |event| {
        streamed += usize::from(matches!(event, Event::Verdict(_)));
    })
    .unwrap();
    let failures: Vec<_> = report
        .failures()
        .map(|verdict| {
            (
                verdict.location.line,
                verdict.at().unwrap().line,
                verdict.status,
            )
        })
        .collect();
    assert_eq!(failures, [(5, 6, Status::Failed(Failure::Crashed)); 2]);
    assert_eq!(
        (streamed, report.problems.len(), report.is_success()),
        (4, 1, false)
    );
    assert!(
        report
            .to_string()
            .contains("README.md:9:1: error: `gone` does not exist")
    );
    // The jail was only ever on the block.
    std::fs::read(project.outside().join("canary")).unwrap();
}

#[test]
fn what_stops_the_run_is_an_error() {
    let project = readme(block("expect=never", ""));
    assert!(
        matches!(dtrun::check(&config(&project)), Err(Error::Parse(mistakes)) if mistakes[0].location.line == 1)
    );
    assert!(matches!(
        dtrun::check(&Config {
            sources: vec!["gone.md".into()],
            ..config(&project)
        }),
        Err(Error::SourceNotFound(_))
    ));
    assert!(matches!(
        dtrun::check(&config(&crate::project())),
        Err(Error::NoSources(_))
    ));
}
