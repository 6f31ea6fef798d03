//! Sorts the flags that cargo gives rustdoc into those for a block and those for the library.
//!
//! [`Flags::parse`] reads a command line. The other methods answer questions about it, so that
//! nothing else needs to know how a flag is spelt.

use std::path::Path;

use crate::files::has_extension;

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

/// rustdoc's flags whose value is an argument for a test, and so can look like any flag.
const FOR_TESTS: [&str; 2] = ["--test-runtool-arg", "--test-args"];

/// The flags of a command line that rustc understands, in their order.
#[derive(Debug, Clone, Default)]
pub(crate) struct Flags(Vec<Flag>);

#[derive(Debug, Clone)]
struct Flag {
    /// One of [`FOR_BLOCKS`] and [`FOR_LIBRARY`].
    name: &'static str,
    value: String,
}

/// The value of an `--extern` that has a file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extern<'a> {
    /// The crate's name in code.
    pub(crate) name: &'a str,
    pub(crate) file: &'a Path,
}

/// The value of an `-L`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SearchFolder<'a> {
    pub(crate) path: &'a Path,
    /// Whether it holds the crates that others depend on, and not native libraries.
    pub(crate) holds_crates: bool,
}

impl Flags {
    /// Keeps the flags that rustc understands. `RUSTDOCFLAGS` may hold others.
    pub(crate) fn parse(args: &[String]) -> Self {
        let mut flags = Self::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            if FOR_TESTS.contains(&arg.as_str()) {
                args.next();
                continue;
            }
            match split_flag(arg) {
                Some((name, Some(value))) => flags.push(name, value),
                Some((name, None)) => {
                    if let Some(value) = args.next() {
                        flags.push(name, value);
                    }
                }
                None => {}
            }
        }
        flags
    }

    pub(crate) fn push(&mut self, name: &'static str, value: impl Into<String>) {
        let value = value.into();
        self.0.push(Flag { name, value });
    }

    /// Lets programs use the library in `file` under this name.
    pub(crate) fn push_extern(&mut self, name: &str, file: &Path) {
        self.push("--extern", format!("{name}={}", file.display()));
    }

    /// Lets rustc look in a folder for the crates that other crates depend on.
    pub(crate) fn push_crate_folder(&mut self, folder: &Path) {
        self.push("-L", format!("dependency={}", folder.display()));
    }

    pub(crate) fn push_feature(&mut self, feature: &str) {
        self.push("--cfg", format!("feature=\"{feature}\""));
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The value of each flag that has this name.
    pub(crate) fn values(&self, name: &str) -> Vec<&str> {
        let mut values = Vec::new();
        for flag in &self.0 {
            if flag.name == name {
                values.push(flag.value.as_str());
            }
        }
        values
    }

    /// The features that are on.
    pub(crate) fn features(&self) -> Vec<String> {
        let mut features = Vec::new();
        for cfg in self.values("--cfg") {
            if let Some(rest) = cfg.strip_prefix("feature=\"")
                && let Some(feature) = rest.strip_suffix('"')
            {
                features.push(feature.to_owned());
            }
        }
        features
    }

    /// Each `--extern` that has a file.
    pub(crate) fn externs(&self) -> impl Iterator<Item = Extern<'_>> {
        let values = self.values("--extern");
        values.into_iter().filter_map(Extern::parse)
    }

    /// The file of the library that programs know by this name.
    pub(crate) fn extern_file(&self, name: &str) -> Option<&Path> {
        let library = self.externs().find(|library| library.name == name)?;
        Some(library.file)
    }

    pub(crate) fn remove_extern(&mut self, name: &str) {
        self.0
            .retain(|flag| flag.name != "--extern" || before_equals(&flag.value) != name);
    }

    /// The folders of `-L`.
    pub(crate) fn search_folders(&self) -> impl Iterator<Item = SearchFolder<'_>> {
        self.values("-L").into_iter().map(SearchFolder::parse)
    }

    /// The objects, archives and scripts that are handed straight to the linker.
    pub(crate) fn linked_files(&self) -> Vec<&Path> {
        let mut files = Vec::new();
        for option in self.values("-C") {
            let Some(argument) = option.strip_prefix("link-arg=") else {
                continue;
            };
            // A file may be one word of several, as in `-Wl,--script=FILE`, or follow `-T`.
            for word in argument.split([',', '=']) {
                let path = Path::new(word.trim_start_matches("-T"));
                if has_extension(path, &["o", "a", "so", "x", "ld", "map"]) {
                    files.push(path);
                }
            }
        }
        files
    }

    /// The linker that the flags name. As for rustc, the last one counts.
    pub(crate) fn linker(&self) -> Option<&str> {
        let mut options = self.values("-C").into_iter().rev();
        options.find_map(|option| option.strip_prefix("linker="))
    }

    /// rustc's arguments for the library itself.
    pub(crate) fn for_library(&self) -> Vec<String> {
        let mut words = Vec::new();
        for flag in &self.0 {
            if flag.name != "-Z" || flag.value != "unstable-options" {
                words.extend(flag.words());
            }
        }
        words
    }

    /// rustc's arguments for a block. Each flag is two words: its name, then its value.
    pub(crate) fn for_blocks(&self) -> Vec<String> {
        let mut words = Vec::new();
        for flag in &self.0 {
            if FOR_BLOCKS.contains(&flag.name) {
                words.extend(flag.words());
            }
        }
        words
    }
}

