//! Which files a run takes.

use std::os::unix::fs::symlink;

use dtrun_tests::{Project, block};

use crate::{project, readme};

/// An item whose docs have one block.
const DOCS: &str = "/// ```\n/// let _ = 1;\n/// ```\npub fn f() {}\n";

/// A page with one block.
fn page() -> String {
    block("", "")
}

/// The files of the blocks that `dtrun list` finds, sorted.
#[track_caller]
pub(crate) fn listed(project: &Project, args: &str) -> Vec<String> {
    let run = project.run(&format!("list {args}"));
    let mut files = Vec::new();
    for line in run.exits(0).stdout.lines() {
        files.push(line.split(':').next().unwrap().to_owned());
    }
    files.sort();
    files
}

/// Runs a script in the project, with a git that knows nothing of the user's configuration.
#[track_caller]
fn shell(project: &Project, script: &str) {
    let mut command = project.tool("bash");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    let output = command.args(["-ec", script]).output().unwrap();
    assert!(
        output.status.success(),
        "{script}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Adds a book whose one chapter has a block that is Rust only in a book.
fn with_book(project: Project, folder: &str) -> Project {
    project
        .file(&format!("{folder}/book.toml"), "[book]")
        .file(&format!("{folder}/src/SUMMARY.md"), "- [One](one.md)")
        .file(&format!("{folder}/src/one.md"), "```\nlet _ = 1;\n```\n")
}

fn with_ignored_pages() -> Project {
    project()
        .file(".gitignore", "build/\n")
        .file("docs/build/tracked.md", page())
        .file("docs/build/deleted.md", page())
        .file("docs/build/untracked.md", page())
}

#[test]
fn tracked_files_are_taken_in_every_kind_of_repository() {
    let add = "git add -f .gitignore docs/build/tracked.md docs/build/deleted.md; git commit -qm test; rm docs/build/deleted.md";
    for (init, change) in [
        ("", "true"),
        ("--object-format=sha256", "true"),
        ("", "git update-index --index-version 4"),
        ("", "git update-index --split-index"),
    ] {
        let project = with_ignored_pages();
        shell(&project, &format!("git init -q {init}; {add}; {change}"));
        for args in [".", "docs"] {
            assert_eq!(
                listed(&project, args),
                ["docs/build/tracked.md"],
                "{init} {change}"
            );
        }
    }
}

#[test]
fn a_worktree_has_its_own_index() {
    let project = with_ignored_pages();
    shell(
        &project,
        "git init -q --object-format=sha256; git add .gitignore; git commit -qm test; git worktree add -q ../tree
         cp -r docs ../tree; cd ../tree; git add -f docs/build/tracked.md",
    );
    assert_eq!(
        listed(&project, "../tree"),
        ["../tree/docs/build/tracked.md"]
    );
}

#[test]
fn a_submodule_s_tracked_files_are_taken_even_if_it_is_ignored() {
    let project = project()
        .file("../inner/.gitignore", "*.md")
        .file("../inner/tracked.md", page());
    shell(
        &project,
        "(cd ../inner; git init -q; git add -f .; git commit -qm test); git init -q
         for name in plain ignored; do
             git -c protocol.file.allow=always submodule add -q ../inner $name; cp $name/tracked.md $name/untracked.md
         done
         echo ignored > .gitignore",
    );
    assert_eq!(
        listed(&project, "."),
        ["ignored/tracked.md", "plain/tracked.md"]
    );
}

#[test]
fn a_tracked_file_is_visible_unless_it_is_hidden_or_now_behind_a_link() {
    let refused = "<!-- => failed compile-error -->\n";
    let text = [
        block(
            "expect=runs",
            r#"assert_eq!(include_bytes!("data/tracked"), &*std::fs::read("data/tracked").unwrap());"#,
        ),
        refused.to_owned() + &block("", r#"include_str!("data/untracked");"#),
        refused.to_owned() + &block("", r#"include_str!("data/.hidden");"#),
        refused.to_owned() + &block("", r#"include_str!("moved/key");"#),
    ];
    let mut project = readme(text.concat()).file(".gitignore", "data\nmoved");
    for file in [
        "data/tracked",
        "data/untracked",
        "data/.hidden",
        "moved/key",
        "../private/key",
    ] {
        project = project.file(file, "text");
    }
    shell(
        &project,
        "git init -q; git add -f data/tracked data/.hidden moved; rm -r moved; ln -s ../private moved",
    );
    project.check("", 4);
}

#[test]
fn a_damaged_index_is_an_error_and_a_damaged_gitignore_is_not() {
    let project = project()
        .file("docs/a.md", page())
        .file(".gitignore", b"[z-a\n# caf\xe9\n");
    assert_eq!(listed(&project, "docs"), ["docs/a.md"]);
    project
        .file(".git/index", "not an index")
        .run("docs")
        .exits(2)
        .says("git's index is damaged");
}

#[test]
fn every_ending_counts_in_any_case() {
    let files = ["a.md", "b.MD", "c.markdown", "d.mdx", "e.txt"];
    let folder = project();
    for file in files {
        folder.write(file, page());
    }
    assert_eq!(listed(&folder, "."), files[..4]);
    for name in ["ReadMe.Markdown", "readme.MDX"] {
        assert_eq!(listed(&project().file(name, page()), ""), [name]);
        assert_eq!(
            listed(&project().package(".", "p", "", "").file(name, page()), ""),
            [name]
        );
    }
}

#[test]
fn links_are_followed_inside_the_repository_and_each_file_is_taken_once() {
    let project = project()
        .file("docs/own.md", page())
        .file("common/linked.md", page())
        .file("common/.hidden.md", page())
        .file("single.md", page())
        .file(".private/key.md", page())
        .file("../outside/far.md", page());
    for (target, link) in [
        ("../common", "docs/more"),
        ("../common", "docs/same"),
        ("../docs", "common/back"),
        (".", "docs/loop"),
        ("own.md", "docs/again.md"),
        ("../single.md", "docs/single.md"),
        ("../.private", "docs/private"),
        ("../../outside", "docs/outside"),
        ("nowhere", "docs/picture.png"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    let run = project.check("docs", 3);
    assert_eq!(
        run.places(),
        ["common/linked.md:1", "docs/own.md:1", "docs/single.md:1"]
    );
    run.says("were not followed: docs/outside, docs/private;");
    let project = project.file("dtrun.toml", "sources = [\"docs/s*/*.md\"]");
    assert_eq!(listed(&project, ""), ["common/linked.md"]);
}

#[test]
fn a_link_that_leads_nowhere_is_an_error() {
    for (link, args) in [
        ("docs/gone.md", "docs"),
        ("README.mdx", ""),
        ("dtrun.toml", "docs"),
        ("docs/book.toml", "docs/a.md"),
    ] {
        let project = project()
            .package(".", "p", "", "")
            .file("docs/a.md", page());
        symlink("nowhere", project.path(link)).unwrap();
        project.run(args).exits(2).says(link);
    }
}

#[test]
fn a_folder_that_cannot_be_read_is_an_error() {
    // Permissions do not stop root, but a path that is too long stops everyone.
    let project = readme(page());
    shell(
        &project,
        &format!(
            "mkdir deep; cd deep; for i in {{1..20}}; do mkdir {0}; cd {0}; done",
            "n".repeat(250)
        ),
    );
    for args in ["", "."] {
        project.run(args).exits(2).says("cannot use `deep/");
    }
    project.write("dtrun.toml", "sources = [\"README.md\"]");
    project
        .check("", 1)
        .says("folders that cannot be read were not searched for Rust blocks: deep/");
    project.write("dtrun.toml", "exclude = [\"deep\"]");
    project.check(".", 1).never_says("deep/");
}

#[test]
fn with_no_path_every_book_of_the_package_is_taken() {
    let books = ["guide", "docs/deep", "old", "vendored/book", ".draft"];
    let project = books.into_iter().fold(project(), with_book);
    let project = project
        .package(".", "p", "", "")
        .package("vendored", "v", "", "")
        .file("dtrun.toml", "exclude = [\"old\"]");
    let run = project.check("", 2);
    assert_eq!(
        run.places(),
        ["docs/deep/src/one.md:1", "guide/src/one.md:1"]
    );
    run.says("not selected: .draft/src/one.md, vendored/book/src/one.md;");
}

#[test]
fn a_workspace_s_books_go_with_their_members() {
    let project = ["book", "a/book", "b/book"]
        .into_iter()
        .fold(project(), with_book);
    let project = project
        .file("Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]")
        .package("a", "a", "", "")
        .package("b", "b", "", "");
    assert_eq!(
        listed(&project, "--workspace --exclude b"),
        ["a/book/src/one.md", "book/src/one.md"]
    );
    assert_eq!(listed(&project, "-p b"), ["b/book/src/one.md"]);
}

#[test]
fn a_folder_means_everything_in_it() {
    let project = with_book(with_book(readme(page()), "."), "guide")
        .package(".", "p", "", &format!("{DOCS}pub mod inner;"))
        .file("src/inner/mod.rs", DOCS)
        .file("guide/src/unlisted.md", page())
        .file("guide/src/part.md", page());
    project.write("guide/src/one.md", "{{#include part.md}}");
    assert_eq!(project.json(".").exits(0).places().len(), 6);
    assert_eq!(listed(&project, "guide").len(), 2);
    assert_eq!(listed(&project, "guide/book.toml").len(), 1);
    assert_eq!(listed(&project, "src/inner"), ["src/inner/mod.rs"]);
    assert_eq!(
        listed(&project, ". --doc"),
        ["src/inner/mod.rs", "src/lib.rs"]
    );

    project.write("guide/src/SUMMARY.md", "- [Gone](gone.md)");
    assert_eq!(
        project.json(".").exits(1).problems("error"),
        ["guide/src/SUMMARY.md:1"]
    );
}

#[test]
fn a_folder_names_the_packages_that_are_not_selected() {
    let project = project()
        .package(".", "p", "[workspace]\nmembers = [\"a\"]", DOCS)
        .package("a", "a", "", DOCS);
    project.check(".", 1).says("were left out: a/Cargo.toml;");
    project.check(". --workspace", 2).never_says("left out");
}

#[test]
fn a_broken_book_is_an_error_however_it_is_reached() {
    let project = with_book(readme(page()), "book").file("book/book.toml", "[book");
    for args in [
        "",
        ".",
        "book",
        "book/book.toml",
        "book/src",
        "book/src/one.md",
        "book/src/one.md:1",
    ] {
        project.run(args).exits(2).says("book.toml");
    }
    project.write("dtrun.toml", "sources = [\"**/one.md\"]");
    project.run("").exits(2).says("book.toml");
}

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
fn what_an_untrusted_checkout_may_not_ask_for_is_not_passed_over_in_silence() {
    let project = readme(page())
        .file(".notes/a.md", page())
        .file("dtrun.toml", "sources = [\".\"]");
    project
        .check("--untrusted", 1)
        .says("were not checked: .notes/a.md;");
    let project = project
        .file("dtrun.toml", "")
        .package(".", "p", "readme = \".notes/a.md\"", "");
    project
        .run("--untrusted")
        .exits(2)
        .says("hidden or outside the untrusted checkout");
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
