//! Turns a policy into a Landlock ruleset.

use std::{
    fs::File,
    io::ErrorKind,
    os::{fd::OwnedFd, unix::fs::OpenOptionsExt},
    path::PathBuf,
};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};

use crate::{Error, Policy};

pub(super) fn ruleset(abi: u8, policy: &Policy) -> Result<OwnedFd, Error> {
    build(ABI::from(i32::from(abi)), policy)
        .map_err(|error| Error::Unavailable(format!("Landlock refused the jail's rules: {error}")))
}

fn build(abi: ABI, policy: &Policy) -> Result<OwnedFd, Box<dyn std::error::Error>> {
    // By default the crate succeeds with whatever the kernel happens to enforce.
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(abi))?;
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut ruleset = ruleset.create()?;

    let read = AccessFs::ReadFile | AccessFs::ReadDir;
    let write = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let null = [PathBuf::from("/dev/null")];
    let grants = [
        (&policy.read[..], read),
        (&policy.list[..], AccessFs::ReadDir.into()),
        (&policy.execute[..], read | AccessFs::Execute),
        (&policy.write[..], write),
        (&null[..], AccessFs::ReadFile | AccessFs::WriteFile),
    ];
    for (paths, access) in grants {
        for path in paths {
            let handle = match File::options()
                .read(true)
                .custom_flags(libc::O_PATH)
                .open(path)
            {
                Ok(handle) => handle,
                Err(e)
                    if matches!(
                        e.kind(),
                        ErrorKind::NotFound
                            | ErrorKind::NotADirectory
                            | ErrorKind::PermissionDenied
                    ) =>
                {
                    continue;
                }
                Err(e) => return Err(format!("{}: {e}", path.display()).into()),
            };
            let access = if handle.metadata()?.is_dir() {
                access
            } else {
                access & AccessFs::from_file(abi)
            };
            ruleset = ruleset.add_rule(PathBeneath::new(handle, access))?;
        }
    }
    Option::from(ruleset).ok_or_else(|| "nothing would be enforced".into())
}
