//! Sorts the flags that cargo gives rustdoc.

use std::path::{Path, PathBuf};

/// What rustdoc hands on to the compiler of each doctest.
const FOR_BLOCKS: [&str; 7] = [
    "--extern",
    "-L",
    "--cfg",
    "--check-cfg",
    "-C",
    "-Z",
    "--sysroot",
];
/// What only describes the library itself.
const FOR_LIBRARY: [&str; 4] = ["--edition", "--crate-type", "--crate-name", "--target"];

/// Flags, each with its value.
#[derive(Debug, Clone, Default)]
pub(super) struct Flags(Vec<(&'static str, String)>);

impl Flags {
    /// Keeps the flags that rustc understands; `RUSTDOCFLAGS` may hold others.
    pub(super) fn from_rustdoc(args: &[String]) -> Self {
        let mut flags = Self::default();
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            let short = arg
                .strip_prefix("--codegen")
                .map(|rest| format!("-C{}", rest.trim_start_matches('=')));
            let arg = short.as_deref().unwrap_or(arg);
            let found = FOR_BLOCKS.into_iter().chain(FOR_LIBRARY).find_map(|name| {
                let rest = arg.strip_prefix(name)?;
                let attached = if name.starts_with("--") {
                    rest.strip_prefix('=')
                } else {
                    Some(rest)
                };
                Some((
                    name,
                    if rest.is_empty() {
                        args.next()?
                    } else {
                        attached?
                    },
                ))
            });
            match found {
                Some((name, value)) => flags.push(name, value),
                // The runner's own arguments can look like anything.
                None if arg == "--test-runtool-arg" || arg == "--test-args" => drop(args.next()),
                None => {}
            }
        }
        flags
    }

    pub(super) fn push(&mut self, name: &'static str, value: impl Into<String>) {
        self.0.push((name, value.into()));
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |flag| flag.0 == name)
            .map(|flag| flag.1.as_str())
    }

    pub(super) fn features(&self) -> Vec<String> {
        self.values("--cfg")
            .filter_map(|cfg| cfg.strip_prefix("feature=\"")?.strip_suffix('"'))
            .map(str::to_owned)
            .collect()
    }

    /// Each `--extern` that has a file, with its name.
    pub(super) fn externs(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.values("--extern").filter_map(extern_with_file)
    }

    pub(super) fn remove_extern(&mut self, name: &str) {
        self.0
            .retain(|(flag, value)| *flag != "--extern" || value.split('=').next() != Some(name));
    }

    /// The folders of `-L`, each with whether it holds crates and not native libraries.
    pub(super) fn search_folders(&self) -> impl Iterator<Item = (bool, PathBuf)> {
        self.values("-L").map(|value| match value.split_once('=') {
            Some((kind @ ("dependency" | "crate" | "native" | "framework" | "all"), path)) => {
                (kind == "dependency", path.into())
            }
            _ => (false, value.into()),
        })
    }

    /// The objects, archives and scripts that are handed straight to the linker.
    pub(super) fn linked_files(&self) -> impl Iterator<Item = &Path> {
        let arguments = self
            .values("-C")
            .filter_map(|option| option.strip_prefix("link-arg="));
        let paths = arguments
            .flat_map(|argument| argument.split([',', '=']))
            .map(|word| Path::new(word.trim_start_matches("-T")));
        paths.filter(|path| {
            path.extension().is_some_and(|own| {
                ["o", "a", "so", "x", "ld", "map"]
                    .iter()
                    .any(|kind| own == *kind)
            })
        })
    }

    pub(super) fn linker(&self) -> Option<&str> {
        self.values("-C")
            .filter_map(|option| option.strip_prefix("linker="))
            .last()
    }

    fn words(&self, keep: impl Fn(&str, &str) -> bool) -> Vec<String> {
        let kept = self.0.iter().filter(|(name, value)| keep(name, value));
        kept.flat_map(|(name, value)| [(*name).to_owned(), value.clone()])
            .collect()
    }

    pub(super) fn for_library(&self) -> Vec<String> {
        self.words(|name, value| name != "-Z" || value != "unstable-options")
    }

    pub(super) fn for_blocks(&self) -> Vec<String> {
        self.words(|name, _| FOR_BLOCKS.contains(&name))
    }
}

/// Reads the value of an `--extern`, if it has the form `[OPTIONS:]NAME=FILE`.
pub(super) fn extern_with_file(value: &str) -> Option<(&str, &Path)> {
    let (name, file) = value.split_once('=')?;
    Some((name.rsplit(':').next().unwrap_or(name), Path::new(file)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_rustc_understands() {
        let args = "--edition=2021 --test src/lib.rs --extern a=/a.rlib -Cpanic=abort --cfg=x --html-in-header h \
                    --extern-html-root-url u --test-runtool-arg -L -D warnings";
        let flags = Flags::from_rustdoc(
            &args
                .split_whitespace()
                .map(str::to_owned)
                .collect::<Vec<_>>(),
        );
        assert_eq!(
            flags.for_blocks(),
            ["--extern", "a=/a.rlib", "-C", "panic=abort", "--cfg", "x"]
        );
        assert_eq!(flags.for_library()[..2], ["--edition", "2021"]);
    }
}
