//! The `dtrun` command. [`main`] is the binaries' entry point, and not part of the library's
//! interface.
//!
//! The library does the work. This module turns arguments into a [`Config`](crate::Config), events
//! into reports, and the result into an exit status. Only `watch` and `doctor` are its own commands.

mod args;
mod commands;
mod console;
mod doctor;
mod inert;
mod logging;
mod reporter;
mod session;
mod style;
mod watch;

use std::{
    ffi::OsString,
    process::{self, ExitCode},
    sync::Arc,
};

use clap::Parser;

use self::{
    args::{Cli, Command},
    console::Console,
    session::Session,
};
use crate::{Cancel, Error};

/// The exit status when a block or link failed.
const FAILED: u8 = 1;
/// The exit status when the run could not be done.
const NOT_DONE: u8 = 2;
/// What a shell reports for SIGINT.
const INTERRUPTED: u8 = 130;
/// What a shell reports for SIGPIPE.
const OUTPUT_CLOSED: u8 = 141;

/// Runs the command line `args`, whose first is the program's name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    // This comes first, while the only open descriptors are those that the parent passed down.
    dtrun_sandbox::JobSlots::connect();
    let cli = Cli::parse_from(args);
    let cancel = Cancel::default();
    cancel_on_signal(cancel.clone());
    let session = Session {
        config: cli.config(),
        output: &cli.output,
        console: Arc::new(Console::new(cli.output.color, &cancel)),
        cancel,
    };

    let result = run(&cli, &session);
    // Closed output cancels the run, so it is looked at first.
    if session.console.is_closed() {
        return ExitCode::from(OUTPUT_CLOSED);
    }
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(FAILED),
        Err(Error::Interrupted) => ExitCode::from(INTERRUPTED),
        Err(_) if session.cancel.is_cancelled() => ExitCode::from(INTERRUPTED),
        Err(error) => {
            session.reporter().error(&error);
            ExitCode::from(NOT_DONE)
        }
    }
}

/// Runs the command that was asked for, and gives whether it succeeded.
fn run(cli: &Cli, session: &Session) -> Result<bool, Error> {
    logging::install(&session.console)?;
    match &cli.command {
        None if cli.watch => watch::watch(session),
        None if cli.bless => commands::bless(session),
        None => commands::check(session),
        Some(Command::List(_)) => commands::list(session),
        Some(Command::Fmt { check: false, .. }) => commands::format(session),
        Some(Command::Fmt { check: true, .. }) => commands::check_format(session),
        Some(Command::Adopt(_)) => commands::adopt(session),
        Some(Command::Clean) => commands::clean(session),
        Some(Command::Doctor) => doctor::doctor(session),
        Some(Command::Completions { shell }) => {
            commands::completions(session, *shell);
            Ok(true)
        }
    }
}

/// Makes Ctrl-C, and the signals that ask a program to end, cancel the run.
fn cancel_on_signal(cancel: Cancel) {
    // If no handler can be set, a signal still ends dtrun, only without cleaning up.
    let _ = ctrlc::set_handler(move || {
        // A second signal need not wait for the first to be cleaned up after.
        if cancel.is_cancelled() {
            process::exit(INTERRUPTED.into());
        }
        cancel.cancel();
    });
}
