//! All that the blocks of one site are compiled with, on one platform.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
};

use dtrun_sandbox::Cancel;
use dtrun_targets::{Build, CfgSet, Execution, Rustc, Target};

use super::{PackageContext, Project};
use crate::{
    Error,
    files::{Checkout, Digest, DigestBuilder, Store},
    plan::program::harness,
};

pub(crate) struct BuildEnv {
    pub(crate) id: usize,
    pub(crate) target: Arc<Target>,
    pub(crate) build: Build,
    pub(crate) rustc: Rustc,
    pub(crate) is_untrusted: bool,
    /// Covers everything here that could change an outcome.
    pub(crate) fingerprint: Digest,
    /// Set once rustc has been seen to compile an empty program, and to link one.
    pub(crate) proofs: [OnceLock<()>; 2],
    /// For each library that has been tried, the errors of a program that only names it.
    pub(crate) errors_on_loading: Mutex<HashMap<String, Vec<String>>>,
    cfg: OnceLock<CfgSet>,
    cache: Option<Store>,
    cancel: Cancel,
}

impl BuildEnv {
    pub(super) fn new(
        id: usize,
        project: &Project,
        package_context: &PackageContext,
        mut target: Arc<Target>,
        mut build: Build,
    ) -> Result<Self, Error> {
        let (host, settings) = (&project.host, &package_context.settings);
        if !settings.runs_on(&target.platform) {
            Arc::make_mut(&mut target).execution = Execution::Never;
        }
        build.add_flags(&settings.rustc_flags, &settings.externs, !host.is_untrusted);
        let (toolchain, jail) = (host.toolchain()?, host.jail()?);
        let mut key = DigestBuilder::new();
        key.add(toolchain.fingerprint())
            .add(target.fingerprint())
            .add(&build.fingerprint)
            .add(harness::all_text());
        key.add(format!(
            "{:?}",
            (
                &build.flags,
                &build.env,
                &build.cwd,
                settings.compile_limits,
                jail
            )
        ));
        Ok(Self {
            id,
            rustc: Rustc::new(&dtrun_targets::BuildSpec {
                toolchain: toolchain.clone(),
                target: target.clone(),
                tool: dtrun_targets::Tool::Rustc,
                libraries: build.clone(),
                jail,
                limits: settings.compile_limits,
            }),
            is_untrusted: host.is_untrusted,
            fingerprint: key.finish(),
            proofs: Default::default(),
            errors_on_loading: Mutex::default(),
            cfg: OnceLock::new(),
            cache: package_context.cache.clone(),
            cancel: host.cancel.clone(),
            target,
            build,
        })
    }

    /// The `cfg` options that are set inside a block.
    pub(crate) fn cfg(&self) -> Result<&CfgSet, Error> {
        if let Some(known) = self.cfg.get() {
            return Ok(known);
        }
        let name = DigestBuilder::new()
            .add("cfg")
            .add(self.build.cwd.as_os_str().as_encoded_bytes())
            .add(&self.target.triple)
            .finish();
        let stored = self
            .cache
            .as_ref()
            .and_then(|cache| cache.read::<(Digest, String)>(name))
            .filter(|(key, _)| *key == self.fingerprint);
        let list = match stored {
            Some((_, list)) => list,
            None => {
                let list = self.rustc.print_cfg(&self.cancel)?;
                self.cache
                    .iter()
                    .for_each(|cache| cache.write(name, &(self.fingerprint, &list)));
                list
            }
        };
        Ok(self.cfg.get_or_init(|| CfgSet::parse(&list)))
    }

    /// The digest of a file that the compiler read, if it could still read it.
    pub(crate) fn input_digest(&self, checkout: &Checkout, file: &Path) -> Option<Digest> {
        let real = file.canonicalize().ok()?;
        if self
            .build
            .readable
            .iter()
            .any(|folder| real.starts_with(folder))
        {
            return std::fs::read(real).ok().map(Digest::of);
        }
        checkout.digest(&real).ok()
    }
}
