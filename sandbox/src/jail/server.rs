//! Runs one executable many times, with a `fork` for each run and no `exec`.
//!
//! The executable starts in the jail like any other, except that it may fork. Its `main` first calls
//! the function in [`crate::SERVER_SOURCE`], which forks for each request, and takes that right from
//! the child before it returns. So only an executable that runs nothing before `main` may be a server.

use std::{
    io,
    os::{fd::OwnedFd, unix::process::ExitStatusExt},
    process::ExitStatus,
};

use rustix::net::{AddressFamily, SendFlags, SocketFlags, SocketType};

use super::{files, launch, syscalls, watch};
use crate::{Cancel, Ending, Error, Finished, Limits, Policy, Program};

pub(crate) struct Server {
    /// `None` once it has been ended.
    child: Option<launch::Child>,
    /// Its standard input, on which it takes requests and gives each child's status.
    socket: OwnedFd,
    program: Program,
    policy: Policy,
}

impl Server {
    /// `None` where the jail could not keep a child's signals inside, not knowing its number.
    pub(crate) fn start(
        abi: u8,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
    ) -> Result<Option<Self>, Error> {
        if abi < syscalls::SCOPED_SIGNALS || policy.spawn {
            return Ok(None);
        }
        let failed = |error: rustix::io::Errno| program.failed(error.into());
        let (socket, input) = rustix::net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )
        .map_err(failed)?;
        rustix::net::send(&socket, &syscalls::for_forked_child(), SendFlags::NOSIGNAL)
            .map_err(failed)?;
        let policy = Policy {
            spawn: true,
            ..policy.clone()
        };
        let child = launch::spawn(
            program,
            Some(input),
            files::ruleset(abi, &policy)?,
            syscalls::for_child(abi, &policy),
            limits,
        )?;
        Ok(Some(Self {
            child: Some(child),
            socket,
            program: program.clone(),
            policy,
        }))
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.child.is_some()
    }

    pub(crate) fn run(
        &mut self,
        request: &[u8],
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let mut finished = self
            .serve(request, limits, cancel)
            .map_err(|error| self.program.failed(error))?
            .ok_or(Error::Cancelled)?;
        finished.name_hidden_limits(self.policy.scratch(), limits);
        Ok(finished)
    }

    fn serve(
        &mut self,
        request: &[u8],
        limits: &Limits,
        cancel: &Cancel,
    ) -> io::Result<Option<Finished>> {
        let child = self.child.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        // If it has died, that shows below as the end of the socket.
        let _ = rustix::net::send(&self.socket, request, SendFlags::NOSIGNAL);
        let mut output = [Vec::new(), Vec::new()];
        let stop = watch::collect(
            child,
            &self.socket,
            &mut output,
            &self.policy,
            limits,
            cancel,
        )?;
        let mut status = [0; 4];
        let has_status = matches!(stop, watch::Stop::Exited)
            && rustix::io::read(&self.socket, &mut status) == Ok(4);
        if !has_status {
            self.child.take().map(watch::end).transpose()?;
        }
        let ending = match stop {
            watch::Stop::Exited if has_status => {
                ExitStatus::from_raw(i32::from_ne_bytes(status)).into()
            }
            watch::Stop::Exited => Ending::Refused("the process that started it has ended".into()),
            watch::Stop::At(limit) => Ending::Limit(limit),
            watch::Stop::Cancelled => return Ok(None),
        };
        let [stdout, stderr] = output;
        Ok(Some(Finished {
            ending,
            stdout,
            stderr,
        }))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.take().map(watch::end);
    }
}
