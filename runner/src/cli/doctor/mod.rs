//! `dtrun doctor`: says what is in force by trying it. [`doctor`] is the entry point.

mod examination;
mod limits;
mod platforms;
mod protections;

use dtrun_sandbox::Jail;

use self::{examination::Examination, platforms::Candidate};
use super::session::Session;
use crate::{Error, commands::pool, workspace::project::Project};

/// What can be learnt without running a block.
struct Survey {
    rustc_version: String,
    /// The jail, which may be turned off, or why there can be none.
    jail: Result<Jail, Error>,
    platforms: Vec<Candidate>,
}

impl Survey {
    fn of(project: &Project) -> Result<Self, Error> {
        Ok(Self {
            platforms: platforms::candidates(project)?,
            rustc_version: project.host.toolchain()?.version()?,
            jail: project.host.jail(),
        })
    }
}

/// Gives whether all is well.
pub(super) fn doctor(session: &Session) -> Result<bool, Error> {
    let mut examination = Examination::new(session)?;
    let survey = pool::with_project(&session.config, &session.cancel, |project| {
        Survey::of(project)
    })?;
    examination.good("Toolchain", &survey.rustc_version);

    match survey.jail {
        Ok(jail) if jail.confines() => {
            examination.good("Jail", &jail.to_string());
            examination.has_jail = true;
            protections::examine(&mut examination)?;
            limits::examine(&mut examination)?;
        }
        Ok(_) => examination.bad(
            "No jail",
            "`--no-jail` turns it off; rustc and native blocks are not confined",
        ),
        Err(error) => examination.bad("No jail", &error.to_string()),
    }

    for candidate in &survey.platforms {
        platforms::examine(&mut examination, candidate)?;
    }
    Ok(examination.is_well())
}
