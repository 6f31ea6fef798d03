//! Collects a jailed program's output, and stops it at a limit. [`Watch`] is the entry point.

use std::{
    io,
    os::fd::OwnedFd,
    time::{Duration, Instant},
};

use rustix::{
    buffer::spare_capacity,
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, ioctl_fionread, retry_on_intr},
};

use super::{exec::Child, usage};
use crate::{
    Cancel, Ending, Finished, Limit, Limits, Policy,
    limits::TICK,
    output::{Output, Stream},
};

/// Why a run is no longer watched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Exited,
    Cancelled,
    AtLimit(Limit),
}

/// What one run is checked against.
pub(super) struct Watch<'a> {
    pub(super) policy: &'a Policy,
    pub(super) limits: &'a Limits,
    pub(super) cancel: &'a Cancel,
}

impl Watch<'_> {
    /// Gives `None` if the run was cancelled. Either way, no process of the program is left.
    pub(super) fn until_exit(&self, child: Child) -> io::Result<Option<Finished>> {
        let mut output = Output::default();
        // The program must be ended even if it could not be watched, so that error waits.
        let stop = self.collect(&child, &child.process.pidfd, &mut output);
        let status = child.end()?;
        let ending = match stop? {
            Stop::Exited => status.into(),
            Stop::AtLimit(limit) => Ending::Limit(limit),
            Stop::Cancelled => return Ok(None),
        };
        Ok(Some(output.finish(ending)))
    }

    /// Reads output until `exit` becomes readable, which means that the run is over, or until the
    /// run must be stopped. Stopping it is left to the caller.
    pub(super) fn collect(
        &self,
        child: &Child,
        exit: &OwnedFd,
        output: &mut Output,
    ) -> io::Result<Stop> {
        let started = Instant::now();
        let mut next_measure = started + TICK;
        let mut open = vec![Stream::Stdout, Stream::Stderr];
        loop {
            let events = wait_a_tick(child, &open, exit)?;
            // Once it has exited, all that it wrote is in the pipes. They are read to the last byte,
            // but not waited for: a child of its own may be holding them open.
            if events.has_exited && events.readable.is_empty() && !has_unread_output(child)? {
                return Ok(Stop::Exited);
            }
            for stream in events.readable {
                if read_some(child.pipe(stream), output.buffer(stream))? == 0 {
                    open.retain(|&other| other != stream);
                }
            }

            let now = Instant::now();
            if self.cancel.is_cancelled() {
                return Ok(Stop::Cancelled);
            }
            if output.size() > self.limits.output {
                return Ok(Stop::AtLimit(Limit::Output));
            }
            if now - started > self.limits.time {
                return Ok(Stop::AtLimit(Limit::Time));
            }
            if now >= next_measure {
                let leader = child.process.pid;
                if let Some(limit) = usage::exceeded_limit(leader, self.policy, self.limits) {
                    return Ok(Stop::AtLimit(limit));
                }
                next_measure = Instant::now() + pause_after_measuring(now.elapsed());
            }
        }
    }
}

/// Measuring a large build must not take much of the machine, so a slow measure is repeated less often.
fn pause_after_measuring(time_taken: Duration) -> Duration {
    (time_taken * 30).clamp(TICK, TICK * 25)
}

/// What happened during one wait.
struct Events {
    /// The streams that have output, or have been closed.
    readable: Vec<Stream>,
    has_exited: bool,
}

/// Waits up to a tick for one of the `open` streams, or for `exit`.
fn wait_a_tick(child: &Child, open: &[Stream], exit: &OwnedFd) -> io::Result<Events> {
    let mut polled = Vec::new();
    for &stream in open {
        polled.push(PollFd::new(child.pipe(stream), PollFlags::IN));
    }
    polled.push(PollFd::new(exit, PollFlags::IN));
    let tick = Timespec::try_from(TICK).expect("a short time");
    match poll(&mut polled, Some(&tick)) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }

    let mut readable = Vec::new();
    for (&stream, pipe) in open.iter().zip(&polled) {
        if !pipe.revents().is_empty() {
            readable.push(stream);
        }
    }
    let has_exited = !polled[open.len()].revents().is_empty();
    Ok(Events {
        readable,
        has_exited,
    })
}

/// `poll` looks at the pipes before the process, so a last write can fall between the two.
fn has_unread_output(child: &Child) -> io::Result<bool> {
    let stdout = ioctl_fionread(child.pipe(Stream::Stdout))?;
    let stderr = ioctl_fionread(child.pipe(Stream::Stderr))?;
    Ok(stdout + stderr > 0)
}

/// Appends what one read gives, and returns its length. That is 0 at the end of the pipe.
fn read_some(pipe: &OwnedFd, buffer: &mut Vec<u8>) -> io::Result<usize> {
    buffer.reserve(4096);
    let length = retry_on_intr(|| rustix::io::read(pipe, spare_capacity(buffer)))?;
    Ok(length)
}
