//! What stands in for the jail on systems that cannot have it.

use std::env::consts::{ARCH, OS};

use crate::{Cancel, Error, Finished, Limits, Policy, Program};

fn unavailable() -> Error {
    Error::Unavailable(format!(
        "the jail needs Linux on x86-64 or aarch64; on {OS} {ARCH}, dtrun cannot confine rustc \
         or native blocks (wasm blocks still run in wasmtime)"
    ))
}

pub(crate) fn detect(_: Option<u8>) -> Result<u8, Error> {
    Err(unavailable())
}

pub(crate) fn run(
    _: u8,
    _: &Program,
    _: &Policy,
    _: &Limits,
    _: &Cancel,
) -> Result<Finished, Error> {
    Err(unavailable())
}

/// Nothing here ties a process to its parent's life.
pub(crate) struct Tether;

pub(crate) fn spawn_tethered(
    command: &mut std::process::Command,
    _: Option<&Limits>,
) -> std::io::Result<(std::process::Child, Tether)> {
    Ok((command.spawn()?, Tether))
}

pub(crate) enum Server {}

impl Server {
    pub(crate) fn start(_: u8, _: &Program, _: &Policy, _: &Limits) -> Result<Option<Self>, Error> {
        Err(unavailable())
    }

    pub(crate) fn is_alive(&self) -> bool {
        match *self {}
    }

    pub(crate) fn run(&mut self, _: &[u8], _: &Limits, _: &Cancel) -> Result<Finished, Error> {
        match *self {}
    }
}
