//! The [`Host`]: the caller's wishes, and the machine that a run happens on.

use std::{
    env,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use dtrun_sandbox::{Cancel, Jail, WorkDir};
use dtrun_targets::Toolchain;

use super::MANIFEST;
use crate::{Config, Error, config::FILE_NAME, files::paths, workspace::settings::Trust};

/// This variable caps the Landlock ABI, to show how dtrun does on an older kernel.
const ABI_CAP: &str = "DTRUN_LANDLOCK_ABI";

/// What is fixed before any file of the project is read.
pub(crate) struct Host<'c> {
    pub(crate) config: &'c Config,
    pub(crate) cancel: &'c Cancel,
    /// The real path of the folder to work in. It need not be the process's own.
    pub(crate) cwd: PathBuf,
    /// Whether the whole checkout is distrusted, and not only its documents.
    pub(crate) is_untrusted: bool,
    /// The run's temporary folder.
    pub(crate) work: WorkDir,
    /// Nothing is cached that depends on a file which has changed since this time.
    pub(crate) started: SystemTime,
    /// The folder whose package, if it has one, the run is about.
    pub(super) anchor: PathBuf,
    toolchain: OnceLock<Arc<Toolchain>>,
}

impl<'c> Host<'c> {
    pub(super) fn new(config: &'c Config, cancel: &'c Cancel) -> Result<Self, Error> {
        let started = SystemTime::now();
        let dir = config.dir.as_deref().unwrap_or(Path::new("."));
        let cwd = dir.canonicalize().map_err(Error::io(dir))?;
        let is_untrusted = config.untrusted || is_privileged_ci();
        if is_untrusted && config.no_jail {
            return Err(Error::Config(
                "an untrusted checkout cannot be checked with `--no-jail`".into(),
            ));
        }
        let anchor = anchor(config, &cwd)?;
        let work = WorkDir::create().map_err(Error::io(&env::temp_dir()))?;
        Ok(Self {
            config,
            cancel,
            cwd,
            is_untrusted,
            work,
            started,
            anchor,
            toolchain: OnceLock::new(),
        })
    }

    pub(super) fn trust(&self) -> Trust {
        if self.is_untrusted {
            Trust::Untrusted
        } else {
            Trust::Trusted
        }
    }

    /// Where tools look for their configuration. An untrusted checkout's is not used, so they then
    /// start at the root of the file system.
    pub(crate) fn tools_folder(&self) -> &Path {
        if self.is_untrusted {
            self.cwd.ancestors().last().unwrap_or(&self.cwd)
        } else {
            &self.cwd
        }
    }

    /// The toolchain is looked for only when it is first needed.
    pub(crate) fn toolchain(&self) -> Result<&Arc<Toolchain>, Error> {
        if let Some(found) = self.toolchain.get() {
            return Ok(found);
        }
        let found = Toolchain::find(self.tools_folder())?;
        Ok(self.toolchain.get_or_init(|| Arc::new(found)))
    }

    /// The jail for rustc and native blocks. Having none is an error unless the caller said so.
    pub(crate) fn jail(&self) -> Result<Jail, Error> {
        if self.config.no_jail {
            return Ok(Jail::Off);
        }
        let mut cap = None;
        if let Ok(text) = env::var(ABI_CAP) {
            let Ok(number) = text.parse() else {
                return Err(Error::Config(format!("{ABI_CAP} must be a number")));
            };
            cap = Some(number);
        }
        Ok(Jail::detect(cap)?)
    }
}

/// These events of GitHub Actions run a stranger's code beside the repository's own secrets.
fn is_privileged_ci() -> bool {
    matches!(
        env::var("GITHUB_EVENT_NAME").as_deref(),
        Ok("pull_request_target" | "workflow_run")
    )
}

/// The folder that the search for the run's package starts in.
fn anchor(config: &Config, cwd: &Path) -> Result<PathBuf, Error> {
    if let Some(given) = &config.cargo.manifest_path {
        let manifest = cwd.join(given);
        if manifest.is_file()
            && let Some(folder) = manifest.parent()
            && let Ok(real) = folder.canonicalize()
        {
            return Ok(real);
        }
        return Err(Error::SourceNotFound(given.clone()));
    }

    // From outside any project, the run is about the package of its first source.
    if let Some(source) = config.sources.first()
        && paths::above(cwd, MANIFEST).is_none()
        && !cwd.join(FILE_NAME).exists()
        && let Some(folder) = paths::above(&paths::normalized(&cwd.join(source)), MANIFEST)
        && let Ok(real) = folder.canonicalize()
    {
        return Ok(real);
    }
    Ok(cwd.to_owned())
}
