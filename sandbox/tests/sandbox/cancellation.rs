//! Calling a run off.

use std::{
    thread,
    time::{Duration, Instant},
};

use dtrun_sandbox::{Cancel, Error};

use crate::support::{NO_JAIL, Sandbox, Setup, WASI, eventually, jail};

/// Cancels a program once it has started, and requires that the run ends long before the program would.
#[track_caller]
pub(crate) fn can_be_cancelled(sandbox: Sandbox) {
    let setup = Setup::new();
    thread::scope(|scope| {
        let run = scope.spawn(|| setup.try_run(sandbox, "write started\nsleep 50000"));
        eventually("the program starts", || {
            setup.scratch.join("started").exists()
        });
        let cancelled = Instant::now();
        setup.cancel.cancel();
        let result = run.join().unwrap();
        assert!(
            matches!(result, Err(Error::Cancelled)),
            "{sandbox:?}: {result:?}"
        );
        assert!(cancelled.elapsed() < Duration::from_secs(25), "{sandbox:?}");
    });
}

#[test]
fn a_native_run_can_be_cancelled() {
    for sandbox in [jail(), NO_JAIL, Sandbox::Trusted] {
        can_be_cancelled(sandbox);
    }
}

#[test]
fn a_wasm_run_can_be_cancelled() {
    for sandbox in WASI {
        // The first use compiles the probe, which could outlast the wait for its start.
        Setup::new().allows(sandbox, "");
        can_be_cancelled(sandbox);
    }
}

#[test]
fn a_switch_follows_its_ancestors_but_not_its_children() {
    let root = Cancel::default();
    let child = root.child();
    let grandchild = root.child().child();

    child.cancel();
    assert!(child.is_cancelled());
    assert!(!root.is_cancelled());
    assert!(!grandchild.is_cancelled());

    root.clone().cancel();
    assert!(grandchild.is_cancelled());
}
