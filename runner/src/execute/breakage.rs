//! Tells an error that a block has from one that the machine, the toolchain or a library causes.
//! Those stop the run, since they would satisfy any `compile_fail`.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use dtrun_targets::{Compiled, Emit};
use parking_lot::Mutex;

use super::{Executor, diagnostics};
use crate::{
    Error,
    files::Digest,
    job::{Job, Message, Spot},
};

/// How the system says that it is out of something, or faulty.
const MACHINE_FAULTS: [&str; 5] = [
    "No space left on device",
    "Disk quota exceeded",
    "Too many open files",
    "Input/output error",
    "Read-only file system",
];

/// Libraries that are missing or damaged, or were built by another compiler or for another target.
const BROKEN_LIBRARY: [&str; 8] = [
    "E0460", "E0461", "E0462", "E0463", "E0464", "E0514", "E0519", "E0786",
];

/// What small programs of dtrun's own have shown so far. Each key starts with the digest of a `BuildEnv`.
#[derive(Default)]
pub(super) struct Trials {
    /// Where rustc has been seen to make this of an empty program.
    working: Mutex<HashSet<(Digest, Emit)>>,
    /// For each library that has been tried, the errors of a program that only names it.
    errors_on_loading: Mutex<HashMap<(Digest, String), Vec<String>>>,
}

/// `folder` is where rustc was to write.
pub(super) fn require_working_machine(compiled: &Compiled, folder: &Path) -> Result<(), Error> {
    if compiled.succeeded() {
        return Ok(());
    }
    let mut is_broken = names_machine_fault(&compiled.other_output);
    for error in diagnostics::errors(compiled) {
        let text = diagnostics::full_text(error);
        if error.spans.is_empty() {
            is_broken |=
                names_machine_fault(&text) || error.message.contains(&*folder.to_string_lossy());
        } else {
            // An error in the code may quote the code, so there only the forms of `io::Error` count.
            let is_io_error = text.contains("(os error ") || text.contains("Os { code: ");
            is_broken |= is_io_error && names_machine_fault(&text);
        }
    }
    if is_broken {
        return Err(Error::Toolchain(format!(
            "rustc failed because of this machine, and not because of a block; it works in `{}`:\n{}",
            std::env::temp_dir().display(),
            diagnostics::all_errors(compiled)
        )));
    }
    Ok(())
}

fn names_machine_fault(text: &str) -> bool {
    MACHINE_FAULTS.iter().any(|fault| text.contains(fault))
}

impl Executor<'_> {
    /// A program that does nothing but name a library shows whether that is what causes an error.
    pub(super) fn require_usable_libraries(
        &self,
        job: &Job,
        errors: &[Message],
    ) -> Result<(), Error> {
        for (library, _) in job.env.libraries().externs() {
            for error in errors {
                if may_concern_loading(job, error, library)
                    && self.errors_on_loading(job, library)?.contains(&error.text)
                {
                    return Err(Error::Build(format!(
                        "rustc cannot use the library `{library}` on {}; build it again:\n{}",
                        job.env.target().platform,
                        error.full_text()
                    )));
                }
            }
        }
        Ok(())
    }

    fn errors_on_loading(&self, job: &Job, library: &str) -> Result<Vec<String>, Error> {
        let trial = (job.env.digest(), library.to_owned());
        if let Some(errors) = self.trials.errors_on_loading.lock().get(&trial) {
            return Ok(errors.clone());
        }
        let root = format!("{}\nextern crate r#{library};", empty_program(job));
        let compiled = self.compile(job, &root, &job.name, Emit::Object, &self.folder()?)?;
        let errors: Vec<_> = diagnostics::errors(&compiled)
            .map(|error| error.message.clone())
            .collect();
        self.trials
            .errors_on_loading
            .lock()
            .insert(trial, errors.clone());
        Ok(errors)
    }

    /// A failure that points at none of the block's code may be the toolchain's. An empty program
    /// tells which.
    pub(super) fn require_working_toolchain(&self, job: &Job) -> Result<(), Error> {
        let trial = (job.env.digest(), job.emit());
        if self.trials.working.lock().contains(&trial) {
            return Ok(());
        }
        let compiled = self.compile(
            job,
            empty_program(job),
            &job.name,
            job.emit(),
            &self.folder()?,
        )?;
        if !compiled.succeeded() {
            return Err(Error::Toolchain(format!(
                "rustc cannot build even an empty program for {}; `dtrun doctor` may say why:\n{}",
                job.env.target().platform,
                diagnostics::all_errors(&compiled)
            )));
        }
        self.trials.working.lock().insert(trial);
        Ok(())
    }
}

/// Whether an error could mean that the library of this name cannot be loaded. rustc reports that
/// where the library is first named, and often with no code.
fn may_concern_loading(job: &Job, error: &Message, library: &str) -> bool {
    if error.code.is_some() && !error.has_code(&BROKEN_LIBRARY) {
        return false;
    }
    // A macro may name a library that the block does not, and then the error names it.
    if !job.named_crates.contains(library) && !error.text.contains(&format!("`{library}`")) {
        return false;
    }
    for label in &error.labels {
        let Spot::Program(range) = &label.spot else {
            return true;
        };
        if job
            .source
            .text
            .get(range.clone())
            .is_some_and(|code| code.contains(library))
        {
            return true;
        }
    }
    error.labels.is_empty()
}

fn empty_program(job: &Job) -> &'static str {
    if job.env.target().has_std {
        "fn main() {}"
    } else {
        "#![no_std]"
    }
}
