//! Sharing a crate, or coming from the cache, never changes a verdict.

use dtrun_tests::{Project, block};
use proptest::prelude::*;
use serde_json::Value;

use crate::{readme, seeded};

#[test]
fn neighbours_cannot_reach_each_other() {
    let text = include_str!("../fixtures/batching/neighbours.md");
    let library = include_str!("../fixtures/batching/planter.rs.txt");
    let project = readme(text).package(".", "planter", "", library);
    project.check("README.md --platform all -j1", 26);
    project.check("README.md --isolate --fresh", 13);
}

#[test]
fn lints_about_visibility_are_as_in_a_crate_of_one_s_own() {
    let text = r"
<!-- => failed compile-error -->
```rust
#![deny(warnings)]
pub trait Chime { async fn chime(&self); }
fn main() {}
```

<!-- => failed compile-error -->
```rust
#![deny(warnings)]
pub(crate) struct Rope;
pub fn rope() -> Rope { Rope }
fn main() {}
```

```rust
#![deny(warnings)]
fn main() {}
```
";
    readme(text).check("-j1", 3);
}

/// A package `bell` with this README. Its library needs a symbol, which `provider` has and `relay`
/// passes on. `comparer` has an `impl` that makes a comparison with `u8` ambiguous.
fn with_libraries(text: &str) -> Project {
    let bell_manifest = r#"
[dev-dependencies]
provider = { path = "provider" }
relay = { path = "relay" }
comparer = { path = "comparer" }
"#;
    let bell = r#"
extern "C" { fn strike() -> u8; }

#[inline]
pub fn ring() -> u8 { unsafe { strike() } }

#[macro_export]
macro_rules! here { () => { module_path!() } }

#[macro_export]
macro_rules! entry { () => { fn main() { panic!() } } }
"#;
    let provider = r#"
#[no_mangle]
pub extern "C" fn strike() -> u8 { 8 }
"#;
    let relay_manifest = r#"
[dependencies]
provider = { path = "../provider" }
"#;
    let comparer = r"
pub struct C;
impl PartialEq<C> for u8 {
    fn eq(&self, _: &C) -> bool { true }
}
";
    readme(text)
        .package(".", "bell", bell_manifest, bell)
        .package("provider", "provider", "", provider)
        .package("relay", "relay", relay_manifest, "use provider as _;")
        .package("comparer", "comparer", "", comparer)
}

#[test]
fn a_crate_that_only_a_neighbour_names_lends_nothing() {
    for lender in ["provider", "relay"] {
        let text = format!(
            r#"
```rust expect=runs
use {lender} as _;
assert_eq!(bell::ring(), 8);
```

<!-- => failed compile-error -->
```rust expect=runs
assert_eq!(bell::ring(), 8);
```

```rust compile_fail
use comparer as _;
let _: u8 = ();
```

<!-- => failed compiled -->
```rust compile_fail
assert!(1u8 == "1".parse().unwrap());
```
"#
        );
        let project = with_libraries(&text);
        project.check("README.md -j1", 4);
        project.check("README.md -j1 --untrusted", 4);
    }
}

#[test]
fn a_shared_library_that_only_a_neighbour_links_lends_nothing() {
    let script = r#"
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out}/c.c"), "char strike(void) { return 8; }").unwrap();
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "-o", "libclapper.so", "c.c"]).current_dir(&out);
    assert!(cc.status().unwrap().success());

    println!("cargo::rustc-link-search=native={out}");
    // The second run adds a line here.
}
"#;
    let text = r"
```rust expect=runs
use provider as _;
assert_eq!(bell::ring(), 8);
```

<!-- => failed compile-error -->
```rust expect=runs
assert_eq!(bell::ring(), 8);
```
";
    // First the library asks for the shared library itself, and then its build script does.
    let provider = r#"#[link(name = "clapper")] extern "C" {}"#;
    let project = with_libraries(text)
        .file("provider/build.rs", script)
        .file("provider/src/lib.rs", provider);
    project.check("README.md -j1", 2);

    project.write("provider/src/lib.rs", "");
    project.edit(
        "provider/build.rs",
        "// The second run adds a line here.",
        r#"println!("cargo::rustc-link-lib=clapper");"#,
    );
    project.check("README.md -j1", 2);
}

#[test]
fn a_block_that_must_be_alone_gets_no_batched_outcome_from_the_cache() {
    let project = readme(block("expect=runs", "1;") + &block("expect=runs", "2;"));
    project.check("-j1", 2);
    project.edit(
        "README.md",
        "expect=runs\n1;",
        "expect=runs standalone_crate\n1;",
    );
    assert_eq!(project.check("-j1", 2).summary("cache_hits"), 1);
    // The first block has now been built alone, and only the second has not.
    assert_eq!(project.check("-j1 --isolate", 2).summary("cache_hits"), 1);
}

/// The directives that a random block may have. Those that are listed twice are drawn more often.
const WORDS: [&str; 10] = [
    "scope=inherited",
    "standalone_crate",
    "",
    "expect=runs",
    "expect=runs",
    "expect=crashes",
    "compile_fail",
    "expect=runs scope=inherited",
    "expect=runs scope=nested",
    "expect=runs scope=env:e",
];

