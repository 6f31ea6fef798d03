//! What the operator lets blocks do beyond the sandbox's defaults: a [`Grant`].

use std::path::PathBuf;

/// What blocks may do beyond the sandbox's defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Grant {
    /// Use the network.
    pub net: bool,
    /// Start the system's programs, in the same jail.
    pub spawn: bool,
    /// Read these files and folders.
    pub read: Vec<PathBuf>,
    /// See these variables of the caller's environment.
    pub env: Vec<String>,
}

impl Grant {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Also allows all that `other` does.
    pub(crate) fn add(&mut self, other: &Self) {
        self.net |= other.net;
        self.spawn |= other.spawn;
        self.read.extend_from_slice(&other.read);
        self.env.extend_from_slice(&other.env);
    }

    /// The granted variables that are set, each with its value.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for name in &self.env {
            if let Ok(value) = std::env::var(name) {
                variables.push((name.clone(), value));
            }
        }
        variables
    }

    /// Each of its parts, as the summary records them.
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        let mut words = Vec::new();
        if self.net {
            words.push("net".to_owned());
        }
        if self.spawn {
            words.push("spawn".to_owned());
        }
        for path in &self.read {
            words.push(format!("read:{}", path.display()));
        }
        for name in &self.env {
            words.push(format!("env:{name}"));
        }
        words.into_iter()
    }
}
