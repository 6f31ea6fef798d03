//! [`Examination`]: the scratch project in which the doctor tries blocks, and the lines that it prints.

use std::{env, fmt::Write, fs, path::PathBuf};

use tempfile::TempDir;

use crate::{
    Config, Error, Report, Runner,
    cli::{
        inert::inline,
        session::Session,
        style::{failure_line, status_line},
    },
};

/// One call of `dtrun doctor`.
pub(super) struct Examination<'a> {
    session: &'a Session<'a>,
    /// It holds the scratch project, and beside that what must be out of the project's reach.
    temporary: TempDir,
    /// Whether the blocks that it tries can be jailed.
    pub(super) has_jail: bool,
    is_well: bool,
}

impl<'a> Examination<'a> {
    pub(super) fn new(session: &'a Session<'a>) -> Result<Self, Error> {
        let examination = Self {
            session,
            temporary: tempfile::tempdir().map_err(Error::io(&env::temp_dir()))?,
            has_jail: false,
            is_well: true,
        };
        let folder = examination.project_folder();
        fs::create_dir(&folder).map_err(Error::io(&folder))?;
        Ok(examination)
    }

    fn project_folder(&self) -> PathBuf {
        self.temporary.path().join("project")
    }

    /// A path for a file outside the scratch project.
    pub(super) fn canary(&self) -> PathBuf {
        self.temporary.path().join("canary")
    }

    /// Runs each piece of code as a block, and gives the verdicts in the same order.
    pub(super) fn try_blocks(
        &self,
        blocks: &[impl AsRef<str>],
        mut config: Config,
    ) -> Result<Report, Error> {
        let mut document = String::new();
        for code in blocks {
            let _ = writeln!(document, "```rust expect=runs\n{}\n```", code.as_ref());
        }
        let path = self.project_folder().join("doctor.md");
        fs::write(&path, document).map_err(Error::io(&path))?;

        config.dir = Some(self.project_folder());
        config.sources = vec![path];
        // A verdict from the cache would say nothing of the system as it is now.
        config.fresh = true;
        Runner::new(&config)
            .cancelled_by(&self.session.cancel)
            .check()
    }

    /// Prints news that does not fail the command.
    pub(super) fn good(&self, word: &str, text: &str) {
        self.session.console.say(&status_line(word, &inline(text)));
    }

    /// Prints news that fails the command.
    pub(super) fn bad(&mut self, word: &str, text: &str) {
        self.is_well = false;
        self.session.console.say(&failure_line(word, &inline(text)));
    }

    /// Whether there has been no bad news.
    pub(super) fn is_well(&self) -> bool {
        self.is_well
    }
}
