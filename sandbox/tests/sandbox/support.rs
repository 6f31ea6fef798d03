//! What the tests share: the built probe, and a [`Setup`] in which each [`Sandbox`] can run it.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
    time::Duration,
};

use dtrun_sandbox::{
    Cancel, Error, Finished, Jail, Limits, Policy, Program, SERVER_SOURCE, Server, run_trusted,
    wasm::{Guest, Interface, Loaded, Wasm},
};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{kernel, probe::REQUEST_BYTES};

pub(crate) const SECRET: &str = "canary-4f1d";
pub(crate) const MIB: u64 = 1 << 20;

/// Limits that no test's flood reaches.
pub(crate) const ROOMY: Limits = Limits {
    time: Duration::from_mins(1),
    memory: 1024 * MIB,
    output: 16 * MIB,
    disk: 64 * MIB,
    threads: 256,
    fuel: 50_000_000_000,
};

pub(crate) static PROBE: LazyLock<PathBuf> = LazyLock::new(build_native_probe);
static PREVIEW1: LazyLock<Loaded> =
    LazyLock::new(|| load_probe("wasm32-wasip1", Interface::Preview1));
static COMPONENT: LazyLock<Loaded> =
    LazyLock::new(|| load_probe("wasm32-wasip2", Interface::Component));

/// A way to run the probe.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Sandbox {
    Trusted,
    Process(Jail),
    Served,
    Preview1,
    Component,
}

pub(crate) const NO_JAIL: Sandbox = Sandbox::Process(Jail::Off);
pub(crate) const WASI: [Sandbox; 2] = [Sandbox::Preview1, Sandbox::Component];

/// The jail at each ABI that the kernel is expected to have.
pub(crate) fn every_jail() -> Vec<Sandbox> {
    kernel::expected_jails()
        .into_iter()
        .map(Sandbox::Process)
        .collect()
}

/// The jail at the newest of those, for what does not depend on the ABI.
pub(crate) fn jail() -> Sandbox {
    Sandbox::Process(kernel::jail_at(kernel::expected_abi()))
}

/// An empty scratch folder, a canary outside it, and the terms of a run.
pub(crate) struct Setup {
    _folder: TempDir,
    pub(crate) scratch: PathBuf,
    /// A folder that holds only the canary.
    pub(crate) outside: PathBuf,
    pub(crate) canary: PathBuf,
    pub(crate) program: Program,
    pub(crate) policy: Policy,
    /// What a wasm guest may read.
    pub(crate) guest_folders: Vec<PathBuf>,
    pub(crate) limits: Limits,
    pub(crate) cancel: Cancel,
}

impl Setup {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let scratch = root.join("scratch");
        let outside = root.join("outside");
        let canary = outside.join("canary");
        fs::create_dir(&scratch).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(&canary, SECRET).unwrap();

