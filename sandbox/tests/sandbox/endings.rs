//! How each way to end is named, and what is kept of a program's output.

use std::io::ErrorKind;

use dtrun_sandbox::{Ending, Error, Limit};

use crate::support::{NO_JAIL, Sandbox, Setup, WASI, jail, text};

fn native() -> [Sandbox; 3] {
    [jail(), NO_JAIL, Sandbox::Trusted]
}

#[test]
fn the_status_and_both_streams_are_kept() {
    let setup = Setup::new();
    for sandbox in [jail(), NO_JAIL, Sandbox::Trusted, Sandbox::Preview1] {
        let finished = setup.run(sandbox, "print out\ncomplain err\nexit 200");
        assert_eq!(finished.ending, Ending::Exited(200), "{sandbox:?}");
        assert_eq!(text(&finished.stdout), "out\n");
        assert_eq!(text(&finished.stderr), "err\n");
    }
}

#[test]
fn input_and_output_may_be_larger_than_a_pipe() {
    let line = "a".repeat(300_000);
    let setup = Setup::new();
    for sandbox in native().into_iter().chain(WASI) {
        let printed = setup.allows(sandbox, &format!("print {line}"));
        assert!(printed.trim_end() == line, "{sandbox:?}");
    }
}

#[test]
fn an_abort_is_named_alike_everywhere() {
    let setup = Setup::new();
    for sandbox in native().into_iter().chain(WASI) {
        assert_eq!(
            setup.run(sandbox, "abort").ending,
            Ending::Aborted,
            "{sandbox:?}"
        );
    }
}

#[test]
fn a_signal_is_a_fault_unless_it_comes_from_outside() {
    let setup = Setup::new();
    for sandbox in [jail(), NO_JAIL] {
        let raise = |signal| setup.run(sandbox, &format!("raise {signal}")).ending;
        assert!(matches!(raise(libc::SIGILL), Ending::Faulted(why) if why.contains("SIGILL")));
        assert!(matches!(raise(libc::SIGKILL), Ending::Refused(_)));
        assert!(matches!(raise(libc::SIGSYS), Ending::Refused(_)));
        assert_eq!(raise(libc::SIGXFSZ), Ending::Limit(Limit::Disk));
    }
}

#[test]
fn a_failed_allocation_counts_only_in_a_failure_and_outside_rustcs_json() {
    let message = "memory allocation of 1 bytes failed";
    let cases = [
        (
            format!("complain {message}\nexit 1"),
            Ending::Limit(Limit::Memory),
        ),
        (format!("complain {message}"), Ending::Exited(0)),
        (
            format!("complain {{\"$message_type\":\"{message}\"}}\nexit 1"),
            Ending::Exited(1),
        ),
    ];
    let setup = Setup::new();
    for (script, ending) in cases {
        assert_eq!(setup.run(jail(), &script).ending, ending, "{script}");
    }
}

#[test]
fn a_program_that_cannot_start_is_an_error_and_the_next_one_runs() {
    let mut missing = Setup::new();
    missing.program.path = missing.scratch.join("missing");
    let mut homeless = Setup::new();
    homeless.program.cwd = homeless.scratch.join("missing");
    let mut unspeakable = Setup::new();
    unspeakable.program.args(["a\0b"]);
    let cases = [
        (missing, ErrorKind::NotFound),
        (homeless, ErrorKind::NotFound),
        (unspeakable, ErrorKind::InvalidInput),
    ];
    for sandbox in native() {
        for (setup, kind) in &cases {
            match setup.try_run(sandbox, "") {
                Err(Error::Start { source, .. }) => assert_eq!(source.kind(), *kind),
                other => panic!("{sandbox:?}: {other:?}"),
            }
        }
        Setup::new().allows(sandbox, "");
    }
}
