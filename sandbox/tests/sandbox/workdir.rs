//! A run's temporary folders.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, thread};

use dtrun_sandbox::{Ending, Limit, WorkDir};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::support::{Setup, jail};

/// Runs a test on a thread that file modes apply to, so that it shows the same for root as for
/// any other user.
fn without_privileges(test: impl FnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut sets = capabilities(None).unwrap();
            sets.effective = CapabilitySet::empty();
            set_capabilities(None, sets).unwrap();
            test();
        });
    });
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn a_folder_lasts_while_its_run_does() {
    let run = WorkDir::create().unwrap();
    let first = run.folder().unwrap();
    let second = run.folder().unwrap();
    assert_ne!(first.path(), second.path());

    // Another run sweeps up only after those that have ended.
    drop(WorkDir::create().unwrap());
    assert!(first.path().is_dir());
    drop(run);
    assert!(!first.path().exists());
}

#[test]
fn a_folder_is_removed_even_if_a_program_has_closed_part_of_it() {
    let run = WorkDir::create().unwrap();
    let folder = run.folder().unwrap();
    let path = folder.path().to_owned();
    fs::create_dir_all(path.join("closed/inner")).unwrap();
    set_mode(&path.join("closed"), 0o000);
    without_privileges(|| {
        assert!(fs::remove_dir_all(&path).is_err());
        drop(folder);
    });
    assert!(!path.exists());
}

#[test]
fn a_folder_that_cannot_be_measured_counts_as_full() {
    let mut setup = Setup::new();
    // The probe may lie where only root's privileges reach.
    setup.program.path = "/bin/true".into();
    setup.policy.allow_programs();
    let closed = setup.scratch.join("closed");
    fs::create_dir(&closed).unwrap();
    let jail = jail();
    without_privileges(|| {
        setup.allows(jail, "");
        set_mode(&closed, 0o000);
        let ending = setup.run(jail, "").ending;
        set_mode(&closed, 0o700);
        assert_eq!(ending, Ending::Limit(Limit::Disk));
    });
}
