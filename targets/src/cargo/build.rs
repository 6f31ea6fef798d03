//! [`Cargo::build`]: builds packages for a target, and chooses where each one's flags come from.

use dtrun_sandbox::WorkDir;

use super::{Cargo, Package, Request, fallback, stand_in::RustdocCalls};
use crate::{Build, Error};

impl Cargo {
    /// Builds libraries and dependencies. For each of `wanted`, which are among the selected
    /// members, it gives the build or cargo's reason why there is none.
    pub fn build(
        &self,
        request: &Request,
        wanted: &[&Package],
        work: &WorkDir,
    ) -> Result<Vec<Result<Build, String>>, Error> {
        let folder = work.folder().map_err(Error::io(&std::env::temp_dir()))?;
        // `cargo test --doc` has nothing to do without a library.
        let calls = if wanted.iter().any(|package| package.has_library()) {
            RustdocCalls::record(self, request, folder.path())?
        } else {
            RustdocCalls::default()
        };

        // The fallback comes first, since it runs cargo again, which may rewrite a library that
        // has no hash in its name. A build's fingerprint must be taken after that.
        let mut missed = Vec::new();
        for &package in wanted {
            if !calls.has(package) {
                tracing::debug!(
                    package = package.name(),
                    platform = request.target.platform.name(),
                    "working the flags out from cargo's messages, since {}",
                    calls.why_missing(package)
                );
                missed.push(package);
            }
        }
        let mut derived = fallback::build(self, request, &missed)?.into_iter();

        let mut results = Vec::new();
        for package in wanted {
            results.push(match calls.flags_of(package) {
                Some(flags) => {
                    Ok(self.describe(request, package, flags, &calls.messages, Vec::new()))
                }
                None => derived.next().expect("one result for each missed package"),
            });
        }
        Ok(results)
    }
}
