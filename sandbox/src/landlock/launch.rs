//! Starts a jailed process. [`spawn`] is the entry point.
//!
//! Seccomp filters and capabilities belong to a thread, and its children inherit them. So each
//! caller has a launcher thread, which gives up its rights once and then starts all of that
//! caller's programs.

use std::{
    cell::LazyCell,
    io,
    os::fd::OwnedFd,
    sync::{
        LazyLock,
        mpsc::{self, Receiver, Sender},
    },
    thread,
};

use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::BpfProgram;

use super::{
    abi::Abi,
    exec::{Child, Confinement, Exec},
    files, signals,
    syscalls::{self, ChildFilter},
    vfork::Stack,
};
use crate::{Error, Limits, Policy, Program};

thread_local! {
    /// This thread's launcher, or why it cannot have one.
    static LAUNCHER: LazyCell<Result<Launcher, String>> = const { LazyCell::new(Launcher::start) };
}

/// Starts a program in the jail. Without `stdin`, it reads its own [`Program::stdin`].
pub(super) fn spawn(
    abi: Abi,
    program: &Program,
    stdin: Option<OwnedFd>,
    policy: &Policy,
    limits: &Limits,
) -> Result<Child, Error> {
    let confinement = Confinement {
        ruleset: files::ruleset(abi, policy)?,
        filter: ChildFilter::new(abi, policy),
        limits: *limits,
    };
    let exec = Exec::new(program, stdin, confinement).map_err(|error| program.failed(error))?;
    LAUNCHER.with(|launcher| match &**launcher {
        Ok(launcher) => launcher.launch(exec).map_err(|error| program.failed(error)),
        Err(why) => Err(Error::Unavailable(why.clone())),
    })
}

/// A caller's connection to its launcher thread, which ends when this is dropped.
struct Launcher {
    requests: Sender<Exec>,
    replies: Receiver<io::Result<Child>>,
}

impl Launcher {
    /// Starts the thread, and waits until it has given up its rights.
    fn start() -> Result<Self, String> {
        let (requests, inbox) = mpsc::channel();
        let (outbox, replies) = mpsc::channel();
        let (ready, readiness) = mpsc::channel();
        let spawned = thread::Builder::new()
            .name("dtrun-launcher".into())
            .spawn(move || run_launcher(&ready, &inbox, &outbox));
        if let Err(error) = spawned {
            return Err(error.to_string());
        }
        match readiness.recv() {
            Ok(Ok(())) => Ok(Self { requests, replies }),
            Ok(Err(why)) => Err(why),
            Err(error) => Err(error.to_string()),
        }
    }

    fn launch(&self, exec: Exec) -> io::Result<Child> {
        if self.requests.send(exec).is_ok()
            && let Ok(reply) = self.replies.recv()
        {
            return reply;
        }
        Err(io::Error::other("the launcher thread is gone"))
    }
}

/// The whole life of a launcher thread. A message that cannot be sent means that the caller has
/// gone, and then the inbox ends too.
fn run_launcher(
    ready: &Sender<Result<(), String>>,
    inbox: &Receiver<Exec>,
    outbox: &Sender<io::Result<Child>>,
) {
    let mut stack = match Stack::new() {
        Ok(stack) => stack,
        Err(error) => {
            let _ = ready.send(Err(error.to_string()));
            return;
        }
    };
    if let Err(error) = confine_this_thread() {
        let _ = ready.send(Err(format!("seccomp cannot be used here: {error}")));
        return;
    }
    let _ = ready.send(Ok(()));
    for exec in inbox {
        let _ = outbox.send(exec.start(&mut stack));
    }
}

fn confine_this_thread() -> Result<(), Box<dyn std::error::Error>> {
    static FILTERS: LazyLock<[BpfProgram; 2]> = LazyLock::new(syscalls::for_launcher);

    // A handler that ran on this thread would run under its filters.
    signals::block_ordinary_signals()?;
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
