//! The seccomp filters: [`for_launcher`], [`ChildFilter`] and [`for_forked_child`].
//!
//! Installing the long allow-list takes the kernel about a millisecond, more than a typical block
//! runs. So it goes on the launcher thread once, and each child inherits it and adds a short
//! filter of its own that takes away what its policy does not grant.

use std::io;

#[allow(
    clippy::wildcard_imports,
    reason = "hundreds of the kernel's own names"
)]
use libc::*;
use rustix::process::Pid;
use seccompiler::{BpfProgram, SeccompAction, SeccompRule};

use super::{
    abi::Abi,
    rules::{ALWAYS, Argument, Rules, compile, errno},
};
use crate::{Policy, tether::F_SETSIG};

/// This stands for the child's process id in its filter, until it has one.
const OWN_PID: c_int = 0x7fff_d7d7;

// libc does not name these on every target.
const F_SETOWN_EX: c_int = 15;
const PR_GET_AUXV: c_int = 0x4155_5856;

/// Calls that act on the program itself, or on files through Landlock's checks. Changes of mode,
/// owner, times and attributes are absent because Landlock never checks them, and `truncate` and
/// `openat2` because before ABI 3 it does not check truncation.
#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Files.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_close, SYS_close_range, SYS_lseek, SYS_fstat, SYS_newfstatat,
    SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_getdents64, SYS_getcwd,
    SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_mknodat, SYS_unlinkat, SYS_renameat2, SYS_linkat,
    SYS_symlinkat, SYS_readlinkat, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_fcntl,
    SYS_dup, SYS_dup3, SYS_pipe2, SYS_umask, SYS_copy_file_range, SYS_splice, SYS_fchmod,
    // Memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_membarrier, SYS_mlock, SYS_munlock,
    // Threads and processes.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield,
    SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_max,
    SYS_sched_get_priority_min, SYS_getpriority, SYS_getcpu, SYS_execve, SYS_exit, SYS_exit_group,
    SYS_wait4, SYS_waitid, SYS_setsid, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid,
    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups,
    SYS_getrusage, SYS_times, SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_capget,
    // Signals.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall, SYS_kill, SYS_tkill,
    SYS_tgkill,
    // Time and waiting.
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime,
    SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_eventfd2,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_ppoll, SYS_pselect6,
    // Sockets; the child's own filter narrows these.
    SYS_socket, SYS_socketpair, SYS_bind, SYS_connect, SYS_listen, SYS_accept, SYS_accept4,
    SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_shutdown,
    SYS_getsockname, SYS_getpeername, SYS_getsockopt, SYS_setsockopt,
    // These only ever take rights away.
    SYS_seccomp, SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self,
];

/// The older forms of those calls that x86-64 still has, and a few more that only it names.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ALLOWED_HERE: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename,
    SYS_renameat, SYS_link, SYS_symlink, SYS_readlink, SYS_getdents, SYS_dup2, SYS_pipe, SYS_poll,
    SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd, SYS_pause, SYS_alarm, SYS_time,
    SYS_arch_prctl, SYS_getpgrp, SYS_fork, SYS_vfork, SYS_getrlimit, SYS_sendfile, SYS_fadvise64,
];

/// `renameat`, `sendfile`, `getrlimit` and `fadvise64`, which libc does not name on every aarch64 target.
#[cfg(target_arch = "aarch64")]
const ALLOWED_HERE: &[c_long] = &[38, 71, 163, 223];

/// The filters of a launcher thread, and so of every jailed program.
pub(super) fn for_launcher() -> [BpfProgram; 2] {
    // `fs::copy` fails unless `fchmod` succeeds, but a real one would reach any readable file.
    let pretended = Rules::from([(SYS_fchmod, ALWAYS)]);
    [
        // The C library falls back to an older call, such as `clone` for `clone3`, only on ENOSYS.
        compile(allowed_calls(), SeccompAction::Allow, errno(ENOSYS)),
        compile(pretended, errno(0), SeccompAction::Allow),
    ]
}

/// Every call that the most generous policy allows.
fn allowed_calls() -> Rules {
    let mut allowed = Rules::new();
    for &call in ALLOWED.iter().chain(ALLOWED_HERE) {
        allowed.insert(call, ALWAYS);
    }

    allowed.insert(SYS_openat, harmless_open(Argument(2)));
    #[cfg(target_arch = "x86_64")]
    allowed.insert(SYS_open, harmless_open(Argument(1)));

    let escapes = CLONE_NEWNS
        | CLONE_NEWUSER
        | CLONE_NEWPID
        | CLONE_NEWNET
        | CLONE_NEWIPC
        | CLONE_NEWUTS
        | CLONE_NEWCGROUP
        | CLONE_PARENT;
    allowed.insert(SYS_clone, vec![Argument(0).masked_is(escapes, 0)]);

    let requests = [TCGETS, TIOCGWINSZ, FIONBIO, FIONREAD, FIOCLEX, FIONCLEX];
    allowed.insert(SYS_ioctl, Argument(1).is_one_of(requests));
    let options = [
        PR_SET_NAME,
        PR_GET_NAME,
        PR_SET_NO_NEW_PRIVS,
        PR_SET_SECCOMP,
        PR_GET_AUXV,
    ];
    allowed.insert(SYS_prctl, Argument(0).is_one_of(options));

    // Process 0 is the caller.
    allowed.insert(SYS_prlimit64, Argument(0).is_one_of([0]));
    allowed.insert(SYS_sched_setaffinity, Argument(0).is_one_of([0]));
    allowed
}

