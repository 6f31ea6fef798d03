//! What people and programs are told.

use std::process::Stdio;

use dtrun_tests::block;

use crate::{eventually, readme};

/// A line of the human report without its `[0.123s] `, which differs from run to run.
fn without_time(line: &str) -> String {
    match (line.split_once('['), line.split_once("s] ")) {
        (Some((before, _)), Some((_, after))) => format!("{before}{after}"),
        _ => line.to_owned(),
    }
}

#[test]
fn a_failure_shows_its_source_and_how_to_rerun_it() {
    let project = readme(format!(
        "# Sizes\n\n{}",
        block(
            "expect=runs",
            "let bits = usize::BITS;\n\tassert!(bits == 64, \"narrow\");"
        )
    ));
    let run = project.run("--platform all --color never");
    let timeless: Vec<_> = run.exits(1).stderr.lines().map(without_time).collect();
    assert_eq!(
        timeless.join("\n"),
        include_str!("../fixtures/reports/failure.txt").trim_end()
    );
    project.run("--platform all --color always").says("\x1b[");
    project
        .run("--platform all --message-format short")
        .says("README.md:5:2: error: expected this block to run, but it panicked: narrow [wasm32-wasip1]\n");
    assert_eq!(project.run("--quiet").exits(0).stderr, "");
}

#[test]
fn the_rerun_command_is_quoted_for_a_shell() {
    let project = crate::project().file("my notes.md", block("expect=runs", "panic!();"));
    project
        .run(". --allow-env $HOME")
        .says("rerun: dtrun 'my notes.md:1' --platform native --allow-env '$HOME'\n");
}

#[test]
fn the_log_shows_only_dtruns_own_events_on_standard_error() {
    let project = || readme(block("expect=runs", "println!(\"a\");"));
    let run = project().env("DTRUN_LOG", "trace").json("--platform all");
    assert_eq!(run.exits(0).verdicts(), ["passed", "passed"]);
    assert!(run.stderr.contains(" DEBUG dtrun"), "{}", run.stderr);
    for line in run.stderr.lines() {
        // A line starts with the time, the level, the block if there is one, and the module.
        let (_, rest) = line.split_once("DEBUG ").unwrap();
        let module = match rest.strip_prefix("block{at=\"README.md:1 on ") {
            Some(in_block) => in_block.split_once("}: ").unwrap().1,
            None => rest,
        };
        assert!(module.starts_with("dtrun"), "{line}");
    }

    for level in ["", "off", "warn"] {
        let run = project().env("DTRUN_LOG", level).json("list");
        assert_eq!(run.exits(0).stderr, "");
    }
    project()
        .env("DTRUN_LOG", "loud")
        .run("")
        .exits(2)
        .says("DTRUN_LOG must be `off`, `error`, `warn`, `info`, `debug` or `trace`, not `loud`");
}

#[test]
fn the_summary_and_hints_say_what_to_do_next() {
    let run = readme(
        block("", "assert!(false);") + &block("", "connect(server)?;") + &block("", "let a = ...;"),
    )
    .run("");
    run.says("1 block with assertions only compiled; `--expect runs` runs them");
    assert_eq!(run.stderr.matches("add `ignore` to its fence").count(), 2);
}

#[test]
fn what_a_block_prints_stays_text() {
    let hostile =
        r#""\n::error::a\r::error::b\n  ::error::c ##[error]d \x1b[2J \u{9b}2J ]]><b>\u{fffe}""#;
    let text = block(
        "expect=runs",
        &format!("println!({hostile}); panic!({hostile});"),
    ) + &block("", &format!("compile_error!({hostile});"))
        + &block("", &format!("1> print!({hostile})\nx"));
    let project = readme(format!("# \x1b[2J ##[error]\n\n{text}[a](%0A::error::e)\n"));
    for format in ["human", "short", "json", "github"] {
        let run = project.run(&format!("--message-format {format} --junit junit.xml"));
        run.exits(1)
            .never_says("\x1b")
            .never_says("\u{9b}")
            .never_says("\r")
            .never_says("##[");
        assert!(
            run.stdout
                .lines()
                .chain(run.stderr.lines())
                .all(|line| !line.trim_start().starts_with("::error::")),
            "{format}"
        );
    }
    assert!(
        !project.read("junit.xml").contains(['\x1b', '\u{fffe}'])
            && !project.read("junit.xml").contains("<b>")
    );
}

#[test]
fn ci_gets_annotations_a_job_summary_and_junit() {
    let project = crate::project()
        .file(
            "a,b.md",
            block("", "")
                + &block("ignore", "")
                + &block("expect=runs", "panic!(\"100%\\nwrong\");"),
        )
        .env("GITHUB_STEP_SUMMARY", "summary.md");
    let run = project.run("a,b.md --message-format github --junit reports/junit.xml");
    assert_eq!(
        run.stdout,
        "::error file=a%2Cb.md,line=10,col=1,title=dtrun%3A crashed on native::expected this block to run, but it panicked: 100%25%0Awrong\n"
    );
    assert!(
        project
            .read("reports/junit.xml")
            .contains(r#"<testsuites name="dtrun" tests="3" failures="1""#)
    );
    assert!(
        project
            .read("summary.md")
            .contains("| a,b.md | ❌ 1/2, 1 skipped |")
    );
    assert_eq!(
        ["<testcase ", "<failure ", "<skipped "]
            .map(|tag| project.read("reports/junit.xml").matches(tag).count()),
        [3, 1, 1]
    );
}

#[test]
fn partitions_add_up_to_the_whole_run() {
    let chain = block("scope=inherited", "let a = 1;") + &block("scope=inherited", "a + ();");
    let project = readme(block("", "").repeat(12) + "[a](gone)").file("chain.md", chain);
    let found = |args: &str| {
        let run = project.json(&format!(". {args}"));
        [run.places(), run.problems("error")].concat()
    };
    let shares = [1, 2, 3].map(|share| found(&format!("--partition hash:{share}/3")));
    let [mut joined, mut whole] = [shares.concat(), found("")];
    joined.sort();
    whole.sort();
    assert!(
        shares.iter().all(|share| !share.is_empty()) && joined == whole,
        "{shares:?}"
    );
}

#[test]
fn fail_fast_stops_and_says_so() {
    let project = readme(
        block("standalone_crate", &"let a: u8 = ();".repeat(9))
            + &block("standalone_crate", "").repeat(4),
    );
    assert_eq!(
        project
            .json("--fail-fast -j1")
            .exits(1)
            .says("4 blocks not checked")
            .verdicts(),
        ["failed compile-error"]
    );
}

#[test]
fn watch_reruns_only_what_a_save_changed() {
    let project = readme(block("", "1;") + &block("", "2;"));
    let log = project.outside().join("log");
    let mut dtrun = project
        .command("--watch")
        .stderr(Stdio::from(std::fs::File::create(&log).unwrap()))
        .spawn()
        .unwrap();
    let has_said = |text: &str| std::fs::read_to_string(&log).unwrap().contains(text);
    eventually("the first run ends", || has_said("Watching"));
    project.edit("README.md", "2;", "22;");
    eventually("one block is checked again", || {
        has_said("2 only compiled, 1 cached")
    });
    dtrun.kill().unwrap();
    dtrun.wait().unwrap();
}

#[test]
fn help_has_examples_and_completions_have_the_flags() {
    crate::project()
        .run("--help")
        .exits(0)
        .says("dtrun --platform all");
    crate::project()
        .run("completions bash")
        .exits(0)
        .says("--install-targets");
}
