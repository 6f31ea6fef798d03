//! Runs one module in the wasmtime that dtrun embeds, with the same settings. That compiles faster
//! than the `wasmtime` command does by default, so the peer is timed at its best.

use dtrun_sandbox::{
    Cancel, Limits,
    wasm::{Guest, Interface, Wasm},
};

use crate::Result;

pub(crate) fn succeeds(module: &str) -> Result<bool> {
    let loaded = Wasm::new()?.load(&std::fs::read(module)?, Interface::Preview1)?;
    let scratch = tempfile::tempdir()?;
    let guest = Guest {
        scratch: scratch.path(),
        read: &[],
        env: &[],
        stdin: &[],
        net: false,
    };
    let most = u64::from(u32::MAX);
    let limits = Limits {
        time: std::time::Duration::from_mins(1),
        memory: most,
        output: most,
        disk: most,
        threads: 1,
        fuel: most,
    };
    Ok(loaded.run(&guest, &limits, &Cancel::default())?.succeeded())
}
