//! Turns a policy into a Landlock ruleset. [`ruleset`] is the entry point.

use std::{
    fs::File,
    io::ErrorKind,
    os::{fd::OwnedFd, unix::fs::OpenOptionsExt},
    path::{Path, PathBuf},
};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};

use super::abi::Abi;
use crate::{Error, Policy};

type AnyError = Box<dyn std::error::Error>;

/// The descriptor of a ruleset, with which a process can restrict itself.
pub(super) fn ruleset(abi: Abi, policy: &Policy) -> Result<OwnedFd, Error> {
    build(ABI::from(i32::from(abi.number())), policy)
        .map_err(|error| Error::Unavailable(format!("Landlock refused the jail's rules: {error}")))
}

fn build(abi: ABI, policy: &Policy) -> Result<OwnedFd, AnyError> {
    // By default the crate succeeds with whatever the kernel happens to enforce.
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(abi))?;
    let scopes = Scope::from_all(abi);
    if !scopes.is_empty() {
        ruleset = ruleset.scope(scopes)?;
    }
    let mut ruleset = ruleset.create()?;

    let read = AccessFs::ReadFile | AccessFs::ReadDir;
    // A device that a program made in its own folder would reach beyond that folder.
    let write = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let null_device = vec![PathBuf::from("/dev/null")];
    let grants = [
        (&policy.read, read),
        (&policy.list, AccessFs::ReadDir.into()),
        (&policy.execute, read | AccessFs::Execute),
        (&policy.write, write),
        (&null_device, AccessFs::ReadFile | AccessFs::WriteFile),
    ];
    for (paths, access) in grants {
        for path in paths {
            let Some(handle) = open_handle(path)? else {
                continue;
            };
            // The kernel refuses a rule that gives a file one of a folder's rights.
            let access = if handle.metadata()?.is_dir() {
                access
            } else {
                access & AccessFs::from_file(abi)
            };
            ruleset = ruleset.add_rule(PathBeneath::new(handle, access))?;
        }
    }
    match Option::from(ruleset) {
        Some(descriptor) => Ok(descriptor),
        None => Err("nothing would be enforced".into()),
    }
}

/// A handle that only names a path. It is `None` for a path that dtrun itself cannot reach, which
/// then grants nothing.
fn open_handle(path: &Path) -> Result<Option<File>, AnyError> {
    let opened = File::options()
        .read(true)
        .custom_flags(libc::O_PATH)
        .open(path);
    match opened {
        Ok(handle) => Ok(Some(handle)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied => {
                Ok(None)
            }
            _ => Err(format!("{}: {error}", path.display()).into()),
        },
    }
}
