//! Starts a child that shares this process's memory until it executes a program, as `posix_spawn`
//! does. A `fork` would copy the page tables of all of dtrun for every block.
//!
//! [`spawn`] is the entry point. Two things could make such a child damage dtrun by accident. A
//! signal could run one of dtrun's handlers in it, so it starts with every signal blocked and then
//! drops every handler. And it could overflow its [`Stack`], so that has a guard below it.

use std::{
    ffi::{c_int, c_void},
    io,
    os::fd::{FromRawFd, OwnedFd},
    ptr,
};

use rustix::{
    io::retry_on_intr,
    process::{Pid, WaitOptions, waitpid},
};

use super::signals::{self, Mask};

const STACK_BYTES: usize = 64 << 10;
/// A whole number of pages, whichever page size x86-64 or aarch64 is using.
const GUARD_BYTES: usize = 64 << 10;

/// The memory on which one child at a time runs. It grows down, towards pages that fault.
pub(super) struct Stack {
    /// The start of the guard, which the stack itself follows.
    mapping: *mut c_void,
}

impl Stack {
    pub(super) fn new() -> io::Result<Self> {
        // SAFETY: the kernel chooses the address, so no memory that is in use is affected.
        let mapping = unsafe {
            libc::mmap(
                ptr::null_mut(),
                GUARD_BYTES + STACK_BYTES,
                libc::PROT_NONE,
                libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_STACK,
                -1,
                0,
            )
        };
        if mapping == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let stack = Self { mapping };
        let usable = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the range is the upper part of the new mapping, and starts on a page.
        if unsafe { libc::mprotect(stack.bottom(), STACK_BYTES, usable) } == -1 {
            return Err(io::Error::last_os_error());
        }
        Ok(stack)
    }

    /// The lowest address that may be used.
    fn bottom(&self) -> *mut c_void {
        self.mapping.wrapping_byte_add(GUARD_BYTES)
    }

    fn top(&self) -> *mut c_void {
        self.bottom().wrapping_byte_add(STACK_BYTES)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and a child uses it only while it is borrowed.
        unsafe { libc::munmap(self.mapping, GUARD_BYTES + STACK_BYTES) };
    }
}

/// A child that has not been waited for.
pub(super) struct Process {
    pub(super) pid: Pid,
    /// This becomes readable once the child has exited.
    pub(super) pidfd: OwnedFd,
}

/// What the parent and the child both use, the one after the other.
struct Shared<'a> {
    body: &'a mut dyn FnMut() -> io::Result<()>,
    result: io::Result<()>,
}

/// Runs `body` in a new process, and returns when that has executed a program or ended. An error
/// from `body` becomes this function's own.
///
/// `body` starts with every signal blocked and at its default action.
///
/// # Safety
///
/// `body` runs on this process's memory while its other threads go on, and can be killed at any
/// point. So it may only make system calls. It must not allocate, take a lock or panic.
pub(super) unsafe fn spawn(
    stack: &mut Stack,
    body: &mut dyn FnMut() -> io::Result<()>,
) -> io::Result<Process> {
    let mut shared = Shared {
        body,
        result: Ok(()),
    };
    // The child inherits this mask, so no signal is delivered to it while it still has handlers.
    let usual_mask = signals::set_mask(Mask::ALL)?;
    // SAFETY: the caller answers for `body`.
    let started = unsafe { clone(stack, &mut shared) };
    signals::set_mask(usual_mask).expect("the same call has just worked");

    let process = started?;
    if let Err(error) = shared.result {
        retry_on_intr(|| waitpid(Some(process.pid), WaitOptions::empty()))?;
        return Err(error);
    }
    Ok(process)
}

/// # Safety
///
/// `shared.body` must be as [`spawn`] requires.
unsafe fn clone(stack: &mut Stack, shared: &mut Shared) -> io::Result<Process> {
    // Without `CLONE_SIGHAND` the child has a copy of the dispositions, and changes only that.
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
    let shared = ptr::from_mut(shared).cast();
    let mut pidfd: c_int = -1;
    // SAFETY: the stack is aligned and unused. `CLONE_VFORK` suspends this thread until the child
    // has executed or exited, so both the stack and `shared` outlive the child's use of them.
    let pid = unsafe { libc::clone(child_main, stack.top(), flags, shared, &raw mut pidfd) };
    if pid == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(Process {
        pid: Pid::from_raw(pid).expect("a child has an id"),
        // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
        pidfd: unsafe { OwnedFd::from_raw_fd(pidfd) },
    })
}

