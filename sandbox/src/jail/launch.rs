//! Starts a jailed process.
//!
//! Seccomp filters and capabilities belong to a thread, so each caller has a launcher thread that
//! gave them up once. It starts children as `posix_spawn` does, sharing its memory until they
//! execute, because a `fork` would copy the page tables of all of dtrun for every block.

use std::{
    cell::OnceCell,
    collections::BTreeMap,
    ffi::{CString, OsStr, c_char, c_int, c_void},
    fs::File,
    io::{self, Seek, Write},
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    ptr,
    sync::{LazyLock, mpsc},
    thread,
};

use rustix::{
    fs::{MemfdFlags, SealFlags},
    pipe::{PipeFlags, pipe_with},
    process::{Pid, WaitOptions},
    thread::{CapabilitySet, CapabilitySets},
};
use seccompiler::BpfProgram;

use super::{
    syscalls,
    tether::{Tether, limit_self},
};
use crate::{Error, Limits, Program};

/// A running program, leader of its own process group.
pub(super) struct Child {
    pub(super) pid: Pid,
    /// Readable once it has exited.
    pub(super) pidfd: OwnedFd,
    /// Standard output and standard error.
    pub(super) output: [OwnedFd; 2],
    pub(super) _tether: Tether,
}

/// All that the child needs, made beforehand because it must not allocate.
struct Request {
    argv: Vec<CString>,
    envp: Vec<CString>,
    cwd: CString,
    stdio: [OwnedFd; 3],
    output: [OwnedFd; 2],
    ruleset: OwnedFd,
    filter: BpfProgram,
    limits: Limits,
    tether: Tether,
}

struct Launcher {
    requests: mpsc::Sender<Request>,
    replies: mpsc::Receiver<io::Result<Child>>,
}

thread_local! {
    static LAUNCHER: OnceCell<Result<Launcher, String>> = const { OnceCell::new() };
}

/// Without `stdin`, the program reads its own [`Program::stdin`].
pub(super) fn spawn(
    program: &Program,
    stdin: Option<OwnedFd>,
    ruleset: OwnedFd,
    filter: BpfProgram,
    limits: &Limits,
) -> Result<Child, Error> {
    let request =
        Request::new(program, stdin, ruleset, filter, *limits).map_err(|e| program.failed(e))?;
    LAUNCHER.with(|launcher| {
        let launcher = launcher
            .get_or_init(Launcher::start)
            .as_ref()
            .map_err(|why| Error::Unavailable(why.clone()))?;
        let reply = launcher
            .requests
            .send(request)
            .ok()
            .and_then(|()| launcher.replies.recv().ok());
        reply
            .unwrap_or_else(|| Err(io::Error::other("the launcher thread is gone")))
            .map_err(|e| program.failed(e))
    })
}

impl Launcher {
    fn start() -> Result<Self, String> {
        let (requests, inbox) = mpsc::channel::<Request>();
        let (outbox, replies) = mpsc::channel();
        let (ready, confined) = mpsc::channel();
        let serve = move || {
            let result = confine_this_thread()
                .map_err(|error| format!("seccomp cannot be used here: {error}"));
            let failed = result.is_err();
            if ready.send(result).is_err() || failed {
                return;
            }
            let mut stack = vec![0u128; 4096];
            for request in inbox {
                let _ = outbox.send(request.launch(&mut stack));
            }
        };
        thread::Builder::new()
            .name("dtrun-launcher".into())
            .spawn(serve)
            .map_err(|e| e.to_string())?;
        confined.recv().map_err(|e| e.to_string())??;
        Ok(Self { requests, replies })
    }
}

fn confine_this_thread() -> Result<(), Box<dyn std::error::Error>> {
    static FILTERS: LazyLock<[BpfProgram; 2]> = LazyLock::new(syscalls::for_launcher);

    // A handler of ours must never run in a child that shares our memory.
    mask_signals(libc::sigfillset)?;
    // Root keeps only its way past file modes, for checkouts that another user owns. Landlock
    // still decides what it reaches.
    let kept = rustix::thread::capabilities(None)?.effective & CapabilitySet::DAC_OVERRIDE;
    let sets = CapabilitySets {
        effective: kept,
        permitted: kept,
        inheritable: CapabilitySet::empty(),
    };
    rustix::thread::set_capabilities(None, sets)?;
    for filter in &*FILTERS {
        seccompiler::apply_filter(filter)?;
    }
    Ok(())
}

fn mask_signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> io::Result<()> {
    let mut set = std::mem::MaybeUninit::zeroed();
    // SAFETY: `fill` initialises the set before it is read.
    check(unsafe {
        fill(set.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, set.as_ptr(), ptr::null_mut())
    })
}

fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() == -1 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

fn c_string(parts: &[&OsStr]) -> io::Result<CString> {
    Ok(CString::new(
        parts
            .iter()
            .flat_map(|part| part.as_bytes())
            .copied()
            .collect::<Vec<_>>(),
    )?)
}

