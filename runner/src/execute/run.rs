//! Runs a built program in its platform's sandbox, in a scratch folder of its own.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use dtrun_sandbox::{
    Finished, Folder, Limit, Policy, Program, Server,
    wasm::{Guest, LoadError, Loaded, Wasm},
};
use dtrun_targets::Execution;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Executor, Task, trace};
use crate::{
    Error,
    job::{Job, Rejection, Run, Trace, harness::Ticket},
};

/// What a job or a batch has been built into, ready to run.
pub(super) enum Executable {
    /// A file that is executed anew for each run.
    Process(PathBuf),
    /// A batch that can be started once, and then forks for each run.
    Served {
        path: PathBuf,
        idle: Mutex<Vec<RunningServer>>,
    },
    Wasm(Loaded),
}

/// A batch that has been started.
pub(super) struct RunningServer {
    server: Server,
    scratch: Folder,
}

impl Executable {
    pub(super) fn served(path: PathBuf) -> Self {
        Self::Served {
            path,
            idle: Mutex::default(),
        }
    }
}

impl Executor<'_> {
    /// Makes the file at `path`, which holds `bytes`, ready to run. A wasm module may be rejected only now.
    pub(super) fn load(
        &self,
        job: &Job,
        path: PathBuf,
        bytes: &[u8],
    ) -> Result<Result<Executable, Rejection>, Error> {
        let interface = match job.env.target().execution {
            Execution::Wasm(interface) => interface,
            Execution::Process(_) => return Ok(Ok(Executable::Process(path))),
            Execution::Never | Execution::Needs(_) => {
                return Err(Error::Internal(
                    "a job has runs on a platform that runs nothing".into(),
                ));
            }
        };
        Ok(match self.wasm()?.load(bytes, interface) {
            Ok(module) => Ok(Executable::Wasm(module)),
            Err(LoadError::TooLarge) => Err(Rejection::Limit(Limit::ModuleSize)),
            Err(LoadError::Invalid(why)) => {
                Err(Rejection::Broken(format!("linking failed: {why}")))
            }
        })
    }

    fn wasm(&self) -> Result<&Wasm, Error> {
        if let Some(wasm) = self.wasm.get() {
            return Ok(wasm);
        }
        let wasm = Wasm::new()?;
        Ok(self.wasm.get_or_init(|| wasm))
    }

    /// Makes each of a job's runs. `number` is its number in the executable, and `file` what rustc called it.
    pub(super) fn make_runs(
        &self,
        task: &Task,
        executable: &Executable,
        number: usize,
        file: &str,
    ) -> Result<Vec<Trace>, Error> {
        let source = &task.job.source;
        let traces = task.job.runs.par_iter().map(|run| {
            let _in_log = task.log_span().entered();
            let ticket = Ticket::new(number, run.selected, run.stop);
            let stdin = if source.is_observed() {
                ticket.bytes()
            } else {
                &[]
            };
            let finished = self.run(task, executable, run, stdin)?;
            Ok(trace::read(&finished, &ticket.marker(), source, file))
        });
        traces.collect()
    }

    fn run(
        &self,
        task: &Task,
        executable: &Executable,
        run: &Run,
        stdin: &[u8],
    ) -> Result<Finished, Error> {
        let job = &task.job;
        // A server's runs share one scratch folder, so none of them can have files of its own there.
        if let Executable::Served { path, idle } = executable
            && task.staged.is_empty()
            && let Some(finished) = self.run_in_server(job, path, idle, run, stdin)?
        {
            return Ok(finished);
        }

        let scratch = self.folder()?;
        for (copy, file) in &task.staged {
            write_copy(
                &scratch.path().join(copy),
                &job.env.checkout.read_visible(file)?,
            )?;
        }
        match executable {
            Executable::Wasm(module) => self.run_wasm(job, module, scratch.path(), run, stdin),
            Executable::Process(path) | Executable::Served { path, .. } => {
                let (mut program, policy) = command_and_policy(job, path, scratch.path());
                program.stdin = stdin.into();
                Ok(self.jail.run(&program, &policy, &run.limits, self.cancel)?)
            }
        }
    }

    fn run_wasm(
        &self,
        job: &Job,
        module: &Loaded,
        scratch: &Path,
        run: &Run,
        stdin: &[u8],
    ) -> Result<Finished, Error> {
        let mut folders = Vec::new();
        for path in &job.grant.read {
            if path.is_dir() {
                folders.push(path.clone());
            } else if path.is_file() {
                // WASI can only share folders. The guest's root is its scratch folder, so a copy there has
                // the file's own path.
                let copy = scratch.join(path.strip_prefix("/").unwrap_or(path));
                write_copy(&copy, &fs::read(path).map_err(Error::io(path))?)?;
            }
        }
        let guest = Guest {
            scratch,
            read: &folders,
            env: &variables(job, "/"),
            stdin,
            net: job.grant.net,
        };
        Ok(module.run(&guest, &run.limits, self.cancel)?)
    }

    /// Uses one of the `idle` servers, or starts another. Gives `None` if the jail allows no server.
    fn run_in_server(
        &self,
        job: &Job,
        path: &Path,
        idle: &Mutex<Vec<RunningServer>>,
        run: &Run,
        ticket: &[u8],
    ) -> Result<Option<Finished>, Error> {
        let mut running = idle.lock().pop();
        if running.is_none() {
            let scratch = self.folder()?;
            let (program, policy) = command_and_policy(job, path, scratch.path());
            if let Some(server) = Server::start(self.jail, &program, &policy, &run.limits)? {
                running = Some(RunningServer { server, scratch });
            }
        }
        let Some(mut running) = running else {
            return Ok(None);
        };

        let finished = running.server.run(ticket, &run.limits, self.cancel)?;
        // The next block must find the folder as empty as this one did.
        if running.server.is_alive() && is_empty(running.scratch.path()) {
            idle.lock().push(running);
        }
        Ok(Some(finished))
    }
}

