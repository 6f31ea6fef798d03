//! The cache: each input of the key is tested by changing it.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    thread,
};

use dtrun_tests::{Project, block};

use crate::{project, readme};

/// Requires that a project passes, and then passes from the cache.
#[track_caller]
fn fill_cache(project: &Project) {
    project.json("").exits(0);
    assert_eq!(project.json("").exits(0).summary("compiled"), 0);
}

/// Requires that a project's cached pass is not used once `old` has become `new` in a file.
#[track_caller]
fn notices_edit(project: &Project, file: &str, old: &str, new: &str) {
    fill_cache(project);
    project.edit(file, old, new);
    project.json("").exits(1);
}

/// Requires that a project's cached pass is not used for a run with these arguments.
#[track_caller]
fn notices_arguments(project: &Project, args: &str) {
    fill_cache(project);
    project.json(args).exits(1);
}

/// A README with one block, which must run.
fn running(code: &str) -> Project {
    readme(block("expect=runs", code))
}

/// The path is in two parts, so that only rustc can say which file this includes.
const INCLUDES_DATA: &str = r#"assert_eq!(include_str!(concat!("da", "ta")), "a");"#;

#[test]
fn the_block_and_its_scope() {
    notices_edit(&running("assert!(1 < 2);"), "README.md", "1 <", "3 <");
    notices_edit(&running(""), "README.md", "runs", "crashes");

    let transcript = readme("```\n1> 1\n1\n```");
    notices_edit(&transcript, "README.md", "\n1\n", "\n2\n");

    let text = block("doctest:setup", "let a = 1;") + &block("expect=runs", "assert!(a == 1);");
    notices_edit(&readme(text), "README.md", "a = 1", "a = 2");

    let text = block("scope=inherited", "let a = 1;") + &block("scope=nested", "a + 1;");
    notices_edit(&readme(text), "README.md", "a = 1", "a = ()");

    let with_predef = running("assert!(a);").file("dtrun.toml", "predef = ['let a = true;']");
    notices_edit(&with_predef, "dtrun.toml", "true", "false");
}

