//! Ends a process group when dtrun ends, even by `SIGKILL`.
//!
//! A parent-death signal reaches only direct children. Instead dtrun holds both ends of a pipe
//! that is set up for signal-driven I/O, with `SIGKILL` as the signal and the group as its owner.
//! When the kernel closes either end, it signals through the other.

use std::{
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::{Child, Command},
};

use rustix::{
    pipe::{PipeFlags, pipe_with},
    process::{Resource, Rlimit, setrlimit},
};

use super::syscalls::F_SETSIG;
use crate::Limits;

/// Kills what it is tied to when it is dropped, or when this process dies.
#[derive(Debug)]
pub(crate) struct Tether([OwnedFd; 2]);

impl Tether {
    pub(super) fn new() -> io::Result<Self> {
        let tether = Self(pipe_with(PipeFlags::CLOEXEC)?.into());
        tether.control(F_SETSIG, libc::SIGKILL)?;
        tether.control(libc::F_SETFL, libc::O_ASYNC)?;
        Ok(tether)
    }

    /// Ties it to a process, or with a negative number to a group. It does not allocate.
    pub(super) fn tie(&self, owner: libc::pid_t) -> io::Result<()> {
        self.control(libc::F_SETOWN, owner)
    }

    fn control(&self, command: libc::c_int, value: libc::c_int) -> io::Result<()> {
        for end in &self.0 {
            // SAFETY: the descriptor is open, and each of these commands takes an integer.
            if unsafe { libc::fcntl(end.as_raw_fd(), command, value) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

/// Applies the limits that the kernel enforces to the calling process. It does not allocate.
pub(super) fn limit_self(limits: &Limits) -> io::Result<()> {
    // `RLIMIT_AS` would count the address space that malloc only reserves for each thread.
    for (resource, most) in [
        (Resource::Data, limits.memory),
        (Resource::Fsize, limits.disk),
        (Resource::Core, 0),
    ] {
        let most = rustix::process::getrlimit(resource)
            .maximum
            .map_or(most, |hard| hard.min(most));
        setrlimit(
            resource,
            Rlimit {
                current: Some(most),
                maximum: Some(most),
            },
        )?;
    }
    Ok(())
}

/// Starts a program outside the jail. One without limits is the user's own tool, and stays in the
/// terminal's process group so that it can still ask for a passphrase.
pub(crate) fn spawn_tethered(
    command: &mut Command,
    limits: Option<&Limits>,
) -> io::Result<(Child, Tether)> {
    let tether = Tether::new()?;
    if let Some(&limits) = limits {
        // SAFETY: the closure only makes system calls.
        unsafe {
            command
                .process_group(0)
                .pre_exec(move || limit_self(&limits))
        };
    }
    let child = command.spawn()?;
    let pid = child.id().cast_signed();
    tether.tie(if limits.is_some() { -pid } else { pid })?;
    Ok((child, tether))
}