/// The command that runs the executable at `path` in `scratch`, and what it may touch.
fn command_and_policy(job: &Job, path: &Path, scratch: &Path) -> (Program, Policy) {
    let mut policy = Policy::system();
    policy.write.push(scratch.to_owned());
    policy.read.extend_from_slice(&job.grant.read);
    let mut program = job.env.target().command(path, scratch, &mut policy);
    program.envs(variables(job, &scratch.to_string_lossy()));

    let libraries = &job.env.libraries().shared_libraries;
    if !libraries.is_empty() {
        policy.execute.extend_from_slice(libraries);
        let folders: BTreeSet<_> = libraries.iter().filter_map(|file| file.parent()).collect();
        // A folder with a colon in its name cannot be listed, and the loader then says what it misses.
        program.env(
            "LD_LIBRARY_PATH",
            std::env::join_paths(folders).unwrap_or_default(),
        );
    }
    if job.grant.net {
        policy.allow_net();
    }
    if job.grant.spawn {
        policy.allow_spawn();
        // It goes first, so that a `PATH` which has been granted wins.
        program
            .env
            .insert(0, ("PATH".into(), "/usr/local/bin:/usr/bin:/bin".into()));
    }
    (program, policy)
}

/// What cargo sets for the crate, without paths outside the sandbox, and then what has been granted.
fn variables(job: &Job, scratch: &str) -> Vec<(String, String)> {
    let mut variables = BTreeMap::new();
    for (name, value) in &job.env.libraries().env {
        if name == "CARGO_MANIFEST_DIR" {
            // The staged files are laid out as the package's are.
            variables.insert(name.clone(), scratch.to_owned());
        } else if Path::new(value).is_relative() {
            variables.insert(name.clone(), value.clone());
        }
    }
    if job.test_harness {
        // Where a panic aborts, the test harness never gets to show what it captured.
        variables.insert("RUST_TEST_NOCAPTURE".into(), "1".into());
    }
    variables.insert("TMPDIR".into(), scratch.into());
    variables.extend(job.grant.variables());
    variables.into_iter().collect()
}

fn write_copy(copy: &Path, bytes: &[u8]) -> Result<(), Error> {
    if let Some(folder) = copy.parent() {
        fs::create_dir_all(folder).map_err(Error::io(copy))?;
    }
    fs::write(copy, bytes).map_err(Error::io(copy))
}

/// A folder that cannot be read does not count as empty.
fn is_empty(folder: &Path) -> bool {
    folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_none())
}
