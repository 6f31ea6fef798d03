//! The limits that an operator can set. Each is defined by one row of [`DEFINITIONS`].
//!
//! The keys of `[limits]`, their units, the defaults and the hints in reports all follow from that
//! table. A new limit also needs a field in [`Limits`], a flag in `cli/args.rs` and a row in
//! `docs/security.md`. Tests fail until those agree with the table.

use std::{collections::HashMap, time::Duration};

use dtrun_document::text::units::{parse_count, parse_duration, parse_size};
use dtrun_sandbox::Limit;
use dtrun_targets::Rustc;

/// Limits on each block; `None` keeps the default. Sizes are in bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// Time to run.
    pub timeout: Option<Duration>,
    /// Memory to run in.
    pub memory: Option<u64>,
    /// WebAssembly fuel.
    pub fuel: Option<u64>,
    /// What it prints.
    pub output: Option<u64>,
    /// What it stores.
    pub disk: Option<u64>,
    /// Threads and processes at once.
    pub threads: Option<u64>,
    /// Time to compile.
    pub compile_timeout: Option<Duration>,
    /// Memory to compile in.
    pub compile_memory: Option<u64>,
}

/// What is being done to a block. Each stage has limits of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Compiling,
    Running,
}

/// The value of a limit, with its unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Amount {
    Time(Duration),
    Bytes(u64),
    Count(u64),
}

/// All that dtrun knows about one limit.
pub(crate) struct Definition {
    /// Its key in the `[limits]` table of `dtrun.toml`.
    pub(crate) key: &'static str,
    pub(crate) flag: &'static str,
    stage: Stage,
    /// What the sandbox calls it.
    limit: Limit,
    /// This also says which unit the limit is written in.
    pub(crate) default: Amount,
    /// Reads the limit's field of the caller's [`Limits`].
    pub(crate) given: fn(&Limits) -> Option<Amount>,
}

pub(crate) const DEFINITIONS: &[Definition] = &[
    Definition {
        key: "timeout",
        flag: "--timeout",
        stage: Stage::Running,
        limit: Limit::Time,
        default: Amount::Time(Duration::from_secs(30)),
        given: |limits| limits.timeout.map(Amount::Time),
    },
    Definition {
        key: "memory",
        flag: "--memory",
        stage: Stage::Running,
        limit: Limit::Memory,
        default: Amount::Bytes(1 << 30),
        given: |limits| limits.memory.map(Amount::Bytes),
    },
    Definition {
        key: "fuel",
        flag: "--fuel",
        stage: Stage::Running,
        limit: Limit::Fuel,
        default: Amount::Count(50_000_000_000),
        given: |limits| limits.fuel.map(Amount::Count),
    },
    Definition {
        key: "output",
        flag: "--output-limit",
        stage: Stage::Running,
        limit: Limit::Output,
        default: Amount::Bytes(4 << 20),
        given: |limits| limits.output.map(Amount::Bytes),
    },
    Definition {
        key: "disk",
        flag: "--disk-limit",
        stage: Stage::Running,
        limit: Limit::Disk,
        default: Amount::Bytes(256 << 20),
        given: |limits| limits.disk.map(Amount::Bytes),
    },
    Definition {
        key: "threads",
        flag: "--threads",
        stage: Stage::Running,
        limit: Limit::Threads,
        default: Amount::Count(1024),
        given: |limits| limits.threads.map(Amount::Count),
    },
    Definition {
        key: "compile-timeout",
        flag: "--compile-timeout",
        stage: Stage::Compiling,
        limit: Limit::Time,
        default: Amount::Time(Rustc::LIMITS.time),
        given: |limits| limits.compile_timeout.map(Amount::Time),
    },
    Definition {
        key: "compile-memory",
        flag: "--compile-memory",
        stage: Stage::Compiling,
        limit: Limit::Memory,
        default: Amount::Bytes(Rustc::LIMITS.memory),
        given: |limits| limits.compile_memory.map(Amount::Bytes),
    },
];

/// The `[limits]` table of a `dtrun.toml`, by [`Definition::key`].
#[derive(Debug, Default)]
pub(crate) struct ConfiguredLimits(HashMap<&'static str, Amount>);

/// The flag that raises a limit, such as `--timeout`. Some limits are fixed, and have none.
pub(crate) fn flag_that_raises(limit: Limit, stage: Stage) -> Option<&'static str> {
    for definition in DEFINITIONS {
        if definition.limit == limit && definition.stage == stage {
            return Some(definition.flag);
        }
    }
    None
}

/// The limits of one stage. The caller's win over those of `dtrun.toml`, and those over the defaults.
pub(crate) fn in_force(
    stage: Stage,
    given: &Limits,
    configured: &ConfiguredLimits,
) -> dtrun_sandbox::Limits {
    // The table replaces every one of these for running, and only a few for compiling.
    let mut limits = Rustc::LIMITS;
    for definition in DEFINITIONS {
        if definition.stage == stage {
            let amount = (definition.given)(given)
                .or(configured.0.get(definition.key).copied())
                .unwrap_or(definition.default);
            definition.apply(amount, &mut limits);
        }
    }
    limits
}

