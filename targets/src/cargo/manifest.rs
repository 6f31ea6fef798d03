//! Reads the lints of a `Cargo.toml`, which reach rustdoc but which cargo reports nowhere.
//!
//! [`Manifest::read`] is the entry point. cargo has accepted the file by then, so a setting that is
//! not in its usual form is simply taken to be absent.

use std::{fs, path::Path};

use toml::{Table, Value};

/// The contents of a `Cargo.toml`.
#[derive(Debug)]
pub(super) struct Manifest(Table);

impl Manifest {
    /// Reads the manifest in `folder`.
    pub(super) fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        Self(text.parse().unwrap_or_default())
    }

    /// The value of a dotted key, such as `lints.workspace`.
    fn get(&self, dotted_key: &str) -> Option<&Value> {
        let mut keys = dotted_key.split('.');
        let mut value = self.0.get(keys.next()?)?;
        for key in keys {
            value = value.get(key)?;
        }
        Some(value)
    }

    /// The `check-cfg` list among a package's lints, which it may inherit from the root manifest.
    pub(super) fn expected_cfgs<'a>(&'a self, root: &'a Self) -> Vec<&'a str> {
        let list = if self.get("lints.workspace") == Some(&Value::Boolean(true)) {
            root.get("workspace.lints.rust.unexpected_cfgs.check-cfg")
        } else {
            self.get("lints.rust.unexpected_cfgs.check-cfg")
        };
        match list {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }
}
