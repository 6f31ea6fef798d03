//! The debug log's line for each run: the command, its folder, how it ended and how long it took.
//!
//! Call [`RunLog::start`] before a run, and one of its other methods afterwards.
//!
//! The environment, the input and the output are never logged, because they can hold secrets. Every
//! field is logged in its `Debug` form, so that no line break or terminal escape gets through.

use std::{
    borrow::Cow,
    fmt::Debug,
    path::Path,
    time::{Duration, Instant},
};

use tracing::Level;

use crate::{Error, Finished, Program};

/// Where a command ran.
#[derive(Debug, Clone, Copy)]
pub(crate) enum RunKind {
    /// In the jail, as a process of its own.
    Jailed,
    /// In the jail, as the child of a server.
    Served,
    /// Under limits, but with the jail turned off.
    Unconfined,
    /// As one of the user's own tools.
    Trusted,
    /// In wasmtime.
    Wasm,
}

/// Times one run, and logs it at the end.
pub(crate) struct RunLog {
    /// This is `None` while logging is off, so that not even the clock is read.
    started: Option<Instant>,
}

impl RunLog {
    pub(crate) fn start() -> Self {
        if tracing::enabled!(Level::DEBUG) {
            let started = Some(Instant::now());
            Self { started }
        } else {
            Self { started: None }
        }
    }

    pub(crate) fn program_ended(
        self,
        kind: RunKind,
        program: &Program,
        result: &Result<Finished, Error>,
    ) {
        if let Some(started) = self.started {
            let time = started.elapsed();
            write(
                kind,
                &command_line(program),
                &program.cwd,
                ending(result),
                time,
            );
        }
    }

    /// Logs a program that could not be started.
    pub(crate) fn program_failed(self, kind: RunKind, program: &Program, error: &Error) {
        if let Some(started) = self.started {
            let time = started.elapsed();
            write(kind, &command_line(program), &program.cwd, error, time);
        }
    }

    /// Logs a wasm guest, whose whole command line is its `name`.
    pub(crate) fn guest_ended(self, name: &str, folder: &Path, result: &Result<Finished, Error>) {
        if let Some(started) = self.started {
            write(
                RunKind::Wasm,
                name,
                folder,
                ending(result),
                started.elapsed(),
            );
        }
    }
}

fn write(kind: RunKind, command: &str, folder: &Path, ending: &dyn Debug, time: Duration) {
    tracing::debug!(?kind, ?command, ?folder, ?ending, ?time, "ran a command");
}

/// The part of a result that may be logged.
fn ending(result: &Result<Finished, Error>) -> &dyn Debug {
    match result {
        Ok(finished) => &finished.ending,
        Err(error) => error,
    }
}

/// The command as a shell would read it.
fn command_line(program: &Program) -> String {
    let mut words = vec![program.path.to_string_lossy()];
    for argument in &program.args {
        words.push(argument.to_string_lossy());
    }
    shlex::Quoter::new()
        .allow_nul(true)
        .join(words.iter().map(Cow::as_ref))
        .expect("only a NUL can be refused")
}