/// The code that a random block may have. Many of these could help or harm another in one crate.
const CODE: [&str; 30] = [
    "use provider as _; assert_eq!(bell::ring(), 8);",
    "use relay as _;",
    "assert_eq!(bell::ring(), 8);",
    "use comparer as _; let a: u8 = ();",
    "assert_eq!(bell::here!(), \"rust_out\");",
    "bell::entry!();",
    "#![deny(warnings)]
     pub trait Chime { async fn chime(&self); }
     fn main() {}",
    "#![deny(private_interfaces)]
     pub(crate) struct Rope;
     pub fn rope() -> Rope { Rope }
     fn main() {}",
    "#![deny(unreachable_pub)]
     pub struct Open;
     fn main() {}",
    "#![deny(missing_debug_implementations)]
     pub struct Plain;
     fn main() {}",
    "struct Buoy; assert_eq!(Buoy.lights(), 1);",
    "impl Buoy { fn lights(&self) -> u8 { 1 } }",
    "fn stop() -> ! { std::process::exit(0) } stop();",
    "use std::missing; #[cfg(any())] { missing() }",
    "let shared = 1;",
    "assert_eq!(shared, 1);",
    "assert_eq!(2 + 2, 4);",
    "assert_eq!(2 + 2, 5);",
    "let a: u8 = \"a\";",
    "let a = String::new(); drop(a); drop(a);",
    "let a = 1 +;",
    "#![deny(unused)]\nlet a = 1;",
    "fn f<const N: u8>() { const { assert!(N > 0) } } f::<0>();",
    "std::process::exit(0);",
    "assert!(module_path!().contains(\"::\"));",
    "#[unsafe(no_mangle)] extern \"C\" fn symbol() {}",
    "unsafe extern \"C\" { fn symbol(); } unsafe { symbol() }",
    "macro_rules! m {
         () => {
             struct L;
             impl PartialEq<L> for u8 { fn eq(&self, _: &L) -> bool { true } }
         };
     }
     m!();",
    "assert!(1u8 == \"1\".parse().unwrap());",
    "fn main() -> std::process::ExitCode { 3.into() }",
];

/// Runs dtrun, and gives what must be the same for each block however it was built.
fn outcomes(project: &Project, args: &str) -> Vec<[Value; 5]> {
    let mut outcomes = Vec::new();
    for block in project.json(args).events("block") {
        let fields = ["line", "status", "reason", "ran", "at"];
        outcomes.push(fields.map(|field| block[field].clone()));
    }
    outcomes
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn batched_isolated_and_cached_runs_agree(
        blocks in prop::collection::vec((0..WORDS.len(), 0..CODE.len()), 20)
    ) {
        let mut text = String::new();
        for (words, code) in blocks {
            text.push_str(&block(WORDS[words], CODE[code]));
        }
        let project = with_libraries(&text);

        // The batches come first, so that the cache has outcomes which `--isolate` must not take.
        let batched = outcomes(&project, "README.md -j1");
        let alone = outcomes(&project, "README.md --isolate");
        prop_assert_eq!(alone.len(), 20);
        prop_assert_eq!(&batched, &alone);

        // These two come from the cache.
        prop_assert_eq!(&outcomes(&project, "README.md -j1"), &alone);
        prop_assert_eq!(&outcomes(&project, "README.md --isolate"), &alone);
    }
}

#[test]
fn a_crate_that_only_a_neighbour_names_settles_no_type() {
    let text = [
        block("", "use provider as _;"),
        "<!-- => failed compile-error at+1 -->\n".into(),
        block("", "bell::ring();"),
    ];
    let provider = "pub struct Rope; impl bell::Pull<Rope> for u8 {}";
    readme(text.concat())
        .package(
            ".",
            "bell",
            "[dev-dependencies]\nprovider = { path = \"provider\" }",
            "pub trait Pull<T> {} pub fn ring<T>() where u8: Pull<T> {}",
        )
        .package(
            "provider",
            "provider",
            "[dependencies]\nbell = { path = \"..\" }",
            provider,
        )
        .check("README.md -j1", 2);
}

#[test]
fn blocks_that_load_the_same_crates_share_a_batch() {
    let text = block("", "use relay as _;") + &block("", "use relay as _;\nuse provider as _;");
    let run = with_libraries(&text)
        .env("DTRUN_LOG", "debug")
        .check("README.md -j1", 2);
    run.says("building a batch").never_says("kept apart");
}

#[test]
fn crate_visibility_is_as_at_a_crate_s_root() {
    let text = [
        block(
            "",
            "struct Rope;\npub(crate) fn rope() -> Rope { Rope }\nfn main() {}",
        ),
        block("", "fn main() {}"),
        "<!-- => failed compiled -->\n".into(),
        block(
            "compile_fail",
            "struct Rope;\npub(crate) use Rope as Cord;\nfn main() {}",
        ),
        block("compile_fail", "let _: u8 = ();"),
    ];
    assert_eq!(readme(text.concat()).check("-j1", 4).summary("warnings"), 0);
}

#[test]
fn a_warning_is_worded_as_alone_and_keeps_its_block_in_the_batch() {
    let library = "//! ```\n//! p::S.old();\n//! ```\n".repeat(2)
        + "pub struct S; impl S { #[deprecated] pub fn old(&self) {} }";
    let project = crate::project()
        .package(".", "p", "", &library)
        .env("DTRUN_LOG", "debug");
    let batched = project.check("--fresh -j1", 2);
    batched
        .says("building a batch")
        .never_says("leaves its batch");
    assert_eq!(batched.events("problem").len(), 2);
    assert_eq!(
        batched.events("problem"),
        project.check("--isolate", 2).events("problem")
    );
}
