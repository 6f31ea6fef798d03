//! Parts of messages: suggestions for a misspelt word, counts and lists.

use std::fmt::Display;

/// The candidate that `word` is most likely a misspelling of, if any is near enough.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed_edits = (word.chars().count() / 4).clamp(1, 4);
    // An edit changes the length by at most four bytes, so the others need not be measured.
    let of_similar_length = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed_edits * 4);
    let candidate = nearest(word, of_similar_length)?;
    if distance(word, candidate) <= allowed_edits {
        Some(candidate)
    } else {
        None
    }
}

/// The candidate most like `word`, however unlike. Of equals, it is the first.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .min_by_key(|candidate| distance(word, candidate))
}

fn distance(one: &str, other: &str) -> usize {
    strsim::osa_distance(&lower_case_start(one), &lower_case_start(other))
}

/// Measuring a distance takes quadratic time, so only the start of a long word is compared.
fn lower_case_start(word: &str) -> String {
    const MOST_COMPARED: usize = 100;
    let start = word.chars().take(MOST_COMPARED);
    start.flat_map(char::to_lowercase).collect()
}

/// The end of a message that suggests a word, if there is one.
pub fn did_you_mean(suggestion: Option<impl Display>) -> String {
    match suggestion {
        Some(word) => format!("; did you mean `{word}`?"),
        None => String::new(),
    }
}

/// `count` with its noun: "1 block", "2 blocks".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// The first few of a list that may be long.
pub fn abridged(names: &[String]) -> String {
    const MOST_SHOWN: usize = 8;
    if names.len() <= MOST_SHOWN {
        return names.join(", ");
    }
    let (shown, rest) = names.split_at(MOST_SHOWN);
    format!("{} and {} more", shown.join(", "), rest.len())
}
