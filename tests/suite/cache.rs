//! The cache: each input of the key is tested by changing it.

use dtrun_tests::{Project, block};

use crate::{project, readme};

/// Passes, passes from the cache, and after `change` no longer passes with the flags that it gives.
#[track_caller]
fn notices(project: &Project, change: impl FnOnce(&Project) -> &'static str) {
    project.json("").exits(0);
    assert_eq!(project.json("").exits(0).summary("compiled"), 0);
    project.json(change(project)).exits(1);
}

fn edit(
    file: &'static str,
    old: &'static str,
    new: &'static str,
) -> impl FnOnce(&Project) -> &'static str {
    move |project| {
        project.edit(file, old, new);
        ""
    }
}

fn running(code: &str) -> Project {
    readme(block("expect=runs", code))
}

#[test]
fn the_block_and_its_scope() {
    notices(&running("assert!(1 < 2);"), edit("README.md", "1 <", "3 <"));
    notices(&running(""), edit("README.md", "runs", "crashes"));
    notices(
        &readme("```\n1> 1\n1\n```"),
        edit("README.md", "\n1\n", "\n2\n"),
    );
    notices(
        &readme(block("doctest:setup", "let a = 1;") + &block("expect=runs", "assert!(a == 1);")),
        edit("README.md", "a = 1", "a = 2"),
    );
    notices(
        &readme(block("scope=inherited", "let a = 1;") + &block("scope=nested", "a + 1;")),
        edit("README.md", "a = 1", "a = ()"),
    );
    notices(
        &running("assert!(a);").file("dtrun.toml", "predef = ['let a = true;']"),
        edit("dtrun.toml", "true", "false"),
    );
}

#[test]
fn flags_edition_target_and_limits() {
    notices(
        &running("assert!(cfg!(a));").file("dtrun.toml", "rustc-flags = ['--cfg=a']"),
        edit("dtrun.toml", "=a", "=b"),
    );
    notices(&running("async {};"), |_| "--edition 2015");
    notices(
        &running("assert!(cfg!(unix));"),
        |_| "--platform wasm32-wasip1",
    );
    notices(
        &running("println!(\"{:2000}\", 1);"),
        |_| "--output-limit 1KiB",
    );
}

#[test]
fn files_that_are_read_or_staged() {
    let included =
        || running("assert_eq!(include_str!(concat!(\"da\", \"ta\")), \"a\");").file("data", "a");
    notices(&included(), edit("data", "a", "b"));
    notices(
        &included().file(".gitignore", "other"),
        edit(".gitignore", "other", "data"),
    );
    notices(
        &running("assert_eq!(std::fs::read(\"data\").unwrap(), b\"a\");").file("data", "a"),
        edit("data", "a", "b"),
    );
    notices(
        &running("assert!(std::fs::read(\"data\").is_err());"),
        |project| {
            project.write("data", "");
            ""
        },
    );
    notices(
        &readme(block(
            "compile_fail",
            "let _: &[u8; 1] = include_bytes!(concat!(\"da\", \"ta\"));",
        ))
        .file("data", "ab"),
        edit("data", "b", ""),
    );
}

#[test]
fn the_document_s_folder() {
    let text = block(
        "expect=runs",
        "assert_eq!(include_str!(concat!(\"da\", \"ta\")), \"a\");",
    );
    let project = readme(&text)
        .file("data", "a")
        .file("other/README.md", &text)
        .file("other/data", "b");
    notices(&project, |_| "other");
}

#[test]
fn libraries_features_and_cargo_s_variables() {
    let package =
        |code| running(code).package(".", "p", "[features]\nf = []", "pub fn one() -> u8 { 1 }");
    notices(
        &package("assert_eq!(p::one(), 1);"),
        edit("src/lib.rs", "{ 1 }", "{ 2 }"),
    );
    notices(&package("assert!(!cfg!(feature = \"f\"));"), |_| "-F f");
    let configured = package("assert_eq!(env!(\"WORD\"), \"a\");")
        .file(".cargo/config.toml", "[env]\nWORD = \"a\"");
    notices(&configured, edit(".cargo/config.toml", "\"a\"", "\"b\""));
}

#[test]
fn docs_that_only_rustdoc_reads() {
    let project = project().package(
        ".",
        "p",
        "",
        "#[cfg(doctest)] #[doc = include_str!(\"../more.md\")] struct More;",
    );
    notices(
        &project.file("more.md", block("", "assert!(true);")),
        edit("more.md", "true", "false"),
    );
}

#[test]
fn the_toolchain() {
    let project = running("");
    project.json("").exits(0);
    // The same compiler under another name is, for all that dtrun can tell, another one.
    let sysroot = String::from_utf8(
        project
            .tool("rustc")
            .arg("--print=sysroot")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    std::os::unix::fs::symlink(sysroot.trim(), project.outside().join("other")).unwrap();
    project.write(
        "rustc",
        format!(
            "#!/bin/sh\necho {}/other; rustc --print=host-tuple",
            project.outside().display()
        ),
    );
    std::fs::set_permissions(
        project.path("rustc"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let rustc = project.path("rustc");
    assert_eq!(
        project
            .env("RUSTC", rustc.to_str().unwrap())
            .json("")
            .exits(0)
            .summary("cache_hits"),
        0
    );
}

#[test]
fn moving_a_block_keeps_its_entry_and_its_true_line() {
    let project = readme(format!(
        "<!-- => failed compile-error at+1 -->\n{}",
        block("", "let a: u8 = ();")
    ));
    project.check("", 1);
    project.edit("README.md", "<!--", "More prose.\n\n<!--");
    assert_eq!(project.check("", 1).summary("cache_hits"), 1);
}

#[test]
fn failed_runs_limits_unread_files_and_grants_are_not_kept() {
    for (code, flags) in [
        ("panic!();", ""),
        ("loop {}", "--timeout 100ms"),
        ("include_str!(\"absent\");", ""),
        ("", "--allow net"),
        ("", "--no-jail"),
        ("", "--fresh"),
    ] {
        let project = running(code);
        project.json(flags);
        assert_eq!(
            project.json(flags).summary("cache_hits"),
            0,
            "{code} {flags}"
        );
    }
}

#[test]
fn runs_share_it_at_once_and_one_that_cannot_write_goes_on() {
    let project = readme(
        (0..6)
            .map(|n| block("expect=runs", &format!("{n};")))
            .collect::<String>(),
    );
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| project.check("--cache-dir store", 6));
        }
    });
    assert_eq!(
        project.check("--cache-dir store", 6).summary("cache_hits"),
        6
    );
    project.run("clean --cache-dir store").exits(0);
    assert_eq!(
        project.check("--cache-dir store", 6).summary("cache_hits"),
        0
    );
    project.check("--cache-dir README.md/store", 6);
}

#[test]
fn files_that_a_procedural_macro_reads() {
    let library = "use proc_macro::TokenStream as T; #[proc_macro] pub fn load(name: T) -> T { std::fs::read_to_string(name.to_string()).unwrap().parse().unwrap() }";
    let project = running("assert_eq!(m::load!(number), 1);").package(
        ".",
        "m",
        "[lib]\nproc-macro = true",
        library,
    );
    notices(&project.file("number", "1"), edit("number", "1", "22"));
}
