//! Real Cargo projects.

use dtrun_tests::{Project, block};

use crate::{project, readme};

fn documented(code: &str, rest: &str) -> String {
    format!("//! ```\n//! {code}\n//! ```\n{rest}")
}

#[test]
fn blocks_see_renamed_dev_and_target_dependencies() {
    let manifest = "[dependencies]\nalias = { package = \"real\", path = \"real\" }\n\
                    [target.'cfg(unix)'.dependencies]\nposix = { path = \"posix\" }\n\
                    [dev-dependencies]\nhost-only = { path = \"host\" }";
    let skipped = "<!-- => passed | skipped dependency -->\n";
    let text = [
        block("expect=runs", "assert_eq!(alias::N + top::N, 3);"),
        skipped.into(),
        block("", "posix::N;"),
        skipped.into(),
        block("compile_fail", "let _: () = host_only::N;"),
    ];
    let project = readme(text.concat())
        .package(".", "top", manifest, "pub const N: u8 = 1;")
        .package("real", "real", "", "pub const N: u8 = 2;")
        .package("posix", "posix", "", "pub const N: u8 = 3;")
        .package(
            "host",
            "host-only",
            "",
            "#[cfg(not(unix))] compile_error!(\"no\"); pub const N: u8 = 4;",
        );
    assert_eq!(
        project.check("--platform all", 6).problems("warning"),
        ["Cargo.toml:1"]
    );
}

#[test]
fn build_scripts_give_cfgs_variables_files_and_native_libraries() {
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        std::fs::write(format!("{out}/made.rs"), "5").unwrap();
        std::fs::write(format!("{out}/c.c"), "int from_c(void) { return 6; }").unwrap();
        assert!(std::process::Command::new("cc").args(["-shared", "-o", "libc6.so", "c.c"]).current_dir(&out).status().unwrap().success());
        println!("cargo::rustc-link-search=native={out}\ncargo::rustc-link-lib=c6\ncargo::rustc-cfg=scripted\ncargo::rustc-env=WORD=set");
    }"#;
    let code = r#"assert!(cfg!(scripted) && cfg!(flagged)); assert_eq!((include!(concat!(env!("OUT_DIR"), "/made.rs")), unsafe { p::from_c() }, env!("WORD")), (5, 6, "set"));"#;
    let project = project()
        .package(
            ".",
            "p",
            "",
            &documented(code, "extern \"C\" { pub fn from_c() -> i32; }"),
        )
        .file("build.rs", script);
    project
        .env("RUSTDOCFLAGS", "--cfg flagged --document-private-items")
        .check("", 1);
}

#[test]
fn a_proc_macro_s_docs_run_on_every_platform() {
    let library = documented(
        "assert_eq!(m::seven!(), 7);",
        "#[proc_macro] pub fn seven(_: proc_macro::TokenStream) -> proc_macro::TokenStream { \"7\".parse().unwrap() }",
    );
    assert_eq!(
        project()
            .package(".", "m", "[lib]\nproc-macro = true", &library)
            .check("--platform all", 2)
            .summary("ran"),
        2
    );
}

fn workspace() -> Project {
    readme(block("", "(a::A, b::B);"))
        .file("Cargo.toml", "[workspace]\nresolver = \"2\"\nmembers = [\"a\", \"b\", \"tool\"]")
        .package(
            "a",
            "a",
            "[features]\nextra = []",
            &documented("a::A;", "pub struct A; #[cfg(feature = \"extra\")] pub struct Extra;"),
        )
        .package("b", "b", "[lib]\ndoctest = false", &documented("b::B;", "pub struct B;"))
        .file(
            "tool/Cargo.toml",
            "[package]\nname = \"tool\"\nedition = \"2021\"\n[dependencies]\na = { path = \"../a\" }",
        )
        .file("tool/src/main.rs", "fn main() {}")
        .file("tool/README.md", block("", "a::A;"))
}

#[test]
fn members_are_selected_as_cargo_selects_them() {
    let project = workspace();
    let all = project.check("", 3);
    assert_eq!(
        all.says("`b` has `doctest = false`").places(),
        ["README.md:1", "tool/README.md:1", "a/src/lib.rs:1"]
    );
    project.check("--doc -p a", 1).says("not selected: b, tool");
    project.check("--doc --workspace --exclude a", 1);
    project.run("-p aa").exits(2).says("did you mean `a`?");
}

