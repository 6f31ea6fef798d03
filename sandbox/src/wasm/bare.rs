//! The host's functions for a module without WASI; see [`super::Interface::Bare`].
//! [`link`] is the entry point.

use wasmtime::{Caller, Extern, InstancePre, Linker, Memory, Module, Result, format_err};

use super::host::{self, Host};
use crate::output::Stream;

/// Resolves the module's imports.
pub(super) fn link(module: &Module) -> Result<InstancePre<Host>> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap("dtrun", "exit", host::exit)?;
    linker.func_wrap("dtrun", "read", read)?;
    linker.func_wrap("dtrun", "write", write)?;
    // `env` holds what the linker left undefined. Other modules are a real host's, such as
    // wasm-bindgen's, and many programs that import them never call them.
    if let Some(import) = module.imports().find(|import| import.module() == "env") {
        return Err(format_err!("undefined symbol: {}", import.name()));
    }
    linker.define_unknown_imports_as_traps(module)?;
    linker.instantiate_pre(module)
}

/// Moves standard input into the guest's buffer, and gives the number of bytes moved.
fn read(mut caller: Caller<Host>, pointer: u32, length: u32) -> Result<u32> {
    let (memory, host) = exported_memory(&mut caller)?.data_and_store_mut(&mut caller);
    let buffer = slice(memory, pointer, length)?;
    let length = buffer.len().min(host.stdin.len());
    buffer[..length].copy_from_slice(host.stdin.drain(..length).as_slice());
    Ok(u32::try_from(length)?)
}

/// Writes to standard error if `descriptor` is 2, and otherwise to standard output.
fn write(mut caller: Caller<Host>, descriptor: u32, pointer: u32, length: u32) -> Result<()> {
    let (memory, host) = exported_memory(&mut caller)?.data_and_store_mut(&mut caller);
    let bytes = slice(memory, pointer, length)?;
    let stream = match descriptor {
        2 => Stream::Stderr,
        _ => Stream::Stdout,
    };
    Ok(host.output.writer(stream).push(bytes)?)
}

fn exported_memory(caller: &mut Caller<Host>) -> Result<Memory> {
    match caller.get_export("memory") {
        Some(Extern::Memory(memory)) => Ok(memory),
        _ => Err(format_err!("no memory")),
    }
}

/// The part of its memory that a guest has named, which may lie outside it.
fn slice(memory: &mut [u8], pointer: u32, length: u32) -> Result<&mut [u8]> {
    if let Some(rest) = memory.get_mut(pointer as usize..)
        && let Some(bytes) = rest.get_mut(..length as usize)
    {
        return Ok(bytes);
    }
    Err(format_err!("a pointer is out of bounds"))
}
