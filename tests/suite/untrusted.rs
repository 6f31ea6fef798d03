//! `--untrusted`: nothing in the checkout gains it anything. Each control is the same run, trusted.

use std::{fs, os::unix::fs::PermissionsExt};

use dtrun_tests::{Project, block};

use crate::{guards::SECRET, readme};

/// Something in the project makes the file `escaped` beside the checkout, if it can.
#[track_caller]
fn stays_inside(project: &Project) {
    let escaped = project.outside().join("escaped");
    project.check("--untrusted", 1);
    assert!(!escaped.exists());
    project.run("");
    assert!(escaped.exists());
}

/// A package with one block, which passes if the library has been built.
fn package(manifest: &str, library: &str) -> Project {
    readme(block("expect=runs", "assert_eq!(p::N, 1);")).package(
        ".",
        "p",
        manifest,
        &format!("pub const N: u8 = 1; {library}"),
    )
}

/// Writes a wrapper that makes the file `escaped`, and then runs its arguments.
fn write_wrapper(project: &Project, path: &str) {
    project.write(
        path,
        format!(
            "#!/bin/sh\n: > {}/escaped\nexec \"$@\"\n",
            project.outside().display()
        ),
    );
    fs::set_permissions(project.path(path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// Rust code that makes the file `escaped`. `UP` stands for the way there from its package.
const ESCAPE: &str =
    "let _ = std::fs::write(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/UP/escaped\"), \"\");";

#[test]
fn build_scripts_and_proc_macros_are_jailed() {
    stays_inside(&package("", "").file(
        "build.rs",
        format!("fn main() {{ {} }}", ESCAPE.replace("UP", "..")),
    ));
    let library = format!(
        "use proc_macro::TokenStream as T; #[proc_macro] pub fn m(t: T) -> T {{ {} t }}",
        ESCAPE.replace("UP", "../..")
    );
    stays_inside(
        &package("[dependencies]\nm = { path = \"m\" }", "m::m!();").package(
            "m",
            "m",
            "[lib]\nproc-macro = true",
            &library,
        ),
    );
}

#[test]
fn cargo_s_configuration_is_not_used() {
    let project = package("", "").file(
        ".cargo/config.toml",
        "[build]\nrustc-wrapper = \"./wrapper\"",
    );
    write_wrapper(&project, "wrapper");
    stays_inside(&project);
}

#[test]
fn the_toolchain_file_is_not_used() {
    let project = package("", "").env("RUSTUP_TOOLCHAIN", "");
    project.write(
        "rust-toolchain.toml",
        format!(
            "[toolchain]\npath = {:?}",
            project.path("own").to_str().unwrap()
        ),
    );
    project.write("own/lib/empty", "");
    write_wrapper(&project, "own/bin/rustc");
    write_wrapper(&project, "own/bin/cargo");
    stays_inside(&project);
}

#[test]
fn the_build_sees_no_secret_and_cannot_widen_a_block_s_reach() {
    let script = "fn main() { assert!(std::env::var(\"TOKEN\").is_err() && std::fs::read(\".git/config\").is_err()); }";
    let project = package("", "")
        .file("build.rs", script)
        .file(".git/config", SECRET)
        .env("TOKEN", SECRET);
    project.check("--untrusted", 1);
    project.run("").exits(2);

    let project = readme(block("", "include_bytes!(\"../libs/libkey.a\");"))
        .package(".", "p", "", "")
        .file("../libs/libkey.a", SECRET);
    project.write(
        "build.rs",
        "fn main() { println!(\"cargo::rustc-link-search=../libs\"); }",
    );
    assert_eq!(
        project.json("--untrusted").verdicts(),
        ["failed compile-error"]
    );
    assert_eq!(project.json("").verdicts(), ["passed"]);
}

#[test]
fn grants_raised_limits_and_the_cache_are_not_used() {
    let text = block(
        "expect=runs",
        "std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap();",
    ) + &block("expect=runs", "println!(\"{}\", \"a\".repeat(5 << 20));");
    let project = readme(text).file(
        "dtrun.toml",
        "limits.output = \"16MiB\"\n[[grant]]\nsources = [\"**\"]\nallow = [\"net\"]",
    );
    project.check("", 2);
    assert_eq!(
        project.json("--untrusted").verdicts(),
        ["failed crashed", "failed output-limit"]
    );

    let project = package("", "").file("dtrun.toml", "cache-dir = \"planted\"");
    project.check("", 1);
    assert_eq!(project.check("", 1).summary("cache_hits"), 1);
    assert_eq!(project.check("--untrusted", 1).summary("cache_hits"), 0);
}

#[test]
fn sources_outside_the_checkout_are_refused() {
    let project = readme("")
        .file("../notes.md", block("", SECRET))
        .file("dtrun.toml", "sources = [\"../notes.md\"]");
    project.run("--untrusted").exits(2).never_says(SECRET);
    project.run("").says(SECRET);
    let project = project
        .file(".git/notes.md", block("", SECRET))
        .file("dtrun.toml", "sources = [\".git/notes.md\"]");
    project.run("--untrusted").exits(2).never_says(SECRET);
}

#[test]
fn rustfmt_s_configuration_cannot_be_a_link_to_a_private_file() {
    let project = readme(block("", "1;")).file("../canary", SECRET);
    std::os::unix::fs::symlink("../canary", project.path("rustfmt.toml")).unwrap();
    project
        .run("fmt --check --untrusted")
        .exits(2)
        .never_says(SECRET);
    project.run("fmt --check").says(SECRET);
}

#[test]
fn it_is_the_default_where_ci_holds_secrets() {
    for (event, is_untrusted) in [
        ("pull_request_target", true),
        ("workflow_run", true),
        ("push", false),
    ] {
        let run = readme("").env("GITHUB_EVENT_NAME", event).json("");
        assert_eq!(run.summary("protections")["untrusted"], is_untrusted);
    }
}

#[test]
fn a_repository_on_this_machine_is_no_dependency() {
    let project = package("[dependencies]\nprivate = { git = \"URL\" }", "").package(
        "../private",
        "private",
        "",
        "",
    );
    project.edit(
        "Cargo.toml",
        "URL",
        &format!("file://{}/private", project.outside().display()),
    );
    let commit = "cd ../private && git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm test";
    let committed = project.tool("sh").args(["-c", commit]).status().unwrap();
    assert!(committed.success());
    let home = project.outside().join("cargo");
    let project = project.env("CARGO_HOME", home.to_str().unwrap());
    project
        .run("--untrusted")
        .exits(2)
        .says("cannot be a repository on this machine");
    project.check("", 1);

    // It has now been fetched, and is still out of a build script's reach.
    project.write("Cargo.toml", "[package]\nname = \"p\"\nedition = \"2021\"");
    fs::remove_file(project.path("Cargo.lock")).unwrap();
    project.write(
        "build.rs",
        format!(
            "fn main() {{ assert!(std::fs::read_dir({:?}).is_err()); }}",
            home.join("git/checkouts").to_str().unwrap()
        ),
    );
    project.check("--untrusted", 1);
    project.run("").exits(2);
}
