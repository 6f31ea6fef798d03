//! Real Cargo projects: dependencies, build scripts, workspaces, and builds that fail.

use std::{collections::BTreeMap, fs, path::PathBuf, time::SystemTime};

use dtrun_tests::{Project, block};

use crate::{project, readme};

/// A library whose own docs have one block with this code, and whose items follow.
fn documented(code: &str, items: &str) -> String {
    let mut library = String::from("//! ```\n");
    for line in code.trim().lines() {
        library.push_str("//! ");
        library.push_str(line);
        library.push('\n');
    }
    library + "//! ```\n" + items
}

#[test]
fn blocks_see_renamed_dev_and_target_dependencies() {
    let manifest = r#"
[dependencies]
alias = { package = "real", path = "real" }

[target.'cfg(unix)'.dependencies]
posix = { path = "posix" }

[dev-dependencies]
host-only = { path = "host" }
"#;
    let host_only = r#"
#[cfg(not(unix))]
compile_error!("no");
pub const N: u8 = 4;
"#;
    let text = r"
```rust expect=runs
assert_eq!(alias::N + top::N, 3);
```

<!-- => passed | skipped dependency -->
```rust
posix::N;
```

<!-- => passed | skipped dependency -->
```rust compile_fail
let _: () = host_only::N;
```
";
    let project = readme(text)
        .package(".", "top", manifest, "pub const N: u8 = 1;")
        .package("real", "real", "", "pub const N: u8 = 2;")
        .package("posix", "posix", "", "pub const N: u8 = 3;")
        .package("host", "host-only", "", host_only);
    let run = project.check("--platform all", 6);
    assert_eq!(run.problems("warning"), ["Cargo.toml:1"]);
}

#[test]
fn build_scripts_give_cfgs_variables_files_and_native_libraries() {
    let script = r#"
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out}/made.rs"), "5").unwrap();
    std::fs::write(format!("{out}/c.c"), "int from_c(void) { return 6; }").unwrap();
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "-o", "libc6.so", "c.c"]).current_dir(&out);
    assert!(cc.status().unwrap().success());

    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-link-lib=c6");
    println!("cargo::rustc-cfg=scripted");
    println!("cargo::rustc-env=WORD=set");
}
"#;
    let code = r#"
assert!(cfg!(scripted) && cfg!(flagged));
assert_eq!(include!(concat!(env!("OUT_DIR"), "/made.rs")), 5);
assert_eq!(unsafe { p::from_c() }, 6);
assert_eq!(env!("WORD"), "set");
"#;
    let library = documented(code, r#"extern "C" { pub fn from_c() -> i32; }"#);
    project()
        .package(".", "p", "", &library)
        .file("build.rs", script)
        .env("RUSTDOCFLAGS", "--cfg flagged --document-private-items")
        .check("", 1);
}

#[test]
fn a_proc_macro_s_docs_run_on_every_platform() {
    let items = r#"
#[proc_macro]
pub fn seven(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    "7".parse().unwrap()
}
"#;
    let library = documented("assert_eq!(m::seven!(), 7);", items);
    let project = project().package(".", "m", "[lib]\nproc-macro = true", &library);
    assert_eq!(project.check("--platform all", 2).summary("ran"), 2);
}

/// A workspace with a library `a` that has a feature, a library `b` that has no doctests, and a
/// binary `tool`.
fn workspace() -> Project {
    let root_manifest = r#"
[workspace]
resolver = "2"
members = ["a", "b", "tool"]
"#;
    let items_of_a = r#"
pub struct A;
#[cfg(feature = "extra")]
pub struct Extra;
"#;
    let tool_manifest = r#"
[package]
name = "tool"
edition = "2021"

[dependencies]
a = { path = "../a" }
"#;
    let library_a = documented("a::A;", items_of_a);
    let library_b = documented("b::B;", "pub struct B;");
    readme(block("", "(a::A, b::B);"))
        .file("Cargo.toml", root_manifest)
        .package("a", "a", "[features]\nextra = []", &library_a)
        .package("b", "b", "[lib]\ndoctest = false", &library_b)
        .file("tool/Cargo.toml", tool_manifest)
        .file("tool/src/main.rs", "fn main() {}")
        .file("tool/README.md", block("", "a::A;"))
}

#[test]
fn members_are_selected_as_cargo_selects_them() {
    let project = workspace();
    let all = project.check("", 3);
    all.says("`b` has `doctest = false`");
    assert_eq!(
        all.places(),
        ["README.md:1", "tool/README.md:1", "a/src/lib.rs:1"]
    );
    project.check("--doc -p a", 1).says("not selected: b, tool");
    project.check("--doc --workspace --exclude a", 1);
    project.run("-p aa").exits(2).says("did you mean `a`?");
}

#[test]
fn an_item_behind_a_feature_names_the_flag() {
    let guide = block("", "a::Extra;") + &block("features=extra", "a::Extra;");
    let project = workspace().file("a/guide.md", guide);
    let run = project.json("a/guide.md");
    run.says("-F extra");
    assert_eq!(run.verdicts(), ["failed compile-error", "skipped feature"]);
    project.check("a/guide.md -F a/extra", 2);
}

/// Runs `cargo test --doc`, and says whether that compiled anything.
fn cargo_test_compiles(project: &Project) -> bool {
    let mut cargo = project.tool("cargo");
    let output = cargo.args(["test", "--doc"]).output().unwrap();
    String::from_utf8_lossy(&output.stderr).contains("Compiling")
}

