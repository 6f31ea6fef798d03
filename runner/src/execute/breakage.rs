//! Tells an error that a block has from one that the machine, the toolchain or a library causes.
//! Those stop the run, since they would satisfy any `compile_fail`.

use std::path::Path;

use dtrun_targets::{Compiled, Emit, Level};

use super::{Executor, Message, Spot, all_errors};
use crate::{Error, plan::Unit};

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

/// `folder` is where rustc was to write.
pub(super) fn require_working_machine(compiled: &Compiled, folder: &Path) -> Result<(), Error> {
    if compiled.succeeded() {
        return Ok(());
    }
    let mut is_broken = MACHINE_FAULTS
        .iter()
        .any(|fault| compiled.other_output.contains(fault));
    for error in compiled
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.level == Level::Error)
    {
        let text = Message::new(error, |_| false).full_text();
        let has_place = !error.spans.is_empty();
        is_broken |= !has_place && error.message.contains(&*folder.to_string_lossy());
        // An error in the code may quote the code, so there only the forms of `io::Error` count.
        let is_io_error = text.contains("(os error ") || text.contains("Os { code: ");
        is_broken |=
            (!has_place || is_io_error) && MACHINE_FAULTS.iter().any(|fault| text.contains(fault));
    }
    if is_broken {
        return Err(Error::Toolchain(format!(
            "rustc failed because of this machine, and not because of a block; it works in `{}`:\n{}",
            std::env::temp_dir().display(),
            all_errors(compiled)
        )));
    }
    Ok(())
}

/// Whether an error could mean that the library of this name cannot be loaded. rustc reports that
/// where the library is first named, and often with no code.
fn may_concern_loading(unit: &Unit, error: &Message, library: &str) -> bool {
    if error.code.is_some() && !error.has_code(&BROKEN_LIBRARY) {
        return false;
    }
    let marks_library = |spot: &Spot| match spot {
        Spot::Program(range) => unit
            .program
            .text
            .as_str()
            .get(range.clone())
            .is_some_and(|code| code.contains(library)),
        Spot::File { .. } => true,
    };
    error.labels.is_empty() || error.labels.iter().any(|(spot, _)| marks_library(spot))
}

impl Executor<'_> {
    /// A program that does nothing but name a library shows whether that is what causes an error.
    pub(super) fn require_usable_libraries(
        &self,
        unit: &Unit,
        errors: &[Message],
    ) -> Result<(), Error> {
        for (library, _) in unit.environment.build.externs() {
            // A macro may name a library that the block does not, and then the error names it.
            let is_named = |error: &Message| {
                unit.program.path_roots.contains(library)
                    || error.text.contains(&format!("`{library}`"))
            };
            for error in errors.iter().filter(|error| is_named(error)) {
                if may_concern_loading(unit, error, library)
                    && self.errors_on_loading(unit, library)?.contains(&error.text)
                {
                    return Err(Error::Build(format!(
                        "rustc cannot use the library `{library}` on {}; build it again:\n{}",
                        unit.environment.target.platform,
                        error.full_text()
                    )));
                }
            }
        }
        Ok(())
    }

    fn errors_on_loading(&self, unit: &Unit, library: &str) -> Result<Vec<String>, Error> {
        let known = || {
            unit.environment
                .errors_on_loading
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner)
        };
        if let Some(errors) = known().get(library) {
            return Ok(errors.clone());
        }
        let source = format!("{}\nextern crate r#{library};", empty_program(unit));
        let compiled = self.compile(unit, &source, &unit.name, Emit::Object, &self.folder()?)?;
        let mut errors = Vec::new();
        for diagnostic in compiled.diagnostics {
            if diagnostic.level == Level::Error {
                errors.push(diagnostic.message);
            }
        }
        known().insert(library.to_owned(), errors.clone());
        Ok(errors)
    }

    /// A failure that points at none of the block's code may be the toolchain's. An empty program
    /// tells which.
    pub(super) fn require_working_toolchain(&self, unit: &Unit) -> Result<(), Error> {
        let environment = unit.environment;
        let proof = &environment.proofs[usize::from(unit.emit() == Emit::Executable)];
        if proof.get().is_some() {
            return Ok(());
        }
        let compiled = self.compile(
            unit,
            empty_program(unit),
            &unit.name,
            unit.emit(),
            &self.folder()?,
        )?;
        if !compiled.succeeded() {
            return Err(Error::Toolchain(format!(
                "rustc cannot build even an empty program for {}; `dtrun doctor` may say why:\n{}",
                environment.target.platform,
                all_errors(&compiled)
            )));
        }
        let _ = proof.set(());
        Ok(())
    }
}

fn empty_program(unit: &Unit) -> &'static str {
    if unit.environment.target.has_std {
        "fn main() {}"
    } else {
        "#![no_std]"
    }
}
