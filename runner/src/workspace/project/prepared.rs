//! A package context on one platform, once its libraries have been built.

use std::sync::{Arc, OnceLock};

use dtrun_sandbox::Cancel;
use dtrun_targets::{Build, BuildSpec, CfgSet, Execution, Target, Tool};
use serde::{Deserialize, Serialize};

use super::{PackageContext, Project};
use crate::{
    Error,
    files::{Digest, DigestBuilder, Store},
    job::BuildEnv,
};

/// What the blocks of one package context are compiled with on one platform.
pub(crate) struct PreparedPlatform {
    pub(crate) env: Arc<BuildEnv>,
    /// Few documents need these, so rustc is only asked when one does.
    cfg: OnceLock<CfgSet>,
    cache: Option<Store>,
    cancel: Cancel,
}

/// What `rustc --print cfg` has listed, as the cache keeps it.
#[derive(Serialize, Deserialize)]
struct CachedCfg {
    /// The digest of the [`BuildEnv`] that it is for.
    env: Digest,
    list: String,
}

impl PreparedPlatform {
    /// Lays the context's settings over a target and the `libraries` that cargo has built for it.
    pub(super) fn new(
        project: &Project,
        package_context: &PackageContext,
        mut target: Arc<Target>,
        mut libraries: Build,
    ) -> Result<Self, Error> {
        let host = &project.host;
        let settings = &package_context.settings;
        if !settings.runs_on(&target.platform) {
            Arc::make_mut(&mut target).execution = Execution::Never;
        }
        libraries.add_flags(&settings.rustc_flags, &settings.externs, !host.is_untrusted);
        let spec = BuildSpec {
            toolchain: host.toolchain()?.clone(),
            target,
            tool: Tool::Rustc,
            libraries,
            jail: host.jail()?,
            limits: settings.compile_limits,
        };
        Ok(Self {
            env: Arc::new(BuildEnv::new(
                spec,
                package_context.checkout.clone(),
                host.is_untrusted,
            )),
            cfg: OnceLock::new(),
            cache: package_context.cache.clone(),
            cancel: host.cancel.clone(),
        })
    }

    /// The `cfg` options that are set inside a block.
    pub(crate) fn cfg(&self) -> Result<&CfgSet, Error> {
        if let Some(known) = self.cfg.get() {
            return Ok(known);
        }
        let list = self.cfg_list()?;
        Ok(self.cfg.get_or_init(|| CfgSet::parse(&list)))
    }

    fn cfg_list(&self) -> Result<String, Error> {
        let mut name = DigestBuilder::new();
        name.add("cfg");
        name.add(self.env.libraries().cwd.as_os_str().as_encoded_bytes());
        name.add(&self.env.target().triple);
        let name = name.finish();

        if let Some(cache) = &self.cache
            && let Some(cached) = cache.read::<CachedCfg>(name)
            && cached.env == self.env.digest()
        {
            return Ok(cached.list);
        }
        let fresh = CachedCfg {
            env: self.env.digest(),
            list: self.env.rustc.print_cfg(&self.cancel)?,
        };
        if let Some(cache) = &self.cache {
            cache.write(name, &fresh);
        }
        Ok(fresh.list)
    }
}
