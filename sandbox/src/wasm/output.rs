//! A guest's standard output and error. A full buffer ends the guest: wasmtime's own pipe would
//! return an error, and `println!` would turn that into a panic of the guest's.

use std::{
    io,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll},
};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamError, StreamResult},
};

#[derive(Debug, thiserror::Error)]
#[error("the output limit was reached")]
pub(super) struct OutputFull;

#[derive(Clone)]
pub(super) struct Output {
    buffers: Arc<Mutex<[Vec<u8>; 2]>>,
    limit: u64,
}

impl Output {
    pub(super) fn new(limit: u64) -> Self {
        Self {
            buffers: Arc::default(),
            limit,
        }
    }

    pub(super) fn stream(&self, index: usize) -> Stream {
        Stream {
            output: self.clone(),
            index,
        }
    }

    pub(super) fn take(&self) -> [Vec<u8>; 2] {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, [Vec<u8>; 2]> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(super) struct Stream {
    output: Output,
    index: usize,
}

impl Stream {
    pub(super) fn push(&self, bytes: &[u8]) -> Result<(), OutputFull> {
        let mut buffers = self.output.lock();
        if (buffers[0].len() + buffers[1].len() + bytes.len()) as u64 > self.output.limit {
            return Err(OutputFull);
        }
        buffers[self.index].extend_from_slice(bytes);
        Ok(())
    }
}

impl IsTerminal for Stream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Stream {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Stream {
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
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(
            self.push(bytes)
                .map(|()| bytes.len())
                .map_err(io::Error::other),
        )
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
