//! Runs a built program in its platform's sandbox, in a scratch folder of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use dtrun_sandbox::{
    Finished, Folder, Limit, Policy, Program, Server,
    wasm::{Guest, LoadError, Loaded, Wasm},
};
use dtrun_targets::Execution;
use rayon::prelude::*;

use super::{Executor, Rejection, Trace, trace};
use crate::{
    Error,
    plan::{Run, Unit, program::harness::Ticket},
};

pub(super) enum Executable {
    Process(PathBuf),
    /// A batch that can fork for each run, with its servers that are idle, each in its scratch folder.
    Served(PathBuf, Mutex<Vec<(Server, Folder)>>),
    Wasm(Loaded),
}

impl Executor<'_> {
    pub(super) fn load(
        &self,
        unit: &Unit,
        (path, bytes): (PathBuf, Vec<u8>),
    ) -> Result<Result<Executable, Rejection>, Error> {
        let Execution::Wasm(interface) = unit.environment.target.execution else {
            return Ok(Ok(Executable::Process(path)));
        };
        let wasm = match self.wasm.get() {
            Some(wasm) => wasm,
            None => {
                let wasm = Wasm::new()?;
                self.wasm.get_or_init(|| wasm)
            }
        };
        Ok(wasm
            .load(&bytes, interface)
            .map(Executable::Wasm)
            .map_err(|error| match error {
                LoadError::TooLarge => Rejection::Limit(Limit::ModuleSize),
                LoadError::Invalid(why) => Rejection::Broken(format!("linking failed: {why}")),
            }))
    }

    /// Makes each of a unit's runs. `entry` is its number in the executable, and `file` its name there.
    pub(super) fn run_all(
        &self,
        unit: &Unit,
        executable: &Executable,
        entry: usize,
        file: &str,
    ) -> Result<Vec<Trace>, Error> {
        let run = |run: &Run| {
            let ticket = Ticket::new(entry, run.selected, run.stop);
            let stdin = if unit.program.is_observed() {
                ticket.bytes()
            } else {
                &[]
            };
            let finished = self.run(unit, executable, run, stdin)?;
            Ok(trace::read(
                &finished,
                &ticket.marker(),
                &unit.program,
                file,
            ))
        };
        unit.runs.par_iter().map(run).collect()
    }

    fn run(
        &self,
        unit: &Unit,
        executable: &Executable,
        run: &Run,
        stdin: &[u8],
    ) -> Result<Finished, Error> {
        if let Executable::Served(path, idle) = executable
            && unit.staged.is_empty()
            && let Some(finished) = self.serve(unit, path, idle, run, stdin)?
        {
            return Ok(finished);
        }
        let folder = self.folder()?;
        let (scratch, grant) = (folder.path(), &unit.material.grant);
        for (copy, file) in &unit.staged {
            stage(
                &scratch.join(copy),
                &unit.material.package_context.checkout.read_visible(file)?,
            )?;
        }
        match executable {
            Executable::Wasm(module) => {
                // WASI can only share folders. The guest's root is its scratch folder, so a copy
                // there has the file's own path.
                let (folders, files): (Vec<_>, Vec<_>) =
                    grant.read.iter().cloned().partition(|path| path.is_dir());
                for file in files.iter().filter(|file| file.is_file()) {
                    stage(
                        &scratch.join(file.strip_prefix("/").unwrap_or(file)),
                        &fs::read(file).map_err(Error::io(file))?,
                    )?;
                }
                let guest = Guest {
                    scratch,
                    read: &folders,
                    env: &variables(unit, "/"),
                    stdin,
                    net: grant.net,
                };
                Ok(module.run(&guest, &run.limits, self.cancel)?)
            }
            Executable::Process(path) | Executable::Served(path, _) => {
                let (program, policy) = process(unit, path, scratch);
                Ok(self.jail.run(
                    &Program {
                        stdin: stdin.into(),
                        ..program
                    },
                    &policy,
                    &run.limits,
                    self.cancel,
                )?)
            }
        }
    }

    /// `None` if the jail allows no server.
    fn serve(
        &self,
        unit: &Unit,
        path: &Path,
        idle: &Mutex<Vec<(Server, Folder)>>,
        run: &Run,
        ticket: &[u8],
    ) -> Result<Option<Finished>, Error> {
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let known = idle().pop();
        let (mut server, folder) = match known {
            Some(known) => known,
            None => {
                let folder = self.folder()?;
                let (program, policy) = process(unit, path, folder.path());
                let Some(server) = Server::start(self.jail, &program, &policy, &run.limits)? else {
                    return Ok(None);
                };
                (server, folder)
            }
        };
        let finished = server.run(ticket, &run.limits, self.cancel)?;
        // The next block must find the folder as empty as this one did.
        if server.is_alive()
            && folder
                .path()
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_none())
        {
            idle().push((server, folder));
        }
        Ok(Some(finished))
    }
}

/// The command that runs an executable in `scratch`, and what it may touch.
fn process(unit: &Unit, path: &Path, scratch: &Path) -> (Program, Policy) {
    let grant = &unit.material.grant;
    let mut policy = Policy::system();
    policy.write.push(scratch.to_owned());
    policy.read.extend_from_slice(&grant.read);
    let mut program = unit.environment.target.command(path, scratch, &mut policy);
    program.envs(variables(unit, &scratch.to_string_lossy()));

    let libraries = &unit.environment.build.shared_libraries;
    if !libraries.is_empty() {
        policy.execute.extend_from_slice(libraries);
        let folders: std::collections::BTreeSet<_> =
            libraries.iter().filter_map(|file| file.parent()).collect();
        program.env(
            "LD_LIBRARY_PATH",
            std::env::join_paths(folders).unwrap_or_default(),
        );
    }
    if grant.net {
        policy.allow_net();
    }
    if grant.spawn {
        policy.allow_spawn();
        program
            .env
            .insert(0, ("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into()));
    }
    (program, policy)
}

fn stage(copy: &Path, bytes: &[u8]) -> Result<(), Error> {
    copy.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(copy, bytes))
        .map_err(Error::io(copy))
}

/// What cargo sets for the crate, without paths outside the sandbox. The scratch folder stands
/// in for the package's, since the staged files are laid out the same way.
fn variables(unit: &Unit, scratch: &str) -> Vec<(String, String)> {
    let for_crate = unit
        .environment
        .build
        .env
        .iter()
        .filter_map(|(name, value)| match name.as_str() {
            "CARGO_MANIFEST_DIR" => Some((name.clone(), scratch.to_owned())),
            _ => Path::new(value)
                .is_relative()
                .then(|| (name.clone(), value.clone())),
        });
    // Where a panic aborts, the test harness never gets to show what it captured.
    let uncaptured = unit
        .test_harness
        .then(|| ("RUST_TEST_NOCAPTURE".into(), "1".into()));
    let all = for_crate
        .chain(uncaptured)
        .chain([("TMPDIR".into(), scratch.into())])
        .chain(unit.material.grant.variables());
    all.collect::<std::collections::BTreeMap<_, _>>()
        .into_iter()
        .collect()
}
