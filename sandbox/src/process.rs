//! Programs, and running them outside the jail.

use std::{
    ffi::OsString,
    io::{self, Read, Write},
    path::PathBuf,
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use crate::{Cancel, Ending, Error, Finished, Limit, Limits, Policy, disk, jail, limits::TICK};

/// A command line with all that it starts from.
#[derive(Debug, Clone, Default)]
pub struct Program {
    /// The executable. No search of `PATH` is made for a jailed one.
    pub path: PathBuf,
    /// Its arguments, without its own name.
    pub args: Vec<OsString>,
    /// Its whole environment; of two entries with one name, the later counts.
    pub env: Vec<(OsString, OsString)>,
    /// Its working folder.
    pub cwd: PathBuf,
    /// What it reads on standard input.
    pub stdin: Vec<u8>,
}

impl Program {
    /// A program with no arguments and an empty environment.
    pub fn new(path: impl Into<PathBuf>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            cwd: cwd.into(),
            ..Self::default()
        }
    }

    /// Adds arguments.
    pub fn args(&mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable.
    pub fn env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> &mut Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sets variables.
    pub fn envs(
        &mut self,
        pairs: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> &mut Self {
        self.env.extend(
            pairs
                .into_iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        self
    }

    pub(crate) fn failed(&self, source: io::Error) -> Error {
        Error::Start {
            program: self.path.clone(),
            source,
        }
    }
}

/// Runs one of the user's own tools, with no confinement and no limits.
pub fn run_trusted(program: &Program, cancel: &Cancel) -> Result<Finished, Error> {
    run(program, None, cancel, |_| None)
}

pub(crate) fn run_limited(
    program: &Program,
    policy: &Policy,
    limits: &Limits,
    cancel: &Cancel,
) -> Result<Finished, Error> {
    let started = Instant::now();
    let mut measured = started;
    run(program, Some(limits), cancel, |output| {
        if output > limits.output {
            return Some(Limit::Output);
        }
        if started.elapsed() > limits.time {
            return Some(Limit::Time);
        }
        if measured.elapsed() < TICK {
            return None;
        }
        let full = policy
            .scratch()
            .is_some_and(|folder| disk::exceeds(folder, limits.disk));
        measured = Instant::now();
        full.then_some(Limit::Disk)
    })
}

fn forward(mut pipe: impl Read + Send + 'static, stream: usize, chunks: Sender<(usize, Vec<u8>)>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if chunks.send((stream, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
}

/// `check` is given the bytes of output so far, and names a limit to stop the program.
fn run(
    program: &Program,
    limits: Option<&Limits>,
    cancel: &Cancel,
    mut check: impl FnMut(u64) -> Option<Limit>,
) -> Result<Finished, Error> {
    let mut command = Command::new(&program.path);
    command
        .args(&program.args)
        .env_clear()
        .envs(program.env.iter().cloned())
        .current_dir(&program.cwd);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (mut child, _tether) =
        jail::spawn_tethered(&mut command, limits).map_err(|e| program.failed(e))?;

    let (sender, chunks) = mpsc::channel();
    forward(
        child.stdout.take().expect("stdout is piped"),
        0,
        sender.clone(),
    );
    forward(child.stderr.take().expect("stderr is piped"), 1, sender);
    if let Some(mut stdin) = child.stdin.take().filter(|_| !program.stdin.is_empty()) {
        let input = program.stdin.clone();
        thread::spawn(move || stdin.write_all(&input));
    }

    let mut output = [Vec::new(), Vec::new()];
    let ending = loop {
        match chunks.recv_timeout(TICK) {
            Ok((stream, bytes)) => output[stream].extend(bytes),
            Err(quiet) => {
                // A daemon that it started, such as a compiler cache, may hold the pipes for ever.
                if let Some(status) = child.try_wait().map_err(|e| program.failed(e))? {
                    while let Ok((stream, bytes)) = chunks.recv_timeout(10 * TICK) {
                        output[stream].extend(bytes);
                    }
                    break Ending::from(status);
                }
                if quiet == RecvTimeoutError::Disconnected {
                    thread::sleep(Duration::from_micros(200));
                }
            }
        }
        let limit = check((output[0].len() + output[1].len()) as u64);
        if limit.is_some() || cancel.is_cancelled() {
            let _ = child.kill();
            let _ = child.wait();
            break Ending::Limit(limit.ok_or(Error::Cancelled)?);
        }
    };
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let [stdout, stderr] = output;
    Ok(Finished {
        ending,
        stdout,
        stderr,
    })
}
