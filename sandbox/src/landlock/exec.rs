//! The steps by which a new process enters the jail and becomes a program.
//!
//! The process must not allocate, so [`Exec::new`] makes everything that it needs beforehand.
//! [`Exec::start`] then starts it, from a launcher thread.

use std::{
    collections::BTreeMap,
    ffi::{CString, OsStr, OsString, c_char, c_int},
    fs::File,
    io::{self, Seek, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{ffi::OsStrExt, process::ExitStatusExt},
    },
    process::ExitStatus,
    ptr,
};

use rustix::{
    fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create},
    io::retry_on_intr,
    pipe::{PipeFlags, pipe_with},
    process::{Signal, WaitOptions, kill_process_group, setsid, waitpid},
};

use super::{
    signals::{self, Mask},
    syscalls::ChildFilter,
    vfork::{self, Process, Stack},
};
use crate::{
    Limits, Program,
    output::Stream,
    tether::{Tether, limit_self},
};

/// A running program, leader of its own process group.
pub(super) struct Child {
    pub(super) process: Process,
    stdout: OwnedFd,
    stderr: OwnedFd,
    _tether: Tether,
}

impl Child {
    /// The end of a pipe from which its output is read.
    pub(super) fn pipe(&self, stream: Stream) -> &OwnedFd {
        match stream {
            Stream::Stdout => &self.stdout,
            Stream::Stderr => &self.stderr,
        }
    }

    /// Ends all that is left of the program, and gives its leader's status.
    pub(super) fn end(self) -> io::Result<ExitStatus> {
        let leader = self.process.pid;
        // Before the leader is reaped, its number cannot have gone to another group.
        let _ = kill_process_group(leader, Signal::KILL);
        let waited = retry_on_intr(|| waitpid(Some(leader), WaitOptions::empty()))?;
        let (_, status) = waited.expect("the wait blocks");
        Ok(ExitStatus::from_raw(status.as_raw()))
    }
}

/// What the kernel is to hold a program to.
pub(super) struct Confinement {
    pub(super) ruleset: OwnedFd,
    pub(super) filter: ChildFilter,
    pub(super) limits: Limits,
}

/// A program that is ready to start.
pub(super) struct Exec {
    /// The program's path, and then its arguments.
    arguments: Vec<CString>,
    /// Each variable, as `NAME=value`.
    variables: Vec<CString>,
    cwd: CString,
    stdin: OwnedFd,
    stdout: Pipe,
    stderr: Pipe,
    confinement: Confinement,
    tether: Tether,
}

struct Pipe {
    reader: OwnedFd,
    writer: OwnedFd,
}

impl Pipe {
    fn new() -> io::Result<Self> {
        let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
        Ok(Self { reader, writer })
    }
}

impl Exec {
    /// Without `stdin`, the program reads its own [`Program::stdin`].
    pub(super) fn new(
        program: &Program,
        stdin: Option<OwnedFd>,
        confinement: Confinement,
    ) -> io::Result<Self> {
        let mut arguments = vec![c_string(program.path.as_os_str())?];
        for argument in &program.args {
            arguments.push(c_string(argument)?);
        }
        let stdin = match stdin {
            Some(stdin) => stdin,
            None => sealed_file(&program.stdin)?,
        };
        Ok(Self {
            arguments,
            variables: variables(&program.env)?,
            cwd: c_string(program.cwd.as_os_str())?,
            stdin,
            stdout: Pipe::new()?,
            stderr: Pipe::new()?,
            confinement,
            tether: Tether::new()?,
        })
    }

    /// Starts the program, which also inherits the calling thread's filters and capabilities.
    pub(super) fn start(mut self, stack: &mut Stack) -> io::Result<Child> {
        let argv = pointers(&self.arguments);
        let envp = pointers(&self.variables);
        let mut become_program = || {
            self.enter_jail()?;
            // SAFETY: both arrays point to strings that `self` owns, and end in null.
            check(unsafe { libc::execve(argv[0], argv.as_ptr(), envp.as_ptr()) })
        };
        // SAFETY: the closure only makes system calls, and `argv` is never empty.
        let process = unsafe { vfork::spawn(stack, &mut become_program) }?;
        Ok(Child {
            process,
            stdout: self.stdout.reader,
            stderr: self.stderr.reader,
            _tether: self.tether,
        })
    }

    /// This runs in the child, so it and all that it calls only make system calls.
    fn enter_jail(&mut self) -> io::Result<()> {
        let own_pid = setsid()?;
        self.tether.tie_to_group(own_pid)?;
        limit_self(&self.confinement.limits)?;
        self.set_descriptors()?;
        // SAFETY: the string ends in NUL.
        check(unsafe { libc::chdir(self.cwd.as_ptr()) })?;

        let ruleset = self.confinement.ruleset.as_raw_fd();
        // SAFETY: the descriptor is open, and the call touches no memory.
        check(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) })?;
        // The filter refuses `setsid` and the tether's `fcntl`, so it must come after those.
        self.confinement.filter.apply(own_pid)?;

        // The mask survives `execve`, and a program expects an empty one.
        signals::set_mask(Mask::NONE)?;
        Ok(())
    }

    /// Leaves the program its three standard streams, and no other descriptor.
    fn set_descriptors(&self) -> io::Result<()> {
        const FIRST_OTHER: c_int = 3;

        let streams = [
            (&self.stdin, libc::STDIN_FILENO),
            (&self.stdout.writer, libc::STDOUT_FILENO),
            (&self.stderr.writer, libc::STDERR_FILENO),
        ];
        for (stream, number) in streams {
            // SAFETY: the descriptor is open, and the child has a table of descriptors of its own.
            check(unsafe { libc::dup2(stream.as_raw_fd(), number) })?;
        }
        // dtrun may have inherited descriptors that are not closed on exec.
        // SAFETY: with this flag the call closes nothing yet, and it touches no memory.
        check(unsafe {
            libc::syscall(
                libc::SYS_close_range,
                FIRST_OTHER,
                u32::MAX,
                libc::CLOSE_RANGE_CLOEXEC,
            )
        })
    }
}

/// Turns the C library's way to report an error into Rust's.
fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}

/// The environment as `execve` takes it. Of two entries with one name, the later counts.
fn variables(env: &[(OsString, OsString)]) -> io::Result<Vec<CString>> {
    let mut by_name = BTreeMap::new();
    for (name, value) in env {
        by_name.insert(name, value);
    }
    let mut variables = Vec::with_capacity(by_name.len());
    for (name, value) in by_name {
        let variable = [name.as_bytes(), b"=", value.as_bytes()].concat();
        variables.push(CString::new(variable)?);
    }
    Ok(variables)
}

/// An array of pointers to `strings` that ends in null.
fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    let mut pointers = Vec::with_capacity(strings.len() + 1);
    for string in strings {
        pointers.push(string.as_ptr());
    }
    pointers.push(ptr::null());
    pointers
}

/// A file in memory that cannot be changed. It holds any amount of input, with no thread to feed it.
fn sealed_file(bytes: &[u8]) -> io::Result<OwnedFd> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let mut file = File::from(memfd_create("stdin", flags)?);
    file.write_all(bytes)?;
    file.rewind()?;
    fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK,
    )?;
    Ok(file.into())
}
