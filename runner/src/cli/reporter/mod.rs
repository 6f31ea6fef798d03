//! Writes the one stream of events in the formats that were asked for. [`Reporter`] is the entry
//! point.
//!
//! # Adding a format
//!
//! 1. Add a file here, with a type that implements [`ReportFormat`], and its `mod` line below.
//!    `short.rs` is the smallest one to copy.
//! 2. Add a variant to [`Format`] in `cli/args.rs`. Its name is the value of `--message-format`.
//! 3. Add its arm to the `match` in [`Reporter::new`].
//!
//! Then give it a row in `docs/ci.md`, and add its name to the test `what_a_block_prints_stays_text`.
//! A report that is a file beside any format, as JUnit is, needs no variant: it is a function of the
//! [`Report`], a flag in [`OutputArgs`], and an `if` in [`Reporter::write_files`].

mod format;
mod github;
mod human;
mod json;
mod junit;
mod matrix;
mod rerun;
mod short;
mod snippet;

use std::{fs, path::Path};

use dtrun_document::text::counted;

use self::{
    format::ReportFormat, github::Github, human::Human, json::Json, matrix::Matrix, short::Short,
};
use super::{
    args::{Format, OutputArgs},
    console::Console,
    inert::{inert, inline},
    style::{error_line, status_line},
};
use crate::{Config, Edit, EditKind, Error, Event, Report};

/// Reports one run.
pub(super) struct Reporter<'a> {
    output: &'a OutputArgs,
    console: &'a Console,
    format: Box<dyn ReportFormat + 'a>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(output: &'a OutputArgs, config: &Config, console: &'a Console) -> Self {
        let format: Box<dyn ReportFormat> = match output.message_format {
            Format::Human => Box::new(Human::new(output, config, console)),
            Format::Short => Box::new(Short::new(output, console)),
            Format::Json => Box::new(Json::new(console)),
            Format::Github => Box::new(Github::new(output, config, console)),
        };
        Self {
            output,
            console,
            format,
        }
    }

    /// Reports an event, as it happens.
    pub(super) fn event(&mut self, event: &Event) {
        if let Event::Edited(edit) = event {
            self.edited(edit);
        }
        self.format.event(event);
    }

    /// Whatever the format, the user is told that a file was changed.
    fn edited(&self, edit: &Edit) {
        // The check that called for the edit is over, and the next one has a bar of its own.
        self.console.hide_progress();
        if self.output.quiet {
            return;
        }
        let place = format::file_and_line(&edit.location);
        let (verb, text) = match edit.kind {
            EditKind::Blessed => ("Blessed", place),
            EditKind::Formatted => ("Formatted", place),
            EditKind::Marked => ("Marked", format!("{place} as ```{}", edit.text)),
        };
        self.console.say(&status_line(verb, &inline(text)));
    }

    /// Reports why the run could not be done.
    pub(super) fn error(&mut self, error: &Error) {
        self.console.hide_progress();
        let message = if let Error::Parse(mistakes) = error {
            for mistake in mistakes {
                self.event(&Event::Problem(mistake));
            }
            let count = counted(mistakes.len(), "mistake");
            format!("nothing was checked, because of {count}")
        } else {
            error.to_string()
        };
        self.console.say(&error_line(inert(&message).trim_end()));
    }

    /// Writes the reports that need the whole run.
    pub(super) fn write_files(&self, report: &Report) -> Result<(), Error> {
        if let Some(path) = &self.output.junit {
            let xml = junit::xml(report).map_err(Error::io(path))?;
            write_file(path, &xml)?;
        }
        if let Some(path) = &self.output.matrix {
            write_file(path, &Matrix::of(&report.verdicts).markdown())?;
        }
        self.format.finish(report)
    }
}

/// Writes a file, and makes its folder if need be.
fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(Error::io(path))?;
    }
    fs::write(path, text).map_err(Error::io(path))
}
