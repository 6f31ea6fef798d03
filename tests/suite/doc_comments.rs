//! Doc comments in every form, by rustdoc's rules.

use std::{collections::BTreeSet, fmt::Write};

use dtrun_tests::Project;

use crate::project;

fn scales() -> Project {
    let features = "[features]\ndefault = [\"metric\"]\nmetric = []\nimperial = []";
    let bindings = "[bindings]\n\"scales::bound\" = \"let scale = scales::Scale { tare: 5 };\"";
    project()
        .package(
            ".",
            "scales",
            features,
            include_str!("../fixtures/rustdoc/lib.rs.txt"),
        )
        .file("dtrun.toml", bindings)
}

#[test]
fn every_form_has_its_true_lines() {
    let project = scales();
    project
        .check("--doc --platform all", 33)
        .says("features of `scales` that were off: imperial");
    // Now from the cache, and then from the same file as Windows saves it.
    project.check("--doc --platform all", 33);
    project.write(
        "src/lib.rs",
        format!(
            "\u{feff}{}",
            project.read("src/lib.rs").replace('\n', "\r\n")
        ),
    );
    project.check("--doc", 16);
}

#[test]
fn it_finds_what_cargo_lists() {
    let project = scales();
    let listed = project
        .tool("cargo")
        .args(["test", "--doc", "--", "--list"])
        .output()
        .unwrap();
    let count = String::from_utf8(listed.stdout)
        .unwrap()
        .lines()
        .filter(|line| line.ends_with(": test"))
        .count();
    assert_eq!(project.run("list --doc").stdout.lines().count(), count);
}

/// Each `@` stands for a block in an outer comment, and each `^` for one in an inner comment.
const ODD_PLACES: &str = r#"
#![allow(warnings)]
pub trait Tr<const N: usize> { fn m() {} }
pub struct A<const N: usize = { 4 * 1024 }> { @ pub a: [u8; N] }
pub struct B<T> where T: Tr<{ 1 }> { @ pub b: T }
pub struct C<const N: usize = { 1 }>(@ pub [u8; N]);
pub struct D<T>(@ pub (T, u8)) where T: Fn(u8) -> u8;
pub enum E<const N: usize = { 2 }> { @ V { @ f: [u8; N] }, W(@ u8) }
pub union U<const N: usize = { 2 }> { @ f: [u8; N] }
pub enum F { @ A = { @ const X: isize = 1; @ let y = X; y }, @ B = 1 << 2, @ C = (1 < 2) as isize + 7, @ D }
pub struct G<@ 'a, @ T, @ const N: usize>(&'a T);
pub fn generic<@ T, @ const N: usize>() {}
impl<'z, @ T> Tr<{ 2 }> for B<T> where T: Tr<{ 1 }> { ^ @ fn m() { @ struct S; } }
pub trait H<@ T>: Tr<{ 3 }> { ^ @ type X<@ Y>; @ const C: u8; @ fn f(); }
pub type Alias<@ T> = Vec<T>;
pub fn hrtb<F>() where F: for<'b, @ 'a> Fn(&'a u8) {}
pub const K: usize = { @ fn f() {} 1 };
const _: () = { @ impl A { @ pub fn z() {} } };
pub static CL: fn() = || { @ fn f() {} };
pub struct L { pub a: [u8; { @ struct Q; 1 }], @ pub b: u8 }
pub fn ret() -> [u8; { @ struct Q; 1 }] { ^ @ struct R; [0] }
pub struct M<const N: usize = { @ struct Q; 1 }>;
@ extern "C" { @ fn abs(x: i32) -> i32; @ static errno: i32; }
@ pub use std::fmt;
@ pub use std::{io, mem};
@ pub use std::cmp::*;
@ use std::{};
@ extern crate core as kern;
pub struct P { x: u8 }
pub fn body(v: u8) -> u8 {
    @ let x = 1;
    @ drop(x);
    @ { @ struct Z; }
    @ unsafe { }
    @ const { @ struct Y; };
    @ async { };
    @ async move { };
    @ if !(x == { @ struct Z; 1 }) { }
    @ for _ in 0..1 { ^ }
    for _ in 0..1 { }
    @ 'a: loop { break 'a !{ @ struct Z; true }; };
    @ println!("{}", { @ struct InArguments; 1 });
    let p = P { @ x: 1 };
    let P { @ x: _ } = p;
    let t = (@ 1, 2);
    let a = [@ 1, 2];
    drop(@ 1);
    match v { @ 0 => {} @ n if n > 1 => { @ fn f() {} } @ _ => () }
    let b = &mut !{ @ struct Z; true };
    { ^ }
    @ use std::fmt;
    @ static S: u8 = 1;
    @ macro_rules! inner { () => {} }
    @ 1
}
pub fn never() -> ! { @ struct Z; loop {} }
impl Tr<3> for fn() -> u8 { @ fn m() {} }
impl dyn Send2 { @ fn m() {} }
pub trait Send2 {}
@ pub unsafe trait UT {}
@ unsafe impl UT for u8 {}
@ pub const unsafe extern "C" fn cu() {}
@ pub fn r#fn() {}
@ pub async unsafe fn au() {}
#[derive(Clone, Debug)] pub struct Der<@ T> { @ t: T }
pub struct FnP { pub f: fn(u8, u8) -> u8, @ pub g: std::collections::HashMap<u8, u8>, @ pub(in crate) h: u8 }
pub mod m { ^ }
"#;

