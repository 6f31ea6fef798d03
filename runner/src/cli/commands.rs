//! Calls the library's commands, with a reporter as their observer. Each function gives whether its
//! command succeeded.

use clap::CommandFactory;
use dtrun_document::text::counted;

use super::{args::Cli, inert::inline, reporter::Reporter, session::Session, style::status_line};
use crate::{Error, Event, Report, Runner};

pub(super) fn check(session: &Session) -> Result<bool, Error> {
    let mut reporter = session.reporter();
    let result = reported_runner(session, &mut reporter).check();
    session.console.hide_progress();
    conclude(&reporter, &result?)
}

pub(super) fn bless(session: &Session) -> Result<bool, Error> {
    let mut reporter = session.reporter();
    let result = reported_runner(session, &mut reporter).bless();
    session.console.hide_progress();
    conclude(&reporter, &result?.report)
}

pub(super) fn adopt(session: &Session) -> Result<bool, Error> {
    let mut reporter = session.reporter();
    let result = reported_runner(session, &mut reporter).adopt();
    session.console.hide_progress();
    conclude(&reporter, &result?.report)
}

pub(super) fn list(session: &Session) -> Result<bool, Error> {
    let listing = run_without_report(session, Runner::list)?;
    Ok(listing.is_success())
}

pub(super) fn format(session: &Session) -> Result<bool, Error> {
    let formatting = run_without_report(session, Runner::format)?;
    Ok(formatting.is_success())
}

pub(super) fn check_format(session: &Session) -> Result<bool, Error> {
    let formatting = run_without_report(session, Runner::check_format)?;
    if !formatting.edits.is_empty() {
        let blocks = counted(formatting.edits.len(), "block");
        let text = format!("`dtrun fmt` would change {blocks}");
        session.console.say(&status_line("Summary", &text));
    }
    Ok(formatting.is_success())
}

pub(super) fn clean(session: &Session) -> Result<bool, Error> {
    if let Some(cleaned) = session.runner().clean()?
        && !session.output.quiet
    {
        let files = counted(cleaned.files, "file");
        let text = inline(format_args!("{files} from {}", cleaned.folder.display()));
        session.console.say(&status_line("Removed", &text));
    }
    Ok(true)
}

/// Prints a shell's completion script.
pub(super) fn completions(session: &Session, shell: clap_complete::Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "dtrun", &mut script);
    let script = String::from_utf8_lossy(&script);
    session.console.out(script.trim_end());
}

/// A runner whose events all go to a reporter.
fn reported_runner<'a>(session: &'a Session, reporter: &'a mut Reporter) -> Runner<'a> {
    session.runner().observed_by(|event| reporter.event(event))
}

/// Writes the reports that need the whole of a check, and gives whether it was green.
fn conclude(reporter: &Reporter, report: &Report) -> Result<bool, Error> {
    reporter.write_files(report)?;
    Ok(report.is_success())
}

/// Runs a command that checks no block. In every format, a terminal shows what it is building.
fn run_without_report<'a, T>(
    session: &'a Session,
    command: fn(Runner<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    let console = &session.console;
    let mut reporter = session.reporter();
    let runner = session.runner().observed_by(move |event| {
        if let Event::Activity(activity) = event {
            console.show_activity(&inline(activity));
        } else {
            console.hide_progress();
            reporter.event(event);
        }
    });
    let result = command(runner);
    console.hide_progress();
    result
}
