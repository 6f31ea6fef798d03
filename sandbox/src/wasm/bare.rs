//! The host's functions for a module without WASI; see [`super::Interface::Bare`].

use wasmtime::{Caller, Extern, InstancePre, Linker, Module, Result, format_err};

use super::host::{self, Host};

fn memory<'a>(
    caller: &'a mut Caller<Host>,
    pointer: u32,
    length: u32,
) -> Result<(&'a mut [u8], &'a mut Host)> {
    let memory = caller
        .get_export("memory")
        .and_then(Extern::into_memory)
        .ok_or_else(|| format_err!("no memory"))?;
    let (bytes, host) = memory.data_and_store_mut(caller);
    let range = bytes
        .get_mut(pointer as usize..)
        .and_then(|rest| rest.get_mut(..length as usize));
    Ok((
        range.ok_or_else(|| format_err!("a pointer is out of bounds"))?,
        host,
    ))
}

pub(super) fn link(module: &Module) -> Result<InstancePre<Host>> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap("dtrun", "exit", host::exit)?;
    linker.func_wrap(
        "dtrun",
        "read",
        |mut caller: Caller<Host>, pointer: u32, length: u32| {
            let (buffer, host) = memory(&mut caller, pointer, length)?;
            let length = buffer.len().min(host.stdin.len());
            buffer[..length].copy_from_slice(host.stdin.drain(..length).as_slice());
            Ok(u32::try_from(length)?)
        },
    )?;
    linker.func_wrap(
        "dtrun",
        "write",
        |mut caller: Caller<Host>, stream: u32, pointer: u32, length: u32| {
            let (bytes, host) = memory(&mut caller, pointer, length)?;
            Ok(host.output.stream(usize::from(stream == 2)).push(bytes)?)
        },
    )?;
    // `env` holds what the linker left undefined. Other modules are a real host's, such as
    // wasm-bindgen's, and many programs that import them never call them.
    if let Some(import) = module.imports().find(|import| import.module() == "env") {
        return Err(format_err!("undefined symbol: {}", import.name()));
    }
    linker.define_unknown_imports_as_traps(module)?;
    linker.instantiate_pre(module)
}
