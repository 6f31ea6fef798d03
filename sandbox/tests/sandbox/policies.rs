//! What each part of a policy grants, at every ABI. Each control is the same run with the grant.

use std::{
    fs,
    io::ErrorKind,
    net::TcpListener,
    os::{
        fd::AsRawFd,
        unix::{fs::symlink, net::UnixListener},
    },
    process::{Command, Stdio},
};

use dtrun_sandbox::{Error, Program};
use rustix::io::{FdFlags, fcntl_setfd};

use crate::{
    kernel::{self, OLDEST_ABI},
    support::{
        NO_JAIL, PROBE, SECRET, Sandbox, Setup, eventually, every_jail, is_running, jail, on, text,
    },
};

#[test]
fn reading_needs_a_grant_and_gives_nothing_more() {
    for jail in every_jail() {
        let mut setup = Setup::new();
        let read = on("read", &setup.canary);
        setup.refuses(jail, &read);
        setup.refuses(jail, &on("list", &setup.outside));

        setup.policy.read.push(setup.outside.clone());
        assert_eq!(setup.allows(jail, &read), SECRET);
        setup.allows(jail, &on("list", &setup.outside));
        setup.refuses(jail, &on("write", &setup.canary));
        setup.refuses(jail, &on("remove", &setup.canary));
        assert_eq!(fs::read_to_string(&setup.canary).unwrap(), SECRET);
    }
}

#[test]
fn a_grant_for_one_file_does_not_cover_the_next() {
    for jail in every_jail() {
        let mut setup = Setup::new();
        let neighbour = setup.outside.join("neighbour");
        fs::write(&neighbour, "").unwrap();
        setup.policy.read.push(neighbour.clone());
        // A path that does not exist is no error, and grants nothing.
        setup.policy.read.push(setup.outside.join("missing"));
        setup.allows(jail, &on("read", &neighbour));
        setup.refuses(jail, &on("read", &setup.canary));
    }
}

#[test]
fn listing_a_folder_does_not_open_its_files() {
    for jail in every_jail() {
        let mut setup = Setup::new();
        setup.policy.list.push(setup.outside.clone());
        setup.allows(jail, &on("list", &setup.outside));
        setup.refuses(jail, &on("read", &setup.canary));
        setup.allows(NO_JAIL, &on("read", &setup.canary));
    }
}

#[test]
fn a_link_in_the_scratch_folder_leads_nowhere_new() {
    for jail in every_jail() {
        let setup = Setup::new();
        symlink(&setup.canary, setup.scratch.join("link")).unwrap();
        setup.refuses(jail, "read link");
        assert_eq!(setup.allows(NO_JAIL, "read link"), SECRET);
    }
}

#[test]
fn writing_needs_a_grant() {
    for jail in every_jail() {
        let mut setup = Setup::new();
        setup.allows(jail, "write own\nread own\nremove own\nwrite /dev/null");
        let new = setup.outside.join("new");
        let scripts = [
            on("write", &new),
            on("write", &setup.canary),
            on("remove", &setup.canary),
        ];
        for script in &scripts {
            setup.refuses(jail, script);
        }
        assert!(!new.exists());
        assert_eq!(fs::read_to_string(&setup.canary).unwrap(), SECRET);

        setup.policy.write.push(setup.outside.clone());
        for script in &scripts {
            setup.allows(jail, script);
        }
    }
}

#[test]
fn executing_needs_more_than_reading() {
    for jail in every_jail() {
        let mut setup = Setup::new();
        setup.allows(jail, "");
        setup.policy.execute.retain(|path| *path != *PROBE);
        setup.policy.read.push(PROBE.clone());
        match setup.try_run(jail, "") {
            Err(Error::Start { source, .. }) => {
                assert_eq!(source.kind(), ErrorKind::PermissionDenied);
            }
            other => panic!("{jail:?}: {other:?}"),
        }
    }
}

#[test]
fn starting_a_process_needs_a_grant() {
    for jail in every_jail() {
        let mut setup = Setup::new();
        let spawn = on("spawn", &PROBE);
        setup.refuses(jail, &spawn);

        setup.policy.spawn = true;
        setup.allows(jail, &spawn);
        setup.refuses(jail, "spawn /bin/true");

        setup.policy.allow_spawn();
        setup.allows(jail, "spawn /bin/true");
    }
}

#[test]
fn no_process_of_a_program_outlives_its_run() {
    for sandbox in [jail(), NO_JAIL] {
        let mut setup = Setup::new();
        setup.policy.allow_spawn();
        let child = setup.allows(sandbox, "leave-child");
        eventually("the program's own child ends", || !is_running(&child));
    }
}

#[test]
fn the_network_needs_a_grant() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("connect {}", listener.local_addr().unwrap());
    for jail in every_jail() {
        let mut setup = Setup::new();
        setup.refuses(jail, &connect);
        setup.policy.allow_net();
        setup.allows(jail, &connect);
    }
}

#[test]
fn unix_sockets_work_only_in_the_scratch_folder_and_from_abi_9() {
    for abi in OLDEST_ABI..=kernel::expected_abi() {
        let jail = Sandbox::Process(kernel::jail_at(abi));
        let mut setup = Setup::new();
        setup.policy.allow_net();
        let socket = setup.outside.join("socket");
        let _listener = UnixListener::bind(&socket).unwrap();
        setup.refuses(jail, &on("connect-unix", &socket));
        setup.allows(NO_JAIL, &on("connect-unix", &socket));

        if abi >= 9 {
            setup.allows(jail, "listen-unix own");
        } else {
            setup.refuses(jail, "listen-unix own");
        }
    }
}

#[test]
fn a_program_can_signal_only_itself() {
    let mut bystander = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let signal = format!("may-signal {}", bystander.id());
    let setup = Setup::new();
    for jail in every_jail() {
        setup.refuses(jail, &signal);
        setup.allows(jail, "raise 0");
    }
    setup.allows(NO_JAIL, &signal);
    drop(bystander.stdin.take());
    bystander.wait().unwrap();
}

#[test]
fn a_program_inherits_no_descriptor() {
    let mut setup = Setup::new();
    let canary = fs::File::open(&setup.canary).unwrap();
    fcntl_setfd(&canary, FdFlags::empty()).unwrap();
    setup.policy.allow_programs();
    setup.program = Program::new("/bin/readlink", &setup.scratch);
    setup
        .program
        .args([format!("/proc/self/fd/{}", canary.as_raw_fd())]);

    assert_eq!(text(&setup.run(jail(), "").stdout), "");
    assert_eq!(
        setup.allows(NO_JAIL, "").trim(),
        setup.canary.to_str().unwrap()
    );
}

#[test]
fn a_program_has_only_the_variables_that_it_was_given() {
    let mut setup = Setup::new();
    setup.policy.allow_programs();
    setup.program = Program::new("/usr/bin/env", &setup.scratch);
    setup
        .program
        .envs([("A", "earlier"), ("B", "b"), ("A", "later")]);
    for sandbox in [jail(), NO_JAIL, Sandbox::Trusted] {
        assert_eq!(setup.allows(sandbox, ""), "A=later\nB=b\n");
    }
}
