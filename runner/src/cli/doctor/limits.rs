//! Tries the limits on a block. [`examine`] is the entry point.

use std::time::Duration;

use super::examination::Examination;
use crate::{Config, Error, Failure, Limits, Status};

/// A block that uses too much of something.
struct Flood {
    what: &'static str,
    /// The reason for which it should be stopped.
    failure: Failure,
    /// It takes only three times its limit, so it does no harm if nothing stops it.
    code: &'static str,
}

const FLOODS: &[Flood] = &[
    Flood {
        what: "time",
        failure: Failure::Timeout,
        code: "std::thread::sleep(std::time::Duration::from_secs(3));",
    },
    Flood {
        what: "memory",
        failure: Failure::OutOfMemory,
        code: "std::hint::black_box(vec![1u8; 192 << 20]);",
    },
    Flood {
        what: "output",
        failure: Failure::OutputLimit,
        code: r#"println!("{}", "x".repeat(3 << 20));"#,
    },
    Flood {
        what: "disk",
        failure: Failure::DiskLimit,
        code: r#"std::fs::write("a", vec![1u8; 3 << 20]).unwrap();"#,
    },
];

/// Says of each flood whether its limit stopped it.
pub(super) fn examine(examination: &mut Examination) -> Result<(), Error> {
    let config = Config {
        limits: Limits {
            timeout: Some(Duration::from_secs(1)),
            memory: Some(64 << 20),
            output: Some(1 << 20),
            disk: Some(1 << 20),
            ..Limits::default()
        },
        ..Config::default()
    };
    let blocks: Vec<_> = FLOODS.iter().map(|flood| flood.code).collect();
    let report = examination.try_blocks(&blocks, config)?;
    for (flood, verdict) in FLOODS.iter().zip(&report.verdicts) {
        if verdict.status == Status::Failed(flood.failure) {
            examination.good("Limited", flood.what);
        } else {
            examination.bad("UNLIMITED", flood.what);
        }
    }
    Ok(())
}
