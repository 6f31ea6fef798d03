//! mdBooks: their includes, their `book.toml`, and the package that their chapters see.

use dtrun_tests::Project;

use crate::project;

/// A book with this text as its first chapter, and a listing whose assertion fails at line 4.
fn book(chapter: &str) -> Project {
    project()
        .file("book.toml", "[book]\nsrc = \"pages\"\n[rust]\nedition = \"2021\"")
        .file("pages/SUMMARY.md", "# Summary\n\n- [One](one.md)\n  - [Two](sub/README.md)\n- [Draft]()\n")
        .file("pages/one.md", chapter)
        .file("pages/sub/README.md", "# Two's `title`\n")
        .file("pages/unlisted.md", "```\nnot a chapter\n```\n")
        .file("listing.rs", "fn main() {\n    // ANCHOR: body\n    let gen = 1;\n    assert_eq!(gen, 2);\n    // ANCHOR_END: body\n}\n")
}

/// A fence around one line. With the blank line after it, it takes four lines.
fn fence(info: &str, line: &str) -> String {
    format!("```{info}\n{line}\n```\n\n")
}

#[test]
fn errors_are_located_in_the_included_file() {
    let mut chapter = String::new();
    for include in [
        "{{#include ../listing.rs}}",
        "{{#include ../listing.rs:body}}",
        "{{#rustdoc_include ../listing.rs:4}}",
    ] {
        chapter.push_str(&fence("rust", include));
    }
    chapter.push_str("1. Item\n\n   ```\n   {{#include ../listing.rs:3:4}}\n   ```\n\n");
    chapter.push_str("- {{#playground ../listing.rs}}\n");
    let project = book(&chapter);
    let run = project.json("");
    assert_eq!(
        run.places(),
        [1, 5, 9, 15, 19].map(|line| format!("pages/one.md:{line}"))
    );
    for block in run.events("block") {
        assert_eq!(
            block["at"],
            serde_json::json!({"file": "listing.rs", "line": 4, "column": 5})
        );
    }
    assert_eq!(
        project.json("pages/one.md:5").verdicts(),
        ["failed crashed"]
    );
}

#[test]
fn an_include_reads_only_visible_files() {
    let chapter = "<!-- => skipped blocked -->\n```rust\n{{#include ../.token}}\n```\n\n```text\n{{#include ../.token}}\n```\n\n{{#include ../listing.rs:bodi}}\n";
    let run = book(chapter).file(".token", "canary").check("", 1);
    assert_eq!(
        run.never_says("canary")
            .says("did you mean `body`?")
            .problems("error"),
        ["pages/one.md:10", "pages/one.md:3"]
    );
}

#[test]
fn a_hidden_include_is_an_error_in_every_fence_that_is_checked() {
    let include = "{{#include ../.token}}";
    let chapter = [
        fence("no_run", include),
        fence("should_panic", include),
        "```rust\n```\n\n".into(),
        fence("text doctest:output", include),
    ];
    let project = book(&chapter.concat()).file(".token", "");
    let run = project.json("");
    assert_eq!(run.exits(1).verdicts(), ["skipped blocked"; 3]);
    assert_eq!(
        run.problems("error"),
        [2, 6, 13].map(|line| format!("pages/one.md:{line}"))
    );

    for share in 1..=4 {
        let run = project.json(&format!("--partition hash:{share}/4"));
        assert!(
            run.verdicts().is_empty() || run.status == Some(1),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn a_broken_book_toml_is_an_error_with_its_place() {
    for (mistake, line) in [
        ("[book\n", 1),
        ("[book]\nsrc = 3\n", 2),
        ("[book]\nmultilingual = false\nauthors = \"one\"\n", 3),
        ("# The edition\n[rust]\nedition = \"2020\"\n", 3),
        ("[rust]\nedition = 2021\n", 2),
        ("[build]\nuse-default-preprocessors = \"no\"\n", 2),
        ("[output.html]\n\nsmart-punctuation = 1\n", 3),
        ("[output.html.redirect]\n\"/a.html\" = true\n", 2),
        ("[preprocessor]\nextra = 1\n", 2),
    ] {
        book("")
            .file("book.toml", mistake)
            .run("")
            .exits(2)
            .says(&format!("book.toml:{line}:"));
    }
}

#[test]
fn the_settings_of_other_mdbook_versions_are_passed_over() {
    let settings = r#"
        top = 1
        [book]
        multilingual = false
        src = "pages"
        [rust]
        edition = "2021"
        [output.html]
        curly-quotes = true
        copy-fonts = true
        smart-punctuation = false
        playpen.editor = "ace"
        search = { future = 1 }
        [output.html.future.table]
        [output.linkcheck]
        follow-web-links = true
    "#;
    let saved_on_windows = format!("\u{feff}{}", settings.replace('\n', "\r\n"));
    let project =
        book("# a --b\n\n[c](#a---b)\n\n```rust\nlet _: Option<u8> = 1u32.try_into().ok();\n```\n");
    project.file("book.toml", saved_on_windows).check("", 1);
}

#[test]
fn chapters_see_the_package_around_them() {
    book("```rust\nassert_eq!(around::N, 1);\n```\n")
        .package(".", "around", "", "pub const N: u8 = 1;")
        .check("--platform all", 2);
}
