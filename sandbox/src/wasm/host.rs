//! The host's side of one instance: its WASI context and its limits.
//! [`Host::store`] makes it from a [`Guest`].

use std::path::{Path, PathBuf};

use wasmtime::{Engine, ResourceLimiter, Store, Trap};
use wasmtime_wasi::{
    FsPerms, I32Exit, WasiCtxBuilder, WasiCtxView, WasiView, p1::WasiP1Ctx,
    p2::pipe::MemoryInputPipe,
};

use super::output::{OutputFull, SharedOutput};
use crate::{Ending, Limit, Limits, output::Stream};

/// The guest's only argument, which is the name that rustdoc gives a doctest.
pub(super) const PROGRAM_NAME: &str = "rust_out";

/// The guest yields after this much fuel, a few milliseconds' worth, so that the clock is checked.
const FUEL_BETWEEN_YIELDS: u64 = 5_000_000;
/// Open files, streams and the like. Each can hold a descriptor of dtrun's own.
const MAX_HANDLES: usize = 256;
/// Tables take the host's memory, which the limit on the guest's own does not count.
const MAX_TABLES: usize = 16;
const MAX_TABLE_ENTRIES: usize = 1 << 20;

/// What a run starts from.
#[derive(Debug)]
pub struct Guest<'a> {
    /// Its working folder, which it sees as the root.
    pub scratch: &'a Path,
    /// Folders that it may read, under their own names.
    pub read: &'a [PathBuf],
    /// Its environment.
    pub env: &'a [(String, String)],
    /// What it reads on standard input.
    pub stdin: &'a [u8],
    /// Whether it may use the network, where its interface has one.
    pub net: bool,
}

/// The state that the host keeps for one instance.
pub(super) struct Host {
    pub(super) wasi: WasiP1Ctx,
    pub(super) output: SharedOutput,
    /// Standard input, for a module without WASI.
    pub(super) stdin: Vec<u8>,
    /// The bytes by which all of its memories together may still grow.
    memory_left: u64,
    /// Whether it has ever asked for more than that.
    refused_memory: bool,
}

/// The function with which a guest exits. The error unwinds it, and [`Host::ending`] reads the status.
pub(super) fn exit(status: i32) -> wasmtime::Result<()> {
    Err(I32Exit(status).into())
}

impl Host {
    /// A store for one run, with its fuel and its limits set.
    pub(super) fn store(
        engine: &Engine,
        guest: &Guest,
        limits: &Limits,
    ) -> wasmtime::Result<Store<Self>> {
        let output = SharedOutput::new(limits.output);
        let host = Self {
            wasi: wasi_context(guest, &output)?,
            output,
            stdin: guest.stdin.to_vec(),
            memory_left: limits.memory,
            refused_memory: false,
        };
        let mut store = Store::new(engine, host);
        store.limiter(|host| host);
        store.set_fuel(limits.fuel)?;
        store.fuel_async_yield_interval(Some(FUEL_BETWEEN_YIELDS))?;
        Ok(store)
    }

    /// How the guest ended, given its exit status or the error that unwound it.
    pub(super) fn ending(&self, result: wasmtime::Result<i32>) -> Ending {
        let ending = match result {
            Ok(status) => Ending::Exited(status),
            Err(error) => ending_of_error(&error),
        };
        // A failed allocation ends like a panic. Only the limiter can tell them apart.
        if self.refused_memory && !matches!(ending, Ending::Exited(0) | Ending::Limit(_)) {
            return Ending::Limit(Limit::Memory);
        }
        ending
    }
}

fn wasi_context(guest: &Guest, output: &SharedOutput) -> wasmtime::Result<WasiP1Ctx> {
    let mut builder = WasiCtxBuilder::new();
    builder
        .arg(PROGRAM_NAME)
        .envs(guest.env)
        .stdin(MemoryInputPipe::new(guest.stdin.to_vec()))
        .stdout(output.writer(Stream::Stdout))
        .stderr(output.writer(Stream::Stderr));

    builder.preopened_dir(guest.scratch, "/", FsPerms::ReadWrite)?;
    for folder in guest.read {
        builder.preopened_dir(folder, folder.to_string_lossy(), FsPerms::ReadOnly)?;
    }

    builder
        .allow_tcp(guest.net)
        .allow_udp(guest.net)
        .allow_ip_name_lookup(guest.net);
    if guest.net {
        builder.inherit_network();
    }

    let mut wasi = builder.build_p1();
    wasi.ctx().table.set_max_capacity(MAX_HANDLES);
    Ok(wasi)
}

fn ending_of_error(error: &wasmtime::Error) -> Ending {
    if let Some(I32Exit(status)) = error.downcast_ref() {
        return Ending::Exited(*status);
    }
    match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => Ending::Limit(Limit::Fuel),
        Some(Trap::UnreachableCodeReached) => Ending::Aborted,
        Some(trap) => Ending::Faulted(trap.to_string()),
        None if error.is::<OutputFull>() => Ending::Limit(Limit::Output),
        None => Ending::Refused(error.root_cause().to_string()),
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.ctx()
    }
}

impl ResourceLimiter for Host {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let growth = (desired - current) as u64;
        if growth > self.memory_left {
            self.refused_memory = true;
            return Ok(false);
        }
        self.memory_left -= growth;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ENTRIES)
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }
}
