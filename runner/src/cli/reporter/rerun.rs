//! [`Rerun`]: the command that checks one failed block again.

use std::fmt::Display;

use super::format::file_and_line;
use crate::{Config, Verdict, cli::inert::inline};

/// The flags that a rerun needs in order to give the same verdict.
pub(super) struct Rerun {
    /// Each is quoted already, and may be a flag with its value.
    flags: Vec<String>,
}

impl Rerun {
    pub(super) fn new(config: &Config) -> Self {
        let cargo = &config.cargo;
        let mut rerun = Self { flags: Vec::new() };
        let switches = [
            ("--workspace", cargo.workspace),
            ("--all-features", cargo.all_features),
            ("--no-default-features", cargo.no_default_features),
            ("--release", cargo.release),
            ("--no-run", config.no_run),
            ("--untrusted", config.untrusted),
            ("--no-jail", config.no_jail),
            ("--allow net", config.grant.net),
            ("--allow spawn", config.grant.spawn),
        ];
        for (flag, is_on) in switches {
            if is_on {
                rerun.flags.push(flag.to_owned());
            }
        }
        if let Some(path) = &cargo.manifest_path {
            rerun.add("--manifest-path", path.display());
        }
        if let Some(path) = &cargo.target_dir {
            rerun.add("--target-dir", path.display());
        }
        for path in &config.grant.read {
            rerun.add("--allow-read", path.display());
        }
        for package in &cargo.packages {
            rerun.add("-p", package);
        }
        for features in &cargo.features {
            rerun.add("-F", features);
        }
        for name in &config.grant.env {
            rerun.add("--allow-env", name);
        }
        if let Some(edition) = &config.edition {
            rerun.add("--edition", edition);
        }
        if let Some(expect) = config.expect {
            rerun.add("--expect", expect);
        }
        rerun
    }

    fn add(&mut self, flag: &str, value: impl Display) {
        self.flags.push(format!("{flag} {}", quoted(value)));
    }

    /// The command for one verdict, ready for a shell.
    pub(super) fn command(&self, verdict: &Verdict) -> String {
        let mut place = file_and_line(&verdict.location);
        // Such a name would be taken for a flag.
        if place.starts_with('-') {
            place.insert_str(0, "./");
        }
        let mut command = format!("dtrun {} --platform {}", quoted(place), verdict.platform);
        for flag in &self.flags {
            command.push(' ');
            command.push_str(flag);
        }
        command
    }
}

/// A word as a shell would need it written.
fn quoted(word: impl Display) -> String {
    let word = inline(word);
    let quoted = shlex::try_quote(&word).expect("only a NUL cannot be quoted, and it is escaped");
    quoted.into_owned()
}
