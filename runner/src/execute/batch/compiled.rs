//! Says which parts of what rustc made of a batch belong to which job. A job's module has its number.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use dtrun_sandbox::Folder;
use dtrun_targets::{Compiled, Diagnostic, DiagnosticSpan, Emit, Level};

use crate::{
    Error,
    execute::{Task, diagnostics},
    job::{
        Message, Outcome, Rejection,
        bypass::Reached,
        crate_root::{FILE_PREFIX, MODULE_PREFIX},
    },
};

/// Room for a module's name, with the longest number that it can have.
const MODULE_NAME_BYTES: usize = 32;

/// Jobs that have been compiled as one crate.
pub(super) struct CompiledBatch<'t> {
    pub(super) tasks: &'t [&'t Task],
    pub(super) folder: Folder,
    pub(super) emit: Emit,
    pub(super) compiled: Compiled,
    pub(super) started: Instant,
}

impl CompiledBatch<'_> {
    /// Each job's share of the time so far.
    pub(super) fn time_for_each(&self) -> Duration {
        self.started.elapsed() / u32::try_from(self.tasks.len()).unwrap_or(u32::MAX)
    }

    pub(super) fn has_error_outside_modules(&self) -> bool {
        diagnostics::errors(&self.compiled).any(|error| modules_of(error).is_empty())
    }

    pub(super) fn modules_with_errors(&self) -> BTreeSet<usize> {
        diagnostics::errors(&self.compiled)
            .flat_map(modules_of)
            .collect()
    }

    /// The modules in which a statement that never finishes has kept rustc from checking the rest.
    pub(super) fn modules_with_dead_ends(&self) -> Result<Vec<usize>, Error> {
        let mut found = Vec::new();
        if self
            .tasks
            .iter()
            .any(|task| task.job.source.room.has_checkpoints())
        {
            let reached = Reached::in_machine_code(&self.compiled.machine_code()?);
            for (index, task) in self.tasks.iter().enumerate() {
                if task
                    .job
                    .source
                    .room
                    .first_attempt(index)
                    .first_dead_end(&reached)
                    .is_some()
                {
                    found.push(index);
                }
            }
        }
        Ok(found)
    }

    /// The modules that are to run and whose path is in the executable, as `type_name` or a logging macro puts it.
    pub(super) fn running_modules_named_in(&self, executable: &[u8]) -> Vec<usize> {
        let mut found = Vec::new();
        for start in memchr::memmem::find_iter(executable, MODULE_PREFIX) {
            let end = executable.len().min(start + MODULE_NAME_BYTES);
            let name = String::from_utf8_lossy(&executable[start..end]);
            let Some(index) = number_after(&name, MODULE_PREFIX) else {
                continue;
            };
            if self
                .tasks
                .get(index)
                .is_some_and(|task| !task.job.runs.is_empty())
            {
                found.push(index);
            }
        }
        found
    }

    /// What the compiler said of each job.
    pub(super) fn outcomes(&self) -> Vec<Outcome> {
        let mut blank = Outcome::default();
        // rustc does not say for which module a macro read a file, so it counts for all.
        if let Some(inputs) = &self.compiled.inputs {
            let mut files = inputs.files.clone();
            files.retain(|file| !file.starts_with(self.folder.path()));
            blank.inputs = Some(files);
        }

        let mut outcomes = vec![blank; self.tasks.len()];
        for diagnostic in &self.compiled.diagnostics {
            for index in modules_of(diagnostic) {
                let Some(task) = self.tasks.get(index) else {
                    continue;
                };
                let length = task.job.source.text.len();
                let message = diagnostics::message(diagnostic, &|span| {
                    module_of(span) == Some(index) && span.byte_start < length
                });
                let outcome = &mut outcomes[index];
                if diagnostic.level != Level::Error {
                    outcome.warnings.push(without_module_paths(message));
                } else if let Some(Rejection::Errors(errors)) = &mut outcome.rejection {
                    errors.push(message);
                } else {
                    outcome.rejection = Some(Rejection::Errors(vec![message]));
                }
            }
        }
        outcomes
    }
}

/// A warning as it would be worded in a crate of its own. In a batch, rustc may spell a library's path
/// through the `extern crate` of any of the modules.
fn without_module_paths(mut warning: Message) -> Message {
    remove_module_paths(&mut warning.text);
    for label in &mut warning.labels {
        remove_module_paths(&mut label.remark);
    }
    warning
}

fn remove_module_paths(text: &mut String) {
    while let Some(start) = text.find(MODULE_PREFIX)
        && let Some(length) = text[start..].find("::")
    {
        text.replace_range(start..start + length + "::".len(), "");
    }
}

/// The modules that a diagnostic is about.
fn modules_of(diagnostic: &Diagnostic) -> BTreeSet<usize> {
    let mut modules = modules_in_spans(diagnostic);
    // A suggestion may point at an innocent neighbour, so notes count only as a last resort.
    if modules.is_empty() {
        modules.extend(diagnostic.children.iter().flat_map(modules_in_spans));
    }
    modules
}

fn modules_in_spans(diagnostic: &Diagnostic) -> BTreeSet<usize> {
    let with_callers = diagnostic
        .spans
        .iter()
        .flat_map(DiagnosticSpan::with_callers);
    with_callers.filter_map(module_of).collect()
}

fn module_of(span: &DiagnosticSpan) -> Option<usize> {
    let file_name = span.file_name.rsplit(['/', '\\']).next()?;
    number_after(file_name, FILE_PREFIX)
}

/// The number after `prefix` at the start of `text`.
fn number_after(text: &str, prefix: &str) -> Option<usize> {
    let rest = text.strip_prefix(prefix)?;
    let end = rest
        .find(|character: char| !character.is_ascii_digit())
        .unwrap_or(rest.len());
    rest[..end].parse().ok()
}
