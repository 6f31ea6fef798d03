//! The host's side of one instance: its WASI context and its limits.

use wasmtime::{Engine, ResourceLimiter, Store, Trap};
use wasmtime_wasi::{
    FsPerms, I32Exit, WasiCtxBuilder, WasiCtxView, WasiView, p1::WasiP1Ctx,
    p2::pipe::MemoryInputPipe,
};

use super::{
    Guest,
    output::{Output, OutputFull},
};
use crate::{Ending, Limit, Limits};

/// The guest yields after this much fuel, a few milliseconds' worth, so that the clock is checked.
const FUEL_BETWEEN_YIELDS: u64 = 5_000_000;
/// Open files, streams and the like. Each can hold a descriptor of dtrun's own.
const MAX_HANDLES: usize = 256;
const MAX_TABLE_ENTRIES: usize = 1 << 20;

pub(super) struct Host {
    pub(super) wasi: WasiP1Ctx,
    pub(super) output: Output,
    /// Standard input, for a module without WASI.
    pub(super) stdin: Vec<u8>,
    memory_left: u64,
    refused_memory: bool,
}

pub(super) fn exit(status: i32) -> wasmtime::Result<()> {
    Err(I32Exit(status).into())
}

impl Host {
    pub(super) fn store(
        engine: &Engine,
        guest: &Guest,
        limits: &Limits,
    ) -> wasmtime::Result<Store<Self>> {
        let output = Output::new(limits.output);
        let mut wasi = WasiCtxBuilder::new();
        wasi.arg("rust_out")
            .envs(guest.env)
            .stdin(MemoryInputPipe::new(guest.stdin.to_vec()));
        wasi.stdout(output.stream(0)).stderr(output.stream(1));
        wasi.preopened_dir(guest.scratch, "/", FsPerms::ReadWrite)?;
        for folder in guest.read {
            wasi.preopened_dir(folder, folder.to_string_lossy(), FsPerms::ReadOnly)?;
        }
        wasi.allow_tcp(guest.net)
            .allow_udp(guest.net)
            .allow_ip_name_lookup(guest.net);
        if guest.net {
            wasi.inherit_network();
        }
        let mut wasi = wasi.build_p1();
        wasi.ctx().table.set_max_capacity(MAX_HANDLES);

        let host = Self {
            wasi,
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

    pub(super) fn ending(&self, result: wasmtime::Result<i32>) -> Ending {
        let ending = match result {
            Ok(status) => Ending::Exited(status),
            Err(error) => match (
                error.downcast_ref::<I32Exit>(),
                error.downcast_ref::<Trap>(),
            ) {
                (Some(exit), _) => Ending::Exited(exit.0),
                (_, Some(Trap::OutOfFuel)) => Ending::Limit(Limit::Fuel),
                (_, Some(Trap::UnreachableCodeReached)) => Ending::Aborted,
                (_, Some(trap)) => Ending::Faulted(trap.to_string()),
                _ if error.is::<OutputFull>() => Ending::Limit(Limit::Output),
                _ => Ending::Refused(error.root_cause().to_string()),
            },
        };
        // A failed allocation ends like a panic. Only the limiter can tell them apart.
        if self.refused_memory && !matches!(ending, Ending::Exited(0) | Ending::Limit(_)) {
            return Ending::Limit(Limit::Memory);
        }
        ending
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
        let left = self.memory_left.checked_sub((desired - current) as u64);
        self.memory_left = left.unwrap_or(self.memory_left);
        self.refused_memory |= left.is_none();
        Ok(left.is_some())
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
        16
    }
}
