//! The jail: Landlock decides which files a program reaches, and seccomp which calls it makes.
//!
//! It needs no root, no user namespace and no helper program. [`run`] is the entry point.

#![allow(unsafe_code)]

mod files;
mod launch;
mod server;
mod syscalls;
mod tether;
mod usage;
mod watch;

pub(crate) use server::Server;
pub(crate) use tether::spawn_tethered;

use crate::{Cancel, Error, Finished, Limits, Policy, Program};

/// The first ABI with `Refer`, without which rustc cannot move files inside its own folder.
const OLDEST_ABI: u8 = 2;
/// The newest ABI that these rules were written for.
const NEWEST_ABI: u8 = 9;

pub(crate) fn detect(abi_cap: Option<u8>) -> Result<u8, Error> {
    const ASK_VERSION: libc::c_ulong = 1;
    // SAFETY: with this flag the kernel reads no memory and only returns a number.
    let offered = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            ASK_VERSION,
        )
    };
    let Ok(offered) = u8::try_from(offered) else {
        return Err(Error::Unavailable(format!(
            "this kernel does not offer Landlock ({}); it needs Linux 5.19 or later, with \
             `landlock` in the `lsm=` boot option",
            std::io::Error::last_os_error()
        )));
    };
    let abi = offered.min(NEWEST_ABI).min(abi_cap.unwrap_or(u8::MAX));
    if abi < OLDEST_ABI {
        return Err(Error::Unavailable(format!(
            "Landlock ABI {abi} is too old; the jail needs ABI {OLDEST_ABI} (Linux 5.19) or later"
        )));
    }
    Ok(abi)
}

pub(crate) fn run(
    abi: u8,
    program: &Program,
    policy: &Policy,
    limits: &Limits,
    cancel: &Cancel,
) -> Result<Finished, Error> {
    let ruleset = files::ruleset(abi, policy)?;
    let memory = if policy.is_emulator {
        limits.memory.saturating_mul(4).saturating_add(1 << 30)
    } else {
        limits.memory
    };
    let child = launch::spawn(
        program,
        None,
        ruleset,
        syscalls::for_child(abi, policy),
        &Limits { memory, ..*limits },
    )?;
    watch::until_end(child, policy, limits, cancel)
        .map_err(|e| program.failed(e))?
        .ok_or(Error::Cancelled)
}
