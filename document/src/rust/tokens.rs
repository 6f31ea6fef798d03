//! Small questions about tokens. Most take an `Option`, so that a caller can look past either end.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};

pub(crate) fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub(crate) fn is_any_word(token: Option<&TokenTree>, words: &[&str]) -> bool {
    words.iter().any(|word| is_word(token, word))
}

pub(crate) fn is_punct(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == mark)
}

pub(crate) fn is_any_punct(token: Option<&TokenTree>, marks: &[char]) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if marks.contains(&punct.as_char()))
}

pub(crate) fn is_group(token: Option<&TokenTree>) -> bool {
    matches!(token, Some(TokenTree::Group(_)))
}

/// The tokens at the top level of a stream.
pub(crate) fn top_level(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// The offset of a token in the text that it was read from.
pub(crate) fn start_of(token: &TokenTree) -> usize {
    token.span().byte_range().start
}

/// The range of some tokens in the text that they were read from.
pub(crate) fn range_of(tokens: &[TokenTree]) -> Range<usize> {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => start_of(first)..last.span().byte_range().end,
        _ => 0..0,
    }
}

/// Whether the tokens start with these words.
pub(crate) fn starts_with_words(tokens: &[TokenTree], words: &[&str]) -> bool {
    let mut numbered = words.iter().enumerate();
    numbered.all(|(index, word)| is_word(tokens.get(index), word))
}

/// Whether these words follow one another somewhere in the stream, at any depth.
pub(crate) fn contains_words(stream: TokenStream, words: &[&str]) -> bool {
    let tokens = top_level(stream);
    for (index, token) in tokens.iter().enumerate() {
        if starts_with_words(&tokens[index..], words) {
            return true;
        }
        if let TokenTree::Group(group) = token
            && contains_words(group.stream(), words)
        {
            return true;
        }
    }
    false
}
