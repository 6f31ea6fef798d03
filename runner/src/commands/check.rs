//! `dtrun` with no subcommand: [`Runner::check`].

use std::time::Instant;

use dtrun_sandbox::Cancel;

use super::{
    pool,
    runner::{Observer, Runner, collect_documents},
};
use crate::{
    Config, Error, Report,
    check::{self, Inspector},
    rewrite,
};

impl Runner<'_> {
    /// Does what [`check`](fn@crate::check) does.
    pub fn check(mut self) -> Result<Report, Error> {
        run(self.config, &self.cancel, &mut *self.observer, &|_| {})
    }
}

/// Gathers the documents, formats those whose configuration asks for it, and checks them.
pub(super) fn run(
    config: &Config,
    cancel: &Cancel,
    observer: &mut Observer,
    inspector: Inspector,
) -> Result<Report, Error> {
    let started = Instant::now();
    pool::with_project(config, cancel, |project| {
        // A system with no jail is reported before anything slow is built.
        project.host.jail()?;
        let mut collection = collect_documents(project, observer)?;
        let has_changed = rewrite::format::in_place(project, &collection)?;
        if has_changed {
            collection = collect_documents(project, observer)?;
        }
        check::run(project, &collection, started, observer, inspector)
    })
}
