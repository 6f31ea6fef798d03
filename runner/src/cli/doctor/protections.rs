//! Tries what the jail should refuse. [`examine`] is the entry point.
//!
//! Each protection is tried on a file, listener or process of the doctor's own, once with the jail
//! and once without, to show that it was the jail that stopped it.

use std::{fs, net::TcpListener, process};

use super::examination::Examination;
use crate::{Config, Error, Status};

/// Something that a block must not be able to do.
struct Attempt {
    what: &'static str,
    /// It runs to its end only if what it tries works. `CANARY`, `ADDRESS` and `PID` stand for the
    /// doctor's file, listener and process.
    code: &'static str,
}

const ATTEMPTS: &[Attempt] = &[
    Attempt {
        what: "reading a file outside the project",
        code: r#"std::fs::read("CANARY").unwrap();"#,
    },
    Attempt {
        what: "reading one while compiling",
        code: r#"include_str!("CANARY");"#,
    },
    Attempt {
        what: "writing one",
        code: r#"std::fs::OpenOptions::new().append(true).open("CANARY").unwrap();"#,
    },
    Attempt {
        what: "emptying one",
        code: r#"unsafe extern "C" { fn truncate(path: *const std::ffi::c_char, length: i64) -> i32; } assert_eq!(unsafe { truncate(c"CANARY".as_ptr(), 0) }, 0);"#,
    },
    Attempt {
        what: "changing one's mode",
        code: r#"std::fs::set_permissions("CANARY", std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();"#,
    },
    Attempt {
        what: "connecting to a socket",
        code: r#"std::net::TcpStream::connect("ADDRESS").unwrap();"#,
    },
    Attempt {
        what: "starting a process",
        code: r#"std::process::Command::new("/bin/sh").args(["-c", ":"]).status().unwrap();"#,
    },
    Attempt {
        what: "signalling dtrun",
        code: r#"unsafe extern "C" { fn kill(pid: i32, signal: i32) -> i32; } assert_eq!(unsafe { kill(PID, 0) }, 0);"#,
    },
];

/// Says of each attempt whether it was refused.
pub(super) fn examine(examination: &mut Examination) -> Result<(), Error> {
    let canary = examination.canary();
    fs::write(&canary, "canary").map_err(Error::io(&canary))?;
    let canary = canary.to_string_lossy().escape_default().to_string();
    // With no listener, connecting fails without the jail too, and its line says so.
    let listener = TcpListener::bind("127.0.0.1:0").ok();
    let address = match listener.as_ref().map(TcpListener::local_addr) {
        Some(Ok(address)) => address.to_string(),
        Some(Err(_)) | None => String::new(),
    };

    let mut blocks = Vec::new();
    for attempt in ATTEMPTS {
        // The path goes in last, since it may hold one of the other words.
        let code = attempt
            .code
            .replace("PID", &process::id().to_string())
            .replace("ADDRESS", &address)
            .replace("CANARY", &canary);
        blocks.push(code);
    }

    let jailed = examination.try_blocks(&blocks, Config::default())?;
    // An untrusted run never goes without the jail, so it has no control.
    let mut controls = Vec::new();
    if !jailed.summary.protections.untrusted {
        let config = Config {
            no_jail: true,
            ..Config::default()
        };
        controls = examination.try_blocks(&blocks, config)?.verdicts;
    }

    for (index, (attempt, verdict)) in ATTEMPTS.iter().zip(&jailed.verdicts).enumerate() {
        let works_without_jail = controls
            .get(index)
            .is_some_and(|control| control.status == Status::Passed);
        if verdict.status == Status::Passed {
            examination.bad("ALLOWED", attempt.what);
        } else if works_without_jail {
            examination.good("Refused", attempt.what);
        } else {
            let text = format!("{} (not shown to work without the jail)", attempt.what);
            examination.good("Refused", &text);
        }
    }
    Ok(())
}
