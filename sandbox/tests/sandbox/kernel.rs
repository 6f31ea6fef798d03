//! What the tests expect of the kernel. No test asks the kernel what to check.
//!
//! `DTRUN_TEST_LANDLOCK_ABI` names the least Landlock ABI that the kernel must offer, and the jail is
//! tried at each ABI up to that. CI sets it. Without it, the tests expect the oldest that dtrun
//! supports. A test that needs more than the oldest is marked `#[ignore]`, and CI includes those.

use std::env::{self, VarError};

use dtrun_sandbox::{Error, Jail};

const VARIABLE: &str = "DTRUN_TEST_LANDLOCK_ABI";
pub(crate) const OLDEST_ABI: u8 = 2;
/// The first ABI that allows a server.
pub(crate) const SERVER_ABI: u8 = 6;

pub(crate) fn expected_abi() -> u8 {
    match env::var(VARIABLE) {
        Err(VarError::NotPresent) => OLDEST_ABI,
        stated => stated.unwrap().parse().expect("the ABI is a number"),
    }
}

/// The jail at exactly this ABI. It fails the test if the kernel offers less.
#[track_caller]
pub(crate) fn jail_at(abi: u8) -> Jail {
    let jail = Jail::detect(Some(abi)).unwrap();
    assert_eq!(
        jail.landlock_abi(),
        Some(abi),
        "the jail here has an older Landlock ABI than the tests were told to expect; see {VARIABLE}"
    );
    jail
}

pub(crate) fn expected_jails() -> Vec<Jail> {
    let jails: Vec<_> = (OLDEST_ABI..=expected_abi()).map(jail_at).collect();
    assert!(!jails.is_empty(), "{VARIABLE} is below {OLDEST_ABI}");
    jails
}

#[test]
fn the_kernel_offers_the_abi_that_was_stated() {
    let expected = expected_abi();
    let offered = Jail::detect(None).unwrap().landlock_abi().unwrap();
    assert!(
        offered >= expected,
        "{VARIABLE} is {expected}, but the jail here has only Landlock ABI {offered}"
    );
}

#[test]
fn an_abi_that_is_too_old_gives_no_jail() {
    let jail = Jail::detect(Some(OLDEST_ABI - 1));
    assert!(matches!(jail, Err(Error::Unavailable(_))), "{jail:?}");
}

#[test]
fn a_jail_says_what_it_is() {
    let jail = jail_at(OLDEST_ABI);
    assert!(jail.confines());
    assert_eq!(jail.to_string(), "Landlock ABI 2 and seccomp");
    assert!(!Jail::Off.confines());
    assert_eq!(Jail::Off.landlock_abi(), None);
}
