// The part of a fork server that runs inside the jail. `_serve` is the entry point.
//
// This file is pasted into the middle of a module of a generated program. So it has no inner
// attribute or inner doc comment, it uses nothing but the C library, and it must be valid in every
// edition and free of warnings under any lints but `unsafe_code`.
//
// A server's standard input is a socket that keeps messages apart. The first message is a seccomp
// filter, and each later one is a request. The server answers each with its child's wait status.

unsafe extern "C" {
    fn recv(fd: i32, bytes: *mut u8, length: usize, flags: i32) -> isize;
    fn send(fd: i32, bytes: *const i32, length: usize, flags: i32) -> isize;
    fn fork() -> i32;
    fn waitpid(pid: i32, status: *mut i32, flags: i32) -> i32;
    fn close(fd: i32) -> i32;
    fn open(path: *const u8, flags: i32, ...) -> i32;
    fn prctl(option: i32, ...) -> i32;
    safe fn abort() -> !;
}

/// In an ordinary process this gives `false` at once. In a server it never returns, but it gives
/// `true` in each child, with that run's request in `request`. No thread may have been started yet.
fn _serve(request: &mut [u8]) -> bool {
    const STDIN: i32 = 0;
    const READ_ONLY: i32 = 0;
    const NULL_DEVICE: &[u8] = b"/dev/null\0";
    const PR_SET_SECCOMP: i32 = 22;
    const SECCOMP_MODE_FILTER: usize = 2;
    const INSTRUCTION_BYTES: usize = 8;
    const MOST_INSTRUCTIONS: usize = 128;
    const STATUS_BYTES: usize = 4;
    // This is the wait status of a process that `SIGKILL` ended, which says nothing about a program.
    const KILLED: i32 = 9;

    /// The kernel's `sock_fprog`. Its length is a `u16` followed by padding, which a small `usize`
    /// matches on the little-endian machines that have a jail.
    #[repr(C)]
    struct Filter {
        length: usize,
        instructions: *const u64,
    }

    let mut instructions = [0u64; MOST_INSTRUCTIONS];
    let buffer = instructions.as_mut_ptr();
    let capacity = MOST_INSTRUCTIONS * INSTRUCTION_BYTES;
    // SAFETY: the buffer holds `capacity` bytes, and any bytes make valid integers.
    let received = unsafe { recv(STDIN, buffer.cast(), capacity, 0) };
    if received < 0 {
        // Standard input is not a socket, so this process is not a server.
        return false;
    }
    let filter = Filter {
        length: received.unsigned_abs() / INSTRUCTION_BYTES,
        instructions: buffer,
    };

    // SAFETY: the pointer and the length are those of one slice.
    while unsafe { recv(STDIN, request.as_mut_ptr(), request.len(), 0) } > 0 {
        // SAFETY: the process has one thread, so the child inherits no lock that another holds.
        let child = unsafe { fork() };
        if child == 0 {
            // The child gives up the socket and the right to fork before any of a block's code runs.
            // SAFETY: nothing has read standard input yet, and `open` fills the lowest free
            // descriptor, which is the one just closed. The path ends in NUL. The filter and its
            // instructions outlive the call that copies them.
            let is_confined = unsafe {
                close(STDIN) == 0
                    && open(NULL_DEVICE.as_ptr(), READ_ONLY) == STDIN
                    && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &raw const filter) == 0
            };
            if !is_confined {
                abort();
            }
            return true;
        }

        // If the fork or the wait fails, the run is reported as killed.
        let mut status = KILLED;
        if child > 0 {
            // SAFETY: `status` is an integer that may be written.
            let _ = unsafe { waitpid(child, &raw mut status, 0) };
        }
        // SAFETY: `status` has `STATUS_BYTES` bytes to read.
        let _ = unsafe { send(STDIN, &raw const status, STATUS_BYTES, 0) };
    }
    // dtrun has closed the socket. To return would run a block in a process that may still fork.
    abort()
}

// This is the signature that callers rely on. It also counts as a use, in a crate that has no other.
const _: fn(&mut [u8]) -> bool = _serve;
