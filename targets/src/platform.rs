//! The platforms that users name, and the table that says how each family is built and run.

use std::fmt;

use dtrun_sandbox::wasm::Interface;

/// `native`, or one of rustc's targets.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Platform {
    /// The machine that dtrun runs on.
    Native,
    /// A target, by rustc's name for it.
    Triple(String),
}

impl Platform {
    /// The platform with this name. Whether rustc knows it is not checked.
    pub fn named(name: &str) -> Self {
        if name == "native" {
            Self::Native
        } else {
            Self::Triple(name.to_owned())
        }
    }

    /// Its name, as users write it.
    pub fn name(&self) -> &str {
        match self {
            Self::Native => "native",
            Self::Triple(triple) => triple,
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What runs a family's programs.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Engine {
    Wasmtime(Interface),
    /// A Linux kernel, directly or through an emulator, after linking with this.
    Linux(Linker),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Linker {
    /// The toolchain's own `rust-lld`; the target brings its C library.
    Bundled,
    /// A cross gcc, such as `aarch64-linux-gnu-gcc`.
    CrossGcc,
}

/// A row is for the targets whose name ends with its text. Targets with no row are only compiled.
const FAMILIES: &[(&str, Engine)] = &[
    ("wasm32-wasip1", Engine::Wasmtime(Interface::Preview1)),
    ("wasm32-wasip2", Engine::Wasmtime(Interface::Component)),
    ("wasm32-unknown-unknown", Engine::Wasmtime(Interface::Bare)),
    ("-linux-musl", Engine::Linux(Linker::Bundled)),
    ("-linux-musleabi", Engine::Linux(Linker::Bundled)),
    ("-linux-musleabihf", Engine::Linux(Linker::Bundled)),
    ("-linux-gnu", Engine::Linux(Linker::CrossGcc)),
    ("-linux-gnueabi", Engine::Linux(Linker::CrossGcc)),
    ("-linux-gnueabihf", Engine::Linux(Linker::CrossGcc)),
];

/// Where the names differ: rustc's for an architecture, qemu's, and gcc's.
const ARCHITECTURES: &[(&str, &str, &str)] = &[
    ("i586", "i386", "i686"),
    ("i686", "i386", "i686"),
    ("armv5te", "arm", "arm"),
    ("armv7", "arm", "arm"),
    ("thumbv7neon", "arm", "arm"),
    ("powerpc", "ppc", "powerpc"),
    ("powerpc64", "ppc64", "powerpc64"),
    ("powerpc64le", "ppc64le", "powerpc64le"),
    ("riscv64gc", "riscv64", "riscv64"),
];

pub(crate) fn engine(triple: &str) -> Option<Engine> {
    FAMILIES
        .iter()
        .find(|(ending, _)| triple.ends_with(ending))
        .map(|&(_, engine)| engine)
}

pub(crate) fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// The emulator's program for a Linux target, and the prefix of its cross gcc.
pub(crate) fn cross_tools(triple: &str) -> (String, String) {
    let own = architecture(triple);
    let (_, qemu, gcc) = ARCHITECTURES
        .iter()
        .find(|row| row.0 == own)
        .copied()
        .unwrap_or((own, own, own));
    (
        format!("qemu-{qemu}"),
        format!(
            "{gcc}-linux-{}",
            triple.rsplit('-').next().unwrap_or_default()
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cross_tools_have_their_own_names() {
        assert_eq!(
            cross_tools("armv7-unknown-linux-gnueabihf"),
            ("qemu-arm".into(), "arm-linux-gnueabihf".into())
        );
        assert_eq!(
            cross_tools("s390x-unknown-linux-gnu"),
            ("qemu-s390x".into(), "s390x-linux-gnu".into())
        );
    }

    #[test]
    fn targets_without_a_row_have_no_engine() {
        for triple in [
            "thumbv7em-none-eabihf",
            "aarch64-linux-android",
            "wasm32-wasip1-threads",
        ] {
            assert!(engine(triple).is_none(), "{triple}");
        }
    }
}
