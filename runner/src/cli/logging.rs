//! `DTRUN_LOG`: shows the `tracing` events of dtrun's crates on standard error. [`install`] is the
//! entry point.

use std::{env, io, sync::Arc};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use super::{console::Console, inert::inline};
use crate::Error;

const VARIABLE: &str = "DTRUN_LOG";

/// The name of each of dtrun's crates starts with this. wasmtime's have events too, by the thousand.
const OWN_CRATES: &str = "dtrun";

/// Starts the log, if the variable is set and not empty.
pub(super) fn install(console: &Arc<Console>) -> Result<(), Error> {
    let value = env::var_os(VARIABLE).unwrap_or_default();
    if value.is_empty() {
        return Ok(());
    }
    let value = value.to_string_lossy();
    let Ok(level) = value.parse::<LevelFilter>() else {
        return Err(Error::Config(format!(
            "{VARIABLE} must be `off`, `error`, `warn`, `info`, `debug` or `trace`, not `{value}`"
        )));
    };

    let console = Arc::clone(console);
    let lines = fmt::layer()
        .with_timer(fmt::time::uptime())
        .with_writer(move || LogWriter(Arc::clone(&console)));
    let subscriber = tracing_subscriber::registry()
        .with(Targets::new().with_target(OWN_CRATES, level))
        .with(lines);
    // It has to be global, since the events come from the threads of a pool.
    tracing::subscriber::set_global_default(subscriber)
        .map_err(|error| Error::Config(format!("cannot start the log of {VARIABLE}: {error}")))
}

/// Sends the log through the console, which keeps it clear of the progress bar.
struct LogWriter(Arc<Console>);

impl io::Write for LogWriter {
    /// The subscriber gives each event whole, in one call.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        // An event may quote a document or a file's name.
        self.0.say(&inline(String::from_utf8_lossy(event)));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
