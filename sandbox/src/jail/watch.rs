//! Collects a jailed program's output, and stops it at a limit.

use std::{
    io,
    os::{fd::OwnedFd, unix::process::ExitStatusExt},
    process::ExitStatus,
    time::Instant,
};

use rustix::{
    buffer::spare_capacity,
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, retry_on_intr},
    process::{Signal, WaitOptions, kill_process_group, waitpid},
};

use super::{launch::Child, usage};
use crate::{Cancel, Ending, Finished, Limit, Limits, Policy, limits::TICK};

pub(super) enum Stop {
    Exited,
    Cancelled,
    At(Limit),
}

/// Gives `None` if the run was cancelled. Either way, no process of the program is left.
pub(super) fn until_end(
    child: Child,
    policy: &Policy,
    limits: &Limits,
    cancel: &Cancel,
) -> io::Result<Option<Finished>> {
    let mut output = [Vec::new(), Vec::new()];
    let stop = collect(&child, &child.pidfd, &mut output, policy, limits, cancel);
    let status = end(child)?;
    let ending = match stop? {
        Stop::Exited => status.into(),
        Stop::At(limit) => Ending::Limit(limit),
        Stop::Cancelled => return Ok(None),
    };
    let [stdout, stderr] = output;
    Ok(Some(Finished {
        ending,
        stdout,
        stderr,
    }))
}

/// Ends all that is left of a program, and gives its leader's status.
pub(super) fn end(child: Child) -> io::Result<ExitStatus> {
    // Before the leader is reaped, its number cannot have gone to another group.
    let _ = kill_process_group(child.pid, Signal::KILL);
    let (_, status) =
        retry_on_intr(|| waitpid(Some(child.pid), WaitOptions::empty()))?.expect("the wait blocks");
    drop(child);
    Ok(ExitStatus::from_raw(status.as_raw()))
}

/// `exit` becomes readable when the run is over.
pub(super) fn collect(
    child: &Child,
    exit: &OwnedFd,
    output: &mut [Vec<u8>; 2],
    policy: &Policy,
    limits: &Limits,
    cancel: &Cancel,
) -> io::Result<Stop> {
    let started = Instant::now();
    let mut next_measure = started + TICK;
    let mut open = vec![0, 1];
    let tick = Timespec::try_from(TICK).expect("a short time");
    loop {
        let watched = open
            .iter()
            .map(|&stream| &child.output[stream])
            .chain([exit]);
        let mut polled: Vec<_> = watched.map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        match poll(&mut polled, Some(&tick)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let exited = polled.pop().is_some_and(|exit| !exit.revents().is_empty());
        let ready: Vec<_> = open
            .iter()
            .zip(&polled)
            .filter(|(_, fd)| !fd.revents().is_empty())
            .map(|(&s, _)| s)
            .collect();
        // Once it has exited, all that it wrote is in the pipes. They are read to the last byte,
        // but not waited for: a child of its own may be holding them open.
        if exited && ready.is_empty() && !has_unread(child)? {
            return Ok(Stop::Exited);
        }
        for stream in ready {
            if read_some(&child.output[stream], &mut output[stream])? == 0 {
                open.retain(|&other| other != stream);
            }
        }

        let now = Instant::now();
        if cancel.is_cancelled() {
            return Ok(Stop::Cancelled);
        } else if (output[0].len() + output[1].len()) as u64 > limits.output {
            return Ok(Stop::At(Limit::Output));
        } else if now - started > limits.time {
            return Ok(Stop::At(Limit::Time));
        } else if now >= next_measure {
            if let Some(limit) = usage::exceeded(child.pid, policy, limits) {
                return Ok(Stop::At(limit));
            }
            // Measuring a large build must not take much of the machine.
            next_measure = Instant::now() + TICK.max(now.elapsed() * 30).min(TICK * 25);
        }
    }
}

/// `poll` looks at the pipes before the process, so a last write can fall between the two.
fn has_unread(child: &Child) -> io::Result<bool> {
    Ok(rustix::io::ioctl_fionread(&child.output[0])?
        + rustix::io::ioctl_fionread(&child.output[1])?
        > 0)
}

fn read_some(pipe: &OwnedFd, into: &mut Vec<u8>) -> io::Result<usize> {
    into.reserve(4096);
    Ok(retry_on_intr(|| {
        rustix::io::read(pipe, spare_capacity(into))
    })?)
}
