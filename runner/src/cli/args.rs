//! The flags and subcommands, as clap reads them. [`Cli::config`] turns them into a [`Config`].
//!
//! The doc comments on flags and subcommands are the text of `--help`. Any other remark about them
//! must be an ordinary comment.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};
use dtrun_document::text::units::{parse_count, parse_duration, parse_size};

use crate::{CargoFlags, Config, Expect, Grant, Limits, Partition};

const EXAMPLES: &str = "\
Examples:
  dtrun                         Check the README, the doc comments and the book
  dtrun --platform all          The same, on native and wasm32-wasip1
  dtrun --doc --workspace       What `cargo test --doc --workspace` checks
  dtrun docs/ README.md:41      A folder, and the block at one line
  dtrun --bless                 Rewrite wrong expected text in transcripts
  dtrun --untrusted             Check a stranger's pull request
  dtrun adopt                   Mark the blocks that fail today, to start green

Exit status: 0 if all passed, 1 if a block or link failed, 2 if the run could not be done.";

/// Checks the Rust examples, transcripts and links in Markdown, doc comments and mdBooks
#[derive(Debug, Parser)]
#[command(
    name = "dtrun",
    version,
    after_help = EXAMPLES,
    max_term_width = 110,
    args_override_self = true
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    pub(super) paths: Paths,
    /// Rewrite wrong expected text in transcripts and output fences
    #[arg(long)]
    pub(super) bless: bool,
    /// Check again whenever a file is saved
    #[arg(long, conflicts_with = "bless")]
    pub(super) watch: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    pub(super) output: OutputArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(Debug, Default, Args)]
pub(super) struct Paths {
    #[arg(
        help = "Markdown files, folders, books, .rs files, or FILE:LINE",
        value_name = "PATH",
        value_hint = ValueHint::AnyPath
    )]
    list: Vec<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// List the blocks, without checking them
    List(Paths),
    /// Format the blocks with rustfmt
    Fmt {
        #[command(flatten)]
        paths: Paths,
        /// Change nothing, and exit with 1 if something would change
        #[arg(long)]
        check: bool,
    },
    /// Write `ignore` on the blocks that fail today, so that a project starts green
    Adopt(Paths),
    /// Empty the cache
    Clean,
    /// Try each platform and each protection, and say which are in force
    Doctor,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Args)]
