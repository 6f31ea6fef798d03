//! The choice of how native programs are confined. [`Jail::detect`] makes it.
//!
//! Each variant of [`Jail`] is a back end, which keeps to itself what it knows of the system. A
//! further one is a module like `landlock`, a variant here, and an arm in each `match` on it. Those
//! are all in this file and in `server.rs`.

use std::fmt;

use crate::{
    Cancel, Error, Finished, Landlock, Limits, Policy, Program,
    log::{RunKind, RunLog},
    unconfined,
};

/// How native programs are confined. It displays as the name of the mechanism.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Jail {
    /// No confinement: the policy is ignored, and only limits apply.
    Off,
    /// Landlock and seccomp.
    Landlock(Landlock),
}

impl Jail {
    /// The jail that this kernel offers, using no Landlock ABI above `abi_cap`.
    pub fn detect(abi_cap: Option<u8>) -> Result<Self, Error> {
        Landlock::detect(abi_cap).map(Self::Landlock)
    }

    /// Whether a program is held to its policy.
    pub fn confines(self) -> bool {
        match self {
            Self::Off => false,
            Self::Landlock(_) => true,
        }
    }

    /// Whether a program under this policy can be a [`crate::Server`].
    pub fn can_serve(self, policy: &Policy) -> bool {
        match self {
            Self::Off => false,
            Self::Landlock(landlock) => landlock.can_serve(policy),
        }
    }

    /// The Landlock ABI in use, if that is the back end. This is a figure for reports. To decide
    /// anything, ask the jail what it can do.
    pub fn landlock_abi(self) -> Option<u8> {
        match self {
            Self::Off => None,
            Self::Landlock(landlock) => Some(landlock.abi_number()),
        }
    }

    /// Runs a program to its end. The first folder that `policy` may write counts against the
    /// disk limit.
    pub fn run(
        self,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let log = RunLog::start();
        let (kind, mut result) = match self {
            Self::Off => (
                RunKind::Unconfined,
                unconfined::run_limited(program, policy, limits, cancel),
            ),
            Self::Landlock(landlock) => (
                RunKind::Jailed,
                landlock.run(program, policy, limits, cancel),
            ),
        };
        if let Ok(finished) = &mut result {
            finished.name_hidden_limits(policy.scratch(), limits);
        }
        log.program_ended(kind, program, &result);
        result
    }
}

impl fmt::Display for Jail {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Off => formatter.write_str("no jail"),
            Self::Landlock(landlock) => landlock.fmt(formatter),
        }
    }
}
