//! Finds the links and anchors in HTML. [`read`] is the way in.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use super::{
    page::{Link, LinkKind, RenderedPage, Renderer},
    slug,
};

/// Gives where in the page a byte of the HTML is.
type Place<'a> = &'a dyn Fn(usize) -> usize;

/// Adds the links and anchors of `html`, which may be a fragment, to a page.
pub(super) fn read(page: &mut RenderedPage, html: &str, renderer: Renderer, place: Place) {
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    // Without this, what looks like a tag inside `<script>` or `<style>` would be taken for one.
    emitter.naively_switch_states(true);
    // The text so far of the heading that is open. Only GitHub gives an HTML heading an anchor.
    let mut heading: Option<String> = None;
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                if is_heading(&tag.name) {
                    let has_id = tag.attributes.contains_key(b"id".as_slice());
                    page.note_heading(tag.name.as_slice() == b"h1" && has_id);
                    if renderer == Renderer::GitHub {
                        heading = Some(String::new());
                    }
                }
                read_attributes(page, &tag, renderer, place);
            }
            Token::String(text) => {
                if let Some(words) = &mut heading {
                    words.push_str(&String::from_utf8_lossy(&text.value));
                }
            }
            Token::EndTag(tag) => {
                if is_heading(&tag.name)
                    && let Some(words) = heading.take()
                {
                    page.add_id(slug::on_github(words.trim()));
                }
            }
            // A browser reads on past a mistake in HTML, as the tokenizer does.
            Token::Comment(_)
            | Token::Doctype(_)
            | Token::ProcessingInstruction(_)
            | Token::Error(_) => {}
        }
    }
}

fn is_heading(tag: &[u8]) -> bool {
    matches!(tag, [b'h', b'1'..=b'6'])
}

fn read_attributes(
    page: &mut RenderedPage,
    tag: &StartTag<usize>,
    renderer: Renderer,
    place: Place,
) {
    let is_link = tag.name.as_slice() == b"a";
    for (name, value) in &tag.attributes {
        let text = String::from_utf8_lossy(&value.value).into_owned();
        let range = place(value.span.start)..place(value.span.end);
        match name.as_slice() {
            b"id" => page.add_id(text),
            // A browser goes by the `name` of an `<a>` only, and GitHub's script by that of any tag.
            b"name" if is_link || renderer == Renderer::GitHub => {
                page.anchors.insert(text);
            }
            b"href" if is_link => page.links.push(Link {
                target: text,
                range,
                kind: LinkKind::HtmlLink,
            }),
            b"href" | b"src" => page.links.push(Link {
                target: text,
                range,
                kind: LinkKind::HtmlResource,
            }),
            _ => {}
        }
    }
}
