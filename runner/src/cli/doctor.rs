//! `dtrun doctor`: says what is in force by trying it.
//!
//! Each protection is tried on a file, listener or process of the doctor's own, once with the jail
//! and once without, to show that it was the jail that stopped it.

use std::{fmt::Write, net::TcpListener, path::Path};

use dtrun_targets::{Execution, Platform, Target};

use super::{
    Session,
    console::inline,
    reporter::{failure_line, status_line},
};
use crate::{Config, Error, Failure, Limits, Report, Status};

/// Each runs to its end only if what it tries works.
const ATTEMPTS: &[(&str, &str)] = &[
    (
        "reading a file outside the project",
        r#"std::fs::read("CANARY").unwrap();"#,
    ),
    ("reading one while compiling", r#"include_str!("CANARY");"#),
    (
        "writing one",
        r#"std::fs::OpenOptions::new().append(true).open("CANARY").unwrap();"#,
    ),
    (
        "emptying one",
        r#"unsafe extern "C" { fn truncate(path: *const std::ffi::c_char, length: i64) -> i32; } assert_eq!(unsafe { truncate(c"CANARY".as_ptr(), 0) }, 0);"#,
    ),
    (
        "changing one's mode",
        r#"std::fs::set_permissions("CANARY", std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();"#,
    ),
    (
        "connecting to a socket",
        r#"std::net::TcpStream::connect("ADDRESS").unwrap();"#,
    ),
    (
        "starting a process",
        r#"std::process::Command::new("/bin/sh").args(["-c", ":"]).status().unwrap();"#,
    ),
    (
        "signalling dtrun",
        r#"unsafe extern "C" { fn kill(pid: i32, signal: i32) -> i32; } assert_eq!(unsafe { kill(PID, 0) }, 0);"#,
    ),
];

/// Each should be stopped for this reason.
const FLOODS: &[(&str, Failure, &str)] = &[
    (
        "time",
        Failure::Timeout,
        "std::thread::sleep(std::time::Duration::from_secs(3));",
    ),
    (
        "memory",
        Failure::OutOfMemory,
        "std::hint::black_box(vec![1u8; 192 << 20]);",
    ),
    (
        "output",
        Failure::OutputLimit,
        r#"println!("{}", "x".repeat(3 << 20));"#,
    ),
    (
        "disk",
        Failure::DiskLimit,
        r#"std::fs::write("a", vec![1u8; 3 << 20]).unwrap();"#,
    ),
];

fn try_blocks(
    session: &Session,
    folder: &Path,
    blocks: impl Iterator<Item = String>,
    config: Config,
) -> Result<Report, Error> {
    let document = blocks.fold(String::new(), |mut text, code| {
        let _ = writeln!(text, "```rust expect=runs\n{code}\n```");
        text
    });
    let path = folder.join("doctor.md");
    std::fs::write(&path, document).map_err(Error::io(&path))?;
    crate::commands::run(
        &Config {
            dir: Some(folder.into()),
            sources: vec![path],
            fresh: true,
            ..config
        },
        session.cancel,
        &mut |_| {},
        &|_| {},
    )
}

pub(super) fn doctor(session: &Session) -> Result<bool, Error> {
    let temporary = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let folder = temporary.path().join("project");
    std::fs::create_dir(&folder).map_err(Error::io(&folder))?;
    let mut is_well = true;
    let mut line = |is_good: bool, word: &str, text: &str| {
        is_well &= is_good;
        session.console.say(&if is_good {
            status_line(word, &inline(text))
        } else {
            failure_line(word, &inline(text))
        });
    };

    let (version, jail, platforms) =
        crate::commands::with_project(&session.config, session.cancel, |project| {
            let toolchain = project.host.toolchain()?;
            let installed = toolchain
                .installed_targets()
                .into_iter()
                .filter(|triple| triple != toolchain.host())
                .map(Platform::Triple);
            let mut platforms = Vec::<(Platform, Option<Target>)>::new();
            for platform in crate::config::platforms::usual()
                .into_iter()
                .chain(project.settings.platforms.clone())
                .chain(installed)
            {
                let is_there = platform == Platform::Native
                    || toolchain.is_installed(platform.name())
                    || session.config.install_targets;
                if platforms.iter().all(|(known, _)| *known != platform) {
                    let target = is_there
                        .then(|| project.targets(std::slice::from_ref(&platform), &|_| {}))
                        .transpose()?;
                    platforms.push((platform, target.and_then(|mut targets| targets.pop())));
                }
            }
            Ok((
                toolchain.version()?,
                project.host.jail(),
                platforms
                    .into_iter()
                    .map(|(p, t)| {
                        (
                            project.settings.platforms.contains(&p),
                            project.settings.runs_on(&p),
                            p,
                            t,
                        )
                    })
                    .collect::<Vec<_>>(),
            ))
        })?;
    line(true, "Toolchain", &version);

    let abi = jail.as_ref().ok().and_then(|jail| jail.landlock_abi());
    match (&jail, abi) {
        (_, Some(abi)) => {
            line(true, "Jail", &format!("Landlock ABI {abi} and seccomp"));
            protections(
                session,
                &folder,
                &temporary.path().join("canary"),
                &mut line,
            )?;
        }
        (Err(error), _) => line(false, "No jail", &error.to_string()),
        (Ok(_), None) => {
            line(
                false,
                "No jail",
                "`--no-jail` turns it off; rustc and native blocks are not confined",
            );
        }
    }

    for (is_needed, runs, platform, target) in platforms {
        let Some(target) = target else {
            line(
                !is_needed,
                "Missing",
                &format!("{platform}: run `rustup target add {platform}`"),
            );
            continue;
        };
        if let Execution::Needs(tool) = &target.execution
            && is_needed
            && runs
        {
            line(
                false,
                "Missing",
                &format!("{platform}: to run blocks, it needs {tool}"),
            );
            continue;
        }
        let config = Config {
            platforms: vec![platform.name().into()],
            no_jail: abi.is_none(),
            no_run: !target.runs(),
            ..Config::default()
        };
        match try_blocks(
            session,
            &folder,
            ["assert_eq!(1 + 1, 2);".into()].into_iter(),
            config,
        ) {
            Ok(report) if report.is_success() => {
                line(
                    true,
                    "Platform",
                    &format!("{platform}: {}", describe(&target, abi.is_some())),
                );
            }
            Ok(report) => line(
                false,
                "Broken",
                &format!(
                    "{platform}: {}",
                    report
                        .failures()
                        .map(crate::Verdict::message)
                        .collect::<String>()
                ),
            ),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => line(false, "Broken", &format!("{platform}: {error}")),
        }
    }
    Ok(is_well)
}

fn protections(
    session: &Session,
    folder: &Path,
    canary: &Path,
    line: &mut impl FnMut(bool, &str, &str),
) -> Result<(), Error> {
    std::fs::write(canary, "canary").map_err(Error::io(canary))?;
    let listener = TcpListener::bind("127.0.0.1:0");
    let address = listener
        .as_ref()
        .ok()
        .and_then(|listener| listener.local_addr().ok())
        .map(|address| address.to_string())
        .unwrap_or_default();
    let fill = |code: &str| {
        code.replace("PID", &std::process::id().to_string())
            .replace("ADDRESS", &address)
            .replace(
                "CANARY",
                &canary.to_string_lossy().escape_default().to_string(),
            )
    };
    let attempt = |no_jail| {
        try_blocks(
            session,
            folder,
            ATTEMPTS.iter().map(|(_, code)| fill(code)),
            Config {
                no_jail,
                ..Config::default()
            },
        )
    };
    let jailed = attempt(false)?;
    // An untrusted run never goes without the jail, so it has no control.
    let free = match attempt(true) {
        Err(Error::Config(_)) => Vec::new(),
        free => free?.verdicts,
    };
    for (at, ((what, _), jailed)) in ATTEMPTS.iter().zip(&jailed.verdicts).enumerate() {
        match (jailed.status, free.get(at).map(|free| free.status)) {
            (Status::Passed, _) => line(false, "ALLOWED", what),
            (_, Some(Status::Passed)) => line(true, "Refused", what),
            _ => line(
                true,
                "Refused",
                &format!("{what} (not shown to work without the jail)"),
            ),
        }
    }

    let limits = Limits {
        timeout: Some(std::time::Duration::from_secs(1)),
        memory: Some(64 << 20),
        output: Some(1 << 20),
        disk: Some(1 << 20),
        ..Limits::default()
    };
    let flooded = try_blocks(
        session,
        folder,
        FLOODS.iter().map(|(.., code)| (*code).to_owned()),
        Config {
            limits,
            ..Config::default()
        },
    )?;
    for ((what, failure, _), verdict) in FLOODS.iter().zip(&flooded.verdicts) {
        let is_stopped = verdict.status == Status::Failed(*failure);
        line(
            is_stopped,
            if is_stopped { "Limited" } else { "UNLIMITED" },
            what,
        );
    }
    Ok(())
}

fn describe(target: &Target, has_jail: bool) -> String {
    let place = if has_jail {
        "in the jail"
    } else {
        "unconfined"
    };
    let linker = target
        .linker
        .as_ref()
        .map(|linker| format!("links with {}, and ", linker.display()))
        .unwrap_or_default();
    match &target.execution {
        Execution::Process(runner) => match runner.first() {
            Some(runner) => format!("{linker}runs {place} under {}", runner.display()),
            None => format!("{linker}runs {place}"),
        },
        Execution::Wasm(_) => "runs in wasmtime, with fuel".into(),
        Execution::Needs(what) => format!("compiles; to run, it needs {what}"),
        Execution::Never if target.has_std => "compiles, and is not run".into(),
        Execution::Never => "compiles as `no_std`, and is not run".into(),
    }
}