/// The numbers that follow `before` in some lines.
fn line_numbers(text: &str, before: &str) -> BTreeSet<usize> {
    let mut numbers = BTreeSet::new();
    for line in text.lines() {
        if let Some((_, rest)) = line.split_once(before) {
            let number = rest.split([')', ':']).next().unwrap();
            numbers.insert(number.parse().unwrap());
        }
    }
    numbers
}

#[test]
fn docs_in_odd_places_are_tested_where_cargo_tests_them() {
    let mut library = String::new();
    for (offset, mark) in ODD_PLACES.char_indices() {
        match mark {
            '@' => write!(library, "\n/// ```\n/// {offset};\n/// ```\n").unwrap(),
            '^' => write!(library, "\n//! ```\n//! {offset};\n//! ```\n").unwrap(),
            _ => library.push(mark),
        }
    }
    let project = project()
        .package(".", "p", "", &library)
        .file("src/main.rs", &library);
    let listed = project
        .tool("cargo")
        .args(["test", "--doc", "--", "--list"])
        .output()
        .unwrap();
    let of_cargo = line_numbers(&String::from_utf8(listed.stdout).unwrap(), "(line ");
    assert!(
        of_cargo.len() > 50,
        "{}",
        String::from_utf8_lossy(&listed.stderr)
    );
    assert_eq!(
        line_numbers(&project.run("list --doc").exits(0).stdout, "src/lib.rs:"),
        of_cargo
    );
    assert_eq!(
        line_numbers(
            &project.run("list src/main.rs").exits(0).stdout,
            "src/main.rs:"
        ),
        of_cargo
    );
}

fn binary(code: &str) -> Project {
    let features = "[features]\ndefault = [\"on\"]\non = []\noff = []";
    project()
        .package(".", "p", features, "")
        .file("src/main.rs", format!("{code}\nfn main() {{}}\n"))
}

