//! mdBooks.

use dtrun_tests::Project;

use crate::project;

fn book(chapter: &str) -> Project {
    project()
        .file("book.toml", "[book]\nsrc = \"pages\"\n[rust]\nedition = \"2021\"")
        .file("pages/SUMMARY.md", "# Summary\n\n- [One](one.md)\n  - [Two](sub/README.md)\n- [Draft]()\n")
        .file("pages/one.md", chapter)
        .file("pages/sub/README.md", "# Two's `title`\n")
        .file("pages/unlisted.md", "```\nnot a chapter\n```\n")
        .file("listing.rs", "fn main() {\n    // ANCHOR: body\n    let gen = 1;\n    assert_eq!(gen, 2);\n    // ANCHOR_END: body\n}\n")
}

#[test]
fn errors_are_located_in_the_included_file() {
    let fence = |directive| format!("```rust\n{{{{#{directive}}}}}\n```\n\n");
    let forms = ["include ../listing.rs", "include ../listing.rs:body", "rustdoc_include ../listing.rs:4"]
        .map(fence)
        .concat();
    let project = book(
        &(forms
            + "1. Item\n\n   ```\n   {{#include ../listing.rs:3:4}}\n   ```\n\n- {{#playground ../listing.rs}}\n"),
    );
    let run = project.json("");
    assert_eq!(run.places(), [1, 5, 9, 15, 19].map(|line| format!("pages/one.md:{line}")));
    for block in run.events("block") {
        assert_eq!(block["at"], serde_json::json!({"file": "listing.rs", "line": 4, "column": 5}));
    }
    assert_eq!(project.json("pages/one.md:5").verdicts(), ["failed crashed"]);
}

#[test]
fn an_include_reads_only_visible_files() {
    let chapter = "<!-- => skipped blocked -->\n```rust\n{{#include ../.token}}\n```\n\n```text\n{{#include ../.token}}\n```\n\n{{#include ../listing.rs:bodi}}\n";
    let run = book(chapter).file(".token", "canary").check("", 1);
    assert_eq!(
        run.never_says("canary").says("did you mean `body`?").problems("error"),
        ["pages/one.md:10", "pages/one.md:3"]
    );
}

#[test]
fn links_follow_mdbook_s_rules() {
    let chapter = "[a](sub/index.html#twos-title) [b](one.html) [c](../std/index.html)\n\n[d](sub/README.md#two)\n\n[e](three.html)\n";
    assert_eq!(book(chapter).check("", 0).problems("error"), ["pages/one.md:3", "pages/one.md:5"]);
}

#[test]
fn what_only_a_preprocessor_could_resolve_is_left_alone() {
    let project = book("[a](std) [b](#r-rule.name)\n\n[c](gone.md)\n\n[d](#gone)\n");
    project.edit("book.toml", "[rust]", "[preprocessor.rules]\n[rust]");
    assert_eq!(project.check("", 0).problems("error"), ["pages/one.md:3", "pages/one.md:5"]);
}

#[test]
fn chapters_see_the_package_around_them() {
    book("```rust\nassert_eq!(around::N, 1);\n```\n")
        .package(".", "around", "", "pub const N: u8 = 1;")
        .check("--platform all", 2);
}
