//! Holds a child process to dtrun's own life and to the kernel's limits, in or out of the jail.
//!
//! A [`Tether`] ends a process group when dtrun ends, even by `SIGKILL`. A parent-death signal
//! would reach only direct children. Instead dtrun holds both ends of a pipe that is set up for
//! signal-driven I/O, with `SIGKILL` as the signal and the group as its owner. When the kernel
//! closes either end, it signals through the other.

#![allow(unsafe_code)]

use std::{
    ffi::c_int,
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::{Child, Command},
};

use rustix::{
    pipe::{PipeFlags, pipe_with},
    process::{Pid, Resource, Rlimit, getrlimit, setrlimit},
};

use crate::Limits;

/// The `fcntl` command that chooses the signal for signal-driven I/O. libc does not name it.
pub(crate) const F_SETSIG: c_int = 10;

/// Kills what it is tied to when it is dropped, or when this process dies.
#[derive(Debug)]
pub(crate) struct Tether {
    pipe_ends: [OwnedFd; 2],
}

impl Tether {
    /// A tether that is tied to nothing yet.
    pub(crate) fn new() -> io::Result<Self> {
        let pipe_ends = pipe_with(PipeFlags::CLOEXEC)?.into();
        let tether = Self { pipe_ends };
        tether.control(F_SETSIG, libc::SIGKILL)?;
        tether.control(libc::F_SETFL, libc::O_ASYNC)?;
        Ok(tether)
    }

    fn tie_to_process(&self, process: Pid) -> io::Result<()> {
        self.control(libc::F_SETOWN, process.as_raw_pid())
    }

    /// Ties it to every process in the group of `leader`. It does not allocate.
    pub(crate) fn tie_to_group(&self, leader: Pid) -> io::Result<()> {
        self.control(libc::F_SETOWN, -leader.as_raw_pid())
    }

    /// Sets both ends alike, since the kernel may close them in either order.
    fn control(&self, command: c_int, value: c_int) -> io::Result<()> {
        for end in &self.pipe_ends {
            // SAFETY: the descriptor is open, and each of these commands takes an integer.
            if unsafe { libc::fcntl(end.as_raw_fd(), command, value) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

/// Applies the limits that the kernel enforces to the calling process. It does not allocate.
pub(crate) fn limit_self(limits: &Limits) -> io::Result<()> {
    // `RLIMIT_AS` would count the address space that malloc only reserves for each thread.
    set_limit(Resource::Data, limits.memory)?;
    set_limit(Resource::Fsize, limits.disk)?;
    set_limit(Resource::Core, 0)
}

/// Sets a limit that the process cannot raise again. A lower hard limit of the user's stays.
fn set_limit(resource: Resource, wanted: u64) -> io::Result<()> {
    let hard_limit = getrlimit(resource).maximum.unwrap_or(u64::MAX);
    let most = Some(wanted.min(hard_limit));
    let limit = Rlimit {
        current: most,
        maximum: most,
    };
    Ok(setrlimit(resource, limit)?)
}

/// Starts a program outside the jail. One without limits is the user's own tool, and stays in the
/// terminal's process group so that it can still ask for a passphrase.
pub(crate) fn spawn(command: &mut Command, limits: Option<&Limits>) -> io::Result<(Child, Tether)> {
    let tether = Tether::new()?;
    let Some(&limits) = limits else {
        let child = command.spawn()?;
        tether.tie_to_process(Pid::from_child(&child))?;
        return Ok((child, tether));
    };
    command.process_group(0);
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(move || limit_self(&limits)) };
    let child = command.spawn()?;
    tether.tie_to_group(Pid::from_child(&child))?;
    Ok((child, tether))
}
