//! Sharing a crate, or coming from the cache, never changes a verdict.

use dtrun_tests::{Project, block};
use proptest::prelude::*;

use crate::{readme, seeded};

#[test]
fn neighbours_cannot_reach_each_other() {
    let project = readme(include_str!("../fixtures/batching/neighbours.md")).package(
        ".",
        "planter",
        "",
        include_str!("../fixtures/batching/planter.rs.txt"),
    );
    project.check("README.md --platform all -j1", 26);
    project.check("README.md --isolate --fresh", 13);
}

#[test]
fn lints_about_visibility_are_as_in_a_crate_of_one_s_own() {
    let failing = "<!-- => failed compile-error -->\n";
    let text = [
        failing.into(),
        block(
            "",
            "#![deny(warnings)]\npub trait Chime { async fn chime(&self); }\nfn main() {}",
        ),
        failing.into(),
        block(
            "",
            "#![deny(warnings)]\npub(crate) struct Rope;\npub fn rope() -> Rope { Rope }\nfn main() {}",
        ),
        block("", "#![deny(warnings)]\nfn main() {}"),
    ];
    readme(text.concat()).check("-j1", 3);
}

/// A library that needs a symbol, which `provider` has and `relay` passes on. `comparer` has an `impl`
/// that makes a comparison with `u8` ambiguous.
fn with_libraries(text: String) -> Project {
    let library = "extern \"C\" { fn strike() -> u8; }\n\
                   #[inline] pub fn ring() -> u8 { unsafe { strike() } }\n\
                   #[macro_export] macro_rules! here { () => { module_path!() } }\n\
                   #[macro_export] macro_rules! entry { () => { fn main() { panic!() } } }";
    let dependencies =
        ["provider", "relay", "comparer"].map(|name| format!("{name} = {{ path = \"{name}\" }}\n"));
    let comparer =
        "pub struct C; impl PartialEq<C> for u8 { fn eq(&self, _: &C) -> bool { true } }";
    readme(text)
        .package(
            ".",
            "bell",
            &format!("[dev-dependencies]\n{}", dependencies.concat()),
            library,
        )
        .package(
            "provider",
            "provider",
            "",
            "#[no_mangle] pub extern \"C\" fn strike() -> u8 { 8 }",
        )
        .package(
            "relay",
            "relay",
            "[dependencies]\nprovider = { path = \"../provider\" }",
            "use provider as _;",
        )
        .package("comparer", "comparer", "", comparer)
}

#[test]
fn a_crate_that_only_a_neighbour_names_lends_nothing() {
    for lender in ["provider", "relay"] {
        let text = [
            block(
                "expect=runs",
                &format!("use {lender} as _;\nassert_eq!(bell::ring(), 8);"),
            ),
            "<!-- => failed compile-error -->\n".into(),
            block("expect=runs", "assert_eq!(bell::ring(), 8);"),
            block("compile_fail", "use comparer as _;\nlet _: u8 = ();"),
            "<!-- => failed compiled -->\n".into(),
            block("compile_fail", "assert!(1u8 == \"1\".parse().unwrap());"),
        ];
        let project = with_libraries(text.concat());
        project.check("README.md -j1", 4);
        project.check("README.md -j1 --untrusted", 4);
    }
}

#[test]
fn a_shared_library_that_only_a_neighbour_links_lends_nothing() {
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        std::fs::write(format!("{out}/c.c"), "char strike(void) { return 8; }").unwrap();
        assert!(std::process::Command::new("cc").args(["-shared", "-o", "libclapper.so", "c.c"]).current_dir(&out).status().unwrap().success());
        println!("cargo::rustc-link-search=native={out}");
    }"#;
    let text = [
        block(
            "expect=runs",
            "use provider as _;\nassert_eq!(bell::ring(), 8);",
        ),
        "<!-- => failed compile-error -->\n".into(),
        block("expect=runs", "assert_eq!(bell::ring(), 8);"),
    ];
    let project = with_libraries(text.concat())
        .file("provider/build.rs", script)
        .file(
            "provider/src/lib.rs",
            "#[link(name = \"clapper\")] extern \"C\" {}",
        );
    project.check("README.md -j1", 2);

    project.write("provider/src/lib.rs", "");
    project.edit(
        "provider/build.rs",
        "={out}\");",
        "={out}\\ncargo::rustc-link-lib=clapper\");",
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

const CODE: [&str; 30] = [
    "use provider as _; assert_eq!(bell::ring(), 8);",
    "use relay as _;",
    "assert_eq!(bell::ring(), 8);",
    "use comparer as _; let a: u8 = ();",
    "assert_eq!(bell::here!(), \"rust_out\");",
    "bell::entry!();",
    "#![deny(warnings)]\npub trait Chime { async fn chime(&self); }\nfn main() {}",
    "#![deny(private_interfaces)]\npub(crate) struct Rope;\npub fn rope() -> Rope { Rope }\nfn main() {}",
    "#![deny(unreachable_pub)]\npub struct Open;\nfn main() {}",
    "#![deny(missing_debug_implementations)]\npub struct Plain;\nfn main() {}",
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
    "macro_rules! m { () => { struct L; impl PartialEq<L> for u8 { fn eq(&self, _: &L) -> bool { true } } } } m!();",
    "assert!(1u8 == \"1\".parse().unwrap());",
    "fn main() -> std::process::ExitCode { 3.into() }",
];

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn batched_isolated_and_cached_runs_agree(blocks in prop::collection::vec((0..WORDS.len(), 0..CODE.len()), 20)) {
        let project = with_libraries(blocks.into_iter().map(|(words, code)| block(WORDS[words], CODE[code])).collect::<String>());
        let outcome = |args| {
            let blocks = project.json(args).events("block");
            blocks.iter().map(|block| ["line", "status", "reason", "ran", "at"].map(|field| block[field].clone())).collect::<Vec<_>>()
        };
        // The batches come first, so that the cache has outcomes which `--isolate` must not take.
        let batched = outcome("README.md -j1");
        let alone = outcome("README.md --isolate");
        prop_assert_eq!(alone.len(), 20);
        prop_assert_eq!(&batched, &alone);
        prop_assert_eq!(&outcome("README.md -j1"), &alone);
        prop_assert_eq!(&outcome("README.md --isolate"), &alone);
    }
}
