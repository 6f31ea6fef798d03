//! Sources, and `dtrun.toml`.

use dtrun_tests::block;

use crate::{project, readme};

#[test]
fn folders_take_what_git_does_not_ignore_once() {
    let files = ["docs/a.md", "docs/deep/b.md", "docs/old/c.md", "docs/ignored.md"];
    let project = files.iter().fold(project(), |project, file| project.file(file, block("", "")));
    let project = project
        .file(".gitignore", "ignored.md")
        .file("dtrun.toml", "sources = [\"docs/*/*.md\"]\nexclude = [\"docs/old\"]");
    assert_eq!(project.json("docs docs/a.md").places(), ["docs/a.md:1", "docs/deep/b.md:1"]);
    assert_eq!(project.run("list").stdout, "docs/deep/b.md:1: compiles\n");
}

#[test]
fn a_selection_that_matches_nothing_is_an_error() {
    project().run("").exits(2).says("nothing to check");
    readme("text\n\n\n").run("README.md:2").exits(2).says("no Rust block at README.md:2");
    readme("").run("absent.md").exits(2).says("`absent.md` does not exist");
    readme("no blocks").run("").exits(0);
}

#[test]
fn the_fence_wins_over_the_document_the_flag_and_the_file() {
    let project = readme(block("", "panic!();")).file("dtrun.toml", "expect = \"runs\"");
    let expect = |args| project.json(args).events("block")[0]["expect"].clone();
    assert_eq!([expect(""), expect("--expect crashes")], ["runs", "crashes"]);
    project.edit("README.md", "```rust", "<!-- doctest:default expect=warns -->\n```rust");
    assert_eq!(expect("--expect crashes"), "warns");
    project.edit("README.md", "```rust", "```rust no_run");
    assert_eq!(expect("--expect crashes"), "compiles");
}

#[test]
fn a_mistake_in_the_file_has_its_line_and_a_suggestion() {
    let run = readme("").file("dtrun.toml", "links = true\n[limits]\ntimout = \"1s\"").json("");
    assert_eq!(
        run.exits(2).says("unknown key `timout`; did you mean `timeout`?").problems("error"),
        ["dtrun.toml:3"]
    );
}

#[test]
fn a_broken_predef_fails_once() {
    let run = readme(block("", "") + &block("compile_fail", ""))
        .file("dtrun.toml", "predef = [\n  \"use std::fmt;\",\n  \"use std::nothing;\",\n]")
        .json("");
    assert_eq!(run.exits(1).verdicts(), ["skipped blocked"; 2]);
    assert_eq!(run.problems("error"), ["dtrun.toml:3"]);
}

#[test]
fn flags_externs_edition_and_files_reach_the_block() {
    let config = "edition = 2018\nrustc-flags = [\"--cfg\", \"mine\"]\nexterns = [\"side=.libs/libside.rlib\"]\nfiles = [\"data/*.txt\"]";
    let code = "let gen = std::fs::read([\"dat\", \"a/a.txt\"].concat()).unwrap(); assert!(cfg!(mine) && gen == side::A);";
    let project = readme(block("expect=runs", code))
        .file("dtrun.toml", config)
        .file("data/a.txt", "a")
        .file("side.rs", "pub const A: [u8; 1] = *b\"a\";");
    assert!(
        project
            .tool("rustc")
            .args(["side.rs", "--crate-type=lib", "--out-dir=.libs"])
            .status()
            .unwrap()
            .success()
    );
    project.check("", 1);
}
