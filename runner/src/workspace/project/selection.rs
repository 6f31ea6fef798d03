//! Applies cargo's `--workspace`, `--package` and `--exclude`, in [`Project::selected`].

use dtrun_document::text::{did_you_mean, near_miss};
use dtrun_targets::{Package, Workspace};

use super::Project;
use crate::{Error, files::glob};

impl Project<'_> {
    /// The members of the run's own workspace that cargo's flags select.
    pub(crate) fn selected(&self) -> Result<Vec<&Package>, Error> {
        let flags = &self.host.config.cargo;
        let Some(workspace) = self.own_workspace() else {
            if flags.workspace || !flags.packages.is_empty() || !flags.features.is_empty() {
                return Err(Error::Config(
                    "cargo's flags need a Cargo.toml here or in a folder above".into(),
                ));
            }
            return Ok(Vec::new());
        };

        let named = names_matching(workspace, &flags.packages)?;
        let excluded = names_matching(workspace, &flags.exclude)?;
        let mut selected = Vec::new();
        for member in &workspace.members {
            let is_chosen = if flags.workspace {
                true
            } else if named.is_empty() {
                member.is_default
            } else {
                named.contains(&member.name())
            };
            if is_chosen && !excluded.contains(&member.name()) {
                selected.push(member);
            }
        }
        Ok(selected)
    }
}

/// The names of the members that `specs` match. Each spec is a glob, perhaps with `@VERSION`, and
/// must match some member.
fn names_matching<'w>(workspace: &'w Workspace, specs: &[String]) -> Result<Vec<&'w str>, Error> {
    let mut names = Vec::new();
    for spec in specs {
        let (pattern, version) = match spec.split_once('@') {
            Some((pattern, version)) => (pattern, Some(version)),
            None => (spec.as_str(), None),
        };
        let matcher = glob(pattern)?;
        let count_before = names.len();
        for member in &workspace.members {
            if matcher.is_match(member.name())
                && version.is_none_or(|version| member.has_version(version))
            {
                names.push(member.name());
            }
        }
        if names.len() == count_before {
            let suggestion = near_miss(pattern, workspace.members.iter().map(Package::name));
            return Err(Error::NoSources(format!(
                "the workspace has no member `{spec}`{}",
                did_you_mean(suggestion)
            )));
        }
    }
    Ok(names)
}
