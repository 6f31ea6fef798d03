//! Tries a block on each platform. [`candidates`] finds the platforms, and [`examine`] tries one.

use std::slice;

use dtrun_targets::{Execution, Platform, Target};

use super::examination::Examination;
use crate::{Config, Error, Verdict, workspace::project::Project};

/// A platform that is worth a line.
pub(super) struct Candidate {
    platform: Platform,
    /// It is `None` if the target is not installed.
    target: Option<Target>,
    /// Whether the project's settings choose it, so that a check would fail without it.
    is_chosen: bool,
    /// Whether those settings have blocks run on it, and not only compiled.
    should_run: bool,
}

/// The usual platforms, then the project's, then the other installed ones, each once.
pub(super) fn candidates(project: &Project) -> Result<Vec<Candidate>, Error> {
    let toolchain = project.host.toolchain()?;
    let mut platforms = crate::config::platforms::usual();
    platforms.extend_from_slice(&project.settings.platforms);
    for triple in toolchain.installed_targets() {
        if triple != toolchain.host() {
            platforms.push(Platform::Triple(triple));
        }
    }

    let mut candidates: Vec<Candidate> = Vec::new();
    for platform in platforms {
        if candidates.iter().any(|known| known.platform == platform) {
            continue;
        }
        let can_be_had = platform == Platform::Native
            || toolchain.is_installed(platform.name())
            || project.host.config.install_targets;
        let target = if can_be_had {
            project.targets(slice::from_ref(&platform), &|_| {})?.pop()
        } else {
            None
        };
        candidates.push(Candidate {
            is_chosen: project.settings.platforms.contains(&platform),
            should_run: project.settings.runs_on(&platform),
            platform,
            target,
        });
    }
    Ok(candidates)
}

/// Says how blocks are checked on a platform, or what keeps them from it.
pub(super) fn examine(examination: &mut Examination, candidate: &Candidate) -> Result<(), Error> {
    let platform = &candidate.platform;
    let Some(target) = &candidate.target else {
        let text = format!("{platform}: run `rustup target add {platform}`");
        if candidate.is_chosen {
            examination.bad("Missing", &text);
        } else {
            examination.good("Missing", &text);
        }
        return Ok(());
    };
    if let Execution::Needs(tool) = &target.execution
        && candidate.is_chosen
        && candidate.should_run
    {
        let text = format!("{platform}: to run blocks, it needs {tool}");
        examination.bad("Missing", &text);
        return Ok(());
    }

    let config = Config {
        platforms: vec![platform.name().into()],
        no_jail: !examination.has_jail,
        no_run: !target.runs(),
        ..Config::default()
    };
    match examination.try_blocks(&["assert_eq!(1 + 1, 2);"], config) {
        Ok(report) if report.is_success() => {
            let how = describe(target, examination);
            examination.good("Platform", &format!("{platform}: {how}"));
        }
        Ok(report) => {
            let why: String = report.failures().map(Verdict::message).collect();
            examination.bad("Broken", &format!("{platform}: {why}"));
        }
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => examination.bad("Broken", &format!("{platform}: {error}")),
    }
    Ok(())
}

/// How a block is linked and run for a target.
fn describe(target: &Target, examination: &Examination) -> String {
    let place = if examination.has_jail {
        "in the jail"
    } else {
        "unconfined"
    };
    let linking = match &target.linker {
        Some(linker) => format!("links with {}, and ", linker.display()),
        None => String::new(),
    };
    match &target.execution {
        Execution::Process(runner) => match runner.first() {
            Some(runner) => format!("{linking}runs {place} under {}", runner.display()),
            None => format!("{linking}runs {place}"),
        },
        Execution::Wasm(_) => "runs in wasmtime, with fuel".into(),
        Execution::Needs(what) => format!("compiles; to run, it needs {what}"),
        Execution::Never if target.has_std => "compiles, and is not run".into(),
        Execution::Never => "compiles as `no_std`, and is not run".into(),
    }
}
