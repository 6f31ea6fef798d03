//! Signal masks and dispositions, for the launcher thread and its children. Nothing here allocates.
//!
//! The C library hides the signals that it uses itself: its `sigprocmask` does not block them, and
//! its `sigaction` refuses them (see `nptl(7)`). They can have handlers like any other, so whatever
//! must cover every signal calls the kernel directly.

use std::{ffi::c_int, io, mem::MaybeUninit, ptr};

/// The kernel's `_NSIG` on x86-64 and aarch64. Signals are numbered from 1.
const LAST_SIGNAL: c_int = 64;

/// A set of blocked signals, as the kernel lays it out: one bit for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Mask(u64);

impl Mask {
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(u64::MAX);
}

/// The kernel's `struct sigaction` on x86-64 and aarch64, which is not the C library's.
#[repr(C)]
struct Action {
    handler: libc::sighandler_t,
    flags: libc::c_ulong,
    restorer: usize,
    mask: Mask,
}

/// Sets the calling thread's mask, and gives the one that it had.
pub(super) fn set_mask(mask: Mask) -> io::Result<Mask> {
    let mut previous = Mask::NONE;
    // SAFETY: both pointers are to sets of the size that is passed.
    let result = unsafe {
        libc::syscall(
            libc::SYS_rt_sigprocmask,
            libc::SIG_SETMASK,
            &raw const mask,
            &raw mut previous,
            size_of::<Mask>(),
        )
    };
    if result == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(previous)
}

/// Blocks, in the calling thread, every signal but the C library's own. The C library waits for
/// each thread to answer those, so they must not stay blocked for long.
pub(super) fn block_ordinary_signals() -> io::Result<()> {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `sigfillset` initialises the set before `sigprocmask` reads it.
    let result = unsafe {
        libc::sigfillset(set.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, set.as_ptr(), ptr::null_mut())
    };
    if result == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Gives every signal of the calling process its default action.
///
/// `execve` would not be enough. It leaves an ignored signal ignored, and it removes the handlers
/// only after the mask has had to be lifted.
pub(super) fn reset_dispositions() -> io::Result<()> {
    let default = Action {
        handler: libc::SIG_DFL,
        flags: 0,
        restorer: 0,
        mask: Mask::NONE,
    };
    for signal in 1..=LAST_SIGNAL {
        // These two always have their default action, and it is an error to set it.
        if signal == libc::SIGKILL || signal == libc::SIGSTOP {
            continue;
        }
        // SAFETY: the action has the kernel's layout and names no code, and the old one is not
        // asked for.
        let result = unsafe {
            libc::syscall(
                libc::SYS_rt_sigaction,
                signal,
                &raw const default,
                ptr::null_mut::<Action>(),
                size_of::<Mask>(),
            )
        };
        if result == -1 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}
