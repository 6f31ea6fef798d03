//! Evaluates `#[cfg]` predicates as rustc would for some target and flags.

use std::str::FromStr;

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};

/// The options that are set, as `rustc --print cfg` lists them.
#[derive(Debug, Clone)]
pub struct CfgSet(Vec<Cfg>);

impl CfgSet {
    /// Reads rustc's list.
    pub fn parse(list: &str) -> Self {
        Self(
            list.lines()
                .filter_map(|line| Cfg::from_str(line).ok())
                .collect(),
        )
    }

    /// Whether a predicate is false. One that cannot be read is left for rustc to judge.
    pub fn rules_out(&self, predicate: &str) -> bool {
        CfgExpr::from_str(predicate).is_ok_and(|expression| !expression.matches(&self.0))
    }
}