/// The first function on the child's stack. What it returns is the child's exit status.
extern "C" fn child_main(shared: *mut c_void) -> c_int {
    /// What a shell gives for a program that it cannot execute.
    const NOT_EXECUTED: c_int = 127;

    // SAFETY: this is the `Shared` that `clone` passed, whose thread is suspended meanwhile.
    let shared = unsafe { &mut *shared.cast::<Shared>() };
    shared.result = signals::reset_dispositions();
    if shared.result.is_ok() {
        shared.result = (shared.body)();
    }
    NOT_EXECUTED
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};

    use super::*;

    /// Runs `body` in a child, and gives the signal that ended it, if one did.
    fn fatal_signal(stack: &mut Stack, body: &mut dyn FnMut() -> io::Result<()>) -> Option<c_int> {
        // SAFETY: the bodies in these tests only make system calls and store numbers.
        let process = unsafe { spawn(stack, body) }.unwrap();
        let waited = retry_on_intr(|| waitpid(Some(process.pid), WaitOptions::empty()));
        let (_, status) = waited.unwrap().unwrap();
        status.terminating_signal()
    }

    #[test]
    fn a_child_that_writes_below_its_stack_is_stopped() {
        let mut stack = Stack::new().unwrap();
        let bottom = stack.bottom().cast::<u8>();
        let cases = [
            (bottom, None),
            (bottom.wrapping_sub(1), Some(libc::SIGSEGV)),
            (bottom.wrapping_sub(GUARD_BYTES), Some(libc::SIGSEGV)),
        ];
        for (address, expected) in cases {
            let mut write = || {
                let no_dump = Rlimit {
                    current: Some(0),
                    maximum: Some(0),
                };
                setrlimit(Resource::Core, no_dump)?;
                // SAFETY: the address is in the test's own mapping, where nothing is stored.
                unsafe { address.write_volatile(1) };
                Ok(())
            };
            assert_eq!(fatal_signal(&mut stack, &mut write), expected);
        }
    }

    #[test]
    fn no_handler_of_the_parent_runs_in_a_child() {
        static HAS_RUN: AtomicBool = AtomicBool::new(false);
        extern "C" fn handler(_: c_int) {
            HAS_RUN.store(true, Ordering::SeqCst);
        }
        // SAFETY: the handler only stores a flag, and no other test uses this signal.
        unsafe { libc::signal(libc::SIGUSR1, handler as *const () as libc::sighandler_t) };

        let mut signal_itself = || {
            kill_process(getpid(), Signal::USR1)?;
            signals::set_mask(Mask::NONE)?;
            Ok(())
        };
        let signal = fatal_signal(&mut Stack::new().unwrap(), &mut signal_itself);
        assert_eq!(signal, Some(libc::SIGUSR1));
        assert!(!HAS_RUN.load(Ordering::SeqCst));

        // The parent still has its handler, and this thread its mask.
        // SAFETY: the signal has the handler above.
        unsafe { libc::raise(libc::SIGUSR1) };
        assert!(HAS_RUN.load(Ordering::SeqCst));
    }

    #[test]
    fn a_child_starts_with_every_signal_blocked() {
        // The kernel leaves out the signals that cannot be blocked.
        let usual = signals::set_mask(Mask::ALL).unwrap();
        let fullest = signals::set_mask(usual).unwrap();

        let mut inherited = Mask::NONE;
        let mut read_mask = || {
            inherited = signals::set_mask(Mask::ALL)?;
            Ok(())
        };
        let signal = fatal_signal(&mut Stack::new().unwrap(), &mut read_mask);
        assert_eq!(signal, None);
        assert_eq!(inherited, fullest);
        assert_ne!(usual, fullest);
    }
}
