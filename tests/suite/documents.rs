//! Expectations, scopes and transcripts, each on both platforms: batched, alone and from the cache.

use dtrun_tests::block;

use crate::readme;

/// Requires the verdicts that a README of so many blocks states: alone, batched, then from the cache.
#[track_caller]
fn holds_every_way(text: &str, blocks: usize) {
    let config = r#"
[bindings]
"README.md" = 'let greeting = "hello";'
"#;
    let project = readme(text).file("dtrun.toml", config);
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

    let after_setup = r"
```rust doctest:setup
fn load() -> ! { loop {} }
let name: String = load();
```

<!-- => failed compile-error at+2 -->
```rust
drop(name);
name.len();
```

```rust
name.len();
```
";
    holds_every_way(after_setup, 3);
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
    let text = include_str!("../fixtures/transcripts/wrong.md");
    holds_every_way(text, 10);
    readme(text)
        .run("README.md:2 --verbose")
        .says("- 3\n  + 2")
        .says("- 5\n  + 4")
        .says("wrong 2> 2 + 2");
}

#[test]
fn a_chain_may_be_deeper_than_rustc_s_usual_stack() {
    let mut text = String::from("<!-- doctest:default scope=inherited expect=runs -->\n\n");
    text.push_str(&block("", "let n = 0;"));
    for n in 1..800 {
        text.push_str(&block("", &format!("let n = n + 1; assert_eq!(n, {n});")));
    }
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
    assert_eq!(run.summary("warnings"), 1);
    assert_eq!(run.problems("warning"), ["README.md:1"]);
    project.run("--deny-warnings").exits(1);
}

#[test]
fn all_mistakes_are_shown_at_once() {
    let mut text = String::new();
    for wrong_directives in [
        "doctest:shuffle",
        "expect=run",
        "platform=wasm32-wasi1",
        "features=a",
        "doctest:setup scope=nested",
    ] {
        text.push_str(&block(wrong_directives, ""));
    }
    // A default must come before the blocks.
    text.push_str("<!-- doctest:default expect=runs -->\n");
    let run = readme(text).json("");
    run.exits(2)
        .says("did you mean `runs`?")
        .says("did you mean `wasm32-wasip1`?");
    assert_eq!(
        run.problems("error"),
        [1, 5, 9, 13, 17, 21].map(|line| format!("README.md:{line}"))
    );
}

#[test]
fn no_block_sees_a_later_exported_macro() {
    let text = [
        "<!-- => failed compile-error at+1 -->\n".into(),
        block("scope=inherited", "ring!();"),
        "<!-- => skipped blocked -->\n".into(),
        block(
            "scope=inherited",
            "#[macro_export] macro_rules! ring { () => {} }",
        ),
    ];
    holds_every_way(&text.concat(), 2);
}

#[test]
fn a_raw_main_is_called() {
    let text = block("expect=runs", "fn r#main() { panic!() }");
    holds_every_way(&format!("<!-- => failed crashed at+1 -->\n{text}"), 1);
}

#[test]
fn a_withheld_variable_satisfies_no_expectation() {
    let uses = [
        ("should_panic", r#"std::env::var("TIDE").unwrap();"#),
        (
            "should_panic",
            r#"std::env::var_os("TIDE").expect("high water");"#,
        ),
        ("should_panic", r#"assert!(std::env::var("TIDE").is_ok());"#),
        ("compile_fail", r#"env!("TIDE");"#),
        ("compile_fail", r#"env!("TIDE", "set it");"#),
        ("", "1> std::env::var(\"TIDE\").unwrap()\n** panic"),
    ];
    let removes_it = r#"unsafe { std::env::remove_var("TIDE") }; std::env::var("TIDE").unwrap();"#;
    let text =
        uses.map(|(words, code)| block(words, code)).concat() + &block("should_panic", removes_it);
    let project = readme(text);
    project.check("", 7);

    // The outcomes are now in the cache, and must not pass where cargo would have seen the variable.
    let run = project.env("TIDE", "high").json("");
    let verdicts = run.says("--allow-env TIDE").verdicts();
    assert_eq!(verdicts[..6], ["failed wrong-failure"; 6]);
    assert_eq!(verdicts[6], "passed");
}
