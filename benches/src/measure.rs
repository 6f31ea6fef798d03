//! Times commands in turn, and checks that they did the same work.

use std::{
    path::Path,
    process::{Command, Output},
    time::{Duration, Instant},
};

use crate::{AS_DTRUN, Result};

/// Rounds are added until there are this many, or this much time has gone and there are three.
const ROUNDS: usize = 9;
const BUDGET: Duration = Duration::from_secs(10);

/// How many blocks passed, and how many failed.
pub(crate) type Tally = (u64, u64);

/// One side of a pair.
pub(crate) type Side<'a> = Box<dyn FnMut() -> Result<(Duration, Tally)> + 'a>;

pub(crate) fn tool(folder: &Path, program: impl AsRef<std::ffi::OsStr>, args: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(args.split_whitespace())
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR");
    command.env("XDG_CACHE_HOME", folder.join(".cache"));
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
    Ok(tool(
        folder,
        std::env::current_exe()?,
        &format!("{AS_DTRUN} {args} --message-format json"),
    ))
}

/// A command such as `fmt` has no summary, and so a tally of nothing.
pub(crate) fn run_dtrun(folder: &Path, args: &str) -> Result<(Duration, Tally)> {
    let (time, output) = timed(&mut dtrun_command(folder, args)?)?;
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let last = String::from_utf8_lossy(&output.stdout)
        .lines()
        .last()
        .map(serde_json::from_str::<serde_json::Value>)
        .transpose()?;
    let count = |field| {
        last.as_ref()
            .and_then(|summary| summary[field].as_u64())
            .unwrap_or(0)
    };
    Ok((time, (count("passed"), count("failed"))))
}

pub(crate) fn dtrun<'a>(folder: &'a Path, args: &'a str) -> Side<'a> {
    Box::new(move || run_dtrun(folder, args))
}

/// A command that prints libtest's result lines.
pub(crate) fn peer(mut command: Command) -> Side<'static> {
    Box::new(move || {
        let (time, output) = timed(&mut command)?;
        let text = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .concat();
        let count = |ending| {
            text.lines()
                .filter(|line| line.starts_with("test ") && line.ends_with(ending))
                .count() as u64
        };
        Ok((time, (count("... ok"), count("... FAILED"))))
    })
}

/// The median time of each side, with its tally. They take turns, after a round that builds.
pub(crate) fn in_turn<const N: usize>(mut sides: [Side; N]) -> Result<[(Duration, Tally); N]> {
    let mut samples = [const { Vec::new() }; N];
    for side in &mut sides {
        side()?;
    }
    let started = Instant::now();
    while samples[0].len() < 3 || samples[0].len() < ROUNDS && started.elapsed() < BUDGET {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            samples.push(side()?);
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort();
        samples[samples.len() / 2]
    }))
}

pub(crate) fn shown(time: Duration) -> String {
    if time.as_secs() == 0 {
        format!("{} ms", time.as_millis())
    } else {
        format!("{:.2} s", time.as_secs_f64())
    }
}

/// The cells of a row that compares dtrun with a peer.
pub(crate) fn against(ours: Side, name: &str, theirs: Side) -> Result<String> {
    let [(ours, our_tally), (theirs, their_tally)] = in_turn([ours, theirs])?;
    if our_tally != their_tally || our_tally == (0, 0) {
        return Err(format!(
            "the work differs: {our_tally:?} passed and failed here, {their_tally:?} there"
        )
        .into());
    }
    Ok(format!(
        "{} | {name} | {} | {:.1}x",
        shown(ours),
        shown(theirs),
        theirs.div_duration_f64(ours)
    ))
}

/// The cells of a row that compares an input with one a tenth of its size.
pub(crate) fn growth(large: Side, small: Side) -> Result<String> {
    let [(large, large_tally), (small, small_tally)] = in_turn([large, small])?;
    if large_tally != (10 * small_tally.0, 0) {
        return Err(format!("{large_tally:?} passed and failed, against {small_tally:?}").into());
    }
    Ok(format!(
        "{} | a tenth of it | {} | {:.1}x the time",
        shown(large),
        shown(small),
        large.div_duration_f64(small)
    ))
}

/// The most memory that a process itself has held, in MB, from Linux's `VmHWM`.
pub(crate) fn peak_memory(command: &mut Command) -> Result<u64> {
    let mut child = command.stdout(std::process::Stdio::null()).spawn()?;
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        });
        peak = kilobytes.unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(peak / 1000)
}
