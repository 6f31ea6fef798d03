//! Reads rustc's `--emit=dep-info` file, which says what a compilation read, into a [`DepInfo`].

use std::path::{Path, PathBuf};

use crate::flags::before_equals;

/// The inputs of one compilation.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DepInfo {
    /// The files that were read. One that could not be read is not listed.
    pub files: Vec<PathBuf>,
    /// The names of the variables that were read.
    pub variables: Vec<String>,
}

impl DepInfo {
    /// rustc repeats each input on a line of its own, as a rule with no prerequisites.
    pub(crate) fn parse(text: &str, cwd: &Path) -> Self {
        let mut info = Self::default();
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                info.variables.push(before_equals(variable).to_owned());
            } else if let Some(escaped) = line.strip_suffix(':')
                && is_one_path(escaped)
            {
                info.files.push(cwd.join(escaped.replace("\\ ", " ")));
            }
        }
        info
    }
}

/// A space in a path is escaped with a backslash. Any other space separates two paths.
fn is_one_path(escaped: &str) -> bool {
    !escaped.replace("\\ ", "").contains(' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_files_with_spaces_and_variables() {
        let text = r"out.d: a.rs my\ data.txt

a.rs:
my\ data.txt:

# env-dep:SET=a=b:
# env-dep:UNSET
";
        let info = DepInfo::parse(text, Path::new("/p"));
        assert_eq!(
            info.files,
            [Path::new("/p/a.rs"), Path::new("/p/my data.txt")]
        );
        assert_eq!(info.variables, ["SET", "UNSET"]);
    }
}
