//! Evaluates `#[cfg]` predicates as rustc would for some target and flags. See [`CfgSet`].

use std::str::FromStr;

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};

/// The options that are set, as `rustc --print cfg` lists them.
#[derive(Debug, Clone)]
pub struct CfgSet(Vec<Cfg>);

impl CfgSet {
    /// Reads rustc's list.
    pub fn parse(list: &str) -> Self {
        let mut options = Vec::new();
        for line in list.lines() {
            if let Ok(option) = Cfg::from_str(line) {
                options.push(option);
            }
        }
        Self(options)
    }

    /// Whether a predicate is false. One that cannot be read is left for rustc to judge.
    pub fn rules_out(&self, predicate: &str) -> bool {
        match CfgExpr::from_str(predicate) {
            Ok(expression) => !expression.matches(&self.0),
            Err(_) => false,
        }
    }
}
