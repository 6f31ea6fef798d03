//! Builds and runs a job as a crate of its own. This is what defines its outcome.

use std::{path::PathBuf, time::Instant};

use dtrun_sandbox::{Ending, Folder};
use dtrun_targets::{Compiled, Diagnostic, DiagnosticSpan, Level};

use super::{Executor, Task, diagnostics, timed};
use crate::{
    Error,
    job::{Job, Message, Outcome, Rejection, Spot, TimedOutcome, bypass::Reached, crate_root},
};

/// What rustc made of a job.
struct Attempt {
    compiled: Compiled,
    /// It holds the executable for as long as that is needed.
    _folder: Folder,
}

impl Executor<'_> {
    pub(super) fn run_alone(&self, task: &Task) -> Result<TimedOutcome, Error> {
        let started = Instant::now();
        let outcome = match task.log_span().in_scope(|| self.compile_with_bypasses(&task.job))? {
            Some(attempt) => self.outcome_of(task, &attempt.compiled)?,
            None => Outcome::rejected(Rejection::Broken(
                "a statement here never finishes, so rustc cannot check the code that is built on it".into(),
            )),
        };
        Ok(timed(task, outcome, started.elapsed()))
    }

    /// Compiles a job with a [bypass](crate::job::bypass) around each statement that would keep rustc from
    /// checking the code after it. Gives `None` if no bypass helps.
    fn compile_with_bypasses(&self, job: &Job) -> Result<Option<Attempt>, Error> {
        let mut bypasses = job.source.room.first_attempt(0);
        loop {
            let folder = self.folder()?;
            let root = crate_root::alone(
                &job.source,
                job.env.target(),
                !job.runs.is_empty(),
                &bypasses,
            );
            let compiled = self.compile(job, &root, &job.name, job.emit(), &folder)?;
            let mut dead_end = None;
            if compiled.succeeded() && job.source.room.has_checkpoints() {
                dead_end =
                    bypasses.first_dead_end(&Reached::in_machine_code(&compiled.machine_code()?));
            }
            let Some(statement) = dead_end else {
                return Ok(Some(Attempt {
                    compiled,
                    _folder: folder,
                }));
            };
            if !bypasses.take_next(statement) {
                return Ok(None);
            }
        }
    }

    /// Makes the runs of a job that has built, or says why it has not.
    fn outcome_of(&self, task: &Task, compiled: &Compiled) -> Result<Outcome, Error> {
        let job = &task.job;
        let mut outcome = Outcome {
            inputs: inputs(job, compiled),
            ..Outcome::default()
        };
        if !compiled.succeeded() {
            outcome.rejection = Some(self.rejection(job, compiled)?);
            return Ok(outcome);
        }

        outcome.warnings = messages(job, compiled, Level::Warning);
        if !job.runs.is_empty() {
            let (path, bytes) = compiled.executable()?;
            match self.load(job, path, &bytes)? {
                Ok(executable) => {
                    outcome.traces =
                        self.make_runs(task, &executable, 0, &job.name.to_string_lossy())?;
                }
                Err(rejection) => outcome.rejection = Some(rejection),
            }
        }
        Ok(outcome)
    }

    /// Why a job did not build. It is an error if that is no fault of the job's.
    fn rejection(&self, job: &Job, compiled: &Compiled) -> Result<Rejection, Error> {
        let errors = messages(job, compiled, Level::Error);
        self.require_usable_libraries(job, &errors)?;
        if let Ending::Limit(limit) = compiled.ending {
            return Ok(Rejection::Limit(limit));
        }

        let has_reported_errors = compiled.ending == Ending::Exited(1) && !errors.is_empty();
        let points_into_program = errors.iter().any(|error| !error.involves.is_empty());
        if !(has_reported_errors && points_into_program) {
            self.require_working_toolchain(job)?;
        }
        if has_reported_errors {
            return Ok(Rejection::Errors(errors));
        }
        Ok(Rejection::Broken(format!(
            "rustc failed outside this block's code ({:?}):\n{}",
            compiled.ending,
            diagnostics::all_errors(compiled)
        )))
    }
}

/// The files that rustc read. It lists the document too, whose name the program has only borrowed.
fn inputs(job: &Job, compiled: &Compiled) -> Option<Vec<PathBuf>> {
    let mut files = compiled.inputs.as_ref()?.files.clone();
    if !job.includes_files {
        let document = job.env.libraries().cwd.join(&job.name);
        files.retain(|file| *file != document);
    }
    Some(files)
}

/// rustc's errors or warnings. What lies wholly in the harness is left out, since it is not the block's
/// doing, and must satisfy no expectation.
fn messages(job: &Job, compiled: &Compiled, level: Level) -> Vec<Message> {
    let mut messages = Vec::new();
    for diagnostic in &compiled.diagnostics {
        if diagnostic.level != level || lies_in_harness(job, diagnostic) {
            continue;
        }
        let mut message = diagnostics::message(diagnostic, &|span| is_in_program(job, span));
        // The harness has the document's name, but its lines are not the document's.
        message.labels.retain(
            |label| !matches!(&label.spot, Spot::File { path, .. } if path.as_os_str() == job.name),
        );
        messages.push(message);
    }
    messages
}

fn is_in_crate_root(job: &Job, span: &DiagnosticSpan) -> bool {
    span.file_name == job.name.to_string_lossy()
}

/// The harness follows the program in the crate's root.
fn is_in_program(job: &Job, span: &DiagnosticSpan) -> bool {
    is_in_crate_root(job, span) && span.byte_start < job.source.text.len()
}

fn lies_in_harness(job: &Job, diagnostic: &Diagnostic) -> bool {
    for span in &diagnostic.spans {
        let outermost = span.with_callers().last().unwrap_or(span);
        if !is_in_crate_root(job, outermost) || is_in_program(job, outermost) {
            return false;
        }
    }
    !diagnostic.spans.is_empty()
}
