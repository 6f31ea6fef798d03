//! How a heading becomes an anchor, [on GitHub](on_github) and [in a book](in_book).

use std::collections::HashMap;

use unicode_general_category::{GeneralCategory, get_general_category};

/// The anchor that GitHub gives a heading with this text. Unlike mdBook, it keeps all combining marks.
pub fn on_github(heading: &str) -> String {
    use GeneralCategory::{
        ConnectorPunctuation, DecimalNumber, EnclosingMark, NonspacingMark, SpacingMark,
    };
    let mut slug = String::new();
    for c in heading.to_lowercase().chars() {
        let is_part_of_word = matches!(
            get_general_category(c),
            DecimalNumber | NonspacingMark | SpacingMark | EnclosingMark | ConnectorPunctuation
        );
        if c == '-' || c == ' ' {
            slug.push('-');
        } else if c.is_alphabetic() || is_part_of_word {
            slug.push(c);
        }
    }
    slug
}

/// The anchor that mdBook gives a heading with this text.
pub fn in_book(heading: &str) -> String {
    let mut slug = String::new();
    for c in heading.trim().to_lowercase().chars() {
        if c == '-' || c.is_whitespace() {
            slug.push('-');
        } else if c.is_alphanumeric() || c == '_' {
            slug.push(c);
        }
    }
    slug
}

/// Tells repeated slugs apart as GitHub and mdBook both do: `notes`, `notes-1`, `notes-2`.
#[derive(Debug, Default)]
pub struct Numbering {
    /// Each anchor that was given out, with the last number that was put after it.
    taken: HashMap<String, usize>,
}

impl Numbering {
    /// Gives out the slug, with a number after it if it was given out before.
    pub fn unique(&mut self, slug: &str) -> String {
        let mut anchor = slug.to_owned();
        while self.taken.contains_key(&anchor) {
            let number = self.taken.entry(slug.to_owned()).or_default();
            *number += 1;
            anchor = format!("{slug}-{number}");
        }
        self.taken.insert(anchor.clone(), 0);
        anchor
    }
}
