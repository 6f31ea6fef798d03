//! What stands in for the Landlock back end on systems that cannot have it.
//!
//! [`Landlock::detect`] always fails. The types have no values, so nothing else here can be called.

use std::{
    env::consts::{ARCH, OS},
    fmt,
};

use crate::{Cancel, Error, Finished, Limits, Policy, Program};

/// The back end of Landlock and seccomp, which this system lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Landlock(Impossible);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Impossible {}

impl Landlock {
    pub(crate) fn detect(_: Option<u8>) -> Result<Self, Error> {
        Err(Error::Unavailable(format!(
            "the jail needs Linux on x86-64 or aarch64; on {OS} {ARCH}, dtrun cannot confine rustc \
             or native blocks (wasm blocks still run in wasmtime)"
        )))
    }

    pub(crate) fn abi_number(self) -> u8 {
        match self.0 {}
    }

    pub(crate) fn can_serve(self, _: &Policy) -> bool {
        match self.0 {}
    }

    pub(crate) fn run(
        self,
        _: &Program,
        _: &Policy,
        _: &Limits,
        _: &Cancel,
    ) -> Result<Finished, Error> {
        match self.0 {}
    }

    pub(crate) fn start_server(self, _: &Program, _: &Policy, _: &Limits) -> Result<Server, Error> {
        match self.0 {}
    }
}

impl fmt::Display for Landlock {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {}
    }
}

pub(crate) struct Server(Impossible);

impl Server {
    pub(crate) fn is_alive(&self) -> bool {
        match self.0 {}
    }

    pub(crate) fn run(
        &mut self,
        _: &Program,
        _: &[u8],
        _: &Limits,
        _: &Cancel,
    ) -> Result<Finished, Error> {
        match self.0 {}
    }
}
