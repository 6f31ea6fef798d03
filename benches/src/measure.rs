//! Times commands in turn, and checks that they did the same work.
//!
//! [`against`], [`growth`] and [`alone`] each give the middle cells of one kind of row.

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use crate::{
    Result,
    commands::{Sample, Tally, run_dtrun, run_libtest},
};

/// There are always this many rounds.
const FEWEST_ROUNDS: usize = 3;
/// More rounds are added up to this many, until [`BUDGET`] is spent.
const MOST_ROUNDS: usize = 9;
const BUDGET: Duration = Duration::from_secs(10);

/// One side of a comparison. Each call makes one timed run.
pub(crate) type Side<'a> = Box<dyn FnMut() -> Result<Sample> + 'a>;

pub(crate) fn dtrun<'a>(folder: &'a Path, args: &'a str) -> Side<'a> {
    Box::new(move || run_dtrun(folder, args))
}

/// A command that prints libtest's result lines.
pub(crate) fn peer(mut command: Command) -> Side<'static> {
    Box::new(move || run_libtest(&mut command))
}

/// The median sample of each side. They take turns, so that a busy machine slows them alike.
fn in_turn<const N: usize>(mut sides: [Side; N]) -> Result<[Sample; N]> {
    // The first round builds the libraries, and does not count.
    for side in &mut sides {
        side()?;
    }
    let mut samples = [const { Vec::new() }; N];
    let started = Instant::now();
    for round in 0..MOST_ROUNDS {
        if round >= FEWEST_ROUNDS && started.elapsed() >= BUDGET {
            break;
        }
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            samples.push(side()?);
        }
    }
    Ok(samples.map(median))
}

fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort();
    samples[samples.len() / 2]
}

fn shown(time: Duration) -> String {
    if time.as_secs() == 0 {
        format!("{} ms", time.as_millis())
    } else {
        format!("{:.2} s", time.as_secs_f64())
    }
}

/// The cells of a row that compares dtrun with the peer of this name.
pub(crate) fn against(ours: Side, name: &str, theirs: Side) -> Result<String> {
    let [ours, theirs] = in_turn([ours, theirs])?;
    if ours.tally != theirs.tally || ours.tally == Tally::default() {
        return Err(format!(
            "the work differs: {} passed and failed here, {} there",
            ours.tally, theirs.tally
        )
        .into());
    }
    Ok(format!(
        "{} | {name} | {} | {:.1}x",
        shown(ours.time),
        shown(theirs.time),
        theirs.time.div_duration_f64(ours.time)
    ))
}

/// The cells of a row that compares an input with one a tenth of its size.
pub(crate) fn growth(large: Side, small: Side) -> Result<String> {
    let [large, small] = in_turn([large, small])?;
    if large.tally.passed != 10 * small.tally.passed || large.tally.failed != 0 {
        return Err(format!("{} passed and failed, against {}", large.tally, small.tally).into());
    }
    Ok(format!(
        "{} | a tenth of it | {} | {:.1}x the time",
        shown(large.time),
        shown(small.time),
        large.time.div_duration_f64(small.time)
    ))
}

/// The cells of a row that has nothing to compare with.
pub(crate) fn alone(side: Side) -> Result<String> {
    let [sample] = in_turn([side])?;
    Ok(format!("{} | | |", shown(sample.time)))
}