        let mut policy = Policy::system();
        policy.execute.push(PROBE.clone());
        policy.write.push(scratch.clone());
        Self {
            _folder: folder,
            program: Program::new(&*PROBE, &scratch),
            scratch,
            outside,
            canary,
            policy,
            guest_folders: Vec::new(),
            limits: ROOMY,
            cancel: Cancel::default(),
        }
    }

    pub(crate) fn try_run(&self, sandbox: Sandbox, script: &str) -> Result<Finished, Error> {
        let program = Program {
            stdin: script.into(),
            ..self.program.clone()
        };
        match sandbox {
            Sandbox::Trusted => run_trusted(&program, &self.cancel),
            Sandbox::Process(jail) => jail.run(&program, &self.policy, &self.limits, &self.cancel),
            Sandbox::Served => self.serve(&mut self.server(), script),
            Sandbox::Preview1 => self.run_guest(&PREVIEW1, script),
            Sandbox::Component => self.run_guest(&COMPONENT, script),
        }
    }

    #[track_caller]
    pub(crate) fn run(&self, sandbox: Sandbox, script: &str) -> Finished {
        self.try_run(sandbox, script).unwrap()
    }

    pub(crate) fn run_guest(&self, module: &Loaded, script: &str) -> Result<Finished, Error> {
        let mut env = Vec::new();
        for (name, value) in &self.program.env {
            env.push((name.display().to_string(), value.display().to_string()));
        }
        let guest = Guest {
            scratch: &self.scratch,
            read: &self.guest_folders,
            env: &env,
            stdin: script.as_bytes(),
            net: self.policy.net,
        };
        module.run(&guest, &self.limits, &self.cancel)
    }

    pub(crate) fn server(&self) -> Server {
        let jail = kernel::jail_at(kernel::SERVER_ABI);
        let server = Server::start(jail, &self.program, &self.policy, &self.limits);
        server.unwrap().expect("the jail allows a server")
    }

    pub(crate) fn serve(&self, server: &mut Server, script: &str) -> Result<Finished, Error> {
        let mut request = [0; REQUEST_BYTES];
        request[..script.len()].copy_from_slice(script.as_bytes());
        server.run(&request, &self.limits, &self.cancel)
    }

    /// Requires that the script runs to its end, and gives what it printed.
    #[track_caller]
    pub(crate) fn allows(&self, sandbox: Sandbox, script: &str) -> String {
        let finished = self.run(sandbox, script);
        assert!(
            finished.succeeded(),
            "{}",
            describe(sandbox, script, &finished)
        );
        text(&finished.stdout)
    }

    /// Requires that one of the script's actions returns an error.
    #[track_caller]
    pub(crate) fn refuses(&self, sandbox: Sandbox, script: &str) {
        let finished = self.run(sandbox, script);
        let description = describe(sandbox, script, &finished);
        assert!(description.contains("os error"), "{description}");
        assert!(!finished.succeeded(), "{description}");
        assert!(!text(&finished.stdout).contains(SECRET), "{description}");
    }
}

fn describe(sandbox: Sandbox, script: &str, finished: &Finished) -> String {
    let stderr = text(&finished.stderr);
    format!("{script:?} in {sandbox:?}: {:?}\n{stderr}", finished.ending)
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A line of a script, for an action on a path.
pub(crate) fn on(action: &str, path: &Path) -> String {
    format!("{action} {}", path.display())
}

/// Waits for something that another process will make true.
#[track_caller]
pub(crate) fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if is_true() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("never happened: {what}");
}

/// Whether a process exists and is no zombie. Nothing may be there to reap an orphan.
pub(crate) fn is_running(pid: &str) -> bool {
    match fs::read_to_string(format!("/proc/{}/status", pid.trim())) {
        Ok(status) => !status.contains("(zombie)"),
        Err(_) => false,
    }
}

/// Runs a tool that must succeed, and gives what it printed.
#[track_caller]
pub(crate) fn tool(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        text(&output.stderr)
    );
    text(&output.stdout)
}

/// rustc for a target, which is installed first if it is missing.
pub(crate) fn rustc(target: &str) -> Command {
    // Two calls of rustup at once would disturb each other.
    static INSTALLING: Mutex<()> = Mutex::new(());

    let _turn = INSTALLING.lock();
    let libraries = tool(Command::new("rustc").args(["--print=target-libdir", "--target", target]));
    if !Path::new(libraries.trim()).exists() {
        tool(Command::new("rustup").args(["target", "add", target]));
    }
    let mut rustc = Command::new("rustc");
    rustc.args(["--target", target]);
    rustc
}

/// Builds the probe, unless an earlier run of the tests has built the same source.
fn build_probe(target: &str) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (include_str!("probe.rs"), SERVER_SOURCE).hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let probe = folder.join(format!("probe-{target}-{:x}", hasher.finish()));
    if !probe.exists() {
        let building = tempfile::tempdir_in(folder).unwrap();
        let built = building.path().join("probe");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sandbox/probe.rs");
        let flags = ["--edition=2024", "-Copt-level=1", "-Cstrip=debuginfo"];
        tool(rustc(target).args(flags).arg(source).arg("-o").arg(&built));
        // Unlike a rename, a link never replaces a probe that another test process is using.
        let linked = fs::hard_link(built, &probe);
        assert!(probe.exists(), "{linked:?}");
    }
    probe
}

fn build_native_probe() -> PathBuf {
    let host = tool(Command::new("rustc").arg("--print=host-tuple"));
    build_probe(host.trim())
}

fn load_probe(target: &str, interface: Interface) -> Loaded {
    let bytes = fs::read(build_probe(target)).unwrap();
    Wasm::new().unwrap().load(&bytes, interface).unwrap()
}
