//! A jailed process that forks for each run, which costs a third of starting a program.
//!
//! Build a program that holds [`SERVER_SOURCE`], and give it to [`Server::start`].

use std::path::{Path, PathBuf};

use crate::{
    Cancel, Error, Finished, Jail, Limits, Policy, Program, landlock,
    log::{RunKind, RunLog},
};

/// Rust source for Linux, of `fn _serve(request: &mut [u8]) -> bool`. In an ordinary process that
/// gives `false` at once. In a [`Server`] it gives `true` in each child, with that run's request.
pub const SERVER_SOURCE: &str = include_str!("landlock/fork_loop.rs");

/// A program that calls [`SERVER_SOURCE`] first of all, and has no constructors. Its runs come one
/// after another, and share its environment and its scratch folder.
pub struct Server {
    back_end: BackEnd,
    program: Program,
    scratch: Option<PathBuf>,
}

/// The running process, with a variant for each [`Jail`] that can have one.
enum BackEnd {
    Landlock(landlock::Server),
}

impl Server {
    /// Starts the program. It gives `None` if this jail or policy does not allow a server.
    pub fn start(
        jail: Jail,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
    ) -> Result<Option<Self>, Error> {
        if !jail.can_serve(policy) {
            return Ok(None);
        }
        let log = RunLog::start();
        let started = match jail {
            Jail::Off => return Ok(None),
            Jail::Landlock(landlock) => landlock
                .start_server(program, policy, limits)
                .map(BackEnd::Landlock),
        };
        match started {
            Ok(back_end) => Ok(Some(Self {
                back_end,
                program: program.clone(),
                scratch: policy.scratch().map(Path::to_owned),
            })),
            Err(error) => {
                log.program_failed(RunKind::Served, program, &error);
                Err(error)
            }
        }
    }

    /// Makes one run. Its limits on memory and disk must be those that the server started with.
    /// `request` must fill the buffer that the program gave to `_serve`, or the child finds the end
    /// of an earlier request there.
    pub fn run(
        &mut self,
        request: &[u8],
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let log = RunLog::start();
        let mut result = match &mut self.back_end {
            BackEnd::Landlock(server) => server.run(&self.program, request, limits, cancel),
        };
        if let Ok(finished) = &mut result {
            finished.name_hidden_limits(self.scratch.as_deref(), limits);
        }
        log.program_ended(RunKind::Served, &self.program, &result);
        result
    }

    /// Whether it can make another run. A run that has to be stopped ends it.
    pub fn is_alive(&self) -> bool {
        match &self.back_end {
            BackEnd::Landlock(server) => server.is_alive(),
        }
    }
}
