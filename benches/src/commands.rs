//! Runs dtrun or a peer once, and gives a [`Sample`]: how long it took, and what it found.

use std::{
    env,
    ffi::OsStr,
    fmt, fs,
    path::Path,
    process::{Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{AS_DTRUN, Result};

/// One timed run. Samples are ordered by their time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sample {
    pub(crate) time: Duration,
    pub(crate) tally: Tally,
}

/// How many blocks passed, and how many failed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tally {
    pub(crate) passed: u64,
    pub(crate) failed: u64,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.passed, self.failed)
    }
}

/// A command that runs in `folder` and keeps its builds and caches there. `args` is split at spaces.
pub(crate) fn tool(folder: &Path, program: impl AsRef<OsStr>, args: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(args.split_whitespace())
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .env("XDG_CACHE_HOME", folder.join(".cache"));
    command
}

fn timed(command: &mut Command) -> Result<(Duration, Output)> {
    let started = Instant::now();
    let output = command
        .output()
        .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    Ok((started.elapsed(), output))
}

pub(crate) fn dtrun_command(folder: &Path, args: &str) -> Result<Command> {
    let args = format!("{AS_DTRUN} {args} --message-format json");
    Ok(tool(folder, env::current_exe()?, &args))
}

pub(crate) fn run_dtrun(folder: &Path, args: &str) -> Result<Sample> {
    let (time, output) = timed(&mut dtrun_command(folder, args)?)?;
    // Status 1 only says that a block failed, which some rows intend.
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    // The summary is the last line. A command such as `fmt` has none, and so a tally of nothing.
    let mut tally = Tally::default();
    if let Some(line) = String::from_utf8_lossy(&output.stdout).lines().last() {
        let summary: Value = serde_json::from_str(line)?;
        tally.passed = summary["passed"].as_u64().unwrap_or(0);
        tally.failed = summary["failed"].as_u64().unwrap_or(0);
    }
    Ok(Sample { time, tally })
}

/// Runs a command that prints libtest's result lines.
pub(crate) fn run_libtest(command: &mut Command) -> Result<Sample> {
    let (time, output) = timed(command)?;
    let printed = [output.stdout, output.stderr].concat();
    let mut tally = Tally::default();
    for line in String::from_utf8_lossy(&printed).lines() {
        if !line.starts_with("test ") {
            continue;
        }
        if line.ends_with("... ok") {
            tally.passed += 1;
        } else if line.ends_with("... FAILED") {
            tally.failed += 1;
        }
    }
    Ok(Sample { time, tally })
}

/// Runs `mdbook test`. It shows a chapter's tests only if one fails, so its tally is taken to be
/// dtrun's, as far as its exit status agrees with that.
pub(crate) fn run_mdbook(book: &Path, dtruns_tally: Tally) -> Result<Sample> {
    let (time, output) = timed(&mut tool(book, "mdbook", "test"))?;
    let mut tally = dtruns_tally;
    tally.failed = if output.status.success() {
        0
    } else {
        tally.failed.max(1)
    };
    Ok(Sample { time, tally })
}

/// The most memory that a process itself has held, in MB.
pub(crate) fn peak_memory(command: &mut Command) -> Result<u64> {
    let mut child = command.stdout(Stdio::null()).spawn()?;
    // The figure goes with the process, so the last one that could be read counts.
    let mut peak_kilobytes = 0;
    while child.try_wait()?.is_none() {
        if let Some(kilobytes) = high_water_mark(child.id()) {
            peak_kilobytes = kilobytes;
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(peak_kilobytes / 1000)
}

/// Linux's `VmHWM` for a process, in kB.
fn high_water_mark(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    rest.split_whitespace().next()?.parse().ok()
}
