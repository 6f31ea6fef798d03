//! Writes the one stream of events in the formats that were asked for.

mod github;
mod human;
pub(super) mod json;
mod junit;
mod matrix;
mod snippet;

use std::path::Path;

use super::{
    args::{Format, OutputArgs},
    console::{Console, inline},
};
use crate::{Config, Error, Event, Report, Status};

pub(super) use human::{failure_line, status_line};

pub(super) struct Reporter<'a> {
    output: &'a OutputArgs,
    console: &'a Console,
    human: human::Human<'a>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(output: &'a OutputArgs, config: &Config, console: &'a Console) -> Self {
        Self {
            output,
            console,
            human: human::Human::new(output, config, console),
        }
    }

    pub(super) fn event(&mut self, event: &Event) {
        let console = self.console;
        match (self.output.message_format, event) {
            (Format::Json, _) => json::event(event).iter().for_each(|line| console.out(line)),
            (Format::Short, Event::Verdict(verdict))
                if matches!(verdict.status, Status::Failed(_)) =>
            {
                for finding in &verdict.findings {
                    let place = finding.at.as_ref().unwrap_or(&verdict.location);
                    console.say(&inline(format_args!(
                        "{place}: error: {} [{}]",
                        finding.message, verdict.platform
                    )));
                }
            }
            (Format::Short, Event::Problem(problem)) => console.say(&inline(problem)),
            (Format::Short, Event::Summary(summary)) if !self.output.quiet => {
                console.say(&summary.to_string());
            }
            (Format::Short, _) => {}
            (Format::Github, _) => {
                self.human.event(event);
                github::annotations(event)
                    .iter()
                    .for_each(|line| console.out(line));
            }
            (Format::Human, _) => self.human.event(event),
        }
    }

    /// Reports why the run could not be done.
    pub(super) fn error(&mut self, error: &Error) {
        let Error::Parse(mistakes) = error else {
            return self.human.error(&error.to_string());
        };
        mistakes
            .iter()
            .for_each(|mistake| self.event(&Event::Problem(mistake)));
        self.human.error(&format!(
            "nothing was checked, because of {}",
            dtrun_document::text::counted(mistakes.len(), "mistake")
        ));
    }

    /// Writes the reports that need the whole run.
    pub(super) fn write_files(&self, report: &Report) -> Result<(), Error> {
        let write = |path: &Path, text: String| {
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(path, text))
                .map_err(Error::io(path))
        };
        if let Some(path) = &self.output.junit {
            write(path, junit::xml(report).map_err(Error::io(path))?)?;
        }
        if let Some(path) = &self.output.matrix {
            write(path, matrix::Matrix::of(&report.verdicts).markdown())?;
        }
        if self.output.message_format == Format::Github {
            github::write_job_summary(report)?;
        }
        Ok(())
    }
}
