//! What a list of platform names means, and above all what `all` does.
//!
//! | Where `all` is written | What it means |
//! | --- | --- |
//! | `platforms` in `dtrun.toml` | The [`usual`] platforms. |
//! | `--platform` | The platforms of `dtrun.toml`, or else the usual ones. See [`choose`]. |
//! | `platform=` on a block | It admits every platform of the run ([`is_for`]), and asks for the usual ones ([`named_platforms`]). |

use dtrun_document::markdown::{Block, directive::Name};
use dtrun_targets::{Platform, Target};

const ALL: &str = "all";

/// The names that a list of platforms may have besides rustc's targets.
pub(crate) const KEYWORDS: [&str; 2] = ["native", ALL];

/// What `all` stands for, unless `dtrun.toml` says otherwise.
pub(crate) fn usual() -> Vec<Platform> {
    vec![Platform::Native, Platform::named("wasm32-wasip1")]
}

/// The platforms on which every block gets a verdict, each once. `given` are the caller's names,
/// and `configured` are those of `dtrun.toml`.
pub(crate) fn choose(given: &[String], configured: &[String]) -> Vec<Platform> {
    match (given, configured) {
        ([], []) => vec![Platform::Native],
        ([], names) | (names, []) => expand(names, &usual()),
        _ => expand(given, &expand(configured, &usual())),
    }
}

/// Whether a list has `all`. A caller who writes that leaves room for the platforms that blocks name.
pub(crate) fn has_all(names: &[String]) -> bool {
    names.iter().any(|name| name == ALL)
}

/// Whether a block's `platform=` list admits this target.
pub(crate) fn is_for(names: &[Name], target: &Target) -> bool {
    let admitting = [ALL, target.platform.name(), &target.triple];
    names
        .iter()
        .any(|name| admitting.contains(&name.text.as_str()))
}

/// The platforms that a block's `platform=` list asks for. `host` is the triple of `native`.
pub(crate) fn named_platforms(block: &Block, host: &str) -> Vec<Platform> {
    let mut platforms = Vec::new();
    for name in block.directives.platforms.as_deref().unwrap_or_default() {
        if name.text == ALL {
            platforms.extend(usual());
        } else if name.text == host {
            platforms.push(Platform::Native);
        } else {
            platforms.push(Platform::named(&name.text));
        }
    }
    platforms
}

/// The platforms with these names, each once, and with `all` in place of that word.
fn expand(names: &[String], all: &[Platform]) -> Vec<Platform> {
    let mut platforms = Vec::new();
    for name in names {
        let meant = if name == ALL {
            all
        } else {
            &[Platform::named(name)]
        };
        for platform in meant {
            if !platforms.contains(platform) {
                platforms.push(platform.clone());
            }
        }
    }
    platforms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Vec<String> {
        list.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn the_caller_s_all_is_the_file_s_list_or_else_the_usual_one() {
        let cases = [
            ("", "", "native"),
            ("all", "", "native wasm32-wasip1"),
            ("", "all a", "native wasm32-wasip1 a"),
            ("b", "a", "b"),
            ("all", "a", "a"),
            ("b all a", "a all", "b a native wasm32-wasip1"),
        ];
        for (given, configured, expected) in cases {
            let chosen = choose(&names(given), &names(configured));
            let chosen: Vec<_> = chosen.iter().map(Platform::name).collect();
            assert_eq!(chosen.join(" "), expected, "`{given}` over `{configured}`");
        }
    }
}
