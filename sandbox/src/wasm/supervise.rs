//! Drives a guest while watching what fuel does not bound: sleep, host calls and the disk.

use std::{future::poll_fn, path::Path, pin::pin, task::Poll, time::Instant};

use tokio::runtime::{Builder, Runtime};

use crate::{Cancel, Error, Limit, Limits, disk, limits::TICK};

thread_local! {
    static RUNTIME: std::io::Result<Runtime> = Builder::new_current_thread().enable_all().build();
}

/// Gives what the guest returned, or the limit at which it was dropped.
pub(super) fn drive<T>(
    guest: impl Future<Output = T>,
    scratch: &Path,
    limits: &Limits,
    cancel: &Cancel,
) -> Result<Result<T, Limit>, Error> {
    RUNTIME.with(|runtime| {
        let runtime = runtime
            .as_ref()
            .map_err(|error| Error::Wasmtime(error.to_string()))?;
        runtime.block_on(async {
            let started = Instant::now();
            let mut guest = pin!(guest);
            let mut tick = pin!(tokio::time::sleep(TICK));
            poll_fn(|context| {
                if let Poll::Ready(result) = guest.as_mut().poll(context) {
                    return Poll::Ready(Ok(Ok(result)));
                }
                if cancel.is_cancelled() {
                    return Poll::Ready(Err(Error::Cancelled));
                }
                if started.elapsed() > limits.time {
                    return Poll::Ready(Ok(Err(Limit::Time)));
                }
                while tick.as_mut().poll(context).is_ready() {
                    if disk::exceeds(scratch, limits.disk) {
                        return Poll::Ready(Ok(Err(Limit::Disk)));
                    }
                    tick.as_mut().reset(tokio::time::Instant::now() + TICK);
                }
                Poll::Pending
            })
            .await
        })
    })
}
