//! Runs programs outside the jail, on any system: [`run_trusted`] for the user's own tools, and
//! [`run_limited`] for what would be jailed if the jail were on.

use std::{
    io::{self, Read, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use crate::{
    Cancel, Ending, Error, Finished, Limit, Limits, Policy, Program, disk,
    limits::TICK,
    log::{RunKind, RunLog},
    output::{Output, Stream},
    tether,
};

/// How long to wait for a program that has closed its output, and so is probably about to exit.
const EXIT_PAUSE: Duration = Duration::from_micros(200);

/// Runs one of the user's own tools, with no confinement and no limits.
pub fn run_trusted(program: &Program, cancel: &Cancel) -> Result<Finished, Error> {
    let log = RunLog::start();
    let result = run(program, None, cancel);
    log.program_ended(RunKind::Trusted, program, &result);
    result
}

/// Runs a program under those limits that need no jail. Of `policy`, only the scratch folder counts.
pub(crate) fn run_limited(
    program: &Program,
    policy: &Policy,
    limits: &Limits,
    cancel: &Cancel,
) -> Result<Finished, Error> {
    let started = Instant::now();
    let meter = Meter {
        limits,
        scratch: policy.scratch(),
        started,
        disk_measured: started,
    };
    run(program, Some(meter), cancel)
}

/// Checks one run against its limits on output, time and disk.
struct Meter<'a> {
    limits: &'a Limits,
    scratch: Option<&'a Path>,
    started: Instant,
    disk_measured: Instant,
}

impl Meter<'_> {
    fn exceeded_limit(&mut self, output: &Output) -> Option<Limit> {
        if output.size() > self.limits.output {
            return Some(Limit::Output);
        }
        if self.started.elapsed() > self.limits.time {
            return Some(Limit::Time);
        }
        // This is called for every chunk of output, which is too often to walk a folder.
        if self.disk_measured.elapsed() >= TICK {
            if disk::is_full(self.scratch, self.limits.disk) {
                return Some(Limit::Disk);
            }
            self.disk_measured = Instant::now();
        }
        None
    }
}

/// What one read of a program's output gave.
struct Chunk {
    stream: Stream,
    bytes: Vec<u8>,
}

fn run(program: &Program, mut meter: Option<Meter>, cancel: &Cancel) -> Result<Finished, Error> {
    let limits = meter.as_ref().map(|meter| meter.limits);
    let (mut child, _tether) =
        tether::spawn(&mut command(program), limits).map_err(|error| program.failed(error))?;
    let chunks = read_output(&mut child);
    write_input(&mut child, &program.stdin);

    let mut output = Output::default();
    let ending = loop {
        let ending = wait_a_tick(&mut child, &chunks, &mut output);
        if let Some(ending) = ending.map_err(|error| program.failed(error))? {
            break ending;
        }
        if let Some(meter) = &mut meter
            && let Some(limit) = meter.exceeded_limit(&output)
        {
            kill(&mut child);
            break Ending::Limit(limit);
        }
        if cancel.is_cancelled() {
            kill(&mut child);
            return Err(Error::Cancelled);
        }
    };
    // Ctrl-C also reaches a tool in the terminal's process group, whose ending then means nothing.
    if cancel.is_cancelled() {
        return Err(Error::Cancelled);
    }
    Ok(output.finish(ending))
}

fn command(program: &Program) -> Command {
    let mut command = Command::new(&program.path);
    command
        .args(&program.args)
        .env_clear()
        .envs(program.env.iter().cloned())
        .current_dir(&program.cwd)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Starts a thread for each stream, since the standard library cannot wait on two pipes at once.
fn read_output(child: &mut Child) -> Receiver<Chunk> {
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    let (sender, chunks) = mpsc::channel();
    forward(stdout, Stream::Stdout, sender.clone());
    forward(stderr, Stream::Stderr, sender);
    chunks
}

fn forward(mut pipe: impl Read + Send + 'static, stream: Stream, chunks: Sender<Chunk>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            let bytes = buffer[..length].to_vec();
            if chunks.send(Chunk { stream, bytes }).is_err() {
                break;
            }
        }
    });
}

/// Writes the input and closes the pipe. A thread does it, because the program may never read.
fn write_input(child: &mut Child, input: &[u8]) {
    let mut stdin = child.stdin.take().expect("stdin is piped");
    if !input.is_empty() {
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
}

/// Waits up to a tick for more output, and gives the program's ending if it has exited.
fn wait_a_tick(
    child: &mut Child,
    chunks: &Receiver<Chunk>,
    output: &mut Output,
) -> io::Result<Option<Ending>> {
    let silence = match chunks.recv_timeout(TICK) {
        Ok(chunk) => {
            output.buffer(chunk.stream).extend(chunk.bytes);
            return Ok(None);
        }
        Err(silence) => silence,
    };
    // The end of the pipes is not waited for. A daemon that the program started, such as a
    // compiler cache, may hold them for ever.
    if let Some(status) = child.try_wait()? {
        while let Ok(chunk) = chunks.recv_timeout(10 * TICK) {
            output.buffer(chunk.stream).extend(chunk.bytes);
        }
        return Ok(Some(Ending::from(status)));
    }
    if silence == RecvTimeoutError::Disconnected {
        thread::sleep(EXIT_PAUSE);
    }
    Ok(None)
}

fn kill(child: &mut Child) {
    // An error means that it has ended already.
    let _ = child.kill();
    let _ = child.wait();
}
