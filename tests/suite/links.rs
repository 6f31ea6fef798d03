//! Links and anchors, as GitHub shows plain Markdown and as mdBook builds a book.

use dtrun_tests::{Project, Run};

use crate::{project, readme};

/// A page in which every link is live, or is left alone.
const GOOD: &str = r#"# Straße & `co_2`

## Again
## Again

Setext, *emphasised*
---

### Named {#own-id}

<a name="old"></a> <span id="inline"></span>

[a](#straße--co_2) [b](#stra%C3%9Fe--co_2) [c](#again-1) [d](#setext-emphasised) [e](#own-id) [f](#old)
[g](#inline) [h](#top) [i](<docs/a page.md#intro>) [j](/docs/a%20page.md) [k](docs) [l](code.rs#L1-L2)
[m](https://example.invalid/gone) [n](mailto:a@example.invalid) [o](../../outside) [p](crate::Item) [q][used]
`[r](gone)` <img src="code.rs"> [s](generated/x.html)

```text
[t](gone)
```

<!-- [u](gone) <a href="gone"> -->

[used]: code.rs?raw=true
[unused]: gone
"#;

/// A page in which every link is dead.
const BAD: &str = "# Install\n[a](#instal)\n[b](docs/a%20pag.md)\n[c](<docs/a page.md#outro>)\n![d](gone.png)\n[e][x]\n\n<p>\n<a\n  href=\"gone\">f</a>\n</p>\n\n[x]: /gone.md\n";

#[test]
fn only_broken_links_are_reported() {
    let project = readme(GOOD)
        .file("docs/a page.md", "Intro\n=====\n")
        .file("code.rs", "")
        .file("dtrun.toml", "links-ignore = [\"generated/*\"]");
    assert_eq!(project.json("").exits(0).summary("links"), 14);

    project.write("README.md", BAD);
    let run = project.json("");
    run.exits(1)
        .says("no heading `#instal`; did you mean `#install`?")
        .says("did you mean `docs/a page.md`?");
    assert_eq!(
        run.problems("error"),
        [2, 3, 4, 5, 6, 10].map(|line| format!("README.md:{line}"))
    );
    project.run("--no-links").exits(0);
}

#[test]
fn a_suggestion_never_quotes_a_private_file() {
    let project = readme("[a](.notes.md#passphrase-i)\n[b](notes.md#passphrase-i)\n")
        .file(".notes.md", "# Passphrase is")
        .file("notes.md", "# Passphrase in");
    project
        .run("")
        .exits(1)
        .never_says("passphrase-is")
        .says("passphrase-in");
}

#[test]
fn links_after_a_fence_in_details_are_checked() {
    let text = "<details>\n<summary>s</summary>\n```text\na\n\n[b](code)\n```\n</details>\n\n[c](gone.md)\n";
    assert_eq!(readme(text).json("").problems("error"), ["README.md:10"]);
}

/// Requires an error on each line of `file` that has the word `[dead]`, and no other error.
#[track_caller]
fn check_links(project: &Project, file: &str) -> Run {
    let mut expected = Vec::new();
    for (index, line) in project.read(file).lines().enumerate() {
        if line.contains("[dead]") {
            expected.push(format!("{file}:{}", index + 1));
        }
    }
    let run = project.json("");
    assert_eq!(run.problems("error"), expected, "{}", project.read(file));
    run.exits(i32::from(!expected.is_empty()));
    run
}

#[test]
fn an_anchor_in_a_file_that_cannot_be_read_is_an_error() {
    let links = "[dead](latin1.md#a)\n[dead](latin1.html#a)\n[dead](sub#a)\n[live](latin1.md)\n";
    let project = readme(links)
        .file("latin1.md", b"# a\n\xe9")
        .file("latin1.html", b"<p id=a>\xe9")
        .file("sub/README.md", b"# a\n\xe9");
    check_links(&project, "README.md")
        .says("cannot look for `#a`")
        .says("not UTF-8");

    let project = book("", "[dead](latin1.html#a)\n[live](latin1.html)\n");
    check_links(&project.file("src/latin1.html", b"<p id=a>\xe9"), LINKS).says("not UTF-8");
}

#[test]
fn a_folder_has_the_anchors_of_its_readme() {
    let project =
        readme("[live](a#one)\n[dead](a#two)\n[dead](b/#one)\n[live](b#readme)\n[live](c#one)\n")
            .file("a/readme.markdown", "# One")
            .file("b/code.rs", "")
            .file("c/README.rst", "One\n===");
    check_links(&project, "README.md");
}

/// The chapter of [`book`] that holds the links.
const LINKS: &str = "src/links.md";

/// A book with these settings. Whether a link in it is dead is what `mdbook build` 0.5 makes of it.
fn book(settings: &str, links: &str) -> Project {
    let summary = "[First](first.md)\n\n- [Links](links.md)\n- [Page](./page.md)\n- [Draft]()\n\
                   - [Sub](sub/README.md)\n  - [Loose](loose/page.md)\n- [Long](long.markdown)\n";
    project()
        .file("book.toml", settings)
        .file("src/SUMMARY.md", summary)
        .file("src/first.md", "# First\n\n## Notes\n")
        .file(LINKS, links)
        .file("src/page.md", "# Page\n\n## Notes\n")
        .file("src/sub/README.md", "# Sub\n")
        .file("src/loose/page.md", "No title\n")
        .file("src/long.markdown", "# Long\n")
        .file("src/unlisted.md", "# Unlisted\n")
}

#[test]
fn a_book_has_a_page_for_each_chapter() {
    let links = r#"
[live](page.md) [live](page.html#notes) [live](./sub/../page.md?x=1) [live](/page.md) [live](long.html#long)
[live](sub/) [live](sub#sub) [live](sub/index.md#sub) [live](sub/index.html) [live](loose\page.md)
[live](./#first) [live](index.md#first) <a href="page.md#notes">live</a>
[dead](sub/README.md)
[dead](sub/README.html)
[dead](unlisted.md)
[dead](unlisted.html)
[dead](SUMMARY.md)
[dead](draft.md)
[dead](loose/)
[dead](loose/index.html)
[dead](page)
[dead](page.html/)
[dead](Page.md)
[dead](/gone.md)
[dead](./#page)
[dead] <img src="page.md">
[dead](std::vec::Vec)
[dead](print!)
[dead]({{base}}/page.md)
"#;
    check_links(&book("", links), LINKS)
        .says("link to `sub/`")
        .says("no page for `unlisted.md`, since SUMMARY.md does not list it")
        .says("the folder `loose/` has no index page");
}

#[test]
fn a_book_s_other_files_are_copied_as_they_are() {
    let links = r#"
[live](code.rs) [live](.hidden) [live](a%20b.pdf#page=2) [live](long.markdown) [live](raw/#here)
<img src="notes.md.png"> [elsewhere](../std/index.html) [elsewhere](../other/intro.md)
![dead](notes.md.png)
[dead](code.rs#L1)
[dead](long.markdown#long)
[dead](raw/index.html#heading)
[dead](raw/#mdbook-content)
[dead](../Cargo.txt)
[dead](../src/page.md)
"#;
    let project = book("", links)
        .file("src/code.rs", "")
        .file("src/.hidden", "")
        .file("src/a b.pdf", "")
        .file("src/notes.md.png", "")
        .file("src/raw/index.html", "<h1>Heading</h1><p id=here>")
        .file("Cargo.txt", "");
    check_links(&project, LINKS).says("turns `notes.md.png` into `notes.html`");
}

#[test]
fn a_book_has_the_files_that_mdbook_adds() {
    let links = "
[live](print.html#notes-1) [live](print.md#loose) [live](404.html#document-not-found-404) [live](toc.html)
[live](#mdbook-content)
[dead](print.html#notes-2)
[dead](favicon.png)
[dead](css/general.css)
[dead](CNAME)
";
    check_links(&book("", links), LINKS);

    let settings = "[output.html]\nhash-files = false\nprint.enable = false\ninput-404 = \"lost.md\"\n\
                    additional-css = [\"look/own.css\"]\ncname = \"example.invalid\"";
    let links = "
[live](favicon.png) [live](css/general.css) [live](look/own.css) [live](lost.md#lost) [live](CNAME)
[live](#banner)
[dead](print.html)
[dead](css/print.css)
[dead](404.html)
[dead](lost.md#found)
";
    let project = book(settings, links)
        .file("look/own.css", "")
        .file("src/lost.md", "# Lost")
        .file("theme/header.hbs", "<div id=\"banner\"></div>");
    check_links(&project, LINKS);
}

/// A chapter with each kind of thing that does, or does not, get an anchor.
const ANCHORS: &str = r#"
## The --quiet flag, `--loud`
## Notes
## Notes
## Own {#notes-2}
## Notes
## Named {id=Exact}
## Note[^used][^more] ![picture](page.md) <b>bold</b>
Two
lines
---

<h2>Raw</h2> <a name="old"></a> <input name="field"> <span id="span"></span>

Fathom
: Six feet.

> [!NOTE]
> Inside
> ---

[^used]: Used.

[^more]: More.

[^unused]: [unbuilt](gone.md)

![[unbuilt](gone.md)](page.md)

"#;

#[test]
fn a_chapter_has_the_anchors_that_mdbook_gives_it() {
    let links = "
[live](#the-quiet-flag---loud) [live](#notes-1) [live](#notes-2) [live](#Exact) [live](#note1-2--bold)
[live](#two-lines) [live](#old) [live](#span) [live](#fathom) [live](#inside) [live](#footnote-used)
[live](#fr-used-1) [live](#TOP) [live](#) [live](#notes:~:text=a)
[dead](#the---quiet-flag---loud)
[dead](#notes-3)
[dead](#own)
[dead](#exact)
[dead](#Notes)
[dead](#raw)
[dead](#field)
[dead](#footnote-unused)
[dead](#fn-used)
[dead](#fr-used-2)
[dead](#readme)
[dead](#L10)
[dead](page.md#user-content-notes)
";
    check_links(&book("", &format!("{ANCHORS}{links}")), LINKS);

    let settings =
        "[output.html]\nsmart-punctuation = false\ndefinition-lists = false\nadmonitions = false";
    let links = "
[live](#the---quiet-flag---loud) [live](#note-inside)
[dead](#the-quiet-flag---loud)
[dead](#fathom)
[dead](#inside)
";
    check_links(&book(settings, &format!("{ANCHORS}{links}")), LINKS);
}

#[test]
fn redirects_are_followed() {
    let settings = r##"
        [output.html.redirect]
        "/old/a.html" = "../page.html"
        "/old/a.html#moved" = "../first.html#first"
        "older.html" = "old/a.html"
        "/away.html" = "https://example.invalid/"
        "/nowhere.html" = "gone.html"
        "/source.html" = "page.md"
        "/loop.html" = "loop.html"
        "/page.html#renamed" = "#notes"
        "/page.html#stale" = "first.html#gone"
        "page.html#no-slash" = "#notes"
    "##;
    let links = "
[live](old/a.md) [live](old/a.html#notes) [live](old/a.md#moved) [live](older.md#renamed) [live](away.md#any)
[live](page.md#renamed)
[dead](old/a.md#gone)
[dead](nowhere.md)
[dead](source.html)
[dead](loop.html)
[dead](page.md#stale)
[dead](page.md#no-slash)
";
    check_links(&book(settings, links), LINKS).says("is redirected to `gone.html`, but");
}

#[test]
fn a_path_from_the_root_starts_where_the_book_is_served() {
    let links = "[live](/docs/page.md#notes) [elsewhere](/api/)\n[dead](/docs/gone.md)\n";
    check_links(&book("[output.html]\nsite-url = \"/docs/\"", links), LINKS);
}

#[test]
fn an_included_link_starts_at_the_chapter() {
    let project = book("", "{{#include parts/part.md}}\n\n[live](#part)\n")
        .file(
            "src/parts/part.md",
            "# Part\n[live](page.md)\n[live](parts/beside.txt)\n[dead](beside.txt)\n",
        )
        .file("src/parts/beside.txt", "");
    check_links(&project, "src/parts/part.md");
}

#[test]
fn without_the_default_preprocessors_a_readme_keeps_its_name_and_nothing_is_included() {
    let settings = "[build]\nuse-default-preprocessors = false\n";
    let links = "{{#include part.md}}\n\n[live](sub/README.md#sub)\n[dead](sub/)\n[dead](#part)\n";
    check_links(
        &book(settings, links).file("src/part.md", "# Part\n[unbuilt](gone.md)"),
        LINKS,
    );

    let settings = format!("{settings}[preprocessor.index]\n[preprocessor.links]\n");
    let links = "{{#include part.md}}\n\n[dead](sub/README.md#sub)\n[live](sub/) [live](#part)\n";
    check_links(&book(&settings, links).file("src/part.md", "# Part"), LINKS);
}

#[test]
fn only_what_a_preprocessor_could_resolve_is_left_alone() {
    let links = "
r[expr.block]

[item](std) [item](std::vec::Vec) [rule](expr.block) [rule](#r-expr.block) [made](#grammar-Block) [made]({{a}})
[dead](gone.pdf)
[dead](LICENSE)
[dead](expr.gone)
[dead](#r-expr.gone)
![dead](picture)
[dead](loose)
[dead](unlisted.md)
[dead](#gone)
[dead](page.md#Notes)
[dead](page.md#L10)
";
    check_links(&book("[preprocessor.extra]\noptional = true", links), LINKS);
    check_links(
        &book(
            "[preprocessor.extra]\nrenderers = [\"pdf\"]",
            "[dead](std)\n",
        ),
        LINKS,
    );
}

#[test]
fn a_preprocessor_that_is_known_to_leave_links_alone_excuses_none() {
    let links = "[dead](page.md#Old-Heading)\n[dead](installation)\n[dead](installation#x)\n[dead](std::vec)\n[dead]({{a}})\n";
    let settings = "[preprocessor.mermaid]\n[preprocessor.katex]\n[preprocessor.contents]\ncommand = \"bin/mdbook-toc\"";
    check_links(&book(settings, links), LINKS);

    let settings = "[preprocessor.toc]\ncommand = \"python3 toc.py\"";
    check_links(
        &book(settings, "[item](installation)\n[dead](gone.md)\n"),
        LINKS,
    );
}

#[test]
fn a_formula_holds_no_links() {
    let links = "$f[i](x)$ and $$ g[j](y) $$\n\n$a$ [dead](x) $b$\n\n\\$1 [dead](y) \\$2\n";
    check_links(&book("[preprocessor.katex]", links), LINKS);
}

#[test]
fn no_preprocessor_excuses_a_near_miss() {
    let links = "
[item](First) [item](str) [made](page.md#Smith2020)
[dead](first)
[dead](frist#notes)
[dead](long)
[dead](page.md#Notse)
";
    check_links(&book("[preprocessor.extra]", links), LINKS)
        .says("`frist` does not exist; did you mean `first.md`?")
        .says("did you mean `long.html`?")
        .says("did you mean `#notes`?");
}

#[test]
fn a_link_to_a_chapter_with_a_step_too_many_is_dead() {
    let links = "
[elsewhere](../std/index.html) [elsewhere](../page.html) [elsewhere](../reference/page.md) [elsewhere](../unlisted.md)
[dead](../page.md#notes)
[dead](../../loose/page.md)
[dead](sub/../../first.md)
[dead](../sub/README.md)
";
    check_links(&book("", links), LINKS)
        .says("did you mean `page.md`?")
        .says("did you mean `loose/page.md`?")
        .says("did you mean `sub/index.md`?");

    let project = book("", "").file("src/loose/page.md", "[dead](../../first.md)\n");
    check_links(&project, "src/loose/page.md").says("did you mean `../first.md`?");
}
