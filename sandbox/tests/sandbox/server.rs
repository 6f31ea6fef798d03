//! The fork server: its source, when it is allowed, and what its children can do.

use std::{fs, net::TcpListener, process::Command, time::Duration};

use dtrun_sandbox::{Ending, Jail, Limit, SERVER_SOURCE, Server};

use crate::{
    cancellation::can_be_cancelled,
    kernel::{self, OLDEST_ABI, SERVER_ABI},
    limits::stops,
    support::{MIB, NO_JAIL, PROBE, Sandbox, Setup, eventually, is_running, on, text, tool},
};

/// Every lint that rustc knows, but for the one that any `unsafe` sets off.
fn all_lints() -> Vec<String> {
    let mut lints = Vec::new();
    for line in tool(Command::new("rustc").arg("-Whelp")).lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if let [name, "allow" | "warn", ..] = words[..]
            && name != "unsafe-code"
            && name != "warnings"
        {
            lints.push(format!("-D{name}"));
        }
    }
    assert!(lints.len() > 100, "{lints:?}");
    lints
}

#[test]
fn the_source_is_clean_in_every_edition_under_every_lint() {
    let folder = tempfile::tempdir().unwrap();
    let source = format!(
        "//! A program.\n\
         mod harness {{ {SERVER_SOURCE} pub(crate) fn start() -> bool {{ _serve(&mut [0; 4]) }} }}\n\
         fn main() {{ let _ = harness::start(); }}"
    );
    fs::write(folder.path().join("main.rs"), source).unwrap();
    let lints = all_lints();
    for edition in ["2015", "2018", "2021", "2024"] {
        let mut rustc = Command::new("rustc");
        rustc.args(["main.rs", "--emit=metadata", "--edition", edition]);
        // The list includes the lints that only a nightly compiler has.
        rustc.args(&lints).arg("-Aunknown-lints");
        tool(rustc.current_dir(folder.path()));
    }
}

#[test]
fn a_server_needs_abi_6_and_a_policy_without_spawn() {
    let mut setup = Setup::new();
    let starts = |jail, setup: &Setup| {
        let server = Server::start(jail, &setup.program, &setup.policy, &setup.limits).unwrap();
        assert_eq!(server.is_some(), jail.can_serve(&setup.policy));
        server.is_some()
    };
    assert!(!starts(Jail::Off, &setup));
    for abi in OLDEST_ABI..=kernel::expected_abi() {
        assert_eq!(
            starts(kernel::jail_at(abi), &setup),
            abi >= SERVER_ABI,
            "ABI {abi}"
        );
    }
    setup.policy.allow_spawn();
    for jail in kernel::expected_jails() {
        assert!(!starts(jail, &setup));
    }
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn each_run_has_its_own_request_output_and_ending() {
    let setup = Setup::new();
    let mut server = setup.server();
    let cases = [
        (
            "print a long first request",
            Ending::Exited(0),
            "a long first request\n",
        ),
        ("print b\nexit 3", Ending::Exited(3), "b\n"),
        ("abort", Ending::Aborted, ""),
        // The socket is no longer the child's standard input.
        ("count-input", Ending::Exited(0), "0\n"),
    ];
    for (script, ending, printed) in cases {
        let finished = setup.serve(&mut server, script).unwrap();
        assert_eq!(finished.ending, ending);
        assert_eq!(text(&finished.stdout), printed);
        assert!(server.is_alive());
    }
}

/// Asks a child of the server for the id of its parent.
fn pid_of(server: &mut Server, setup: &Setup) -> String {
    let finished = setup.serve(server, "parent").unwrap();
    text(&finished.stdout).trim().to_owned()
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn the_runs_are_forks_of_one_process_which_ends_when_it_is_dropped() {
    let setup = Setup::new();
    let mut server = setup.server();
    let pid = pid_of(&mut server, &setup);
    assert_ne!(pid, std::process::id().to_string());
    assert_eq!(pid, pid_of(&mut server, &setup));
    assert!(is_running(&pid));
    drop(server);
    assert!(!is_running(&pid));
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn a_child_is_confined_and_cannot_fork() {
    let setup = Setup::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let scripts = [
        on("spawn", &PROBE),
        on("read", &setup.canary),
        format!("connect {}", listener.local_addr().unwrap()),
        format!("may-signal {}", std::process::id()),
    ];
    for script in scripts {
        setup.refuses(Sandbox::Served, &script);
        setup.allows(NO_JAIL, &script);
    }
    setup.allows(Sandbox::Served, "write own\nthreads 2");
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn every_limit_holds_for_a_child() {
    let served = [Sandbox::Served];
    stops(Limit::Time, "sleep 300", &served);
    stops(Limit::Memory, &format!("allocate {}", 96 * MIB), &served);
    stops(Limit::Memory, &format!("share {}", 96 * MIB), &served);
    stops(Limit::Threads, "threads 24", &served);
    stops(Limit::Output, &format!("output {}", MIB / 4), &served);
    stops(Limit::Disk, "empty-files 750", &served);
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn a_run_that_is_stopped_ends_the_server() {
    let mut setup = Setup::new();
    let mut server = setup.server();
    let pid = pid_of(&mut server, &setup);
    setup.limits.time = Duration::from_millis(100);
    let finished = setup.serve(&mut server, "sleep 20000").unwrap();
    assert_eq!(finished.ending, Ending::Limit(Limit::Time));
    assert!(!server.is_alive());
    eventually("the server ends", || !is_running(&pid));
    assert!(setup.serve(&mut server, "print a").is_err());
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn a_run_whose_server_dies_has_no_ending_of_its_own() {
    let setup = Setup::new();
    let mut server = setup.server();
    let script = format!("kill-server {}", pid_of(&mut server, &setup));
    let finished = setup.serve(&mut server, &script).unwrap();
    assert!(
        matches!(finished.ending, Ending::Refused(_)),
        "{finished:?}"
    );
    assert!(!server.is_alive());
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn a_served_run_can_be_cancelled() {
    can_be_cancelled(Sandbox::Served);
}
