//! Runs WebAssembly in wasmtime: compile once with [`Wasm::load`], then [`Loaded::run`] gives
//! each run a fresh instance.

mod bare;
mod host;
mod output;
mod supervise;

use std::sync::OnceLock;

use wasmtime::{Config, Engine, InstancePre, Linker, Module, OptLevel, Store, component};
use wasmtime_wasi::p2::bindings::CommandPre;

pub use self::host::Guest;
use self::{host::Host, supervise::Stop};
use crate::{Cancel, Ending, Error, Finished, Limits, log::RunLog};

/// The largest module that is compiled, since nothing else bounds Cranelift's time and memory.
pub const MAX_MODULE_BYTES: usize = 64 << 20;

/// The guest's calls use the host's stack. This is what a native main thread gets.
const STACK_BYTES: usize = 8 << 20;

/// What a module expects of its host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Interface {
    /// A core module that uses WASI preview 1.
    Preview1,
    /// A component that exports `wasi:cli/run`.
    Component,
    /// A core module with no system. It exports `main`, and may import from `dtrun` the functions
    /// `read(pointer, length) -> length`, `write(stream, pointer, length)` and `exit(status)`.
    Bare,
}

/// Why a module cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// It is larger than [`MAX_MODULE_BYTES`].
    #[error("the module is too large")]
    TooLarge,
    /// It is not valid, or imports something that does not exist.
    #[error("{0}")]
    Invalid(String),
}

/// A wasmtime engine, with the host's functions for each interface.
pub struct Wasm {
    engine: Engine,
    // A linker takes a while to fill, so each is made when a module first needs it.
    preview1: OnceLock<Linker<Host>>,
    components: OnceLock<component::Linker<Host>>,
}

fn failed(error: &wasmtime::Error) -> Error {
    Error::Wasmtime(format!("{error:#}"))
}

/// Only settings that wasmtime supports for untrusted code belong here. Its single-pass register
/// allocator would be faster, but its security advisories do not cover that.
fn config() -> Config {
    let mut config = Config::new();
    // Examples run for microseconds, so optimising them would cost more than it saves.
    config
        .consume_fuel(true)
        .cranelift_opt_level(OptLevel::None)
        .generate_address_map(false)
        .wasm_backtrace_max_frames(None)
        .max_wasm_stack(STACK_BYTES)
        .async_stack_size(STACK_BYTES + (1 << 20));
    #[cfg(not(windows))]
    config.native_unwind_info(false);
    config
}

impl Wasm {
    /// Sets the engine up.
    pub fn new() -> Result<Self, Error> {
        let engine = Engine::new(&config()).map_err(|error| failed(&error))?;
        Ok(Self {
            engine,
            preview1: OnceLock::new(),
            components: OnceLock::new(),
        })
    }

    /// Compiles a module, on the current rayon pool.
    pub fn load(&self, bytes: &[u8], interface: Interface) -> Result<Loaded, LoadError> {
        if bytes.len() > MAX_MODULE_BYTES {
            return Err(LoadError::TooLarge);
        }
        let linked = self
            .link(bytes, interface)
            .map_err(|error| LoadError::Invalid(format!("{error:#}")))?;
        Ok(Loaded {
            engine: self.engine.clone(),
            linked,
        })
    }

    fn link(&self, bytes: &[u8], interface: Interface) -> wasmtime::Result<Linked> {
        let engine = &self.engine;
        match interface {
            Interface::Preview1 => {
                let module = Module::from_binary(engine, bytes)?;
                let linker = self.preview1.get_or_init(|| preview1_linker(engine));
                Ok(Linked::Preview1(linker.instantiate_pre(&module)?))
            }
            Interface::Component => {
                let component = component::Component::from_binary(engine, bytes)?;
                let linker = self.components.get_or_init(|| component_linker(engine));
                let command = CommandPre::new(linker.instantiate_pre(&component)?)?;
                Ok(Linked::Component(command))
            }
            Interface::Bare => {
                let module = Module::from_binary(engine, bytes)?;
                Ok(Linked::Bare(bare::link(&module)?))
            }
        }
    }
}

/// Filling a new linker can fail only if a name is defined twice.
const DISTINCT_NAMES: &str = "the names of WASI are distinct";

fn preview1_linker(engine: &Engine) -> Linker<Host> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p1::add_to_linker_async(&mut linker, |host: &mut Host| &mut host.wasi)
        .expect(DISTINCT_NAMES);
    // WASI's own `proc_exit` turns a status from 126 up into an error of the host's.
    linker
        .allow_shadowing(true)
        .func_wrap("wasi_snapshot_preview1", "proc_exit", host::exit)
        .expect(DISTINCT_NAMES);
    linker
}

fn component_linker(engine: &Engine) -> component::Linker<Host> {
    let mut linker = component::Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker).expect(DISTINCT_NAMES);
    linker
}

/// A module whose imports have been resolved, with a variant for each [`Interface`].
enum Linked {
    Preview1(InstancePre<Host>),
    Component(CommandPre<Host>),
    Bare(InstancePre<Host>),
}

/// A compiled module.
pub struct Loaded {
    engine: Engine,
    linked: Linked,
}

impl Loaded {
    /// Runs it to its end in a fresh instance.
    pub fn run(&self, guest: &Guest, limits: &Limits, cancel: &Cancel) -> Result<Finished, Error> {
        let log = RunLog::start();
        let result = self.run_instance(guest, limits, cancel);
        log.guest_ended(host::PROGRAM_NAME, guest.scratch, &result);
        result
    }

    fn run_instance(
        &self,
        guest: &Guest,
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        let mut store = Host::store(&self.engine, guest, limits).map_err(|error| failed(&error))?;
        let stop = supervise::drive(self.call_main(&mut store), guest.scratch, limits, cancel)?;
        let host = store.data();
        let ending = match stop {
            Stop::Returned(result) => host.ending(result),
            Stop::AtLimit(limit) => Ending::Limit(limit),
            Stop::Cancelled => return Err(Error::Cancelled),
        };
        let mut finished = host.output.take().finish(ending);
        finished.name_hidden_limits(Some(guest.scratch), limits);
        Ok(finished)
    }

    /// Makes the instance, calls its entry point, and gives the exit status.
    async fn call_main(&self, store: &mut Store<Host>) -> wasmtime::Result<i32> {
        match &self.linked {
            Linked::Preview1(module) => {
                let instance = module.instantiate_async(&mut *store).await?;
                let start = instance.get_typed_func::<(), ()>(&mut *store, "_start")?;
                start.call_async(store, ()).await?;
                Ok(0)
            }
            Linked::Component(component) => {
                let command = component.instantiate_async(&mut *store).await?;
                // A component has no status, and says only whether it succeeded.
                match command.wasi_cli_run().call_run(store).await? {
                    Ok(()) => Ok(0),
                    Err(()) => Ok(1),
                }
            }
            Linked::Bare(module) => {
                let instance = module.instantiate_async(&mut *store).await?;
                let main = instance.get_typed_func::<(i32, i32), i32>(&mut *store, "main")?;
                // The arguments are C's `argc` and `argv`.
                main.call_async(store, (0, 0)).await
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use wasmtime::{OptLevel, RegallocAlgorithm};

    #[test]
    fn the_compiler_has_the_register_allocator_that_advisories_cover() {
        let engine = super::Wasm::new().expect("an engine").engine;
        assert!(matches!(
            engine.get_cranelift_regalloc_algorithm(),
            Some(RegallocAlgorithm::Backtracking)
        ));
        // Only Cranelift has this setting.
        assert_eq!(engine.get_cranelift_opt_level(), Some(OptLevel::None));
    }
}
