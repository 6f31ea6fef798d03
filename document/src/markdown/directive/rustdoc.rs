//! The words that rustdoc knows on a fence, and what they mean to dtrun.

use super::{Directives, Expect};
use crate::text::Edition;

/// rustdoc's fixed words. It also knows editions, error codes and `ignore-TARGET`.
pub(super) const WORDS: [&str; 6] = [
    "ignore",
    "no_run",
    "should_panic",
    "compile_fail",
    "test_harness",
    "standalone_crate",
];

/// Whether rustdoc knows this word, in any of its forms.
pub(super) fn knows(word: &str) -> bool {
    let is_edition = edition_year(word).is_some_and(|year| year.parse::<Edition>().is_ok());
    WORDS.contains(&word) || is_edition || is_error_code(word) || word.starts_with("ignore-")
}

/// Whether it is a word such as `E0382`.
pub(super) fn is_error_code(word: &str) -> bool {
    match word.strip_prefix('E') {
        Some(code) => code.len() == 4 && is_number(code),
        None => false,
    }
}

/// The digits of a word such as `edition2021`, whether or not they name an edition.
pub(super) fn edition_year(word: &str) -> Option<&str> {
    word.strip_prefix("edition").filter(|year| is_number(year))
}

/// The `TARGET` of `ignore-TARGET`.
pub(super) fn ignored_target(word: &str) -> Option<&str> {
    match word.strip_prefix("ignore-") {
        None | Some("") => None,
        target => target,
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Applies those of [`WORDS`] that a fence says. They are taken together, after all its other
/// words, since some override others and `expect=` overrides them all.
pub(super) fn apply(said: &[&str], directives: &mut Directives) {
    directives.test_harness = said.contains(&"test_harness");
    directives.standalone = said.contains(&"standalone_crate");
    if directives.expect.is_some() {
        return;
    }
    // As in rustdoc, naming targets to ignore overrides a plain `ignore`.
    if said.contains(&"ignore") && directives.ignored_targets.is_empty() {
        directives.expect = Some(Expect::Skipped);
    } else if said.contains(&"compile_fail") {
        directives.expect = Some(Expect::FailsCompile);
    } else if said.contains(&"no_run") {
        directives.expect = Some(Expect::Compiles);
    } else if said.contains(&"should_panic") {
        directives.expect = Some(Expect::Crashes);
        directives.only_panic = true;
    }
}