/// Each file that cargo has built, with the time when it was written.
fn built_files(project: &Project) -> BTreeMap<PathBuf, SystemTime> {
    let mut files = BTreeMap::new();
    for entry in project.path("target/debug/deps").read_dir().unwrap() {
        let entry = entry.unwrap();
        files.insert(entry.path(), entry.metadata().unwrap().modified().unwrap());
    }
    files
}

#[test]
fn what_cargo_test_built_is_reused_and_left_fresh() {
    let project = project().package(".", "p", "", &documented("p::f();", "pub fn f() {}"));
    assert!(cargo_test_compiles(&project));
    let before = built_files(&project);
    project.check("", 1);
    assert_eq!(built_files(&project), before);
    assert!(!cargo_test_compiles(&project));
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
    let library = documented("p::f();", "pub fn f() {}");
    project()
        .package(".", "p", "[profile.release]\nlto = \"thin\"", &library)
        .check("--release", 1);
}

const HELPER_AS_DEV_DEPENDENCY: &str = r#"
[dev-dependencies]
helper = { path = "helper" }
"#;

#[test]
fn a_dev_dependency_that_is_broken_on_native_is_an_error() {
    let project = readme(block("expect=runs", "helper::N;"))
        .package(".", "p", HELPER_AS_DEV_DEPENDENCY, "")
        .package("helper", "helper", "", "pub const N: u8 = ();");
    for how in ["", "--untrusted", "--platform all"] {
        project
            .run(how)
            .exits(2)
            .says("dev-dependencies of `p` do not build: `helper`")
            .says("mismatched types");
    }
    let run = project.json("--platform wasm32-wasip1");
    assert_eq!(run.exits(0).verdicts(), ["skipped dependency"]);
}

#[test]
fn dev_dependencies_are_built_for_a_binary_that_has_no_tests() {
    let manifest = r#"
[package]
name = "tool"
edition = "2021"

[[bin]]
name = "tool"
test = false
"#;
    readme(block("expect=runs", "assert_eq!(helper::N, 1);"))
        .file("Cargo.toml", [manifest, HELPER_AS_DEV_DEPENDENCY].concat())
        .file("src/main.rs", "fn main() {}")
        .package("helper", "helper", "", "pub const N: u8 = 1;")
        .check("", 1);
}

#[test]
fn a_platform_that_lacks_a_dev_dependency_still_gets_cargo_s_flags() {
    // `helper` keeps cargo from calling rustdoc for wasm, so the flags are worked out there.
    let helper = r#"
#[cfg(not(unix))]
compile_error!("no");
"#;
    let script = r#"fn main() { println!("cargo::rustc-check-cfg=cfg(declared)"); }"#;
    let text = r"
```rust expect=runs
#![deny(unexpected_cfgs)]
assert!(cfg!(flagged) && !cfg!(declared));
```

<!-- => failed compile-error -->
```rust
#![deny(unexpected_cfgs)]
cfg!(undeclared);
```
";
    let project = readme(text)
        .package(".", "p", HELPER_AS_DEV_DEPENDENCY, "")
        .file("build.rs", script)
        .package("helper", "helper", "", helper)
        .env("RUSTDOCFLAGS", "--cfg=flagged --check-cfg=cfg(flagged)");
    project.check("--platform all", 4);
    project.check("--platform all --untrusted", 4);
}

#[test]
fn a_binary_s_blocks_are_linked_whatever_its_profile_says() {
    let manifest = r#"
[package]
name = "tool"
edition = "2021"

[dependencies]
helper = { path = "helper" }

[profile.release]
panic = "abort"
lto = true
"#;
    let code = r"
assert_eq!(helper::one(), 1);
assert!(std::panic::catch_unwind(helper::fail).is_err());
";
    let helper = r"
#[inline(never)]
pub fn one() -> u8 { 1 }
pub fn fail() { panic!() }
";
    readme(block("expect=runs", code))
        .file("Cargo.toml", manifest)
        .file("src/main.rs", "fn main() {}")
        .file("tests/empty.rs", "")
        .package("helper", "helper", "", helper)
        // GNU's linker cannot read the bitcode that `lto` leaves in a library.
        .env("RUSTDOCFLAGS", "-Clink-arg=-fuse-ld=bfd")
        .check("--release", 1);
}

/// Compiles `gauge.rs` into `libs`, without cargo.
fn build_gauge(project: &Project, flags: &[&str]) {
    let mut rustc = project.tool("rustc");
    rustc
        .args(["--crate-type=lib", "--out-dir=libs", "gauge.rs"])
        .args(flags)
        .env("RUSTC_BOOTSTRAP", "1");
    assert!(rustc.status().unwrap().success());
}

#[test]
fn a_library_that_rustc_cannot_load_satisfies_no_compile_fail() {
    let failing = block("compile_fail", "gauge::read(1);");
    let project = readme(failing.repeat(2))
        .file("gauge.rs", "pub fn read() {}")
        .file("dtrun.toml", r#"externs = ["gauge=libs/libgauge.rlib"]"#);
    build_gauge(&project, &[]);
    project.check("", 2);

    build_gauge(&project, &["-Zembed-metadata=no", "--emit=link,metadata"]);
    fs::remove_file(project.path("libs/libgauge.rmeta")).unwrap();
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
    let library = r#"
#[proc_macro]
pub fn save(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    panic!("{}", std::io::Error::from_raw_os_error(28))
}
"#;
    readme(block("compile_fail", "m::save!();"))
        .package(".", "m", "[lib]\nproc-macro = true", library)
        .run("")
        .exits(2)
        .says("because of this machine")
        .says("No space left on device");
}