/// A sealed file in memory: any amount of input, with no thread to feed it.
fn input(bytes: &[u8]) -> io::Result<OwnedFd> {
    let mut file = File::from(rustix::fs::memfd_create(
        "stdin",
        MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING,
    )?);
    file.write_all(bytes)?;
    file.rewind()?;
    rustix::fs::fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK,
    )?;
    Ok(file.into())
}

/// What the child sees of its parent until it executes.
struct Shared<'a> {
    request: &'a mut Request,
    argv: Vec<*const c_char>,
    envp: Vec<*const c_char>,
    error: Option<io::Error>,
}

impl Request {
    fn new(
        program: &Program,
        stdin: Option<OwnedFd>,
        ruleset: OwnedFd,
        filter: BpfProgram,
        limits: Limits,
    ) -> io::Result<Self> {
        let words =
            std::iter::once(program.path.as_os_str()).chain(program.args.iter().map(AsRef::as_ref));
        let env: BTreeMap<_, _> = program
            .env
            .iter()
            .map(|(name, value)| (name, value))
            .collect();
        let (stdout, to_stdout) = pipe_with(PipeFlags::CLOEXEC)?;
        let (stderr, to_stderr) = pipe_with(PipeFlags::CLOEXEC)?;
        Ok(Self {
            argv: words
                .map(|word| c_string(&[word]))
                .collect::<io::Result<_>>()?,
            envp: env
                .into_iter()
                .map(|(name, value)| c_string(&[name, "=".as_ref(), value]))
                .collect::<io::Result<_>>()?,
            cwd: c_string(&[program.cwd.as_os_str()])?,
            stdio: [
                stdin.map_or_else(|| input(&program.stdin), Ok)?,
                to_stdout,
                to_stderr,
            ],
            output: [stdout, stderr],
            ruleset,
            filter,
            limits,
            tether: Tether::new()?,
        })
    }

    fn launch(mut self, stack: &mut [u128]) -> io::Result<Child> {
        extern "C" fn child(shared: *mut c_void) -> c_int {
            // SAFETY: this is the `Shared` below, whose thread is suspended while we use it.
            let shared = unsafe { &mut *shared.cast::<Shared>() };
            shared.error = shared.become_program().err();
            127
        }

        let pointers = |strings: &[CString]| {
            strings
                .iter()
                .map(|s| s.as_ptr())
                .chain([ptr::null()])
                .collect()
        };
        let mut shared = Shared {
            argv: pointers(&self.argv),
            envp: pointers(&self.envp),
            request: &mut self,
            error: None,
        };
        let mut pidfd: c_int = -1;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
        // SAFETY: the stack is aligned and unused, and `CLONE_VFORK` suspends this thread until
        // the child has executed or exited, so both it and `shared` outlive the child's use.
        let pid = unsafe {
            libc::clone(
                child,
                stack.as_mut_ptr_range().end.cast(),
                flags,
                (&raw mut shared).cast(),
                &raw mut pidfd,
            )
        };
        check(pid)?;
        // SAFETY: the kernel just made this descriptor for us.
        let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd) };
        let pid = Pid::from_raw(pid).expect("a child has an id");
        if let Some(error) = shared.error {
            rustix::process::waitpid(Some(pid), WaitOptions::empty())?;
            return Err(error);
        }
        Ok(Child {
            pid,
            pidfd,
            output: self.output,
            _tether: self.tether,
        })
    }
}

impl Shared<'_> {
    /// Runs in the child, so it only makes system calls. It returns only if one fails.
    fn become_program(&mut self) -> io::Result<()> {
        let request = &mut *self.request;
        let pid = rustix::process::setsid()?.as_raw_nonzero().get();
        request.tether.tie(-pid)?;
        limit_self(&request.limits)?;
        for instruction in request
            .filter
            .iter_mut()
            .filter(|i| i.k == syscalls::OWN_PID)
        {
            instruction.k = pid.cast_unsigned();
        }
        // SAFETY: the descriptors are open, and the strings end in NUL.
        unsafe {
            for (number, stream) in (0..).zip(&request.stdio) {
                check(libc::dup2(stream.as_raw_fd(), number))?;
            }
            // dtrun may have inherited descriptors that are not closed on exec.
            check(libc::syscall(
                libc::SYS_close_range,
                3,
                u32::MAX,
                libc::CLOSE_RANGE_CLOEXEC,
            ))?;
            check(libc::chdir(request.cwd.as_ptr()))?;
            check(libc::syscall(
                libc::SYS_landlock_restrict_self,
                request.ruleset.as_raw_fd(),
                0,
            ))?;
            for signal in [
                libc::SIGPIPE,
                libc::SIGXFSZ,
                libc::SIGINT,
                libc::SIGTERM,
                libc::SIGHUP,
            ] {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        seccompiler::apply_filter(&request.filter).map_err(|_| io::Error::last_os_error())?;
        mask_signals(libc::sigemptyset)?;
        // SAFETY: both arrays point to strings that the request owns, and end in null.
        check(unsafe { libc::execve(self.argv[0], self.argv.as_ptr(), self.envp.as_ptr()) })
    }
}
