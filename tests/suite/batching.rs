//! Sharing a crate, or coming from the cache, never changes a verdict.

use dtrun_tests::block;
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

const WORDS: [&str; 8] = [
    "",
    "expect=runs",
    "expect=runs",
    "expect=crashes",
    "compile_fail",
    "expect=runs scope=inherited",
    "expect=runs scope=nested",
    "expect=runs scope=env:e",
];

const CODE: [&str; 16] = [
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
    #![proptest_config(seeded(8))]

    #[test]
    fn batched_isolated_and_cached_runs_agree(blocks in prop::collection::vec((0..WORDS.len(), 0..CODE.len()), 14)) {
        let project = readme(blocks.into_iter().map(|(words, code)| block(WORDS[words], CODE[code])).collect::<String>());
        let outcome = |args| {
            let blocks = project.json(args).events("block");
            blocks.iter().map(|block| ["line", "status", "reason", "ran", "at"].map(|field| block[field].clone())).collect::<Vec<_>>()
        };
        let alone = outcome("--isolate --fresh");
        prop_assert_eq!(alone.len(), 14);
        prop_assert_eq!(&outcome(""), &alone);
        prop_assert_eq!(&outcome(""), &alone);
    }
}
