//! [`Session`]: what every command of the command line works with.

use std::sync::Arc;

use super::{args::OutputArgs, console::Console, reporter::Reporter};
use crate::{Cancel, Config, Runner};

/// The arguments and the terminal of one call of `dtrun`.
pub(super) struct Session<'a> {
    pub(super) config: Config,
    pub(super) output: &'a OutputArgs,
    /// It is shared with the log, which lives as long as the process.
    pub(super) console: Arc<Console>,
    /// It is thrown by a signal, or when the output is closed.
    pub(super) cancel: Cancel,
}

impl Session<'_> {
    /// A reporter for one run, in the formats that were asked for.
    pub(super) fn reporter(&self) -> Reporter<'_> {
        Reporter::new(self.output, &self.config, &self.console)
    }

    /// A runner for one command, with no observer yet.
    pub(super) fn runner(&self) -> Runner<'_> {
        Runner::new(&self.config).cancelled_by(&self.cancel)
    }
}