/// `O_TRUNC` empties even a file that is opened only for reading, so it is allowed only together
/// with writing, which Landlock checks.
fn harmless_open(flags: Argument) -> Vec<SeccompRule> {
    vec![
        flags.masked_is(O_TRUNC, 0),
        flags.masked_is(O_ACCMODE, O_WRONLY),
        flags.masked_is(O_ACCMODE, O_RDWR),
    ]
}

/// The filter that one child adds to those of its launcher.
pub(super) struct ChildFilter(BpfProgram);

impl ChildFilter {
    pub(super) fn new(abi: Abi, policy: &Policy) -> Self {
        // The process group is how a program and its children are ended.
        let mut refused = Rules::from([(SYS_setsid, ALWAYS)]);
        // These have the kernel signal, or stall, another process.
        let commands = [F_SETOWN, F_SETOWN_EX, F_SETSIG, F_SETLEASE];
        refused.insert(SYS_fcntl, Argument(1).is_one_of(commands));

        if !abi.confines_signals() {
            // Process 0 is the caller's own group.
            for call in [SYS_kill, SYS_tkill, SYS_tgkill] {
                refused.insert(call, Argument(0).is_none_of([0, OWN_PID]));
            }
        }
        if !policy.spawn {
            refused.extend(forks());
        }
        refused.extend(refused_socket_calls(abi, policy));
        Self(compile(refused, errno(EPERM), SeccompAction::Allow))
    }

    /// Puts the filter on the calling process, whose id is `own_pid`. It does not allocate.
    pub(super) fn apply(&mut self, own_pid: Pid) -> io::Result<()> {
        for instruction in &mut self.0 {
            if instruction.k == OWN_PID.cast_unsigned() {
                instruction.k = own_pid.as_raw_pid().cast_unsigned();
            }
        }
        // To wrap the crate's own error would allocate.
        seccompiler::apply_filter(&self.0).map_err(|_| io::Error::last_os_error())
    }
}

fn refused_socket_calls(abi: Abi, policy: &Policy) -> Rules {
    /// The bits of a socket's type, without the lowest, so that `SOCK_RAW` counts as `SOCK_DGRAM`.
    /// A Unix socket treats the two alike.
    const DATAGRAM_BITS: c_int = 0xe;

    let family = Argument(0);
    let mut refused = Rules::new();
    if !policy.net {
        refused.insert(SYS_socket, ALWAYS);
        refused.insert(SYS_socketpair, family.is_none_of([AF_UNIX]));
        // A datagram pair could still be pointed at any address.
        for call in [SYS_bind, SYS_connect, SYS_sendmsg, SYS_sendmmsg] {
            refused.insert(call, ALWAYS);
        }
        let address_length = Argument(5);
        refused.insert(SYS_sendto, address_length.is_none_of([0]));
    } else if abi.confines_unix_sockets() {
        refused.insert(SYS_socket, family.is_none_of([AF_INET, AF_INET6, AF_UNIX]));
    } else {
        // The network does not include the machine's own daemons, such as Docker's.
        refused.insert(SYS_socket, family.is_none_of([AF_INET, AF_INET6]));
        let is_datagram = Argument(1).masked_is(DATAGRAM_BITS, SOCK_DGRAM);
        refused.insert(SYS_socketpair, vec![is_datagram]);
    }
    refused
}

/// The calls that start a process, as opposed to a thread.
fn forks() -> Rules {
    Rules::from([
        (SYS_clone, vec![Argument(0).masked_is(CLONE_THREAD, 0)]),
        #[cfg(target_arch = "x86_64")]
        (SYS_fork, ALWAYS),
        #[cfg(target_arch = "x86_64")]
        (SYS_vfork, ALWAYS),
    ])
}

/// The filter that a server's child adds, as the kernel lays it out.
pub(super) fn for_forked_child() -> Vec<u8> {
    let mut bytes = Vec::new();
    for instruction in compile(forks(), errno(EPERM), SeccompAction::Allow) {
        bytes.extend(instruction.code.to_ne_bytes());
        bytes.extend([instruction.jt, instruction.jf]);
        bytes.extend(instruction.k.to_ne_bytes());
    }
    bytes
}
