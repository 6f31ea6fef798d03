//! The jail's back end on Linux: Landlock decides which files a program reaches, and seccomp which
//! calls it makes. It needs no root, no user namespace and no helper program.
//!
//! [`Landlock::run`] is the entry point. `files` and `syscalls` turn the policy into rules, `launch`
//! starts the program under them, and `watch` follows it to its end.

#![allow(unsafe_code)]

mod abi;
mod exec;
mod files;
// dtrun never calls this. It is a module so that it is formatted and linted like the rest.
mod fork_loop;
mod launch;
mod rules;
mod server;
mod signals;
mod syscalls;
mod usage;
mod vfork;
mod watch;

use std::fmt;

pub(crate) use self::server::Server;
use self::{abi::Abi, watch::Watch};
use crate::{Cancel, Error, Finished, Limits, Policy, Program};

/// The back end of Landlock and seccomp, as this kernel offers it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Landlock {
    abi: Abi,
}

impl Landlock {
    pub(crate) fn detect(abi_cap: Option<u8>) -> Result<Self, Error> {
        let abi = Abi::detect(abi_cap)?;
        Ok(Self { abi })
    }

    pub(crate) fn abi_number(self) -> u8 {
        self.abi.number()
    }

    /// seccomp can keep a program's signals inside only if it knows the process id, which a server's
    /// child gets too late. So Landlock must do it. And a server takes the right to fork from its
    /// children, so the policy must not grant that.
    pub(crate) fn can_serve(self, policy: &Policy) -> bool {
        self.abi.confines_signals() && !policy.spawn
    }

    /// Runs a program to its end. No process of the program is left afterwards.
    pub(crate) fn run(
        self,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let mut kernel_limits = *limits;
        if policy.is_emulator {
            // qemu hangs when the kernel refuses it memory, so measuring must stop it first.
            kernel_limits.memory = limits.memory.saturating_mul(4).saturating_add(1 << 30);
        }
        let child = launch::spawn(self.abi, program, None, policy, &kernel_limits)?;
        let watch = Watch {
            policy,
            limits,
            cancel,
        };
        match watch.until_exit(child) {
            Ok(Some(finished)) => Ok(finished),
            Ok(None) => Err(Error::Cancelled),
            Err(error) => Err(program.failed(error)),
        }
    }

    /// Starts a server, under a policy that [`Self::can_serve`] has accepted.
    pub(crate) fn start_server(
        self,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
    ) -> Result<Server, Error> {
        Server::start(self.abi, program, policy, limits)
    }
}

impl fmt::Display for Landlock {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Landlock ABI {} and seccomp", self.abi.number())
    }
}
