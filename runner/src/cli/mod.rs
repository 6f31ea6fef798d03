//! The `dtrun` command. This is the binaries' entry point, and not part of the library's interface.

mod args;
mod commands;
mod console;
mod doctor;
mod reporter;
mod watch;

use std::{ffi::OsString, process::ExitCode};

use clap::{CommandFactory, Parser};
use dtrun_sandbox::Cancel;

use self::{
    args::{Cli, Command},
    console::Console,
    reporter::Reporter,
};
use crate::{Config, Error};

/// What every command works with.
struct Session<'a> {
    cli: &'a Cli,
    config: Config,
    cancel: &'a Cancel,
    console: &'a Console,
}

impl Session<'_> {
    fn reporter(&self) -> Reporter<'_> {
        Reporter::new(&self.cli.output, &self.config, self.console)
    }
}

/// Runs the command line `args`, whose first is the program's name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    // This comes first, while the only open descriptors are those that the parent passed down.
    dtrun_sandbox::JobSlots::connect();
    let cli = Cli::parse_from(args);
    let cancel = Cancel::default();
    let console = Console::new(cli.output.color, &cancel);
    let on_signal = cancel.clone();
    // A second signal need not wait for the first to be cleaned up after.
    let _ = ctrlc::set_handler(move || {
        if on_signal.is_cancelled() {
            std::process::exit(130)
        } else {
            on_signal.cancel();
        }
    });

    let session = Session {
        cli: &cli,
        config: cli.config(),
        cancel: &cancel,
        console: &console,
    };
    let result = match &cli.command {
        None if cli.watch => watch::watch(&session),
        None if cli.bless => commands::bless(&session),
        None => commands::check(&session),
        Some(Command::List(_)) => commands::list(&session),
        Some(Command::Fmt { check, .. }) => commands::format(&session, *check),
        Some(Command::Adopt(_)) => commands::adopt(&session),
        Some(Command::Clean) => commands::clean(&session),
        Some(Command::Doctor) => doctor::doctor(&session),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "dtrun", &mut script);
            console.out(String::from_utf8_lossy(&script).trim_end());
            Ok(true)
        }
    };
    ExitCode::from(match result {
        // What a shell reports for SIGPIPE and SIGINT.
        _ if console.is_closed() => 141,
        Err(Error::Interrupted) => 130,
        Err(_) if cancel.is_cancelled() => 130,
        Ok(success) => u8::from(!success),
        Err(error) => {
            session.reporter().error(&error);
            2
        }
    })
}