#[test]
fn flags_edition_target_and_limits() {
    let with_flag = running("assert!(cfg!(a));").file("dtrun.toml", "rustc-flags = ['--cfg=a']");
    notices_edit(&with_flag, "dtrun.toml", "=a", "=b");

    notices_arguments(&running("async {};"), "--edition 2015");
    notices_arguments(&running("assert!(cfg!(unix));"), "--platform wasm32-wasip1");
    notices_arguments(
        &running(r#"println!("{:2000}", 1);"#),
        "--output-limit 1KiB",
    );
}

#[test]
fn files_that_are_read_or_staged() {
    let includes = running(INCLUDES_DATA).file("data", "a");
    notices_edit(&includes, "data", "a", "b");

    let includes = running(INCLUDES_DATA)
        .file("data", "a")
        .file(".gitignore", "other");
    notices_edit(&includes, ".gitignore", "other", "data");

    let reads = running(r#"assert_eq!(std::fs::read("data").unwrap(), b"a");"#).file("data", "a");
    notices_edit(&reads, "data", "a", "b");

    let misses = running(r#"assert!(std::fs::read("data").is_err());"#);
    fill_cache(&misses);
    misses.write("data", "");
    misses.json("").exits(1);

    let code = r#"let _: &[u8; 1] = include_bytes!(concat!("da", "ta"));"#;
    let does_not_compile = readme(block("compile_fail", code)).file("data", "ab");
    notices_edit(&does_not_compile, "data", "b", "");
}

#[test]
fn the_document_s_folder() {
    let project = running(INCLUDES_DATA)
        .file("data", "a")
        .file("other/README.md", block("expect=runs", INCLUDES_DATA))
        .file("other/data", "b");
    notices_arguments(&project, "other");
}

/// [`running`], in a package `p` that has a function `one` and a feature `f`.
fn running_in_package(code: &str) -> Project {
    running(code).package(".", "p", "[features]\nf = []", "pub fn one() -> u8 { 1 }")
}

#[test]
fn libraries_features_and_cargo_s_variables() {
    let calls_library = running_in_package("assert_eq!(p::one(), 1);");
    notices_edit(&calls_library, "src/lib.rs", "{ 1 }", "{ 2 }");

    let without_feature = running_in_package(r#"assert!(!cfg!(feature = "f"));"#);
    notices_arguments(&without_feature, "-F f");

    let reads_variable = running_in_package(r#"assert_eq!(env!("WORD"), "a");"#)
        .file(".cargo/config.toml", "[env]\nWORD = 'a'");
    notices_edit(&reads_variable, ".cargo/config.toml", "'a'", "'b'");
}

#[test]
fn docs_that_only_rustdoc_reads() {
    let library = r#"
#[cfg(doctest)]
#[doc = include_str!("../more.md")]
struct More;
"#;
    let project = project()
        .package(".", "p", "", library)
        .file("more.md", block("", "assert!(true);"));
    notices_edit(&project, "more.md", "true", "false");
}

#[test]
fn the_toolchain() {
    let project = running("");
    project.json("").exits(0);

    // The same compiler under another name is, for all that dtrun can tell, another one.
    let output = project.tool("rustc").arg("--print=sysroot").output();
    let sysroot = String::from_utf8(output.unwrap().stdout).unwrap();
    let other_sysroot = project.outside().join("other");
    symlink(sysroot.trim(), &other_sysroot).unwrap();

    // dtrun asks `$RUSTC` only for its sysroot and its host.
    let quoted = shlex::try_quote(other_sysroot.to_str().unwrap()).unwrap();
    let script = format!("#!/bin/sh\necho {quoted}\nrustc --print=host-tuple");
    project.write("rustc", script);
    let rustc = project.path("rustc");
    fs::set_permissions(&rustc, Permissions::from_mode(0o755)).unwrap();

    let run = project.env("RUSTC", rustc.to_str().unwrap()).json("");
    assert_eq!(run.exits(0).summary("cache_hits"), 0);
}

#[test]
fn moving_a_block_keeps_its_entry_and_its_true_line() {
    let text = r"
<!-- => failed compile-error at+1 -->
```rust
let a: u8 = ();
```
";
    let project = readme(text);
    project.check("", 1);
    project.edit("README.md", "<!--", "More prose.\n\n<!--");
    assert_eq!(project.check("", 1).summary("cache_hits"), 1);
}

#[test]
fn failed_runs_limits_unread_files_and_grants_are_not_kept() {
    for (code, flags) in [
        ("panic!();", ""),
        ("loop {}", "--timeout 100ms"),
        (r#"include_str!("absent");"#, ""),
        ("", "--allow net"),
        ("", "--no-jail"),
        ("", "--fresh"),
    ] {
        let project = running(code);
        project.json(flags);
        let second_run = project.json(flags);
        assert_eq!(second_run.summary("cache_hits"), 0, "{code} {flags}");
    }
}

#[test]
fn runs_share_it_at_once_and_one_that_cannot_write_goes_on() {
    let mut text = String::new();
    for n in 0..6 {
        text.push_str(&block("expect=runs", &format!("{n};")));
    }
    let project = readme(text);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| project.check("--cache-dir store", 6));
        }
    });
    let run = project.check("--cache-dir store", 6);
    assert_eq!(run.summary("cache_hits"), 6);

    project.run("clean --cache-dir store").exits(0);
    let run = project.check("--cache-dir store", 6);
    assert_eq!(run.summary("cache_hits"), 0);

    // No folder can be made inside a file.
    project.check("--cache-dir README.md/store", 6);
}

#[test]
fn files_that_a_procedural_macro_reads() {
    let library = r"
use proc_macro::TokenStream;

#[proc_macro]
pub fn load(name: TokenStream) -> TokenStream {
    let text = std::fs::read_to_string(name.to_string()).unwrap();
    text.parse().unwrap()
}
";
    let project = running("assert_eq!(m::load!(number), 1);")
        .package(".", "m", "[lib]\nproc-macro = true", library)
        .file("number", "1");
    notices_edit(&project, "number", "1", "22");
}

#[test]
fn the_log_says_why_the_cache_missed() {
    let project = readme(block(
        "expect=runs",
        r#"std::fs::read("data.txt").unwrap();"#,
    ))
    .file("data.txt", "one")
    .env("DTRUN_LOG", "debug");
    project
        .check("", 1)
        .says("cache miss: its code or scope is new");
    project.check("", 1).never_says("cache miss");
    project.write("data.txt", "other");
    project
        .check("", 1)
        .says("cache miss: a file that it names");
    project
        .check("--timeout 20s", 1)
        .says("cache miss: its directives, limits");
    project.write("dtrun.toml", "rustc-flags = [\"--cfg=other\"]");
    project
        .check("", 1)
        .says("cache miss: its libraries, flags")
        .says(r#"block{at="README.md:1 on native"}"#);
}
