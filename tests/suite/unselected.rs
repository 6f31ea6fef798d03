//! What a run says of the files that hold blocks and that it did not take.

use crate::{
    project, readme,
    sources::{DOCS, page},
};

#[test]
fn the_summary_names_what_holds_blocks_and_was_not_selected() {
    let library =
        format!("#![doc = include_str!(\"../included.md\")]\n{DOCS}#[cfg(any())] mod off;");
    let project = readme(page())
        .package(".", "p", "", &library)
        .file("src/off.rs", DOCS)
        .file("src/bin/tool.rs", format!("{DOCS}fn main() {{}}"))
        .file(
            "examples/text.rs",
            "/// ```text\n/// a\n/// ```\nfn main() {}",
        )
        .file("included.md", page())
        .file("notes/rust.md", page())
        .file("notes/text.md", "```\ntext\n```\n")
        .file("notes/old.md", page())
        .file("dtrun.toml", "exclude = [\"notes/old.md\"]");
    project
        .check("", 3)
        .says("was not selected: notes/rust.md;")
        .says("were not selected: src/bin/tool.rs;");
    for args in ["README.md", "--doc"] {
        project.json(args).exits(0).never_says("not selected");
    }
    for number in 0..100 {
        project.write(&format!("many/{number:02}.md"), page());
    }
    project.check("", 3).says("many/07.md and more;");
}

#[test]
fn no_block_beside_files_that_hold_some_is_an_error() {
    let project = readme("No examples.")
        .package(".", "p", "", "")
        .file("docs/guide.md", page());
    for args in ["", "-p p", "--workspace", "--partition hash:1/2", "list"] {
        project
            .run(args)
            .exits(2)
            .says("no Rust block was found")
            .says("docs/guide.md");
    }
    project.check("--doc", 0);
    project.check("README.md", 0);

    project.write("README.md", page());
    let mut blocks = 0;
    for share in ["1/2", "2/2"] {
        let run = project.json(&format!("--partition hash:{share}"));
        blocks += run.exits(0).places().len();
    }
    assert_eq!(blocks, 1);

    project.write("README.md", "No examples.");
    project
        .file("dtrun.toml", "exclude = [\"docs\"]")
        .check("", 0);
}

#[test]
fn another_member_s_files_do_not_count_against_a_chosen_one() {
    let project = readme("No examples.")
        .package(".", "p", "[workspace]\nmembers = [\"a\"]", "")
        .package("a", "a", "", DOCS);
    project.run("").exits(2).says("a/src/lib.rs");
    project.check("-p p", 0);
    project.check("--workspace --exclude a", 0);
}

#[test]
fn a_folder_names_the_doc_comments_that_are_in_no_library() {
    let program = format!("{DOCS}fn main() {{}}");
    let manifest = "[[bin]]\nname = \"tool\"\npath = \"src/tool.rs\"";
    let project = readme(page())
        .package(".", "p", manifest, DOCS)
        .file("src/tool.rs", &program)
        .file("build.rs", &program)
        .file("examples/a.rs", &program)
        .file("examples/old.rs", &program)
        .file("tests/a.rs", "#![doc = include_str!(\"a.md\")]")
        .file("tests/a.md", "```\nlet _ = 1;\n```\n")
        .file("benches/plain.rs", "fn main() {}")
        .file("dtrun.toml", "exclude = [\"examples/old.rs\"]");
    for args in ["", "."] {
        project
            .check(args, 2)
            .says("were not selected: build.rs, examples/a.rs, src/tool.rs, tests/a.rs;");
    }
    project
        .check("src", 1)
        .says("were not selected: src/tool.rs;");
    project
        .check("README.md examples", 1)
        .says("were not selected: examples/a.rs;");
    project
        .check("src src/tool.rs", 2)
        .never_says("not selected");
    project.check(". --doc", 1).never_says("not selected");
    project
        .run("README.md benches")
        .exits(2)
        .says("holds no Markdown files");
}

#[test]
fn a_folder_with_blocks_only_outside_libraries_is_an_error() {
    let project =
        readme("No examples.").package(".", "p", "[lib]\ncrate-type = [\"cdylib\"]", DOCS);
    for args in [".", "src", "list ."] {
        project
            .run(args)
            .exits(2)
            .says("no Rust block was found")
            .says("src/lib.rs");
    }
    project
        .file("dtrun.toml", "exclude = [\"src\"]")
        .check(".", 0);
}

#[test]
fn a_folder_names_neither_another_member_nor_a_module_that_is_off() {
    let project = project()
        .package(".", "p", "[workspace]\nmembers = [\"a\"]", "pub mod inner;")
        .file("src/inner/mod.rs", format!("{DOCS}#[cfg(any())] mod off;"))
        .file("src/inner/off.rs", DOCS)
        .package("a", "a", "", "")
        .file("a/examples/a.rs", DOCS);
    for args in [". -p p", "src/inner"] {
        project.check(args, 1).never_says("were not selected");
    }
}

#[test]
fn bare_fences_that_a_library_includes_under_a_cfg_are_not_lost_in_silence() {
    let bare = "```\nlet _ = 1;\n```\n\n";
    let library = "#![cfg_attr(feature = \"x\", doc = include_str!(concat!(\"../\", env!(\"CARGO_PKG_README\"))))]";
    let project = readme(bare.repeat(2)).package(".", "p", "[features]\nx = []", library);
    for args in ["", ".", "README.md"] {
        project
            .run(args)
            .exits(2)
            .says("README.md has 2 blocks that only rustdoc's rules find")
            .says("src/lib.rs includes it only under `cfg(feature = \"x\")`");
    }
    project.check("-F x", 2).never_says("only rustdoc's");
    project.check("--doc", 0);

    project.write("README.md", page() + "\n" + bare);
    project.check("", 1).says("README.md has 1 block that");
    project.check("README.md:1", 1).never_says("only rustdoc's");
    project.write("README.md", "```text\nprose\n```\n");
    project.check("", 0).never_says("only rustdoc's");
}

#[test]
fn a_module_that_is_off_names_the_page_that_it_includes() {
    let library = format!("{DOCS}#[cfg(any(windows, target_os = \"none\"))] mod off;");
    let project = project()
        .package(".", "p", "", &library)
        .file("src/off.rs", "#![doc = include_str!(\"../notes/off.md\")]")
        .file("notes/off.md", "```\nlet _ = 1;\n```\n");
    project
        .check("", 1)
        .says("notes/off.md has 1 block")
        .says("src/off.rs includes it only under `cfg(any(windows, ");
    project.write("dtrun.toml", "exclude = [\"notes\"]");
    project.check("", 1).never_says("off.md");
}
