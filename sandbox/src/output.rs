//! What a running program has written so far. [`Output::finish`] adds how it ended.

use crate::{Ending, Finished};

/// One of the two streams that a program writes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

#[derive(Debug, Default)]
pub(crate) struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Output {
    pub(crate) fn buffer(&mut self, stream: Stream) -> &mut Vec<u8> {
        match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        }
    }

    /// The bytes in both streams together, which is what [`crate::Limits::output`] caps.
    pub(crate) fn size(&self) -> u64 {
        (self.stdout.len() + self.stderr.len()) as u64
    }

    pub(crate) fn finish(self, ending: Ending) -> Finished {
        Finished {
            ending,
            stdout: self.stdout,
            stderr: self.stderr,
        }
    }
}
