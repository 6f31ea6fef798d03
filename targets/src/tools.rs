//! Finds and runs the programs that the user has installed: rustc, cargo, linkers and emulators.
//!
//! [`find_program`] looks one up, [`users_tool`] makes its command, and [`output_of`] runs that.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use dtrun_sandbox::{Cancel, Program, run_trusted};

use crate::{Error, files::file_name};

/// The first program of this name in `PATH`. An absolute path is only checked.
pub(crate) fn find_program(name: impl AsRef<OsStr>) -> Option<PathBuf> {
    // A relative entry of `PATH` would lead into the checkout.
    let mut found = which::which_all_global(name).ok()?;
    found.find(|path| path.is_absolute())
}

/// The command for one of the user's tools, with the user's environment.
pub(crate) fn users_tool(path: impl Into<PathBuf>, cwd: &Path) -> Program {
    let mut program = Program::new(path, cwd);
    for (name, value) in env::vars_os() {
        if !describes_caller(&name.to_string_lossy()) {
            program.env(name, value);
        }
    }
    program
}

/// Under `cargo test` or `cargo run`, some variables describe the package that called dtrun. Passed
/// on, they would make cargo rerun the build scripts that watch them.
fn describes_caller(variable: &str) -> bool {
    variable.starts_with("CARGO_PKG_")
        || variable.starts_with("CARGO_MANIFEST_")
        || variable.starts_with("CARGO_BIN_")
        || variable == "OUT_DIR"
}

/// Runs a tool outside the jail, and gives what it printed. It is an error if the tool fails.
pub(crate) fn output_of(program: &Program) -> Result<String, Error> {
    let finished = run_trusted(program, &Cancel::default())
        .map_err(|error| Error::Toolchain(error.to_string()))?;
    if !finished.succeeded() {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        return Err(Error::Toolchain(format!(
            "`{}` failed:\n{}",
            file_name(&program.path),
            stderr.trim_end()
        )));
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}

/// What the jail must grant for an installed program to run. One in a `bin` folder loads its parts
/// from the folders beside that. Any other is taken to be a single file.
pub(crate) fn tool_folders(program: &Path) -> Vec<PathBuf> {
    let program = match program.canonicalize() {
        Ok(real) => real,
        Err(_) => program.to_owned(),
    };
    if let Some(folder) = program.parent()
        && folder.ends_with("bin")
        && let Some(prefix) = folder.parent()
    {
        return vec![
            prefix.join("bin"),
            prefix.join("lib"),
            prefix.join("lib64"),
            prefix.join("libexec"),
        ];
    }
    vec![program]
}
