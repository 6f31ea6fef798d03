//! Runs one executable many times, with a `fork` for each run and no `exec`. This is dtrun's side
//! of a [`Server`]; `fork_loop.rs` is the executable's, and describes their messages.
//!
//! The executable starts in the jail like any other, except that it may fork. Its `main` first calls
//! the function in [`crate::SERVER_SOURCE`], which forks for each request, and takes that right from
//! the child before it returns. So only an executable that runs nothing before `main` may be a server.

use std::{
    io,
    os::{fd::OwnedFd, unix::process::ExitStatusExt},
    process::ExitStatus,
};

use rustix::net::{AddressFamily, SendFlags, SocketFlags, SocketType, send, socketpair};

use super::{
    abi::Abi,
    exec::Child,
    launch, syscalls,
    watch::{Stop, Watch},
};
use crate::{Cancel, Ending, Error, Finished, Limits, Policy, Program, output::Output};

pub(crate) struct Server {
    /// This is `None` once the server has been ended.
    child: Option<Child>,
    /// The other end of its standard input, on which it takes requests and gives each child's status.
    socket: OwnedFd,
    /// The policy of the server itself, which may fork.
    policy: Policy,
}

impl Server {
    pub(super) fn start(
        abi: Abi,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let (socket, stdin) = connect().map_err(|error| program.failed(error))?;
        let policy = Policy {
            spawn: true,
            ..policy.clone()
        };
        let child = launch::spawn(abi, program, Some(stdin), &policy, limits)?;
        Ok(Self {
            child: Some(child),
            socket,
            policy,
        })
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.child.is_some()
    }

    /// Makes one run of `program`, which is the one that the server started with.
    pub(crate) fn run(
        &mut self,
        program: &Program,
        request: &[u8],
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        match self.serve(request, limits, cancel) {
            Ok(Some(finished)) => Ok(finished),
            Ok(None) => Err(Error::Cancelled),
            Err(error) => Err(program.failed(error)),
        }
    }

    /// Gives `None` if the run was cancelled.
    fn serve(
        &mut self,
        request: &[u8],
        limits: &Limits,
        cancel: &Cancel,
    ) -> io::Result<Option<Finished>> {
        let child = self.child.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        // If the server has died, that shows below as the end of the socket.
        let _ = send(&self.socket, request, SendFlags::NOSIGNAL);
        let watch = Watch {
            policy: &self.policy,
            limits,
            cancel,
        };
        let mut output = Output::default();
        let stop = watch.collect(child, &self.socket, &mut output)?;
        if stop == Stop::Exited
            && let Some(status) = self.receive_status()
        {
            return Ok(Some(output.finish(status.into())));
        }

        // Only the server knows its child's id, so the way to stop the child is to end their group.
        self.end()?;
        let ending = match stop {
            Stop::Exited => Ending::Refused("the process that started it has ended".into()),
            Stop::AtLimit(limit) => Ending::Limit(limit),
            Stop::Cancelled => return Ok(None),
        };
        Ok(Some(output.finish(ending)))
    }

    /// The status of the server's last child, or `None` if the server itself has ended.
    fn receive_status(&self) -> Option<ExitStatus> {
        let mut bytes = [0; 4];
        if rustix::io::read(&self.socket, &mut bytes) != Ok(bytes.len()) {
            return None;
        }
        Some(ExitStatus::from_raw(i32::from_ne_bytes(bytes)))
    }

    fn end(&mut self) -> io::Result<()> {
        if let Some(child) = self.child.take() {
            child.end()?;
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Gives dtrun's end of a new socket and then the server's, where the first message is waiting.
fn connect() -> io::Result<(OwnedFd, OwnedFd)> {
    let (own_end, servers_end) = socketpair(
        AddressFamily::UNIX,
        SocketType::SEQPACKET,
        SocketFlags::CLOEXEC,
        None,
    )?;
    send(&own_end, &syscalls::for_forked_child(), SendFlags::NOSIGNAL)?;
    Ok((own_end, servers_end))
}
