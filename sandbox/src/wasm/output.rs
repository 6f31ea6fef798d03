//! A guest's standard output and error. A full buffer ends the guest: wasmtime's own pipe would
//! return an error, and `println!` would turn that into a panic of the guest's.
//!
//! [`SharedOutput::writer`] gives a stream in each of the forms that WASI asks for.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamError, StreamResult},
};

use crate::output::{Output, Stream};

/// The trap that ends a guest which has written too much.
#[derive(Debug, thiserror::Error)]
#[error("the output limit was reached")]
pub(super) struct OutputFull;

/// What a guest has written. Its clones share the same buffers.
#[derive(Clone)]
pub(super) struct SharedOutput {
    written: Arc<Mutex<Output>>,
    limit: u64,
}

impl SharedOutput {
    pub(super) fn new(limit: u64) -> Self {
        Self {
            written: Arc::default(),
            limit,
        }
    }

    pub(super) fn writer(&self, stream: Stream) -> Writer {
        Writer {
            output: self.clone(),
            stream,
        }
    }

    pub(super) fn take(&self) -> Output {
        std::mem::take(&mut self.written.lock())
    }
}

/// Writes to one stream. It never has to wait, and has nothing to flush.
#[derive(Clone)]
pub(super) struct Writer {
    output: SharedOutput,
    stream: Stream,
}

impl Writer {
    /// Appends all of `bytes`, or none if they would pass the limit.
    pub(super) fn push(&self, bytes: &[u8]) -> Result<(), OutputFull> {
        let mut written = self.output.written.lock();
        if written.size() + bytes.len() as u64 > self.output.limit {
            return Err(OutputFull);
        }
        written.buffer(self.stream).extend_from_slice(bytes);
        Ok(())
    }
}

impl IsTerminal for Writer {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Writer {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes)
            .map_err(|full| StreamError::Trap(full.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 16)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Writer {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        match self.push(bytes) {
            Ok(()) => Poll::Ready(Ok(bytes.len())),
            Err(full) => Poll::Ready(Err(io::Error::other(full))),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
