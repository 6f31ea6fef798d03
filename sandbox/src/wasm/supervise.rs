//! Drives a guest while watching what fuel does not bound: sleep, host calls and the disk.
//! [`drive`] is the entry point.

use std::{
    future::poll_fn,
    io,
    path::Path,
    pin::{Pin, pin},
    task::{Context, Poll},
    time::Instant,
};

use tokio::{
    runtime::{Builder, Runtime},
    time::Sleep,
};

use crate::{Cancel, Error, Limit, Limits, disk, limits::TICK};

thread_local! {
    /// A guest runs on the thread that asked for it, so each thread has a runtime of its own.
    static RUNTIME: io::Result<Runtime> = Builder::new_current_thread().enable_all().build();
}

/// Why a guest is no longer driven.
pub(super) enum Stop<T> {
    Returned(T),
    Cancelled,
    AtLimit(Limit),
}

/// Runs `guest` until it returns or must be stopped. Dropping it is what stops it.
pub(super) fn drive<T>(
    guest: impl Future<Output = T>,
    scratch: &Path,
    limits: &Limits,
    cancel: &Cancel,
) -> Result<Stop<T>, Error> {
    RUNTIME.with(|runtime| match runtime {
        Ok(runtime) => Ok(runtime.block_on(supervise(guest, scratch, limits, cancel))),
        Err(error) => Err(Error::Wasmtime(error.to_string())),
    })
}

async fn supervise<T>(
    guest: impl Future<Output = T>,
    scratch: &Path,
    limits: &Limits,
    cancel: &Cancel,
) -> Stop<T> {
    let mut supervisor = Supervisor {
        scratch,
        limits,
        cancel,
        started: Instant::now(),
        tick: pin!(tokio::time::sleep(TICK)),
    };
    let mut guest = pin!(guest);
    poll_fn(|context| match guest.as_mut().poll(context) {
        Poll::Ready(result) => Poll::Ready(Stop::Returned(result)),
        Poll::Pending => supervisor.check(context),
    })
    .await
}

/// Checks a guest whenever that yields, and on every tick while it waits.
struct Supervisor<'a> {
    scratch: &'a Path,
    limits: &'a Limits,
    cancel: &'a Cancel,
    started: Instant,
    tick: Pin<&'a mut Sleep>,
}

impl Supervisor<'_> {
    /// This is ready if the guest must be stopped.
    fn check<T>(&mut self, context: &mut Context) -> Poll<Stop<T>> {
        if self.cancel.is_cancelled() {
            return Poll::Ready(Stop::Cancelled);
        }
        if self.started.elapsed() > self.limits.time {
            return Poll::Ready(Stop::AtLimit(Limit::Time));
        }
        // A timer that was reset wakes the task only if it is polled again, which the loop does.
        while self.tick.as_mut().poll(context).is_ready() {
            if disk::is_full(Some(self.scratch), self.limits.disk) {
                return Poll::Ready(Stop::AtLimit(Limit::Disk));
            }
            self.tick.as_mut().reset(tokio::time::Instant::now() + TICK);
        }
        Poll::Pending
    }
}
