//! What the keys of `dtrun.toml` do, and which file applies to each member of a workspace.

use dtrun_tests::{Project, Run, block};

use crate::{project, readme, sources::listed};

#[test]
fn folders_take_what_git_does_not_ignore_once() {
    let files = [
        "docs/a.md",
        "docs/deep/b.md",
        "docs/old/c.md",
        "docs/ignored.md",
    ];
    let mut project = project();
    for file in files {
        project = project.file(file, block("", ""));
    }
    let project = project.file(".gitignore", "ignored.md").file(
        "dtrun.toml",
        "sources = [\"docs/*/*.md\"]\nexclude = [\"docs/old\"]",
    );
    assert_eq!(
        project.json("docs docs/a.md").places(),
        ["docs/a.md:1", "docs/deep/b.md:1"]
    );
    assert_eq!(project.run("list").stdout, "docs/deep/b.md:1: compiles\n");
}

#[test]
fn a_selection_that_matches_nothing_is_an_error() {
    project().run("").exits(2).says("nothing to check");
    readme("text\n\n\n")
        .run("README.md:2")
        .exits(2)
        .says("no Rust block at README.md:2");
    readme("")
        .run("absent.md")
        .exits(2)
        .says("`absent.md` does not exist");
    readme("no blocks").run("").exits(0);
}