impl Flag {
    fn words(&self) -> [String; 2] {
        [self.name.to_owned(), self.value.clone()]
    }
}

impl<'a> Extern<'a> {
    /// Reads the value of an `--extern`, if it has the form `[OPTIONS:]NAME=FILE`.
    pub(crate) fn parse(value: &'a str) -> Option<Self> {
        let (options_and_name, file) = value.split_once('=')?;
        let name = match options_and_name.rsplit_once(':') {
            Some((_options, name)) => name,
            None => options_and_name,
        };
        let file = Path::new(file);
        Some(Self { name, file })
    }
}

impl<'a> SearchFolder<'a> {
    /// Reads the value of an `-L`, which has the form `[KIND=]PATH`.
    fn parse(value: &'a str) -> Self {
        let (holds_crates, path) = match value.split_once('=') {
            Some(("dependency", path)) => (true, path),
            Some(("crate" | "native" | "framework" | "all", path)) => (false, path),
            _ => (false, value),
        };
        let path = Path::new(path);
        Self { path, holds_crates }
    }
}

/// If an argument is a flag of rustc's, gives its name and the value that is attached to it, as in
/// `--cfg=x` or `-Cpanic=abort`. With none attached, the value is the next argument.
fn split_flag(arg: &str) -> Option<(&'static str, Option<&str>)> {
    if let Some(rest) = arg.strip_prefix("--codegen") {
        return match rest.trim_start_matches('=') {
            "" => Some(("-C", None)),
            value => Some(("-C", Some(value))),
        };
    }
    for name in FOR_BLOCKS.into_iter().chain(FOR_LIBRARY) {
        let Some(rest) = arg.strip_prefix(name) else {
            continue;
        };
        if rest.is_empty() {
            return Some((name, None));
        }
        if !name.starts_with("--") {
            return Some((name, Some(rest)));
        }
        // Without the `=` it is another flag, such as `--extern-html-root-url`.
        if let Some(value) = rest.strip_prefix('=') {
            return Some((name, Some(value)));
        }
    }
    None
}

/// The `NAME` of `NAME=VALUE`, or the whole text if it has no value.
pub(crate) fn before_equals(text: &str) -> &str {
    match text.split_once('=') {
        Some((name, _value)) => name,
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Flags {
        let args: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        Flags::parse(&args)
    }

    #[test]
    fn keeps_what_rustc_understands() {
        let flags = parse(
            "--edition=2021 --test src/lib.rs --extern a=/a.rlib -Cpanic=abort --cfg=x
             --html-in-header h --extern-html-root-url u --test-runtool-arg -L -D warnings",
        );
        assert_eq!(
            flags.for_blocks(),
            ["--extern", "a=/a.rlib", "-C", "panic=abort", "--cfg", "x"]
        );
        assert_eq!(flags.for_library()[..2], ["--edition", "2021"]);
    }

    #[test]
    fn finds_the_linker_and_its_files_in_every_spelling() {
        let flags = parse(
            "-Clinker=cc --codegen linker=clang --codegen=link-arg=-Tlink.x
             -C link-arg=-Wl,--version-script=a.map,--as-needed",
        );
        assert_eq!(flags.linker(), Some("clang"));
        assert_eq!(flags.linked_files(), ["link.x", "a.map"].map(Path::new));
    }
}