#[test]
fn a_binary_s_docs_follow_includes_conditions_and_macros() {
    let project = binary(
        r#"#![doc = include_str!("../usage.md")]
        #![cfg_attr(doctest, doc(test(attr(deny(unused_mut)))))]
        #[cfg_attr(all(doc, feature = "on"), doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/more.md")))]
        #[cfg_attr(feature = "off", doc = include_str!("absent.md"))]
        struct More;
        // => failed crashed
        #[cfg_attr(feature = "on", doc = "```")]
        #[cfg_attr(not(feature = "on"), doc = "```ignore")]
        #[doc = concat!("assert_eq!(", 1, ", ", stringify!(2), ");")]
        /// ```
        struct Mixed;
        macro_rules! unit { ($(#[doc = $doc:expr])* $name:ident) => {
            $(#[doc = $doc])* #[doc = concat!("The ", stringify!($name))] struct $name;
        } }
        unit! {
            /// <!-- => failed compile-error -->
            /// ```
            /// let mut never_changed = 1;
            /// ```
            Metre
        }"#,
    );
    project.write(
        "usage.md",
        "\u{feff}<!-- => failed crashed at+1 -->\r\n```\r\npanic!();\r\n```\r\n",
    );
    project.write("more.md", "```\n1;\n```\n");
    let mut places = project.check("src/main.rs", 4).places();
    places.sort();
    assert_eq!(
        places,
        ["more.md:1", "src/main.rs:17", "src/main.rs:7", "usage.md:2"]
    );
}

#[test]
fn a_binary_s_docs_that_cannot_be_worked_out_stop_the_run() {
    let template = |docs: &str, call: &str| {
        format!("macro_rules! m {{ ($a:expr) => {{ {docs} struct S; }} }} m!({call});")
    };
    let project = binary("").file(".private.md", "```\nsecret\n```\n");
    for (code, why) in [
        (
            "#![doc = other::docs!()]".to_owned(),
            "only the compiler can expand `docs!`",
        ),
        (
            "#![doc = include_str!(\"absent.md\")]".to_owned(),
            "absent.md",
        ),
        (
            "#![doc = include_str!(\"../.private.md\")]".to_owned(),
            "it is hidden",
        ),
        (
            "#![doc = env!(\"HOME\")]".to_owned(),
            "cargo does not set `HOME`",
        ),
        (
            "#![cfg_attr(version(\"1\"), doc = \"```\")]".to_owned(),
            "cannot be read",
        ),
        (
            template("#[doc = $a]", "include_str!(\"a.md\")"),
            "a macro's caller supplies",
        ),
        (
            template("#[doc = concat!(\"```\\n\", stringify!($a))]", "1"),
            "a macro's caller supplies",
        ),
    ] {
        project.write("src/main.rs", code + "\nfn main() {}");
        let run = project.json("src/main.rs");
        assert_eq!(
            run.exits(2)
                .says(why)
                .never_says("secret")
                .problems("error"),
            ["src/main.rs:1"]
        );
    }
}

#[test]
fn a_file_that_the_library_only_quotes_has_its_own_docs() {
    let library = "//! ````text\n#![doc = include_str!(\"../examples/e.rs\")]\n//! ````";
    let example = "// => failed crashed\n//! ```\n//! panic!();\n//! ```\nfn main() {}";
    project()
        .package(".", "p", "", library)
        .file("examples/e.rs", example)
        .check("examples/e.rs", 1);
}

#[test]
fn one_file_or_line_can_be_selected() {
    let project = scales().file(
        "src/main.rs",
        "/// ```\n/// assert!(true);\n/// ```\nfn main() {}",
    );
    assert_eq!(
        project.check("src/lib.rs:11", 1).places(),
        ["src/lib.rs:10"]
    );
    assert_eq!(project.check("src/main.rs", 1).places(), ["src/main.rs:1"]);
}

#[test]
fn an_included_readme_has_rustdoc_s_dialect_however_it_is_reached() {
    let library = "macro_rules! docs { ($text:expr) => { #[doc = $text] struct Docs; } }\n#[cfg(doctest)] docs!(include_str!(\"../README.md\"));";
    let project = project().package(".", "p", "", library).file(
        "README.md",
        "[item](Docs)\n\n<!-- => failed crashed at+1 -->\n```\npanic!();\n```\n",
    );
    for args in ["", "--doc", "README.md", "."] {
        assert_eq!(project.check(args, 1).problems("error"), [""; 0]);
    }
}

#[test]
fn tests_that_are_never_run_get_a_warning() {
    let library = "/// ```\n/// #[test] fn t() {}\n/// ```\npub fn f() {}";
    assert_eq!(
        project()
            .package(".", "p", "", library)
            .check("", 1)
            .problems("warning"),
        ["src/lib.rs:1"]
    );
}

#[test]
fn a_main_that_is_never_called_has_not_run() {
    let blocks = [
        ("{ fn main() { panic!() } }", false),
        ("p::entry!(panic!());", false),
        ("{ p::entry!(panic!()); }", false),
        ("p::wrap! { fn main() {} }", true),
        ("{ fn main() {} main() }", true),
        ("p::wrap! { fn other() {} }", true),
        ("fn main() {}", true),
    ];
    let docs = blocks
        .map(|(code, _)| format!("//! ```\n//! {code}\n//! ```\n"))
        .concat();
    let macros = "#[macro_export] macro_rules! entry { ($body:expr) => { fn main() { $body } } }\n\
                  #[macro_export] macro_rules! wrap { ($item:item) => { $item } }";
    let project = project().package(".", "p", "", &(docs + macros));
    for how in ["--isolate", "", ""] {
        let run = project.check(&format!("--deny-warnings {how}"), blocks.len());
        let ran: Vec<_> = run
            .events("block")
            .iter()
            .map(|block| block["ran"] == true)
            .collect();
        assert_eq!(ran, blocks.map(|(_, ran)| ran));
        run.says(
            "3 blocks passed with a `fn main` that is never called: src/lib.rs:1, src/lib.rs:4",
        );
    }
}

#[test]
fn a_page_that_a_binary_includes_is_read_as_its_docs() {
    let project = project()
        .file(
            "Cargo.toml",
            "[package]\nname = \"tool\"\nedition = \"2021\"",
        )
        .file(
            "src/main.rs",
            "#![doc = include_str!(\"../README.md\")]\nfn main() {}",
        )
        .file(
            "README.md",
            "<!-- => failed crashed -->\n```\npanic!();\n```\n",
        );
    project.check("src/main.rs", 1);
    project.check("README.md src/main.rs", 1);
}

#[test]
fn a_binary_s_conditional_docs_are_checked_only_where_they_hold() {
    let docs = "#![cfg_attr(unix, doc = \"```\")]\n#![cfg_attr(not(unix), doc = \"```ignore\")]\n\
                //! use std::os::unix;\n//! ```\nfn main() {}";
    let project = project()
        .file(
            "Cargo.toml",
            "[package]\nname = \"tool\"\nedition = \"2021\"",
        )
        .file("src/main.rs", docs);
    assert_eq!(
        project
            .json("src/main.rs --platform all")
            .exits(0)
            .verdicts(),
        ["passed", "skipped ignored"]
    );
}

#[test]
fn equal_docs_are_told_apart() {
    let docs = "/// ```\n/// 1;\n/// ```\n";
    let template = "macro_rules! m { ($name:ident) => {\n/// ```\n#[doc = stringify!(p::$name();)]\n/// ```\npub fn $name() {} } }\nm!(a);\nm!(b);";
    let library = format!(
        "{docs}#[cfg(windows)] pub fn f() {{}}\n{docs}#[cfg(unix)] pub fn f() {{}}\n{template}"
    );
    assert_eq!(
        project()
            .package(".", "p", "", &library)
            .check("", 3)
            .places(),
        [5, 14, 15].map(|line| format!("src/lib.rs:{line}"))
    );
}

#[test]
fn the_library_s_own_lines_are_not_taken_for_a_block_s() {
    let library = "/// ```compile_fail,E0080\n/// p::sized::<0>();\n/// ```\n///\n/// <!-- => failed crashed at+4 -->\n/// ```\n/// p::fail();\n/// ```\npub fn sized<const N: u8>() { const { assert!(N > 0) } }\npub fn fail() { panic!() }";
    project().package(".", "p", "", library).check("", 2);
}

#[test]
fn dtrun_s_wrapping_meets_the_lints_that_rustdoc_s_meets() {
    let library = "
#![doc(test(attr(deny(warnings, let_underscore_drop))))]
//! ```
//! let Depth = 2;
//! assert_eq!(Depth, 2);
//! ```
//!
//! <!-- => failed compile-error at+1 -->
//! ```
//! fn main() { let Depth = 2; assert_eq!(Depth, 2); }
//! ```
";
    let project = project().package(".", "p", "", library);
    project.check("--platform all", 4);
    project.check("--platform all --isolate", 4);
}
