//! Tests of the sandbox through its public interface, with the real jail and wasmtime.
//!
//! Most of them run `probe.rs`, which does what its input says. A guard is tried only on a canary,
//! listener or process of the test's own, with a control that shows the same action working
//! without the guard. `kernel.rs` says what the tests expect of the kernel.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]
#![allow(
    unsafe_code,
    reason = "the probe and the tests of signals call the C library"
)]

mod cancellation;
mod endings;
mod kernel;
mod limits;
mod log;
mod policies;
mod probe;
mod server;
mod signals;
mod support;
mod wasm;
mod workdir;

// The probe is built on its own. It is a module here so that it is formatted and linted.
const _: fn() = probe::main;
