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
fn the_settings_of_mdbook_0_4_and_of_other_programs_are_passed_over() {
    let settings = r#"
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
        google-analytics = "UA-1"
        [preprocessor.extra]
        anything = 1
        [output.htmx]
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

#[test]
fn an_unknown_key_is_an_error_with_its_place_and_a_suggestion() {
    for (mistake, line, advice) in [
        ("[rust]\nedtion = \"2021\"", 2, "did you mean `edition`?"),
        ("\n[outptu.html]", 2, "did you mean `output`?"),
        ("[output.htlm]", 1, "did you mean `html`?"),
        (
            "[output.html]\nsite_url = \"/\"",
            2,
            "did you mean `site-url`?",
        ),
        ("[output.html.serch]", 1, "did you mean `search`?"),
        (
            "[output.html]\nfold = { enabel = true }",
            2,
            "under `[output.html.fold]`",
        ),
        ("[book]\nedition = \"2021\"", 2, "it belongs under `[rust]`"),
        ("title = \"One\"", 1, "it belongs under `[book]`"),
        (
            "[build]\nmultilingual = true",
            2,
            "use one of `build-dir`, ",
        ),
    ] {
        book("")
            .file("book.toml", mistake)
            .run("")
            .exits(2)
            .says(&format!("book.toml:{line}:"))
            .says(advice);
    }
    book("")
        .file(
            "book.toml",
            "[book]\ntitel = \"\"\nmultilingual = true\nautors = []",
        )
        .run("")
        .says("`title`?")
        .says("`authors`?")
        .never_says("no setting `multilingual`");
}

/// A book that wants the script `name`, which is on line 4 of its settings.
fn with_script(name: &str, more: &str) -> Project {
    let settings =
        format!("[book]\nsrc = \"pages\"\n[output.html]\nadditional-js = [\"{name}\"]\n{more}");
    book("")
        .file("book.toml", settings)
        .file("js/custom.js", "")
}

#[test]
fn a_missing_style_or_script_is_an_error() {
    with_script("js/custom.js", "").run("").exits(0);
    for more in ["", "[preprocessor.mermaid]"] {
        let run = with_script("gone.js", more).json("");
        assert_eq!(run.exits(1).problems("error"), ["book.toml:4"]);
    }
    with_script("js/custom.js", "additional-css = [\"gone.css\"]")
        .run("")
        .exits(1)
        .says("`gone.css` does not exist");
    with_script("js/costum.js", "[preprocessor.extra]")
        .run("")
        .exits(1)
        .says("did you mean `js/custom.js`?");
}

#[test]
fn a_missing_script_that_something_may_make_is_no_error() {
    for (name, more) in [
        ("mermaid.min.js", "[preprocessor.mermaid]"),
        ("made.js", "[preprocessor.extra]"),
        ("dist/made.js", ""),
    ] {
        let project = with_script(name, more).file(".gitignore", "/dist/");
        project.run("").exits(0);
    }
}

/// Adds a book with no `book.toml`, whose one block fails if it is read by mdBook's rules.
fn without_settings(project: Project, folder: &str) -> Project {
    project
        .file(&format!("{folder}/src/SUMMARY.md"), "- [One](one.md)")
        .file(
            &format!("{folder}/src/one.md"),
            "```\n{{#include ../code.txt}}\n```\n",
        )
        .file(&format!("{folder}/code.txt"), "assert!(false);")
}

#[test]
fn a_book_needs_no_book_toml_however_it_is_reached() {
    let project = without_settings(project(), "guide");
    for args in [
        "",
        ".",
        "guide",
        "guide/src",
        "guide/src/one.md",
        "guide/src/one.md:1",
    ] {
        assert_eq!(project.json(args).verdicts(), ["failed crashed"], "{args}");
    }
    project.write("dtrun.toml", "sources = [\"**/one.md\"]");
    assert_eq!(project.json("").verdicts(), ["failed crashed"]);
    project.write("dtrun.toml", "sources = [\"README.md\"]");
    project.write("README.md", "");
    project
        .run("")
        .exits(2)
        .says("not selected: guide/src/one.md;");
    project.write("dtrun.toml", "exclude = [\"guide\"]");
    project.check("", 0);
}

#[test]
fn a_book_with_no_book_toml_needs_no_repository() {
    let project = without_settings(project(), ".");
    std::fs::remove_dir(project.path(".git")).unwrap();
    for args in ["", ".", "src/one.md"] {
        assert_eq!(project.json(args).verdicts(), ["failed crashed"], "{args}");
    }
}

#[test]
fn not_every_summary_makes_a_book() {
    for summary in [
        "Prose, and [a link](https://example.invalid).",
        "- [A](one.md)\n- [B](one.md)",
    ] {
        let project = without_settings(project(), ".").file("src/SUMMARY.md", summary);
        project.check(".", 0);
    }
    // The edition shows that the book above has the chapter.
    let project = without_settings(project(), "docs")
        .file(
            "book.toml",
            "[book]\nsrc = \"docs/src\"\n[rust]\nedition = \"2021\"",
        )
        .file("docs/code.txt", "async {};");
    for args in ["", ".", "docs"] {
        assert_eq!(project.json(args).verdicts(), ["passed"], "{args}");
    }
}

#[test]
fn without_the_default_preprocessors_an_include_is_only_text() {
    let settings =
        "[book]\nsrc = \"pages\"\n[build]\nuse-default-preprocessors = false\n[preprocessor.toc]";
    let project = book("{{#include gone.md}}\n\n```rust\n{{#include good.rs}}\n```\n")
        .file("pages/good.rs", "let _ = 1;")
        .file("book.toml", settings);
    let run = project.json("");
    assert_eq!(run.exits(1).never_says("gone.md").verdicts().len(), 1);
    assert!(run.verdicts()[0].starts_with("failed"));
}