struct RunArgs {
    /// Check only doc comments, as `cargo test --doc` does
    #[arg(long, global = true)]
    doc: bool,
    /// `native`, `all`, or rustc's targets, with commas
    #[arg(long, global = true, value_name = "LIST")]
    platform: Vec<String>,
    /// Install missing targets with rustup
    #[arg(long, global = true)]
    install_targets: bool,
    /// Compile the blocks, but do not run them
    #[arg(long, global = true)]
    no_run: bool,
    /// The expectation of blocks that state none, such as `runs`
    #[arg(long, global = true, value_name = "WHAT")]
    expect: Option<Expect>,
    /// The edition of blocks that name none
    #[arg(long, global = true, value_name = "YEAR")]
    edition: Option<String>,
    /// Do not check links
    #[arg(long, global = true)]
    no_links: bool,
    /// Fail on warnings
    #[arg(long, global = true)]
    deny_warnings: bool,
    /// Check one share of the blocks
    #[arg(long, global = true, value_name = "hash:M/N")]
    partition: Option<Partition>,
    /// Stop at the first failure
    #[arg(long, global = true)]
    fail_fast: bool,
    /// How many programs to compile or run at once [default: one a core]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Build every block by itself
    #[arg(long, global = true)]
    isolate: bool,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    fresh: bool,
    /// Keep the cache here
    #[arg(long, global = true, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Human,
    Short,
    Json,
    Github,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// How to report
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub(super) message_format: Format,
    /// Also write a JUnit report
    #[arg(long, global = true, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,
    /// Also write the table of files and platforms, as Markdown
    #[arg(long, global = true, value_name = "FILE")]
    pub(super) matrix: Option<PathBuf>,
    /// Show only failures
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub(super) quiet: bool,
    /// Show every block and prompt
    #[arg(short, long, global = true)]
    pub(super) verbose: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub(super) color: ColorChoice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Allow {
    Net,
    Spawn,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Sandbox")]
struct SandboxArgs {
    /// Distrust the whole checkout: jail cargo, build scripts and proc macros too
    #[arg(long, global = true)]
    untrusted: bool,
    /// Go without the jail; wasm still runs in wasmtime
    #[arg(long, global = true)]
    no_jail: bool,
    /// Let blocks use the network, or start the system's programs
    #[arg(long, global = true, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<Allow>,
    /// Let blocks read a file or folder
    #[arg(long, global = true, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Let blocks see a variable
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    allow_env: Vec<String>,

    // Each of the rest has a row in `config/limits.rs`, which the tests below compare it with.
    /// Time for a block to run [default: 30s]
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Memory for a block to run in [default: 1GiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// WebAssembly fuel for a block [default: 50 billion]
    #[arg(long, global = true, value_name = "N", value_parser = parse_count)]
    fuel: Option<u64>,
    /// What a block may print [default: 4MiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    output_limit: Option<u64>,
    /// What a block may store [default: 256MiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    disk_limit: Option<u64>,
    /// Threads and processes that a block may have at once [default: 1024]
    #[arg(long, global = true, value_name = "N", value_parser = parse_count)]
    threads: Option<u64>,
    /// Time for one call of rustc [default: 2m]
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_duration)]
    compile_timeout: Option<Duration>,
    /// Memory for one call of rustc [default: 4GiB]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    compile_memory: Option<u64>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Cargo")]
struct CargoArgs {
    /// Check this package
    #[arg(short, long, global = true, value_name = "SPEC")]
    package: Vec<String>,
    /// Check every member of the workspace
    #[arg(long, global = true)]
    workspace: bool,
    /// Leave this member out
    #[arg(long, global = true, value_name = "SPEC")]
    exclude: Vec<String>,
    /// Turn these features on
    #[arg(short = 'F', long, global = true, value_name = "LIST")]
    features: Vec<String>,
    /// Turn every feature on
    #[arg(long, global = true)]
    all_features: bool,
    /// Turn the default features off
    #[arg(long, global = true)]
    no_default_features: bool,
    /// The package's Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// cargo's target folder
    #[arg(long, global = true, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// Build the libraries with the release profile
    #[arg(short, long, global = true)]
    release: bool,
    /// Require Cargo.lock to be up to date
    #[arg(long, global = true)]
    locked: bool,
    /// Keep cargo off the network
    #[arg(long, global = true)]
    offline: bool,
}

impl Cli {
    /// What the flags ask for. How to report, and which command to run, are not part of that.
    pub(super) fn config(&self) -> Config {
        let run = &self.run;
        Config {
            sources: self.sources(),
            doc: run.doc,
            platforms: run.platform.clone(),
            install_targets: run.install_targets,
            no_run: run.no_run,
            expect: run.expect,
            edition: run.edition.clone(),
            no_links: run.no_links,
            deny_warnings: run.deny_warnings,
            partition: run.partition,
            fail_fast: run.fail_fast,
            jobs: run.jobs.map(NonZeroUsize::get),
            isolate: run.isolate,
            fresh: run.fresh,
            cache_dir: run.cache_dir.clone(),
            limits: self.sandbox.limits(),
            grant: self.sandbox.grant(),
            untrusted: self.sandbox.untrusted,
            no_jail: self.sandbox.no_jail,
            cargo: self.cargo.flags(),
            ..Config::default()
        }
    }

    /// Paths may stand before a subcommand as well as after it.
    fn sources(&self) -> Vec<PathBuf> {
        let mut sources = self.paths.list.clone();
        if let Some(Command::List(paths) | Command::Adopt(paths) | Command::Fmt { paths, .. }) =
            &self.command
        {
            sources.extend_from_slice(&paths.list);
        }
        sources
    }
}

impl SandboxArgs {
    fn limits(&self) -> Limits {
        Limits {
            timeout: self.timeout,
            memory: self.memory,
            fuel: self.fuel,
            output: self.output_limit,
            disk: self.disk_limit,
            threads: self.threads,
            compile_timeout: self.compile_timeout,
            compile_memory: self.compile_memory,
        }
    }

    fn grant(&self) -> Grant {
        Grant {
            net: self.allow.contains(&Allow::Net),
            spawn: self.allow.contains(&Allow::Spawn),
            read: self.allow_read.clone(),
            env: self.allow_env.clone(),
        }
    }
}

impl CargoArgs {
    fn flags(&self) -> CargoFlags {
        CargoFlags {
            manifest_path: self.manifest_path.clone(),
            packages: self.package.clone(),
            workspace: self.workspace,
            exclude: self.exclude.clone(),
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            target_dir: self.target_dir.clone(),
            release: self.release,
            locked: self.locked,
            offline: self.offline,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::config::limits::DEFINITIONS;

    #[test]
    fn each_limit_s_flag_sets_that_limit_and_no_other() {
        for definition in DEFINITIONS {
            // Each unit takes only some of these, so a flag with a wrong unit is noticed too.
            for text in ["7s", "7KiB", "7_000"] {
                let parsed = Cli::try_parse_from(["dtrun", definition.flag, text]);
                let Ok(amount) = definition.parse(text) else {
                    assert!(parsed.is_err(), "{} {text}", definition.flag);
                    continue;
                };
                let limits = parsed.unwrap().config().limits;
                let mut set = Vec::new();
                for other in DEFINITIONS {
                    if let Some(amount) = (other.given)(&limits) {
                        set.push((other.flag, amount));
                    }
                }
                assert_eq!(set, [(definition.flag, amount)]);
            }
        }
    }

    #[test]
    fn the_help_gives_each_limit_s_default() {
        let command = Cli::command();
        for definition in DEFINITIONS {
            let name = definition.flag.strip_prefix("--");
            let flag = command.get_arguments().find(|flag| flag.get_long() == name);
            let help = flag.unwrap().get_help().unwrap().to_string();
            let (_, default) = help.trim_end_matches(']').split_once("[default: ").unwrap();
            assert_eq!(
                definition.parse_prose(default),
                Ok(definition.default),
                "{help}"
            );
        }
    }
}
