//! The seccomp filters.
//!
//! Installing the long allow-list takes the kernel about a millisecond, more than a typical block
//! runs. So it goes on the launcher thread once, and each child inherits it and adds a short
//! filter of its own that takes away what its policy does not grant.

use std::collections::BTreeMap;

#[allow(
    clippy::wildcard_imports,
    reason = "hundreds of the kernel's own names"
)]
use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::Policy;

/// Stands for the child's process id in its filter, until it has one.
pub(super) const OWN_PID: u32 = 0x7fff_d7d7;

pub(super) const F_SETSIG: c_int = 10;
const F_SETOWN_EX: c_int = 15;
const PR_GET_AUXV: c_int = 0x4155_5856;

/// From this ABI, Landlock keeps signals inside the jail.
pub(super) const SCOPED_SIGNALS: u8 = 6;
/// From this ABI, Landlock decides which named Unix sockets can be reached.
const SCOPED_UNIX_SOCKETS: u8 = 9;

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

/// A call matches if any one of its rules does, or if it has no rules.
type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

fn compare(argument: u8, operator: SeccompCmpOp, value: impl TryInto<u32>) -> SeccompCondition {
    let value = value
        .try_into()
        .ok()
        .expect("a flag or number of the kernel's");
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, value.into())
        .expect("a valid argument")
}

fn masked(argument: u8, mask: c_int, value: c_int) -> SeccompRule {
    all([compare(
        argument,
        SeccompCmpOp::MaskedEq(mask.cast_unsigned().into()),
        value,
    )])
}

fn all(conditions: impl IntoIterator<Item = SeccompCondition>) -> SeccompRule {
    SeccompRule::new(conditions.into_iter().collect()).expect("at least one condition")
}

fn one_of<T: TryInto<u32>>(argument: u8, values: impl IntoIterator<Item = T>) -> Vec<SeccompRule> {
    values
        .into_iter()
        .map(|value| all([compare(argument, SeccompCmpOp::Eq, value)]))
        .collect()
}

fn none_of<T: TryInto<u32>>(argument: u8, values: impl IntoIterator<Item = T>) -> Vec<SeccompRule> {
    vec![all(values
        .into_iter()
        .map(|value| compare(argument, SeccompCmpOp::Ne, value)))]
}

fn compile(rules: Rules, matched: SeccompAction, otherwise: SeccompAction) -> BpfProgram {
    let arch = std::env::consts::ARCH
        .try_into()
        .expect("the jail is built for these architectures only");
    SeccompFilter::new(rules, otherwise, matched, arch)
        .and_then(BpfProgram::try_from)
        .expect("a valid filter")
}

fn errno(code: c_int) -> SeccompAction {
    SeccompAction::Errno(code.cast_unsigned())
}

/// The filters of a launcher thread, and so of every jailed program.
pub(super) fn for_launcher() -> [BpfProgram; 2] {
    let mut allowed: Rules = ALLOWED
        .iter()
        .chain(ALLOWED_HERE)
        .map(|&call| (call, Vec::new()))
        .collect();

    // `O_TRUNC` empties even a file that is opened only for reading.
    let open = |flags| {
        vec![
            masked(flags, O_TRUNC, 0),
            masked(flags, O_ACCMODE, O_WRONLY),
            masked(flags, O_ACCMODE, O_RDWR),
        ]
    };
    allowed.insert(SYS_openat, open(2));
    #[cfg(target_arch = "x86_64")]
    allowed.insert(SYS_open, open(1));

    let escapes = CLONE_NEWNS
        | CLONE_NEWUSER
        | CLONE_NEWPID
        | CLONE_NEWNET
        | CLONE_NEWIPC
        | CLONE_NEWUTS
        | CLONE_NEWCGROUP
        | CLONE_PARENT;
    allowed.insert(SYS_clone, vec![masked(0, escapes, 0)]);
    allowed.insert(
        SYS_ioctl,
        one_of(
            1,
            [TCGETS, TIOCGWINSZ, FIONBIO, FIONREAD, FIOCLEX, FIONCLEX],
        ),
    );
    allowed.insert(
        SYS_prctl,
        one_of(
            0,
            [
                PR_SET_NAME,
                PR_GET_NAME,
                PR_SET_NO_NEW_PRIVS,
                PR_SET_SECCOMP,
                PR_GET_AUXV,
            ],
        ),
    );
    // Process 0 is the caller.
    allowed.insert(SYS_prlimit64, one_of(0, [0]));
    allowed.insert(SYS_sched_setaffinity, one_of(0, [0]));

    // `fs::copy` fails unless `fchmod` succeeds, but a real one would reach any readable file.
    let pretended = Rules::from([(SYS_fchmod, Vec::new())]);
    [
        // The C library falls back to an older call, such as `clone` for `clone3`, only on ENOSYS.
        compile(allowed, SeccompAction::Allow, errno(ENOSYS)),
        compile(pretended, errno(0), SeccompAction::Allow),
    ]
}

/// The filter that one child adds. It holds [`OWN_PID`] where the child's id belongs.
pub(super) fn for_child(abi: u8, policy: &Policy) -> BpfProgram {
    // The process group is how a program and its children are ended.
    let mut refused = Rules::from([(SYS_setsid, Vec::new())]);
    // These have the kernel signal, or stall, another process.
    refused.insert(
        SYS_fcntl,
        one_of(1, [F_SETOWN, F_SETOWN_EX, F_SETSIG, F_SETLEASE]),
    );

    if abi < SCOPED_SIGNALS {
        for call in [SYS_kill, SYS_tkill, SYS_tgkill] {
            refused.insert(call, none_of(0, [0, OWN_PID]));
        }
    }
    if !policy.spawn {
        refused.extend(forks());
    }
    if !policy.net {
        // A datagram pair could still be pointed at any address.
        refused.extend(
            [SYS_socket, SYS_bind, SYS_connect, SYS_sendmsg, SYS_sendmmsg]
                .map(|call| (call, Vec::new())),
        );
        refused.insert(SYS_sendto, none_of(5, [0]));
        refused.insert(SYS_socketpair, none_of(0, [AF_UNIX]));
    } else if abi < SCOPED_UNIX_SOCKETS {
        // The network does not include the machine's own daemons, such as Docker's.
        refused.insert(SYS_socket, none_of(0, [AF_INET, AF_INET6]));
        refused.insert(SYS_socketpair, vec![masked(1, 0xe, SOCK_DGRAM)]);
    } else {
        refused.insert(SYS_socket, none_of(0, [AF_INET, AF_INET6, AF_UNIX]));
    }
    compile(refused, errno(EPERM), SeccompAction::Allow)
}

fn forks() -> Rules {
    Rules::from([
        (SYS_clone, vec![masked(0, CLONE_THREAD, 0)]),
        #[cfg(target_arch = "x86_64")]
        (SYS_fork, Vec::new()),
        #[cfg(target_arch = "x86_64")]
        (SYS_vfork, Vec::new()),
    ])
}

/// The filter that a server's child adds, as the kernel lays it out.
pub(super) fn for_forked_child() -> Vec<u8> {
    let filter = compile(forks(), errno(EPERM), SeccompAction::Allow);
    filter
        .iter()
        .flat_map(|step| {
            [
                &step.code.to_ne_bytes()[..],
                &[step.jt, step.jf],
                &step.k.to_ne_bytes(),
            ]
            .concat()
        })
        .collect()
}
