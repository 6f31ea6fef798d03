//! `--message-format short`: a line for each thing that is wrong, for editors.

use super::format::{ReportFormat, listed_line};
use crate::{
    Event, Verdict,
    cli::{args::OutputArgs, console::Console, inert::inline},
};

pub(super) struct Short<'a> {
    output: &'a OutputArgs,
    console: &'a Console,
}

impl<'a> Short<'a> {
    pub(super) fn new(output: &'a OutputArgs, console: &'a Console) -> Self {
        Self { output, console }
    }

    fn failure(&self, verdict: &Verdict) {
        for finding in &verdict.findings {
            let place = verdict.place_of(finding);
            let line = format!("{place}: error: {} [{}]", finding.message, verdict.platform);
            self.console.say(&inline(line));
        }
    }
}

impl ReportFormat for Short<'_> {
    fn event(&mut self, event: &Event) {
        match event {
            Event::Verdict(verdict) if verdict.is_failure() => self.failure(verdict),
            Event::Problem(problem) => self.console.say(&inline(problem)),
            Event::Summary(summary) if !self.output.quiet => self.console.say(&summary.to_string()),
            Event::Listed(block) => self.console.out_text(&listed_line(block)),
            _ => {}
        }
    }
}
