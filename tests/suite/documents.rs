//! Expectations, scopes and transcripts, each on both platforms: batched, alone and from the cache.

use dtrun_tests::block;

use crate::readme;

fn holds_every_way(text: &str, blocks: usize) {
    let project = readme(text).file(
        "dtrun.toml",
        "[bindings]\n\"README.md\" = 'let greeting = \"hello\";'",
    );
    for how in ["--isolate --fresh", "", ""] {
        project.check(&format!("--platform all {how}"), 2 * blocks);
    }
}

#[test]
fn each_expectation() {
    holds_every_way(include_str!("../fixtures/expectations/each.md"), 27);
}

#[test]
fn scopes() {
    holds_every_way(include_str!("../fixtures/scopes/chain.md"), 19);
}

#[test]
fn a_block_is_skipped_as_cfg_only_if_the_rest_compiles() {
    holds_every_way(include_str!("../fixtures/expectations/cfg.md"), 8);
}

#[test]
fn borrows_are_checked_after_code_that_never_finishes() {
    let text = include_str!("../fixtures/scopes/borrows.md");
    holds_every_way(text, 17);

    let setup = block(
        "doctest:setup",
        "fn load() -> ! { loop {} }\nlet name: String = load();",
    );
    let moved = block("", "drop(name);\nname.len();");
    holds_every_way(
        &format!(
            "{setup}<!-- => failed compile-error at+2 -->\n{moved}{}",
            block("", "name.len();")
        ),
        3,
    );
}

#[test]
fn no_block_or_prompt_sees_a_later_impl() {
    holds_every_way(include_str!("../fixtures/scopes/later_impl.md"), 4);
    holds_every_way(include_str!("../fixtures/scopes/impls.md"), 5);
    holds_every_way(include_str!("../fixtures/scopes/changed_by_impl.md"), 3);
    readme(include_str!("../fixtures/scopes/impls.md")).check("README.md:12", 1);
}

#[test]
fn one_cause_is_one_failure() {
    holds_every_way(include_str!("../fixtures/scopes/broken.md"), 11);
    holds_every_way(include_str!("../fixtures/scopes/setup.md"), 3);
}

#[test]
fn every_form_of_transcript() {
    holds_every_way(include_str!("../fixtures/transcripts/forms.md"), 11);
}

#[test]
fn wrong_transcripts() {
    holds_every_way(include_str!("../fixtures/transcripts/wrong.md"), 10);
    let run = readme(include_str!("../fixtures/transcripts/wrong.md")).run("README.md:2 --verbose");
    run.says("- 3\n  + 2")
        .says("- 5\n  + 4")
        .says("wrong 2> 2 + 2");
}

#[test]
fn a_chain_may_be_deeper_than_rustc_s_usual_stack() {
    let members = (1..800).map(|n| block("", &format!("let n = n + 1; assert_eq!(n, {n});")));
    let text = format!(
        "<!-- doctest:default scope=inherited expect=runs -->\n\n{}{}",
        block("", "let n = 0;"),
        members.collect::<String>()
    );
    assert_eq!(readme(text).check("", 800).summary("ran"), 800);
}

#[test]
fn a_selected_block_reports_what_blocks_it() {
    let run = readme(include_str!("../fixtures/scopes/setup.md")).check("README.md:3", 2);
    assert_eq!(run.verdicts(), ["skipped blocked", "failed crashed"]);
}

#[test]
fn unexpected_warnings_are_counted() {
    let project =
        readme(block("", "#[deprecated] fn old() {}\nold();") + &block("", "let unused = 1;"));
    let run = project.check("", 2);
    assert_eq!(
        (run.summary("warnings"), run.problems("warning")),
        (1.into(), vec!["README.md:1".to_owned()])
    );
    project.run("--deny-warnings").exits(1);
}

#[test]
fn all_mistakes_are_shown_at_once() {
    let blocks = [
        "doctest:shuffle",
        "expect=run",
        "platform=wasm32-wasi1",
        "features=a",
        "doctest:setup scope=nested",
    ];
    let text =
        blocks.map(|words| block(words, "")).concat() + "<!-- doctest:default expect=runs -->\n";
    let run = readme(text).json("");
    run.exits(2)
        .says("did you mean `runs`?")
        .says("did you mean `wasm32-wasip1`?");
    assert_eq!(
        run.problems("error"),
        [1, 5, 9, 13, 17, 21].map(|line| format!("README.md:{line}"))
    );
}