/// The expectation that a run gives the project's first block.
fn expectation(project: &Project, args: &str) -> String {
    let run = project.json(args);
    run.events("block")[0]["expect"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn the_fence_wins_over_the_document_the_flag_and_the_file() {
    let project = readme(block("", "panic!();")).file("dtrun.toml", "expect = \"runs\"");
    assert_eq!(expectation(&project, ""), "runs");
    assert_eq!(expectation(&project, "--expect crashes"), "crashes");
    project.edit(
        "README.md",
        "```rust",
        "<!-- doctest:default expect=warns -->\n```rust",
    );
    assert_eq!(expectation(&project, "--expect crashes"), "warns");
    project.edit("README.md", "```rust", "```rust no_run");
    assert_eq!(expectation(&project, "--expect crashes"), "compiles");
}

#[test]
fn a_mistake_in_the_file_has_its_line_and_a_suggestion() {
    let run = readme("")
        .file("dtrun.toml", "links = true\n[limits]\ntimout = \"1s\"")
        .json("");
    assert_eq!(
        run.exits(2)
            .says("unknown key `timout`; did you mean `timeout`?")
            .problems("error"),
        ["dtrun.toml:3"]
    );
}

#[test]
fn a_limit_is_read_in_its_own_unit() {
    let text = "[limits]\ntimeout = \"1s\"\nthreads = 8\nmemory = \"2s\"";
    let run = readme("").file("dtrun.toml", text).json("");
    run.exits(2).says("`2s` is not a size");
    assert_eq!(run.problems("error"), ["dtrun.toml:4"]);
}

#[test]
fn a_broken_predef_fails_once() {
    let run = readme(block("", "") + &block("compile_fail", ""))
        .file(
            "dtrun.toml",
            "predef = [\n  \"use std::fmt;\",\n  \"use std::nothing;\",\n]",
        )
        .json("");
    assert_eq!(run.exits(1).verdicts(), ["skipped blocked"; 2]);
    assert_eq!(run.problems("error"), ["dtrun.toml:3"]);
}

#[test]
fn flags_externs_edition_and_files_reach_the_block() {
    let config = r#"
        edition = 2018
        rustc-flags = ["--cfg", "mine"]
        externs = ["side=.libs/libside.rlib"]
        files = ["data/*.txt"]
    "#;
    // No literal names the file, so only `files` can bring it. `gen` is a keyword from 2024 on.
    let code = r#"let gen = std::fs::read(["dat", "a/a.txt"].concat()).unwrap();
assert!(cfg!(mine) && gen == side::A);"#;
    let project = readme(block("expect=runs", code))
        .file("dtrun.toml", config)
        .file("data/a.txt", "a")
        .file("side.rs", "pub const A: [u8; 1] = *b\"a\";");
    let status = project
        .tool("rustc")
        .args(["side.rs", "--crate-type=lib", "--out-dir=.libs"])
        .status();
    assert!(status.unwrap().success());
    project.check("", 1);
}

/// A workspace whose member `own` has this `dtrun.toml`. Its member `other` has none.
fn members(config: &str) -> Project {
    let features = "[features]\ndefault = [\"usual\"]\nusual = []\nextra = []";
    let library =
        "pub const ON: (bool, bool) = (cfg!(feature = \"usual\"), cfg!(feature = \"extra\"));";
    project()
        .file(
            "Cargo.toml",
            "[workspace]\nresolver = \"2\"\nmembers = [\"own\", \"other\"]",
        )
        .package("own", "own", features, library)
        .package("other", "other", features, library)
        .file("own/dtrun.toml", config)
}

/// The verdicts of the README in one member's folder.
fn verdicts_of(run: &Run, member: &str) -> Vec<String> {
    let place = format!("{member}/README.md");
    let mut verdicts = Vec::new();
    for (at, verdict) in run.places().into_iter().zip(run.verdicts()) {
        if at.starts_with(&place) {
            verdicts.push(verdict);
        }
    }
    verdicts
}

#[test]
fn a_member_s_keys_apply_to_it_and_to_no_other() {
    let config = r#"
        expect = "runs"
        edition = 2015
        predef = ["const GIVEN: u8 = 1;"]
        rustc-flags = ["--cfg", "mine"]
        files = ["data.txt"]
        links = false
        limits.output = "1KiB"
        bindings."README.md" = "let bound = 2;"
        grant = [{ sources = ["README.md"], env = ["GRANTED"] }]
    "#;
    let text = [
        block("", "panic!();"),
        block("", "let async = 1;"),
        block("", "GIVEN;"),
        block("expect=runs", "assert!(cfg!(mine));"),
        block(
            "expect=runs",
            r#"std::fs::read(["da", "ta.txt"].concat()).unwrap();"#,
        ),
        block("expect=runs", r#"println!("{}", "a".repeat(5000));"#),
        block("", "1> bound\n2"),
        block("expect=runs", r#"std::env::var("GRANTED").unwrap();"#),
        "[broken](gone.md)".to_owned(),
    ];
    let mut project = members(config).env("GRANTED", "yes");
    for member in ["own", "other"] {
        project = project
            .file(&format!("{member}/README.md"), text.concat())
            .file(&format!("{member}/data.txt"), "");
    }
    let crashed = "failed crashed";
    let rejected = "failed compile-error";
    let own = [
        crashed,
        "passed",
        "passed",
        "passed",
        "passed",
        "failed output-limit",
        "passed",
        "passed",
    ];
    let other = [
        "passed", rejected, rejected, crashed, crashed, "passed", rejected, crashed,
    ];
    for args in [
        "",
        "--workspace",
        "-p own -p other",
        ".",
        "other own/README.md",
        "--workspace --manifest-path own/Cargo.toml",
    ] {
        let run = project.json(args);
        assert_eq!(verdicts_of(&run, "own"), own, "{args}");
        assert_eq!(verdicts_of(&run, "other"), other, "{args}");
        assert_eq!(run.problems("error"), ["other/README.md:34"], "{args}");
    }
    assert_eq!(
        verdicts_of(&project.json("--untrusted"), "own")
            .last()
            .unwrap(),
        crashed
    );
}

#[test]
fn a_member_s_sources_replace_the_workspace_s() {
    let mut project = members("sources = [\"docs\"]\nexclude = [\"docs/old.md\"]");
    for file in [
        "top.md",
        "own/README.md",
        "own/docs/a.md",
        "own/docs/old.md",
        "other/README.md",
    ] {
        project = project.file(file, block("", ""));
    }
    assert_eq!(listed(&project, ""), ["other/README.md", "own/docs/a.md"]);
    assert_eq!(listed(&project, "own"), ["own/README.md", "own/docs/a.md"]);
    project.write("dtrun.toml", "sources = [\"top.md\"]");
    assert_eq!(listed(&project, "--workspace"), ["own/docs/a.md", "top.md"]);
    assert_eq!(listed(&project, "-p own"), ["own/docs/a.md"]);
    assert_eq!(
        listed(&project, "-p other --manifest-path own/Cargo.toml"),
        ["top.md"]
    );
    project.write("own/dtrun.toml", "");
    assert_eq!(listed(&project, "-p own"), ["own/README.md"]);
}

#[test]
fn a_mistake_in_a_member_s_file_stops_only_the_runs_that_need_it() {
    let project = members("expct = \"runs\"").file("other/README.md", block("", ""));
    assert_eq!(
        project.json("--workspace").exits(2).problems("error"),
        ["own/dtrun.toml:1"]
    );
    project.check("-p other", 1);
}

#[test]
fn a_member_has_its_own_features_and_platforms() {
    let config = "features = [\"extra\"]\nplatforms = [\"native\", \"wasm32-wasip1\"]\n\
                  [platform.wasm32-wasip1]\nno-default-features = true";
    let project = members(config)
        .file(
            "own/README.md",
            block("expect=runs", "assert_eq!(own::ON, (cfg!(unix), true));"),
        )
        .file(
            "other/README.md",
            block("expect=runs", "assert_eq!(other::ON, (true, false));"),
        );
    project.check("", 3);
    project.check("--platform native", 2);

    // A platform that one member's block names may be another member's usual one.
    project.edit("other/README.md", "expect=runs", "expect=runs platform=all");
    project.check("", 4);

    project.edit("other/README.md", "false", "true");
    project.check("-F other/extra", 4);
}

#[test]
fn a_member_is_not_built_for_the_platforms_of_others() {
    let project = members("platforms = [\"native\"]")
        .file(
            "own/src/lib.rs",
            "//! ```\n//! ```\n#[cfg(not(unix))] compile_error!(\"only for the host\");",
        )
        .file("other/README.md", block("", ""));
    project.check("--platform all", 3);

    project.write("own/dtrun.toml", "");
    let run = project.json("--platform all -p own");
    assert_eq!(run.exits(1).verdicts(), ["passed", "skipped blocked"]);
    assert_eq!(run.problems("error"), ["own/Cargo.toml:1"]);
}

#[test]
fn a_page_about_members_with_different_features_sees_libraries_that_fit_together() {
    let project = members("features = [\"extra\"]")
        .package(
            "own",
            "own",
            "[features]\nextra = []",
            "pub struct A; #[cfg(feature = \"extra\")] pub struct Extra;",
        )
        .package(
            "other",
            "other",
            "[dependencies]\nown = { path = \"../own\" }",
            "pub fn take(_: own::A) {}",
        )
        .file("README.md", block("", "other::take(own::A);"))
        .file("own/README.md", block("", "own::Extra;"));
    project.check("", 2);

    project.edit(
        "own/Cargo.toml",
        "[features]",
        "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n[features]",
    );
    project.run("").exits(2).says("check them one at a time");
    project.check("-p own", 1);
}

#[test]
fn a_package_outside_the_workspace_has_its_own_file_too() {
    let project = project()
        .package(
            ".",
            "p",
            "[features]\ntop = []\n[workspace]\nexclude = [\"apart\"]",
            "",
        )
        .package(
            "apart",
            "apart",
            "[features]\nextra = []\n[workspace]",
            "#[cfg(feature = \"extra\")] pub struct Extra;",
        )
        .file("apart/dtrun.toml", "features = [\"extra\"]")
        .file("apart/README.md", block("", "apart::Extra;"));
    project.check("apart/README.md -F top", 1);
}

#[test]
fn a_readme_at_the_root_follows_the_member_that_names_it() {
    let text = "<!-- => failed crashed -->\n".to_owned() + &block("", "panic!();");
    let project = members("expect = \"runs\"")
        .package("own", "own", "readme = \"../README.md\"", "")
        .file("README.md", text);
    for args in ["--workspace", "-p own"] {
        project.check(args, 1);
    }
}