#[test]
fn an_item_behind_a_feature_names_the_flag() {
    let project = workspace().file(
        "a/guide.md",
        block("", "a::Extra;") + &block("features=extra", "a::Extra;"),
    );
    assert_eq!(
        project.json("a/guide.md").says("-F extra").verdicts(),
        ["failed compile-error", "skipped feature"]
    );
    project.check("a/guide.md -F a/extra", 2);
}

#[test]
fn what_cargo_test_built_is_reused_and_left_fresh() {
    let project = project().package(".", "p", "", &documented("p::f();", "pub fn f() {}"));
    let compiles = || {
        String::from_utf8(
            project
                .tool("cargo")
                .args(["test", "--doc"])
                .output()
                .unwrap()
                .stderr,
        )
        .unwrap()
        .contains("Compiling")
    };
    let libraries = || {
        let entries = project
            .path("target/debug/deps")
            .read_dir()
            .unwrap()
            .map(Result::unwrap);
        entries
            .map(|entry| (entry.path(), entry.metadata().unwrap().modified().unwrap()))
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert!(compiles());
    let before = libraries();
    project.check("", 1);
    assert!(libraries() == before && !compiles());
}

#[test]
fn a_library_that_does_not_build_is_an_error() {
    readme(block("", ""))
        .package(".", "p", "", "pub fn f() -> u8 { () }")
        .run("")
        .exits(2)
        .says("`p` does not build for native")
        .says("mismatched types");
}

#[test]
fn a_profile_with_lto_works() {
    project()
        .package(
            ".",
            "p",
            "[profile.release]\nlto = \"thin\"",
            &documented("p::f();", "pub fn f() {}"),
        )
        .check("--release", 1);
}

#[test]
fn a_dev_dependency_that_is_broken_on_native_is_an_error() {
    let project = readme(block("expect=runs", "helper::N;"))
        .package(
            ".",
            "p",
            "[dev-dependencies]\nhelper = { path = \"helper\" }",
            "",
        )
        .package("helper", "helper", "", "pub const N: u8 = ();");
    for how in ["", "--untrusted", "--platform all"] {
        project
            .run(how)
            .exits(2)
            .says("dev-dependencies of `p` do not build: `helper`")
            .says("mismatched types");
    }
    assert_eq!(
        project.json("--platform wasm32-wasip1").exits(0).verdicts(),
        ["skipped dependency"]
    );
}

#[test]
fn dev_dependencies_are_built_for_a_binary_that_has_no_tests() {
    let manifest = "[package]\nname = \"tool\"\nedition = \"2021\"\n[[bin]]\nname = \"tool\"\ntest = false\n\
                    [dev-dependencies]\nhelper = { path = \"helper\" }";
    readme(block("expect=runs", "assert_eq!(helper::N, 1);"))
        .file("Cargo.toml", manifest)
        .file("src/main.rs", "fn main() {}")
        .package("helper", "helper", "", "pub const N: u8 = 1;")
        .check("", 1);
}

#[test]
fn a_library_that_rustc_cannot_load_satisfies_no_compile_fail() {
    let failing = block("compile_fail", "gauge::read(1);");
    let project = readme(failing.repeat(2))
        .file("gauge.rs", "pub fn read() {}")
        .file("dtrun.toml", "externs = [\"gauge=libs/libgauge.rlib\"]");
    let build = |flags: &[&str]| {
        let mut rustc = project.tool("rustc");
        rustc
            .args(["--crate-type=lib", "--out-dir=libs", "gauge.rs"])
            .args(flags)
            .env("RUSTC_BOOTSTRAP", "1");
        assert!(rustc.status().unwrap().success());
    };
    build(&[]);
    project.check("", 2);

    build(&["-Zembed-metadata=no", "--emit=link,metadata"]);
    std::fs::remove_file(project.path("libs/libgauge.rmeta")).unwrap();
    for how in ["", "--isolate"] {
        project
            .run(how)
            .exits(2)
            .says("cannot use the library `gauge`")
            .says("only metadata stub found");
    }
    project.write("libs/libgauge.rlib", "damaged");
    project
        .run("")
        .exits(2)
        .says("cannot use the library `gauge`");
}

#[test]
fn a_full_disk_satisfies_no_compile_fail() {
    // The macro meets the error that a full disk gives, without any disk being filled.
    let library = "#[proc_macro] pub fn save(_: proc_macro::TokenStream) -> proc_macro::TokenStream {\n\
                   panic!(\"{}\", std::io::Error::from_raw_os_error(28)) }";
    let project = readme(block("compile_fail", "m::save!();")).package(
        ".",
        "m",
        "[lib]\nproc-macro = true",
        library,
    );
    project
        .run("")
        .exits(2)
        .says("because of this machine")
        .says("No space left on device");
}
