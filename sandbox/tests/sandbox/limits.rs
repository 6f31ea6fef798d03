//! Every limit, in each sandbox that enforces it, with a flood a few times its size. Each control
//! is the same flood under roomy limits.

use std::time::Duration;

use dtrun_sandbox::{Ending, Limit, Limits};

use crate::support::{MIB, NO_JAIL, ROOMY, Sandbox, Setup, WASI, jail};

/// The limits under which each test's flood is too much.
fn tight(limit: Limit) -> Limits {
    let mut limits = ROOMY;
    match limit {
        Limit::Time => limits.time = Duration::from_millis(100),
        Limit::Memory => limits.memory = 32 * MIB,
        Limit::Output => limits.output = MIB / 16,
        Limit::Disk => limits.disk = MIB,
        Limit::Threads => limits.threads = 8,
        Limit::Fuel => limits.fuel = 10_000_000,
        Limit::ModuleSize => unreachable!("that limit is fixed"),
    }
    limits
}

/// A limit that is measured stops a program only after a while, so the probe waits after its flood.
#[track_caller]
pub(crate) fn stops(limit: Limit, flood: &str, sandboxes: &[Sandbox]) {
    for &sandbox in sandboxes {
        let mut setup = Setup::new();
        setup.limits = tight(limit);
        let finished = setup.run(sandbox, &format!("{flood}\nsleep 20000"));
        assert_eq!(finished.ending, Ending::Limit(limit), "{sandbox:?}");

        Setup::new().allows(sandbox, &format!("{flood}\nsleep 100"));
    }
}

fn everywhere() -> [Sandbox; 4] {
    [jail(), NO_JAIL, Sandbox::Preview1, Sandbox::Component]
}

#[test]
fn time() {
    stops(Limit::Time, "sleep 300", &everywhere());
}

#[test]
fn time_stops_a_guest_that_never_calls_the_host() {
    for sandbox in WASI {
        let mut setup = Setup::new();
        setup.limits.time = Duration::from_millis(10);
        let finished = setup.run(sandbox, "spin 100000000");
        assert_eq!(finished.ending, Ending::Limit(Limit::Time));

        Setup::new().allows(sandbox, "spin 100000000");
    }
}

#[test]
fn fuel() {
    stops(Limit::Fuel, "spin 4000000", &WASI);
}

#[test]
fn memory() {
    stops(
        Limit::Memory,
        &format!("allocate {}", 96 * MIB),
        &everywhere(),
    );
}

#[test]
fn shared_memory() {
    stops(Limit::Memory, &format!("share {}", 96 * MIB), &[jail()]);
}

#[test]
fn threads() {
    stops(Limit::Threads, "threads 24", &[jail()]);
}

#[test]
fn output() {
    stops(Limit::Output, &format!("output {}", MIB / 4), &everywhere());
}

#[test]
fn output_may_be_as_long_as_the_limit() {
    let mut setup = Setup::new();
    setup.limits.output = 100_000;
    for sandbox in everywhere() {
        assert_eq!(setup.allows(sandbox, "output 100000").len(), 100_000);
    }
}

#[test]
fn disk_in_one_file() {
    stops(
        Limit::Disk,
        &format!("large-file {}", 3 * MIB),
        &everywhere(),
    );
}

#[test]
fn disk_in_empty_files() {
    stops(Limit::Disk, "empty-files 750", &everywhere());
}

#[test]
fn disk_in_files_that_have_no_name() {
    let flood = vec![format!("unlinked-file {}", MIB / 2); 6].join("\n");
    stops(Limit::Disk, &flood, &[jail()]);
}

#[test]
fn a_full_disk_is_noticed_after_a_program_has_exited() {
    for sandbox in everywhere() {
        let mut setup = Setup::new();
        setup.limits.disk = 4 * 4096;
        let finished = setup.run(sandbox, "empty-files 12");
        assert_eq!(finished.ending, Ending::Limit(Limit::Disk), "{sandbox:?}");
    }
}
