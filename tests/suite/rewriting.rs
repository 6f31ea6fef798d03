//! `fmt`, `--bless` and `adopt` change what they are asked to, and no other byte.

use std::{fmt::Write, os::unix::fs::PermissionsExt};

use dtrun_tests::block;
use proptest::prelude::*;

use crate::{project, readme, seeded};

fn as_windows_saves(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// The two versions of a text in which each change is written `«old|new»`.
fn old_and_new(text: &str) -> [String; 2] {
    let mut old = String::new();
    let mut new = String::new();
    for part in text.split(['«', '»']) {
        let (old_part, new_part) = part.split_once('|').unwrap_or((part, part));
        old.push_str(old_part);
        new.push_str(new_part);
    }
    [old, new]
}

#[test]
fn fmt_keeps_hidden_lines_margins_endings_and_mode() {
    let before = "- > ```rust\n  > # fn   hidden( ) {}\n  > if a{b(\"x\n  >   y\")}\n  >\n  > #[path=\"other.rs\"] mod m;\n  > ```\n\n```rust noformat\na ( );\n```\n\n```rust\na ( ;\n```\ntrailing  ";
    let after = before
        .replace(
            "if a{b(\"x\n  >   y\")}",
            "if a {\n  > \tb(\"x\n  >   y\")\n  > }",
        )
        .replace(
            "#[path=\"other.rs\"] mod",
            "#[path = \"other.rs\"]\n  > mod",
        );
    let project = readme(as_windows_saves(before))
        .file("rustfmt.toml", "hard_tabs = true")
        .file("other.rs", "fn  a( ){}");
    std::fs::set_permissions(project.path("README.md"), PermissionsExt::from_mode(0o640)).unwrap();

    project.run("fmt --check").exits(1).says("+ if a {");
    assert_eq!(project.read("README.md"), as_windows_saves(before));
    project.run("fmt").exits(0);
    assert_eq!(
        (project.read("README.md"), project.read("other.rs")),
        (as_windows_saves(&after), "fn  a( ){}".into())
    );
    assert_eq!(
        project
            .path("README.md")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    project.run("fmt --check").exits(0);
}

#[test]
fn format_true_formats_doc_comments_before_each_run() {
    let project = project()
        .package(
            ".",
            "p",
            "",
            "    /// ```\n    /// if true{p::f()}\n    /// ```\npub fn  f() {}",
        )
        .file("dtrun.toml", "format = true");
    project.check("", 1);
    assert_eq!(
        project.read("src/lib.rs"),
        "    /// ```\n    /// if true {\n    ///     p::f()\n    /// }\n    /// ```\npub fn  f() {}"
    );
}

#[test]
fn bless_rewrites_only_wrong_expected_text() {
    let text = "1. ```rust\n   1> (7, 8)\n   // why\n   (..., «0|8»)\n   2> [1,2]\n   [ 1,2 ]\n   3> panic!(\"new\")\n   ** panic: «old|new»\n   4> println!(\"# a\")\n   «?|## a»\n   ```\n\n\
                ```rust\nprintln!(\"took 3s\\nend\");\n```\n\n```text doctest:output\ntook [..]\n«start|end»\n```\n";
    let [old, new] = old_and_new(text);
    let project = readme(as_windows_saves(&old));
    project.run("--bless --platform all").exits(0);
    assert_eq!(project.read("README.md"), as_windows_saves(&new));
}

#[test]
fn bless_accepts_no_limit_crash_or_difference_between_platforms() {
    let text = [
        "1> usize::BITS\n0",
        "1> panic!()\n0",
        "1> loop { print!(\"{:999}\", 1) }\n0",
        "1> println!(\"```\")\n0",
        "1> println!(\"2> x\")\n0",
        "1> print!(\"\\0\")\n0",
        "1> 1\n1\n2>2\n2",
        "1> 1\n# let a = 1;",
    ]
    .map(|code| block("", code))
    .concat();
    let project = readme(&text);
    project.run("--bless --platform all").exits(1);
    assert_eq!(project.read("README.md"), text);
}

/// A prompt that prints a line, and whose value is a list.
fn prompt_code() -> impl Strategy<Value = String> {
    let printed = "([a-c#/\"][a-c# /\"]{0,4})?";
    let list = prop::collection::vec(any::<Option<(i8, char)>>(), 0..12);
    (printed, list).prop_map(|(printed, list)| {
        format!("{{ println!({printed:?}); Vec::<Option<(i8, char)>>::from({list:?}) }}")
    })
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn bless_then_check_passes_and_a_second_bless_changes_nothing(
        prompts in prop::collection::vec(prompt_code(), 8),
    ) {
        let mut transcript = String::new();
        for (number, code) in (1..).zip(prompts) {
            writeln!(transcript, "{number}> {code}\n?").unwrap();
        }
        let project = readme(block("", &transcript));
        project.run("--bless").exits(0);
        let blessed = project.read("README.md");
        project.check("--fresh", 1);
        project.run("--bless").exits(0);
        prop_assert_eq!(project.read("README.md"), blessed);
    }
}

#[test]
fn adopt_marks_what_fails_and_starts_green() {
    let blocks = [
        ("", "1;"),
        ("title=\"a\"", "missing();"),
        ("expect=runs", "panic!();"),
        ("", "use std::os::unix;"),
        ("scope=inherited", "let a = b;"),
        ("scope=inherited", "a;"),
    ];
    let project = readme(blocks.map(|(words, code)| block(words, code)).concat());
    project
        .run("adopt --platform all")
        .exits(0)
        .says("README.md:5 as ```rust,ignore title=\"a\"");
    let text = project.read("README.md");
    let fences: Vec<_> = text
        .lines()
        .filter_map(|line| line.trim_end().strip_prefix("```rust"))
        .collect();
    assert_eq!(
        fences,
        [
            "",
            ",ignore title=\"a\"",
            " expect=skipped",
            ",ignore-wasm32-wasip1",
            ",ignore scope=inherited",
            ",ignore scope=inherited"
        ]
    );
}

#[test]
fn adopt_says_what_to_do_about_a_missing_grant_or_stale_text() {
    let spawns = "std::process::Command::new(\"/bin/sh\").args([\"-c\", \":\"]).status().unwrap();";
    let text = block("expect=runs", spawns)
        + &block("", "println!(\"new\");")
        + "```text doctest:output\nold\n```\n\n"
        + &block("", "1> panic!(\"new\")\n** panic: old");
    let project = readme(&text);
    let run = project.json("adopt");
    run.exits(1)
        .says("lacks a grant: pass `--allow spawn`")
        .says("accept the new text with `dtrun --bless`");
    assert_eq!(
        run.problems("warning"),
        ["README.md:1", "README.md:5", "README.md:13"]
    );
    assert_eq!(project.read("README.md"), text);

    // No grant lets wasm start a process, and text that is right on one platform is not stale.
    project.write(
        "README.md",
        block("expect=runs", spawns) + &block("", "1> cfg!(unix)\ntrue"),
    );
    project.run("adopt --platform all").exits(1);
    assert_eq!(
        project
            .read("README.md")
            .matches("```rust,ignore-wasm32-wasip1 ")
            .count(),
        2
    );
    project.run("--platform all --allow spawn").exits(0);
}

#[test]
fn adopt_marks_the_cfg_attr_fence_that_is_on() {
    let library = |info: &str| {
        format!(
            "#[cfg_attr(unix, doc = \"```{info}\")]\n#[cfg_attr(not(unix), doc = \"```ignore\")]\n/// first();\n/// ```\n\
             #[cfg_attr(not(unix), doc = \"```ignore\")]\n#[cfg_attr(unix, doc = \"```{info}\")]\n/// second();\n/// ```\n\
             /// ```{info}\n/// third();\n/// ```\npub fn f() {{}}\n"
        )
    };
    let project = project().package(".", "p", "", &library(""));
    project.run("adopt").exits(0);
    assert_eq!(project.read("src/lib.rs"), library("rust,ignore"));
}

#[test]
fn bless_invents_no_wildcard_and_says_why() {
    let text = block(
        "",
        "1> println!(\"{:>4}\", 7)\n?\n2> println!(\"a\\n...\")\n?",
    ) + &block("", "println!(\"&all[..]\");")
        + "```text doctest:output\nold\n```\n\n"
        + &block(
            "",
            "1> panic!(\"\\nnew\")\n** panic: old\n2> format_args!(\"  7\")\n8",
        );
    let project = readme(&text);
    let run = project.json("--bless");
    run.exits(1)
        .says("starts with an indented line")
        .says("would be a wildcard here");
    assert_eq!(
        run.problems("warning"),
        ["README.md:3", "README.md:5", "README.md:12"]
    );
    assert_eq!(
        project.read("README.md"),
        text.replace("panic: old", "panic: new")
            .replace("\n8\n", "\n7\n")
    );
}

#[test]
fn a_failing_rustfmt_fails_the_command_and_spares_the_other_blocks() {
    // rustfmt gives up on a sum with a comment in it, and then fails on the space at the end of a line.
    let text = block("", "let sum = 1 \n    // one more\n    + 2;") + &block("", "let  a=1;");
    let project = readme(&text);
    assert_eq!(
        project.json("fmt --check").exits(1).problems("error"),
        ["README.md:1", "README.md:7"]
    );
    project.run("fmt").exits(1).says("trailing whitespace");
    assert_eq!(
        project.read("README.md"),
        text.replace("let  a=1;", "let a = 1;")
    );
    project.write("dtrun.toml", "format = true");
    project.run("").exits(2).says("trailing whitespace");

    project.write("README.md", block("compile_fail", "let  gen = 1;"));
    project.run("fmt --check").exits(0);
}

#[test]
fn list_and_fmt_report_the_documents_problems() {
    let project = project()
        .file("book.toml", "")
        .file("src/SUMMARY.md", "- [One](one.md)")
        .file("src/one.md", block("", "{{#include absent.rs}}"))
        .file("README.md", block("no_rnu", "let a = 1;"));
    for command in ["list", "fmt --check", "fmt"] {
        assert_eq!(
            project
                .json(&format!("{command} src/one.md"))
                .exits(1)
                .problems("error"),
            ["src/one.md:2"]
        );
        assert_eq!(
            project
                .json(&format!("{command} README.md"))
                .exits(0)
                .problems("warning"),
            ["README.md:1"]
        );
        project
            .run(&format!("{command} README.md --deny-warnings"))
            .exits(1);
    }
}

#[test]
fn fmt_leaves_a_block_whose_meaning_it_would_change() {
    let text = block("", "query! {\n        SELECT \"a\n  b\"\n}")
        + &block("", "# #[cfg(any())]\nuse std::nothing;\nuse std::fmt;");
    let project = readme(&text);
    project.run("fmt").exits(0);
    assert_eq!(project.read("README.md"), text);
}

#[test]
fn bless_works_in_doc_comments() {
    let library = |value| {
        format!(
            "/// ```ignore (doctest:expect=runs)\n/// 1> p::two()\n/// {value}\n/// ```\npub fn two() -> u8 {{ 2 }}\n"
        )
    };
    let project = project().package(".", "p", "", &library("?"));
    project.run("--bless").exits(0);
    assert_eq!(project.read("src/lib.rs"), library("2"));
}

#[test]
fn adopt_leaves_a_block_that_keeps_a_refusal_to_itself() {
    let text = [
        r#"assert!(std::process::Command::new("true").status().is_ok());"#,
        r#"assert!(std::net::TcpListener::bind("127.0.0.1:0").is_ok());"#,
        r#"assert!(std::env::var_os("PATH").is_some());"#,
    ]
    .map(|code| block("expect=runs", code))
    .concat();
    let project = readme(&text);
    project
        .run("adopt")
        .exits(1)
        .says("pass `--allow spawn`")
        .says("pass `--allow net`")
        .says("pass `--allow-env PATH`");
    assert_eq!(project.read("README.md"), text);
}
