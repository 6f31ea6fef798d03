//! Links and anchors.

use crate::readme;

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
    assert_eq!(run.problems("error"), [2, 3, 4, 5, 6, 10].map(|line| format!("README.md:{line}")));
    project.run("--no-links").exits(0);
}

#[test]
fn a_suggestion_never_quotes_a_private_file() {
    let project = readme("[a](.notes.md#passphrase-i)\n[b](notes.md#passphrase-i)\n")
        .file(".notes.md", "# Passphrase is")
        .file("notes.md", "# Passphrase in");
    project.run("").exits(1).never_says("passphrase-is").says("passphrase-in");
}

#[test]
fn links_after_a_fence_in_details_are_checked() {
    let text = "<details>\n<summary>s</summary>\n```text\na\n\n[b](code)\n```\n</details>\n\n[c](gone.md)\n";
    assert_eq!(readme(text).json("").problems("error"), ["README.md:10"]);
}
