//! The project that a run is about: its settings, its checkouts, and its Cargo workspaces.

mod build_env;
mod builds;
mod cargo_runs;
mod library_docs;
mod member_settings;
mod package_context;
mod platforms;

use std::{
    env,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use dtrun_sandbox::{Cancel, Jail, WorkDir};
use dtrun_targets::{Cargo, CargoOptions, Package, Toolchain, Workspace};

use crate::{
    Config, Error,
    files::{Checkout, paths, root_of},
    workspace::settings::{Settings, Trust},
};

pub(crate) use build_env::BuildEnv;
pub(crate) use builds::{BuildRequest, Builds, Member};
pub(crate) use package_context::{PackageContext, may_include};

pub(crate) const MANIFEST: &str = "Cargo.toml";

/// Caps the Landlock ABI, to show how dtrun does on an older kernel.
const ABI_CAP: &str = "DTRUN_LANDLOCK_ABI";

/// A workspace, with the cargo that may touch it.
pub(crate) struct CargoProject {
    pub(crate) cargo: Cargo,
    pub(crate) workspace: Workspace,
}

/// What is fixed before any file of the project is read.
pub(crate) struct Host<'c> {
    pub(crate) config: &'c Config,
    pub(crate) cancel: &'c Cancel,
    pub(crate) cwd: PathBuf,
    pub(crate) is_untrusted: bool,
    pub(crate) work: WorkDir,
    pub(crate) started: SystemTime,
    /// The folder whose package, if it has one, the run is about.
    anchor: PathBuf,
    toolchain: OnceLock<Arc<Toolchain>>,
}

pub(crate) struct Project<'c> {
    pub(crate) host: Host<'c>,
    /// The settings of the folder that the run starts in. A document has those of its own package.
    pub(crate) settings: Arc<Settings>,
    loaded_settings: member_settings::LoadedSettings,
    /// How many programs may be compiled or run at once.
    pub(crate) jobs: usize,
    /// The first is the run's own, if [`Self::has_own_workspace`]. Others hold sources that it reaches.
    pub(crate) workspaces: Vec<CargoProject>,
    has_own_workspace: bool,
    checkouts: Vec<Arc<Checkout>>,
    package_contexts: Vec<Arc<PackageContext>>,
}

impl<'c> Host<'c> {
    fn new(config: &'c Config, cancel: &'c Cancel) -> Result<Self, Error> {
        let started = SystemTime::now();
        let dir = config.dir.as_deref().unwrap_or(Path::new("."));
        let cwd = dir.canonicalize().map_err(Error::io(dir))?;
        // These events run a stranger's code beside the repository's own secrets.
        let is_privileged_ci = env::var("GITHUB_EVENT_NAME")
            .is_ok_and(|event| event == "pull_request_target" || event == "workflow_run");
        let is_untrusted = config.untrusted || is_privileged_ci;
        if is_untrusted && config.no_jail {
            return Err(Error::Config(
                "an untrusted checkout cannot be checked with `--no-jail`".into(),
            ));
        }
        let anchor = match (&config.cargo.manifest_path, config.sources.first()) {
            (Some(manifest), _) => {
                let found = cwd
                    .join(manifest)
                    .parent()
                    .and_then(|folder| folder.canonicalize().ok())
                    .filter(|_| cwd.join(manifest).is_file());
                found.ok_or_else(|| Error::SourceNotFound(manifest.clone()))?
            }
            (None, Some(source))
                if paths::above(&cwd, MANIFEST).is_none() && !cwd.join("dtrun.toml").exists() =>
            {
                let source = paths::normalized(&cwd.join(source));
                paths::above(&source, MANIFEST)
                    .and_then(|folder| folder.canonicalize().ok())
                    .unwrap_or_else(|| cwd.clone())
            }
            _ => cwd.clone(),
        };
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

    fn trust(&self) -> Trust {
        if self.is_untrusted {
            Trust::Untrusted
        } else {
            Trust::Trusted
        }
    }

    /// Where tools look for their configuration. An untrusted checkout's is not used.
    pub(crate) fn tools_folder(&self) -> &Path {
        if self.is_untrusted {
            self.cwd.ancestors().last().unwrap_or(&self.cwd)
        } else {
            &self.cwd
        }
    }

    pub(crate) fn toolchain(&self) -> Result<&Arc<Toolchain>, Error> {
        if let Some(found) = self.toolchain.get() {
            return Ok(found);
        }
        let found = Toolchain::find(self.tools_folder())?;
        Ok(self.toolchain.get_or_init(|| Arc::new(found)))
    }

    pub(crate) fn jail(&self) -> Result<Jail, Error> {
        if self.config.no_jail {
            return Ok(Jail::Off);
        }
        let cap = env::var(ABI_CAP).ok().map(|cap| {
            cap.parse()
                .map_err(|_| Error::Config(format!("{ABI_CAP} must be a number")))
        });
        Ok(Jail::detect(cap.transpose()?)?)
    }

    fn workspace(&self, folder: &Path, checkout: &Checkout) -> Result<CargoProject, Error> {
        let flags = &self.config.cargo;
        let target_dir = flags
            .target_dir
            .as_ref()
            .map(|folder| paths::normalized(&self.cwd.join(folder)));
        let options = CargoOptions {
            target_dir,
            release: flags.release,
            locked: flags.locked,
            offline: flags.offline,
        };
        let manifest = folder.join(MANIFEST);
        if self.is_untrusted {
            let own = self.work.folder().map_err(Error::io(&env::temp_dir()))?;
            let cargo = Cargo::distrusting(
                self.toolchain()?.clone(),
                options,
                self.jail()?,
                &checkout.root,
                checkout.readable().to_vec(),
                own,
            )?;
            return Ok(CargoProject {
                workspace: cargo.workspace(&manifest, self.cancel)?,
                cargo,
            });
        }
        let workspace = std::thread::scope(|scope| {
            scope.spawn(|| self.toolchain().is_ok());
            options.workspace(&manifest, &self.cwd, self.cancel)
        });
        Ok(CargoProject {
            cargo: Cargo::trusting(self.toolchain()?.clone(), options, &self.cwd)?,
            workspace: workspace?,
        })
    }
}

/// The folder of the nearest manifest, if it is inside the checkout.
fn manifest_folder<'p>(folder: &'p Path, checkout: &Checkout) -> Option<&'p Path> {
    paths::above(folder, MANIFEST).filter(|found| found.starts_with(&checkout.root))
}

