//! What rustc says it read: its `--emit=dep-info` file.

use std::path::{Path, PathBuf};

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
                info.variables
                    .extend(variable.split('=').next().map(str::to_owned));
            } else if let Some(file) = line
                .strip_suffix(':')
                .filter(|file| !file.replace("\\ ", "").contains(' '))
            {
                info.files.push(cwd.join(file.replace("\\ ", " ")));
            }
        }
        info
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_files_with_spaces_and_variables() {
        let text = "out.d: a.rs my\\ data.txt\n\na.rs:\nmy\\ data.txt:\n\n# env-dep:SET=a=b:\n# env-dep:UNSET\n";
        let info = DepInfo::parse(text, Path::new("/p"));
        assert_eq!(
            info.files,
            [Path::new("/p/a.rs"), Path::new("/p/my data.txt")]
        );
        assert_eq!(info.variables, ["SET", "UNSET"]);
    }
}
