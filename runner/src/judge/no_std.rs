//! Recognises the errors that only arise because a platform has no `std`.

use super::evidence::Evidence;
use crate::job::Message;

/// What the prelude of `std` has and that of `core` lacks, with its macros.
#[rustfmt::skip]
const PRELUDE: &[&str] = &[
    "std", "Box", "String", "ToOwned", "ToString", "Vec",
    "dbg", "eprint", "eprintln", "format", "print", "println", "thread_local", "vec",
];

/// The methods that `std` and `alloc` add to types of `core`.
#[rustfmt::skip]
const METHODS: &[&str] = &[
    // Any type.
    "to_owned", "to_string", "clone_into",
    // Slices and strings.
    "concat", "connect", "into_vec", "join", "repeat", "replace", "replacen", "sort", "sort_by",
    "sort_by_cached_key", "sort_by_key", "to_ascii_lowercase", "to_ascii_uppercase", "to_lowercase",
    "to_string_lossy", "to_uppercase", "to_vec",
    // Floats.
    "abs_sub", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "cos", "cosh",
    "div_euclid", "exp", "exp2", "exp_m1", "floor", "fract", "hypot", "ln", "ln_1p", "log", "log10", "log2",
    "mul_add", "powf", "powi", "rem_euclid", "round", "round_ties_even", "sin", "sin_cos", "sinh", "sqrt",
    "tan", "tanh", "trunc",
];

/// Whether a program would not have this error if its platform had `std`. A block that says
/// `#![no_std]` lacks it everywhere, so there the error is its own.
pub(super) fn explains(evidence: Evidence, error: &Message) -> bool {
    let mut snippets = evidence.planned.snippets();
    if evidence.target().has_std || snippets.any(|snippet| snippet.shape.mentions.is_freestanding) {
        return false;
    }
    // rustc puts the name that it could not find between the first backquotes.
    let Some(path) = error.text.split('`').nth(1) else {
        return false;
    };
    let name = path.split("::").next().unwrap_or(path);
    if error.has_code(&["E0599"]) {
        return METHODS.contains(&name);
    }
    let is_unresolved = error.has_code(&[
        "E0405", "E0412", "E0425", "E0432", "E0433", "E0463", "E0531",
    ]) || error.text.starts_with("cannot find ");
    is_unresolved && PRELUDE.contains(&name)
}
