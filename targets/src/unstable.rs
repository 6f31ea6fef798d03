//! Every use that dtrun makes of the compiler's unstable interfaces.
//!
//! No stable interface shows doc comments after macro expansion, names standard input, or lists
//! the crates that a library is linked with.

use std::{collections::HashSet, path::Path};

use dtrun_sandbox::{Cancel, Program};

use crate::{Build, Cargo, DepInfo, Error, Library, files::confined_folder};

/// The file in which rustc lists what the expansion read.
const DEP_INFO: &str = "library.d";

/// Has rustc treat standard input as this file, as rustdoc does for a doctest.
pub(crate) fn name_standard_input(program: &mut Program, name: &Path) {
    program
        .env("UNSTABLE_RUSTDOC_TEST_PATH", name)
        .env("UNSTABLE_RUSTDOC_TEST_LINE", "0");
}

/// What a library's metadata holds that looks like the `HASH` of a file `libNAME-HASH.rlib`. The
/// metadata names each crate that the library depends on, directly or not, in that way.
pub(crate) fn dependency_hashes(metadata: &[u8]) -> HashSet<&[u8]> {
    const DIGITS: usize = 16;
    let mut hashes = HashSet::new();
    for hyphen in memchr::memchr_iter(b'-', metadata) {
        if let Some(hash) = metadata.get(hyphen + 1..=hyphen + DIGITS)
            && hash.iter().all(u8::is_ascii_hexdigit)
        {
            hashes.insert(hash);
        }
    }
    hashes
}

/// A library's source after macro expansion, under the `cfg`s that rustdoc collects doctests with.
#[derive(Debug)]
pub struct Expansion {
    /// The whole crate, as Rust source.
    pub source: String,
    /// The files and variables that it came from.
    pub inputs: DepInfo,
}

/// The error for output that this version of dtrun cannot read.
pub fn format_changed(detail: impl std::fmt::Display) -> Error {
    Error::Toolchain(format!(
        "cannot read the output of `rustc -Zunpretty=expanded` ({detail}); this toolchain has changed \
         that unstable format, so update dtrun"
    ))
}

/// Expands a library. `folder` is for the compiler's own files.
pub fn expand(
    cargo: &Cargo,
    build: &Build,
    library: &Library,
    folder: &Path,
    cancel: &Cancel,
) -> Result<Expansion, Error> {
    let root = library
        .root
        .strip_prefix(&build.cwd)
        .unwrap_or(&library.root);
    let dep_info = folder.join(DEP_INFO);
    let mut program = cargo.rustc_for_docs(library, build);
    program.args([root]);
    program.args(["-Zunpretty=expanded", "--cap-lints=allow"]);
    program.args([format!("--emit=dep-info={}", dep_info.display())]);
    program.envs(build.env.iter().cloned());
    // This lets a stable compiler take an unstable flag.
    program.env("RUSTC_BOOTSTRAP", "1");
    let finished = cargo.run(&program, Some(folder), cancel)?;
    if !finished.succeeded() {
        return Err(Error::Build(format!(
            "cannot collect the doc comments of `{}`:\n{}",
            library.name,
            String::from_utf8_lossy(&finished.stderr).trim_end()
        )));
    }
    let inputs = confined_folder(folder)?
        .read_to_string(DEP_INFO)
        .map_err(format_changed)?;
    let source = String::from_utf8(finished.stdout).map_err(format_changed)?;
    // Without this proof that it is still Rust, a new format would pass for a crate with no docs.
    if !source.contains("#![feature(prelude_import)]")
        && !source.contains("#[prelude_import]")
        && !source.contains("no_core")
    {
        return Err(format_changed("it does not import the prelude"));
    }
    Ok(Expansion {
        source,
        inputs: DepInfo::parse(&inputs, &build.cwd),
    })
}
