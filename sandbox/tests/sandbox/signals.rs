//! A jailed program starts with every signal at its default, whatever dtrun's own state is.

use dtrun_sandbox::Program;

use crate::support::{Sandbox, Setup, every_jail};

/// The set of signals that a line of `/proc/PID/status` shows, with signal 1 as the lowest bit.
fn signals(status: &str, name: &str) -> u64 {
    let line = status.lines().find_map(|line| line.strip_prefix(name));
    u64::from_str_radix(line.unwrap().trim(), 16).unwrap()
}

#[test]
fn no_signal_is_ignored_or_blocked() {
    let mut ignored = 0;
    for signal in [libc::SIGUSR2, libc::SIGRTMAX()] {
        // SAFETY: this installs no handler, and no other test uses these signals.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
        ignored |= 1 << (signal - 1);
    }

    // The probe would not do, because Rust's runtime ignores a signal itself.
    let mut setup = Setup::new();
    setup.program = Program::new("/bin/cat", &setup.scratch);
    setup.program.args(["/proc/self/status"]);
    setup.policy.allow_programs();
    setup.policy.read.push("/proc".into());

    for jail in every_jail() {
        let status = setup.allows(jail, "");
        assert_eq!(signals(&status, "SigIgn:"), 0, "{jail:?}");
        // The thread that started it has nearly every signal blocked.
        assert_eq!(signals(&status, "SigBlk:"), 0, "{jail:?}");
    }
    let status = setup.allows(Sandbox::Trusted, "");
    assert_eq!(signals(&status, "SigIgn:") & ignored, ignored);
}
