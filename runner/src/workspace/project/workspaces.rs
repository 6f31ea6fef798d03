//! The Cargo [`Workspaces`] that a run has come across, and the ids of them and their members.

use std::{env, ops::Index, path::Path};

use dtrun_targets::{Cargo, CargoOptions, Package, Workspace};

use super::{Host, MANIFEST};
use crate::{
    Error,
    files::{Checkout, paths},
};

/// One of the project's [`Workspaces`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WorkspaceId(usize);

/// A member of one of the project's workspaces. Ids sort in the order of cargo's list of members.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MemberId {
    pub(super) workspace: WorkspaceId,
    index: usize,
}

/// A workspace, with the cargo that may touch it.
pub(super) struct CargoProject {
    pub(super) cargo: Cargo,
    pub(super) workspace: Workspace,
}

/// The run's own workspace, and others that hold sources which it reaches. None is ever removed, so
/// every id stays valid.
pub(super) struct Workspaces {
    list: Vec<CargoProject>,
    /// A run that starts outside any package has no workspace of its own.
    own: Option<WorkspaceId>,
}

impl Workspaces {
    pub(super) fn new(own: Option<CargoProject>) -> Self {
        let mut workspaces = Self {
            list: Vec::new(),
            own: None,
        };
        if let Some(own) = own {
            workspaces.own = Some(workspaces.add(own));
        }
        workspaces
    }

    fn add(&mut self, project: CargoProject) -> WorkspaceId {
        self.list.push(project);
        WorkspaceId(self.list.len() - 1)
    }

    pub(super) fn own(&self) -> Option<&Workspace> {
        Some(&self[self.own?].workspace)
    }

    pub(super) fn is_own(&self, id: WorkspaceId) -> bool {
        self.own == Some(id)
    }

    /// The workspace of the manifest in `folder`. cargo is asked only if no known one has it.
    pub(super) fn find_or_open(
        &mut self,
        host: &Host,
        folder: &Path,
        checkout: &Checkout,
    ) -> Result<WorkspaceId, Error> {
        for (index, CargoProject { workspace, .. }) in self.list.iter().enumerate() {
            if workspace.root == folder
                || workspace
                    .members
                    .iter()
                    .any(|member| member.folder == folder)
            {
                return Ok(WorkspaceId(index));
            }
        }
        Ok(self.add(CargoProject::open(host, folder, checkout)?))
    }

    pub(super) fn members(&self, workspace: WorkspaceId) -> impl Iterator<Item = MemberId> {
        let count = self[workspace].workspace.members.len();
        (0..count).map(move |index| MemberId { workspace, index })
    }

    pub(super) fn package(&self, member: MemberId) -> &Package {
        &self[member.workspace].workspace.members[member.index]
    }
}

impl Index<WorkspaceId> for Workspaces {
    type Output = CargoProject;

    fn index(&self, id: WorkspaceId) -> &CargoProject {
        &self.list[id.0]
    }
}

impl CargoProject {
    /// Asks cargo for the workspace of the manifest in `folder`.
    pub(super) fn open(host: &Host, folder: &Path, checkout: &Checkout) -> Result<Self, Error> {
        let manifest = folder.join(MANIFEST);
        if host.is_untrusted {
            Self::open_untrusted(host, &manifest, checkout)
        } else {
            Self::open_trusted(host, &manifest)
        }
    }

    fn open_trusted(host: &Host, manifest: &Path) -> Result<Self, Error> {
        let options = cargo_options(host);
        let workspace = std::thread::scope(|scope| {
            // Finding the toolchain starts a program too, so the two waits overlap. If it fails, it
            // is tried again below, and that error comes before cargo's.
            scope.spawn(|| host.toolchain().is_ok());
            options.workspace(manifest, &host.cwd, host.cancel)
        });
        let cargo = Cargo::trusting(host.toolchain()?.clone(), options, &host.cwd)?;
        Ok(Self {
            cargo,
            workspace: workspace?,
        })
    }

    /// Even the manifests of an untrusted checkout are read only by a cargo in the jail.
    fn open_untrusted(host: &Host, manifest: &Path, checkout: &Checkout) -> Result<Self, Error> {
        let own_folder = host.work.folder().map_err(Error::io(&env::temp_dir()))?;
        let cargo = Cargo::distrusting(
            host.toolchain()?.clone(),
            cargo_options(host),
            host.jail()?,
            &checkout.root,
            checkout.readable().to_vec(),
            own_folder,
        )?;
        let workspace = cargo.workspace(manifest, host.cancel)?;
        Ok(Self { cargo, workspace })
    }
}

/// The caller's flags that go to every call of cargo.
fn cargo_options(host: &Host) -> CargoOptions {
    let flags = &host.config.cargo;
    let target_dir = flags.target_dir.as_ref();
    CargoOptions {
        target_dir: target_dir.map(|folder| paths::normalized(&host.cwd.join(folder))),
        release: flags.release,
        locked: flags.locked,
        offline: flags.offline,
    }
}
