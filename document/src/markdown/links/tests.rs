//! What each renderer makes of a text.

use super::*;
use crate::text::SourceFile;

const BOOK: ChapterOptions = ChapterOptions {
    smart_punctuation: true,
    definition_lists: true,
    admonitions: true,
    rules: false,
};

fn on_github(text: &str) -> RenderedPage {
    of_markdown(&MappedText::of_file(&SourceFile::for_test(text)))
}

#[test]
fn anchors_depend_on_the_renderer() {
    let text = "# a --b\n\n# a --b\n\n<h2>Raw</h2>\n\nr[rule]\n";
    assert_eq!(on_github(text).ids, ["a---b", "a---b-1", "raw"]);
    assert_eq!(of_chapter(text, BOOK).ids, ["a-b", "a-b-1"]);
    let with_rules = ChapterOptions {
        rules: true,
        ..BOOK
    };
    assert_eq!(of_chapter(text, with_rules).ids, ["a-b", "a-b-1", "r-rule"]);
    assert_eq!(of_html("<h2>Raw</h2><p id=own>").ids, ["own"]);
}

#[test]
fn a_link_has_its_place_after_front_matter_and_inside_a_quote() {
    let text = "---\ntitle: x\n---\n[a](one.md)\n\n> <p>\n> <img src=\"two.png\">\n";
    let page = on_github(text);
    assert_eq!(page.links.len(), 2);
    assert_eq!(&text[page.links[0].range.clone()], "[a](one.md)");
    assert!(text[page.links[1].range.clone()].contains("two.png"));
}

#[test]
fn a_target_is_split_and_decoded() {
    let target = Target::parse(" a%20b.md?raw=true#caf%C3%A9:~:text=x ");
    assert_eq!(target.path, "a b.md");
    assert_eq!(target.anchor, "café");
    assert!(Target::parse("mailto:a@example.invalid").is_external());
    assert!(!Target::parse("std::vec").is_external());
}
