//! The debug log's line for each run.

use std::{
    io::{self, Write},
    sync::Once,
};

use parking_lot::Mutex;

use crate::support::{NO_JAIL, SECRET, Sandbox, Setup, jail, text};

/// The log of the whole process. tracing remembers for all threads whether a line is wanted, so a
/// subscriber for one thread could miss lines.
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes a run, and gives the one line that it logged. That line is known by its folder.
fn logged(setup: &Setup, sandbox: Sandbox, script: &str) -> String {
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| {
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::DEBUG)
            .with_writer(|| LogWriter)
            .init();
    });

    let _ = setup.try_run(sandbox, script);
    let log = text(&LOG.lock());
    assert!(!log.contains(SECRET));
    let folder = format!("folder=\"{}\"", setup.scratch.display());
    let lines: Vec<_> = log.lines().filter(|line| line.contains(&folder)).collect();
    assert_eq!(lines.len(), 1, "{sandbox:?}: {lines:?}");
    lines[0].to_owned()
}

#[track_caller]
fn logs_no_secret(sandbox: Sandbox, kind: &str) {
    let mut setup = Setup::new();
    setup.program.env("TOKEN", SECRET);
    let line = logged(&setup, sandbox, &format!("print {SECRET}\nexit 1"));
    assert!(line.contains(&format!("kind={kind} command=")), "{line}");
    assert!(line.contains("ending=Exited(1) time="), "{line}");
}

#[test]
fn each_run_is_logged_without_its_variables_input_or_output() {
    logs_no_secret(jail(), "Jailed");
    logs_no_secret(NO_JAIL, "Unconfined");
    logs_no_secret(Sandbox::Trusted, "Trusted");
    logs_no_secret(Sandbox::Preview1, "Wasm");
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn a_served_run_is_logged() {
    logs_no_secret(Sandbox::Served, "Served");
}

#[test]
fn a_command_is_quoted_and_stays_text_even_if_it_cannot_start() {
    let mut setup = Setup::new();
    setup.program.path = setup.scratch.join("missing\n\u{1b}[2J");
    setup.program.args(["two words", "line\nbreak\u{1b}[2J"]);
    let line = logged(&setup, jail(), "");
    assert!(
        line.contains(r"'two words' 'line\nbreak\u{1b}[2J'"),
        "{line}"
    );
    assert!(
        line.contains("ending=Start") && line.contains("time="),
        "{line}"
    );
    assert!(!line.contains(char::is_control), "{line:?}");
}
