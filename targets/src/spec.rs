//! How a program is built, as a value: [`BuildSpec`]. [`Rustc::new`](crate::Rustc::new) acts on one.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use dtrun_sandbox::{Jail, Limits};

use crate::{Build, Target, Toolchain};

/// The program of the toolchain's that compiles a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tool {
    /// The compiler itself.
    Rustc,
}

impl Tool {
    /// Its name in the toolchain's `bin` folder.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Rustc => "rustc",
        }
    }
}

/// All that decides how a program is built, apart from the program. Its hash changes whenever the
/// result could, and so takes a look at the files of the toolchain and the target.
#[derive(Debug, Clone, Hash)]
pub struct BuildSpec {
    /// The toolchain.
    pub toolchain: Arc<Toolchain>,
    /// The target.
    pub target: Arc<Target>,
    /// The tool.
    pub tool: Tool,
    /// The libraries, with the flags and variables for using them.
    pub libraries: Build,
    /// What confines the tool.
    pub jail: Jail,
    /// The limits on one call of the tool.
    pub limits: Limits,
}

impl Hash for Toolchain {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}
