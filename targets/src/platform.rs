//! The platforms that users name, and the table that says how each family is built and run.
//!
//! To run the programs of another target, add a row to [`FAMILIES`].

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
    /// The embedded wasmtime, which offers the program this interface.
    Wasmtime(Interface),
    /// A Linux kernel, directly or through an emulator, after linking with this.
    Linux(Linker),
}

/// What links the programs of a Linux target, unless cargo's configuration names a linker.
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

/// The engine for a target's programs, if its family has one.
pub(crate) fn engine(triple: &str) -> Option<Engine> {
    for &(ending, engine) in FAMILIES {
        if triple.ends_with(ending) {
            return Some(engine);
        }
    }
    None
}

/// rustc's name for a target's architecture.
pub(crate) fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// The names of the tools that serve a Linux target on a machine of another architecture.
#[derive(Debug)]
pub(crate) struct CrossTools {
    /// qemu's program, such as `qemu-arm`.
    pub(crate) emulator: String,
    /// gcc's name for the target, such as `arm-linux-gnueabihf`.
    pub(crate) gcc_prefix: String,
}

impl CrossTools {
    pub(crate) fn for_target(triple: &str) -> Self {
        // Most architectures have the same name for rustc, qemu and gcc.
        let (for_qemu, for_gcc) = match architecture(triple) {
            "i586" | "i686" => ("i386", "i686"),
            "armv5te" | "armv7" | "thumbv7neon" => ("arm", "arm"),
            "powerpc" => ("ppc", "powerpc"),
            "powerpc64" => ("ppc64", "powerpc64"),
            "powerpc64le" => ("ppc64le", "powerpc64le"),
            "riscv64gc" => ("riscv64", "riscv64"),
            same => (same, same),
        };
        let environment = triple.rsplit('-').next().unwrap_or_default();
        Self {
            emulator: format!("qemu-{for_qemu}"),
            gcc_prefix: format!("{for_gcc}-linux-{environment}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cross_tools_have_their_own_names() {
        let arm = CrossTools::for_target("armv7-unknown-linux-gnueabihf");
        assert_eq!(arm.emulator, "qemu-arm");
        assert_eq!(arm.gcc_prefix, "arm-linux-gnueabihf");

        let s390x = CrossTools::for_target("s390x-unknown-linux-gnu");
        assert_eq!(s390x.emulator, "qemu-s390x");
        assert_eq!(s390x.gcc_prefix, "s390x-linux-gnu");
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