impl<'c> Project<'c> {
    pub(crate) fn open(config: &'c Config, cancel: &'c Cancel) -> Result<Self, Error> {
        let host = Host::new(config, cancel)?;
        let (root, is_marked) = root_of(&host.anchor);
        let checkout = Arc::new(Checkout::open(root, is_marked, &host.cwd)?);
        let package = manifest_folder(&host.anchor, &checkout);
        let own = package
            .map(|folder| host.workspace(folder, &checkout))
            .transpose()?;
        let folders: Vec<_> = package
            .into_iter()
            .chain(own.as_ref().map(|own| own.workspace.root.as_path()))
            .chain([host.cwd.as_path()])
            .collect();
        let folders: Vec<_> = folders
            .into_iter()
            .filter(|folder| folder.starts_with(&checkout.root))
            .collect();
        let settings = Settings::load(config, &host.cwd, &folders, &checkout, host.trust())?;
        checkout.list(&settings.root, &settings.files)?;
        Ok(Self {
            host,
            settings: Arc::new(settings),
            loaded_settings: member_settings::LoadedSettings::default(),
            jobs: 1,
            has_own_workspace: own.is_some(),
            workspaces: own.into_iter().collect(),
            checkouts: vec![checkout],
            package_contexts: Vec::new(),
        })
    }

    /// The checkout that the run is about.
    pub(crate) fn own_checkout(&self) -> &Arc<Checkout> {
        &self.checkouts[0]
    }

    pub(crate) fn own_workspace(&self) -> Option<&Workspace> {
        self.workspaces
            .first()
            .filter(|_| self.has_own_workspace)
            .map(|own| &own.workspace)
    }

    /// Whether the workspace with this number is the run's own.
    fn is_own_workspace(&self, workspace: usize) -> bool {
        workspace == 0 && self.has_own_workspace
    }

    /// Whether the manifest that the run starts from is the workspace's, and not that of a member below it.
    pub(crate) fn starts_at_workspace_root(&self) -> bool {
        let package = manifest_folder(&self.host.anchor, self.own_checkout());
        self.own_workspace()
            .is_some_and(|workspace| package == Some(&workspace.root))
    }

    pub(crate) fn checkout(&mut self, folder: &Path) -> Result<Arc<Checkout>, Error> {
        let (root, is_marked) = root_of(folder);
        // A submodule's documents see no more and no less than those around them.
        let holds = |known: &&Arc<Checkout>| {
            folder.starts_with(&known.root) && (known.is_marked() || !is_marked)
        };
        if let Some(known) = self.checkouts.iter().find(holds) {
            return Ok(known.clone());
        }
        self.checkouts
            .push(Arc::new(Checkout::open(root, is_marked, &self.host.cwd)?));
        Ok(self.checkouts[self.checkouts.len() - 1].clone())
    }

    /// The members of the run's own workspace that cargo's flags select.
    pub(crate) fn selected(&self) -> Result<Vec<&Package>, Error> {
        let flags = &self.host.config.cargo;
        let Some(workspace) = self.own_workspace() else {
            let uses_cargo =
                flags.workspace || !flags.packages.is_empty() || !flags.features.is_empty();
            return if uses_cargo {
                Err(Error::Config(
                    "cargo's flags need a Cargo.toml here or in a folder above".into(),
                ))
            } else {
                Ok(Vec::new())
            };
        };
        let matching = |spec: &String| -> Result<Vec<&Package>, Error> {
            let (name, version) = spec
                .split_once('@')
                .map_or((spec.as_str(), None), |(name, version)| {
                    (name, Some(version))
                });
            let glob = crate::files::glob(name)?;
            let found: Vec<_> = workspace
                .members
                .iter()
                .filter(|m| glob.is_match(m.name()) && version.is_none_or(|v| m.has_version(v)))
                .collect();
            if found.is_empty() {
                let suggestion = dtrun_document::text::near_miss(
                    name,
                    workspace.members.iter().map(Package::name),
                );
                return Err(Error::NoSources(format!(
                    "the workspace has no member `{spec}`{}",
                    dtrun_document::text::did_you_mean(suggestion)
                )));
            }
            Ok(found)
        };
        let names = |specs: &[String]| {
            Ok::<_, Error>(
                specs
                    .iter()
                    .map(matching)
                    .collect::<Result<Vec<_>, _>>()?
                    .concat()
                    .into_iter()
                    .map(Package::name)
                    .collect::<Vec<_>>(),
            )
        };
        let (named, excluded) = (names(&flags.packages)?, names(&flags.exclude)?);
        let is_chosen = |member: &&Package| {
            flags.workspace
                || if named.is_empty() {
                    member.is_default
                } else {
                    named.contains(&member.name())
                }
        };
        Ok(workspace
            .members
            .iter()
            .filter(is_chosen)
            .filter(|member| !excluded.contains(&member.name()))
            .collect())
    }
}
