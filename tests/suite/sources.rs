//! Which files a run takes.

use std::os::unix::fs::symlink;

use dtrun_tests::{Project, block};

use crate::{project, readme};

/// An item whose docs have one block.
pub(crate) const DOCS: &str = "/// ```\n/// let _ = 1;\n/// ```\npub fn f() {}\n";

/// A page with one block.
pub(crate) fn page() -> String {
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
