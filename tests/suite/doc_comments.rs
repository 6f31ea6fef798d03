//! Doc comments in every form, by rustdoc's rules.

use dtrun_tests::Project;

use crate::project;

fn scales() -> Project {
    let features = "[features]\ndefault = [\"metric\"]\nmetric = []\nimperial = []";
    let bindings = "[bindings]\n\"scales::bound\" = \"let scale = scales::Scale { tare: 5 };\"";
    project()
        .package(".", "scales", features, include_str!("../fixtures/rustdoc/lib.rs.txt"))
        .file("dtrun.toml", bindings)
}

#[test]
fn every_form_has_its_true_lines() {
    let project = scales();
    project.check("--doc --platform all", 33).says("features of `scales` that were off: imperial");
    // Now from the cache, and then from the same file as Windows saves it.
    project.check("--doc --platform all", 33);
    project.write("src/lib.rs", format!("\u{feff}{}", project.read("src/lib.rs").replace('\n', "\r\n")));
    project.check("--doc", 16);
}

#[test]
fn it_finds_what_cargo_lists() {
    let project = scales();
    let listed = project.tool("cargo").args(["test", "--doc", "--", "--list"]).output().unwrap();
    let count =
        String::from_utf8(listed.stdout).unwrap().lines().filter(|line| line.ends_with(": test")).count();
    assert_eq!(project.run("list --doc").stdout.lines().count(), count);
}

#[test]
fn one_file_or_line_can_be_selected() {
    let project = scales().file("src/main.rs", "/// ```\n/// assert!(true);\n/// ```\nfn main() {}");
    assert_eq!(project.check("src/lib.rs:11", 1).places(), ["src/lib.rs:10"]);
    assert_eq!(project.check("src/main.rs", 1).places(), ["src/main.rs:1"]);
}

#[test]
fn an_included_readme_has_rustdoc_s_dialect_however_it_is_reached() {
    let library = "macro_rules! docs { ($text:expr) => { #[doc = $text] struct Docs; } }\n#[cfg(doctest)] docs!(include_str!(\"../README.md\"));";
    let project = project()
        .package(".", "p", "", library)
        .file("README.md", "[item](Docs)\n\n<!-- => failed crashed at+1 -->\n```\npanic!();\n```\n");
    for args in ["", "--doc", "README.md", "."] {
        assert_eq!(project.check(args, 1).problems("error"), [""; 0]);
    }
}

#[test]
fn code_that_is_never_tested_gets_a_warning() {
    let library =
        "/// ```\n/// #[test] fn t() {}\n/// ```\n///\n/// ```\n/// { fn main() {} }\n/// ```\npub fn f() {}";
    assert_eq!(
        project().package(".", "p", "", library).check("", 2).problems("warning"),
        ["src/lib.rs:1", "src/lib.rs:5"]
    );
}

#[test]
fn equal_docs_are_told_apart() {
    let docs = "/// ```\n/// 1;\n/// ```\n";
    let template = "macro_rules! m { ($name:ident) => {\n/// ```\n#[doc = stringify!(p::$name();)]\n/// ```\npub fn $name() {} } }\nm!(a);\nm!(b);";
    let library =
        format!("{docs}#[cfg(windows)] pub fn f() {{}}\n{docs}#[cfg(unix)] pub fn f() {{}}\n{template}");
    assert_eq!(
        project().package(".", "p", "", &library).check("", 3).places(),
        [5, 14, 15].map(|line| format!("src/lib.rs:{line}"))
    );
}

#[test]
fn the_library_s_own_lines_are_not_taken_for_a_block_s() {
    let library = "/// ```compile_fail,E0080\n/// p::sized::<0>();\n/// ```\n///\n/// <!-- => failed crashed at+4 -->\n/// ```\n/// p::fail();\n/// ```\npub fn sized<const N: u8>() { const { assert!(N > 0) } }\npub fn fail() { panic!() }";
    project().package(".", "p", "", library).check("", 2);
}
