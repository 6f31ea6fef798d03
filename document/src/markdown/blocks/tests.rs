use super::*;
use crate::text::Severity;

fn found(dialect: Dialect, text: &str) -> Vec<(usize, String)> {
    let file = SourceFile::for_test(text);
    let (document, problems) = read(
        file.clone(),
        &MappedText::of_file(&file),
        Context {
            dialect,
            ..Context::default()
        },
    );
    assert!(
        problems
            .iter()
            .all(|problem| problem.severity == Severity::Warning),
        "{problems:?}"
    );
    document
        .blocks
        .iter()
        .map(|block| (block.fence.at.line(), block.code.as_str().to_owned()))
        .collect()
}

#[test]
fn fences_are_found_wherever_they_stand() {
    for (text, line) in [
        ("- a\n  > ```rust\n  > a;\n  >\n  > <b;\n  > ```\n", 2),
        (
            "<details>\n<summary>s</summary>\n```rust\na;\n\n<b;\n```\n</details>\n\n```\ntext\n```\n",
            3,
        ),
        ("<!--\n    ```rust\n    a;\n\n    <b;\n    ```\n-->\n", 2),
        ("---\ntitle: x\n---\n~~~RS\na;\n#\n# <b;\n~~~", 4),
        ("---\n```rust\na;\n\n<b;\n```\n---\n", 2),
        ("\u{feff}```rust\r\na;\r\n\r\n<b;\r\n```", 1),
    ] {
        assert_eq!(
            found(Dialect::Plain, text),
            [(line, "a;\n\n<b;\n".to_owned())],
            "{text}"
        );
    }
}

#[test]
fn each_dialect_has_its_own_idea_of_rust() {
    for (info, plain, rustdoc) in [
        ("", false, true),
        ("no_run", true, true),
        ("rs", true, false),
        ("text,ignore", false, false),
        ("should_panic,extra", false, true),
        ("rust,custom", false, false),
        ("rust title=\"x\"", true, true),
        ("{.wide}", false, true),
        ("output", false, false),
    ] {
        let is_rust = |dialect| found(dialect, &format!("```{info}\nf();\n```\n")).len() == 1;
        assert_eq!(
            (is_rust(Dialect::Plain), is_rust(Dialect::Rustdoc)),
            (plain, rustdoc),
            "{info}"
        );
    }
}

#[test]
fn hidden_lines_follow_rustdoc() {
    assert_eq!(
        found(Dialect::Rustdoc, "```\n  # a\n  ## b\n#[c]\n#\n```")[0].1,
        "a\n  # b\n#[c]\n\n"
    );
}

#[test]
fn a_fence_that_is_not_rust_gets_a_warning_only_if_it_seems_meant_to_be() {
    for (info, warnings) in [
        ("no_rum", 1),
        ("text doctests:setup", 1),
        ("text no_rum", 0),
        ("text timeout=soon", 0),
    ] {
        let file = SourceFile::for_test(&format!("```{info}\nf();\n```\n"));
        let text = MappedText::of_file(&file);
        let (document, problems) = read(file, &text, Context::default());
        assert!(document.blocks.is_empty(), "{info}");
        assert_eq!(problems.len(), warnings, "{info}");
    }
}
