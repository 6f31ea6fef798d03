//! The few settings of a `Cargo.toml` that reach rustdoc, and that cargo reports nowhere.
//!
//! [`Manifest::read`] is the entry point. cargo has accepted the file by then, so a setting that is
//! not in its usual form is simply taken to be absent.

use std::{fs, path::Path};

use toml::{Table, Value};

use super::request::Profile;

/// The contents of a `Cargo.toml`.
#[derive(Debug)]
pub(super) struct Manifest(Table);

/// A profile's setting for link-time optimisation.
#[derive(Debug)]
pub(super) enum Lto {
    /// `false`, which is the default.
    WithinCrates,
    /// `true`.
    AcrossCrates,
    /// `"thin"`, `"fat"` or `"off"`.
    Named(String),
}

impl Manifest {
    /// Reads the manifest in `folder`.
    pub(super) fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        Self(text.parse().unwrap_or_default())
    }

    /// The value of a dotted key, such as `profile.dev.lto`.
    fn get(&self, dotted_key: &str) -> Option<&Value> {
        let mut keys = dotted_key.split('.');
        let mut value = self.0.get(keys.next()?)?;
        for key in keys {
            value = value.get(key)?;
        }
        Some(value)
    }

    /// A profile's `lto`. Only the root manifest of a workspace has profiles.
    pub(super) fn lto(&self, profile: Profile) -> Lto {
        let own = self.get(&format!("profile.{}.lto", profile.name()));
        let inherited = self.get(&format!("profile.{}.lto", profile.base()));
        match own.or(inherited) {
            Some(Value::Boolean(true)) => Lto::AcrossCrates,
            Some(Value::String(name)) => Lto::Named(name.clone()),
            _ => Lto::WithinCrates,
        }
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

impl Lto {
    /// The setting as a manifest has it.
    pub(super) fn to_toml(&self) -> Value {
        match self {
            Self::WithinCrates => Value::Boolean(false),
            Self::AcrossCrates => Value::Boolean(true),
            Self::Named(name) => Value::String(name.clone()),
        }
    }

    /// The values of `-C` that cargo gives a doctest for it.
    pub(super) fn codegen_options(&self) -> Vec<String> {
        let no_bitcode = "embed-bitcode=no".to_owned();
        match self {
            Self::WithinCrates => vec![no_bitcode],
            Self::AcrossCrates => vec!["lto".to_owned()],
            Self::Named(name) if name == "off" => vec!["lto=off".to_owned(), no_bitcode],
            Self::Named(name) => vec![format!("lto={name}")],
        }
    }
}