impl Definition {
    /// Reads a value of this limit, such as `2s` or `64MiB`.
    pub(crate) fn parse(&self, text: &str) -> Result<Amount, String> {
        match self.default {
            Amount::Time(_) => parse_duration(text).map(Amount::Time),
            Amount::Bytes(_) => parse_size(text).map(Amount::Bytes),
            Amount::Count(_) => parse_count(text).map(Amount::Count),
        }
    }

    fn apply(&self, amount: Amount, limits: &mut dtrun_sandbox::Limits) {
        match (self.limit, amount) {
            (Limit::Time, Amount::Time(time)) => limits.time = time,
            (Limit::Memory, Amount::Bytes(bytes)) => limits.memory = bytes,
            (Limit::Output, Amount::Bytes(bytes)) => limits.output = bytes,
            (Limit::Disk, Amount::Bytes(bytes)) => limits.disk = bytes,
            (Limit::Threads, Amount::Count(count)) => limits.threads = count,
            (Limit::Fuel, Amount::Count(count)) => limits.fuel = count,
            _ => unreachable!("the limit `{}` is defined with a wrong unit", self.key),
        }
    }
}

impl ConfiguredLimits {
    pub(crate) fn set(&mut self, definition: &Definition, amount: Amount) {
        self.0.insert(definition.key, amount);
    }

    /// Drops the limits that are above their defaults. An untrusted checkout may only lower them.
    pub(crate) fn distrust(&mut self) {
        for definition in DEFINITIONS {
            if let Some(&amount) = self.0.get(definition.key)
                && amount > definition.default
            {
                self.0.remove(definition.key);
            }
        }
    }
}

#[cfg(test)]
impl Definition {
    /// Reads a value as the docs and `--help` write it, such as `1,024` or `50 billion`.
    pub(crate) fn parse_prose(&self, text: &str) -> Result<Amount, String> {
        self.parse(
            &text
                .replace(" billion", "000000000")
                .replace([',', ' '], ""),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn definition(key: &str) -> &'static Definition {
        DEFINITIONS.iter().find(|row| row.key == key).unwrap()
    }

    #[test]
    fn each_public_field_has_a_row_that_takes_it_to_the_sandbox() {
        // A new field does not compile until it is added here.
        let given = Limits {
            timeout: Some(Duration::from_secs(1)),
            memory: Some(2),
            fuel: Some(3),
            output: Some(4),
            disk: Some(5),
            threads: Some(6),
            compile_timeout: Some(Duration::from_secs(7)),
            compile_memory: Some(8),
        };
        let field_count = format!("{given:?}").matches("Some(").count();
        assert_eq!(field_count, DEFINITIONS.len());

        let configured = ConfiguredLimits::default();
        let running = dtrun_sandbox::Limits {
            time: Duration::from_secs(1),
            memory: 2,
            fuel: 3,
            output: 4,
            disk: 5,
            threads: 6,
        };
        assert_eq!(in_force(Stage::Running, &given, &configured), running);
        let compiling = dtrun_sandbox::Limits {
            time: Duration::from_secs(7),
            memory: 8,
            ..Rustc::LIMITS
        };
        assert_eq!(in_force(Stage::Compiling, &given, &configured), compiling);
    }

    #[test]
    fn an_untrusted_file_can_only_lower_a_limit_and_the_caller_wins() {
        let mut configured = ConfiguredLimits::default();
        configured.set(definition("threads"), Amount::Count(5000));
        configured.set(definition("fuel"), Amount::Count(10));
        configured.set(definition("disk"), Amount::Bytes(10));
        let given = Limits {
            disk: Some(1 << 40),
            ..Limits::default()
        };
        let limits = in_force(Stage::Running, &given, &configured);
        assert_eq!(
            [limits.threads, limits.fuel, limits.disk],
            [5000, 10, 1 << 40]
        );

        configured.distrust();
        let limits = in_force(Stage::Running, &given, &configured);
        assert_eq!(
            [limits.threads, limits.fuel, limits.disk],
            [1024, 10, 1 << 40]
        );
    }

    #[test]
    fn only_a_limit_that_can_be_raised_has_a_flag() {
        let cases = [
            (Limit::Time, Stage::Running, Some("--timeout")),
            (Limit::Memory, Stage::Compiling, Some("--compile-memory")),
            (Limit::Disk, Stage::Compiling, None),
            (Limit::ModuleSize, Stage::Running, None),
        ];
        for (limit, stage, flag) in cases {
            assert_eq!(flag_that_raises(limit, stage), flag);
        }
    }

    #[test]
    fn the_docs_list_each_limit_with_its_default_flag_and_key() {
        let page = include_str!("../../../docs/security.md");
        let (_, table) = page.split_once("Key in `[limits]` |\n").unwrap();
        let rows = table.lines().skip(1).take_while(|line| !line.is_empty());
        let mut documented = Vec::new();
        for row in rows {
            let cells: Vec<_> = row
                .split('|')
                .map(|cell| cell.trim_matches([' ', '`']))
                .collect();
            let ["", _, default, flag, key, ""] = cells[..] else {
                panic!("this row does not have four cells: {row}");
            };
            let definition = definition(key);
            assert_eq!(flag, definition.flag);
            assert_eq!(
                definition.parse_prose(default),
                Ok(definition.default),
                "{key}"
            );
            documented.push(key);
        }
        for definition in DEFINITIONS {
            assert!(documented.contains(&definition.key), "{}", definition.key);
        }
    }
}
