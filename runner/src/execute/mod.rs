//! Compiles units and runs them: many to a call of rustc in [`batch`], or one at a time here.

mod batch;
mod breakage;
pub(crate) mod cache;
mod jobs;
mod outcome;
mod permits;
mod run;
mod trace;

use std::{
    path::Path,
    sync::OnceLock,
    time::{Duration, Instant},
};

use dtrun_sandbox::{Cancel, Ending, Folder, Jail, WorkDir, wasm::Wasm};
use dtrun_targets::{Compiled, Diagnostic, DiagnosticSpan, Emit, Invocation, Level};

use crate::{
    Error,
    plan::{
        Unit,
        program::{bypass::Reached, roots},
    },
};

pub(crate) use jobs::into_jobs;
pub(crate) use outcome::{Fault, Message, Outcome, Rejection, Spot, Trace};

/// An outcome, and how it was come by.
#[derive(Debug)]
pub(crate) struct Done {
    pub(crate) outcome: Outcome,
    pub(crate) is_cached: bool,
    pub(crate) duration: Duration,
}

pub(crate) struct Executor<'a> {
    work: &'a WorkDir,
    jail: Jail,
    cancel: &'a Cancel,
    wasm: OnceLock<Wasm>,
    compilers: permits::Permits,
}

impl<'a> Executor<'a> {
    pub(crate) fn new(work: &'a WorkDir, jail: Jail, cancel: &'a Cancel, jobs: usize) -> Self {
        Self {
            work,
            jail,
            cancel,
            wasm: OnceLock::new(),
            compilers: permits::Permits::new(jobs),
        }
    }

    fn folder(&self) -> Result<Folder, Error> {
        self.work.folder().map_err(Error::io(&std::env::temp_dir()))
    }

    /// Compiles `source` with the settings of `unit`.
    fn compile(
        &self,
        unit: &Unit,
        source: &str,
        name: &Path,
        emit: Emit,
        folder: &Folder,
    ) -> Result<Compiled, Error> {
        let grant = &unit.material.grant;
        let invocation = Invocation {
            source,
            name,
            edition: unit.edition.as_str(),
            emit,
            test_harness: unit.test_harness,
            is_deep: unit.program.is_deep(),
            keeps_dead_code: !unit.environment.target.has_std && !unit.program.entry.can_be_named(),
            folder: folder.path(),
            read: &[
                unit.material.package_context.checkout.readable(),
                &grant.read,
            ]
            .concat(),
            env: &grant.variables(),
        };
        let compiled = self
            .compilers
            .with_one(|| unit.environment.rustc.compile(&invocation, self.cancel))?;
        breakage::require_working_machine(&compiled, folder.path())?;
        Ok(compiled)
    }

    /// Compiles a unit as a crate of its own, with a [bypass](crate::plan::program::bypass) around each statement
    /// that would keep rustc from checking the code after it. Gives `None` if no bypass helps.
    fn compile_alone(&self, unit: &Unit) -> Result<Option<(Compiled, Folder)>, Error> {
        let mut bypasses = unit.program.room.first_attempt(0);
        loop {
            let folder = self.folder()?;
            let source = roots::alone(
                &unit.program,
                &unit.environment.target,
                !unit.runs.is_empty(),
                &bypasses,
            );
            let compiled = self.compile(unit, &source, &unit.name, unit.emit(), &folder)?;
            let mut dead_end = None;
            if compiled.succeeded() && unit.program.room.has_checkpoints() {
                dead_end =
                    bypasses.first_dead_end(&Reached::in_machine_code(&compiled.machine_code()?));
            }
            let Some(statement) = dead_end else {
                return Ok(Some((compiled, folder)));
            };
            if !bypasses.take_next(statement) {
                return Ok(None);
            }
        }
    }

    /// Builds and runs a unit as a crate of its own.
    pub(crate) fn alone(&self, unit: &Unit) -> Result<Done, Error> {
        let started = Instant::now();
        let Some((compiled, _folder)) = self.compile_alone(unit)? else {
            let why = "a statement here never finishes, so rustc cannot check the code that is built on it";
            let outcome = Outcome {
                rejection: Some(Rejection::Broken(why.into())),
                ..Outcome::default()
            };
            return Ok(Done {
                outcome,
                is_cached: false,
                duration: started.elapsed(),
            });
        };

        let file = unit.name.to_string_lossy();
        let is_own = |span: &DiagnosticSpan| {
            span.file_name == file && span.byte_start < unit.program.text.len()
        };
        // What lies wholly in the harness is not the block's doing, and satisfies no expectation.
        let is_harness = |diagnostic: &Diagnostic| {
            let mut spans = diagnostic
                .spans
                .iter()
                .filter_map(|span| span.with_callers().last())
                .peekable();
            spans.peek().is_some() && spans.all(|span| span.file_name == file && !is_own(span))
        };
        let messages = |level| {
            let of_level = compiled
                .diagnostics
                .iter()
                .filter(|d| d.level == level && !is_harness(d));
            let mut messages: Vec<_> = of_level
                .map(|diagnostic| Message::new(diagnostic, is_own))
                .collect();
            for message in &mut messages {
                message.labels.retain(
                    |(spot, _)| !matches!(spot, Spot::File { path, .. } if path.as_os_str() == unit.name),
                );
            }
            messages
        };
        let root = unit.environment.build.cwd.join(&unit.name);
        let inputs = compiled.inputs.as_ref().map(|inputs| {
            inputs
                .files
                .iter()
                .filter(|file| **file != root || unit.reads_files())
                .cloned()
                .collect()
        });
        let mut outcome = Outcome {
            inputs,
            ..Outcome::default()
        };
        let errors = messages(Level::Error);
        self.require_usable_libraries(unit, &errors)?;
        match &compiled.ending {
            Ending::Exited(0) => {
                outcome.warnings = messages(Level::Warning);
                if !unit.runs.is_empty() {
                    match self.load(unit, compiled.executable()?)? {
                        Ok(executable) => {
                            outcome.traces = self.run_all(unit, &executable, 0, &file)?;
                        }
                        Err(rejection) => outcome.rejection = Some(rejection),
                    }
                }
            }
            Ending::Limit(limit) => outcome.rejection = Some(Rejection::Limit(*limit)),
            Ending::Exited(1) if errors.iter().any(|error| !error.involves.is_empty()) => {
                outcome.rejection = Some(Rejection::Errors(errors));
            }
            ending => {
                self.require_working_toolchain(unit)?;
                outcome.rejection = Some(if *ending == Ending::Exited(1) && !errors.is_empty() {
                    Rejection::Errors(errors)
                } else {
                    Rejection::Broken(format!(
                        "rustc failed outside this block's code ({ending:?}):\n{}",
                        all_errors(&compiled)
                    ))
                });
            }
        }
        Ok(Done {
            outcome,
            is_cached: false,
            duration: started.elapsed(),
        })
    }
}

fn all_errors(compiled: &Compiled) -> String {
    let errors = compiled
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.level == Level::Error);
    let texts: Vec<_> = errors
        .map(|error| Message::new(error, |_| false).full_text())
        .chain([compiled.other_output.clone()])
        .collect();
    texts.join("\n").trim().to_owned()
}
