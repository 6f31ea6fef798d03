//! The library, from this crate's own test binary, with no `dtrun` program involved.

use std::{sync::mpsc, thread};

use dtrun::{
    Cancel, Config, Edit, EditKind, Error, Event, Expect, Failure, Problem, Runner, Status,
};
use dtrun_tests::{Project, block};

use crate::readme;

fn config(project: &Project) -> Config {
    Config {
        dir: Some(project.path("")),
        fresh: true,
        ..Config::default()
    }
}

fn lines_of(problems: &[Problem]) -> Vec<usize> {
    problems
        .iter()
        .map(|problem| problem.location.line)
        .collect()
}

/// The line, kind and text of each edit.
fn parts_of(edits: &[Edit]) -> Vec<(usize, EditKind, &str)> {
    edits
        .iter()
        .map(|edit| (edit.location.line, edit.kind, edit.text.as_str()))
        .collect()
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
        if let Event::Verdict(_) = event {
            streamed += 1;
        }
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
    let Err(Error::Parse(mistakes)) = dtrun::check(&config(&project)) else {
        panic!("the directive was accepted");
    };
    assert_eq!(lines_of(&mistakes), [1]);

    let missing = Config {
        sources: vec!["gone.md".into()],
        ..config(&project)
    };
    assert!(matches!(
        dtrun::check(&missing),
        Err(Error::SourceNotFound(_))
    ));
    assert!(matches!(
        dtrun::check(&config(&crate::project())),
        Err(Error::NoSources(_))
    ));
}

#[test]
fn list_gives_the_blocks_and_the_documents_problems() {
    let text = block("no_rnu", "broken(") + &block("", "1> 1\n1");
    let project = readme(format!("# Sums\n\n{text}"));
    let listing = dtrun::list(&config(&project)).unwrap();
    let [plain, transcript] = &listing.blocks[..] else {
        panic!("{listing:?}");
    };
    assert_eq!((plain.location.line, plain.is_transcript), (3, false));
    assert_eq!(plain.title, "Sums");
    assert_eq!(
        (transcript.expect, transcript.is_transcript),
        (Expect::Runs, true)
    );
    assert_eq!(lines_of(&listing.problems), [3]);
    assert!(listing.is_success());

    let strict = Config {
        deny_warnings: true,
        ..config(&project)
    };
    assert!(!dtrun::list(&strict).unwrap().is_success());
}

#[test]
fn bless_gives_its_edits_and_a_check_of_the_result() {
    let wildcard = block("", "1> println!(\"...\")\n?");
    let project = readme(block("", "1> 1 + 1\n3") + &wildcard);
    let config = config(&project);
    let mut heard = Vec::new();
    let blessed = Runner::new(&config)
        .observed_by(|event| match event {
            Event::Edited(_) => heard.push("edited"),
            Event::Problem(_) => heard.push("problem"),
            Event::Verdict(verdict) => heard.push(verdict.status.as_str()),
            _ => {}
        })
        .bless()
        .unwrap();

    assert_eq!(
        project.read("README.md"),
        block("", "1> 1 + 1\n2") + &wildcard
    );
    assert_eq!(
        parts_of(&blessed.edits),
        [(1, EditKind::Blessed, "1> 1 + 1\n2\n")]
    );
    assert_eq!(lines_of(&blessed.left), [8]);
    assert_eq!(blessed.report.failures().count(), 1);
    // The verdicts of the check that found the wrong text are not heard.
    assert_eq!(heard, ["edited", "problem", "passed", "failed"]);
    assert!(dtrun::bless(&config).unwrap().edits.is_empty());
}

#[test]
fn adopt_marks_a_broken_setup_block_and_then_the_block_that_it_blocked() {
    let project = readme(block("doctest:setup", "missing();") + &block("", "absent();"));
    let config = Config {
        sources: vec!["README.md:5".into()],
        ..config(&project)
    };
    let adopted = dtrun::adopt(&config).unwrap();
    assert_eq!(
        parts_of(&adopted.edits),
        [
            (1, EditKind::Marked, "rust,ignore doctest:setup"),
            (5, EditKind::Marked, "rust,ignore")
        ]
    );
    assert!(adopted.report.is_success(), "{}", adopted.report);
    assert_eq!(project.read("README.md").matches("ignore").count(), 2);
}

#[test]
fn check_format_finds_what_format_changes() {
    let before = block("", "let  a=1;");
    let project = readme(&before);
    let config = config(&project);
    let edits = [(1, EditKind::Formatted, "let a = 1;\n")];

    let checked = dtrun::check_format(&config).unwrap();
    assert!(!checked.is_success());
    assert!(checked.to_string().contains("+ let a = 1;"), "{checked}");
    assert_eq!(parts_of(&checked.edits), edits);
    assert_eq!(project.read("README.md"), before);

    let formatted = dtrun::format(&config).unwrap();
    assert!(formatted.is_success());
    assert_eq!(parts_of(&formatted.edits), edits);
    assert_eq!(project.read("README.md"), block("", "let a = 1;"));
    assert!(dtrun::check_format(&config).unwrap().is_success());
}

#[test]
fn clean_empties_the_cache() {
    let project = readme(block("", "1;"));
    let config = Config {
        fresh: false,
        cache_dir: Some(project.outside().join("kept")),
        ..config(&project)
    };
    dtrun::check(&config).unwrap();
    assert_eq!(dtrun::check(&config).unwrap().summary.cache_hits, 1);
    assert!(dtrun::clean(&config).unwrap().unwrap().files > 0);
    assert_eq!(dtrun::check(&config).unwrap().summary.cache_hits, 0);
}

#[test]
fn another_thread_can_cancel_a_check() {
    let sleeps = "std::thread::sleep(std::time::Duration::from_secs(20));";
    let project = readme(block("standalone_crate", "") + &block("expect=runs", sleeps));
    let config = config(&project);
    let cancel = Cancel::default();
    let (sender, verdicts) = mpsc::channel();
    let canceller = thread::spawn({
        let cancel = cancel.clone();
        move || {
            // The first block's verdict shows that the check is under way.
            verdicts.recv().unwrap();
            cancel.cancel();
        }
    });
    let result = Runner::new(&config)
        .cancelled_by(&cancel)
        .observed_by(move |event| {
            if let Event::Verdict(_) = event {
                sender.send(()).unwrap();
            }
        })
        .check();
    canceller.join().unwrap();
    assert!(matches!(result, Err(Error::Interrupted)), "{result:?}");
}

#[test]
fn a_cancelled_command_edits_nothing() {
    let text = block("", "1> 1\n2") + &block("no_rnu", "missing( );");
    let project = readme(&text);
    let config = config(&project);

    // Each is cancelled at the last event before its edits.
    let cancelled_late = || {
        let cancel = Cancel::default();
        Runner::new(&config)
            .cancelled_by(&cancel)
            .observed_by(move |event| match event {
                Event::Progress { done, total } if done == total => cancel.cancel(),
                Event::Problem(_) => cancel.cancel(),
                _ => {}
            })
    };
    assert!(matches!(cancelled_late().bless(), Err(Error::Interrupted)));
    assert!(matches!(cancelled_late().adopt(), Err(Error::Interrupted)));
    assert!(matches!(cancelled_late().format(), Err(Error::Interrupted)));
    assert_eq!(project.read("README.md"), text);

    let cancel = Cancel::default();
    cancel.cancel();
    let listed = Runner::new(&config).cancelled_by(&cancel).list();
    assert!(matches!(listed, Err(Error::Interrupted)));
}
