//! Looks in a program's own object file for what would act on the whole program.
//!
//! [`has_global_effects`] examines an object file, and [`has_no_constructors`] a linked program.
//! Both give the careful answer for a file that they cannot read.

use object::{BinaryFormat, File, Object, ObjectSection, ObjectSymbol};
use wasmparser::{BinaryReader, Linking, LinkingSectionReader};

/// Sections whose contents the loader, or a registry crate, gathers from the whole program.
const GATHERED: [&str; 6] = [
    "init_array",
    "fini_array",
    "ctors",
    "dtors",
    "mod_init_func",
    "linkme",
];

/// Symbols that rustc defines in every executable.
const USUAL: [&str; 4] = [
    "main",
    "__main_void",
    "__main_argc_argv",
    "DW.ref.rust_eh_personality",
];

/// The shared libraries that `std` itself needs.
const SYSTEM_LIBRARIES: [&str; 8] = [
    "libc.so",
    "libgcc_s.so",
    "libm.so",
    "ld-linux",
    "libdl.so",
    "libpthread.so",
    "librt.so",
    "libutil.so",
];

/// The size of an `.init_array` with two pointers: the C runtime's constructor and that of `std`.
const USUAL_INIT_ARRAY_SIZE: u64 = 16;

/// Whether the object has a constructor, an allocator or an unmangled symbol. A macro from a
/// dependency can plant these where no reading of the source would find them.
pub(crate) fn has_global_effects(object: &[u8]) -> bool {
    let Ok(file) = File::parse(object) else {
        return true;
    };
    has_gathered_section(&file) || has_global_symbol(&file)
}

fn has_gathered_section(file: &File) -> bool {
    if file.format() == BinaryFormat::Wasm {
        // A wasm object keeps these in its linking section, which `object` only hands over whole.
        return match section_bytes(file, "linking") {
            Some(section) => lists_constructors(section).unwrap_or(true),
            None => true,
        };
    }
    for section in file.sections() {
        if section.name().is_ok_and(is_gathered) {
            return true;
        }
    }
    false
}

fn is_gathered(section: &str) -> bool {
    // Each function has a section that is named after it, and its name may hold any word.
    if section.contains("_ZN") || section.contains("._R") {
        return false;
    }
    GATHERED.iter().any(|name| section.contains(name))
}

/// Whether a wasm object's `linking` section names functions to run before `main`.
fn lists_constructors(section: &[u8]) -> wasmparser::Result<bool> {
    for subsection in LinkingSectionReader::new(BinaryReader::new(section, 0))? {
        if let Linking::InitFuncs(_) = subsection? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the object defines an allocator, or a symbol that other code could name.
fn has_global_symbol(file: &File) -> bool {
    for symbol in file.symbols() {
        if !symbol.is_global() || symbol.is_undefined() {
            continue;
        }
        let mut name = symbol.name().unwrap_or_default();
        if file.format() == BinaryFormat::MachO {
            name = name.strip_prefix('_').unwrap_or(name);
        }
        if name.ends_with("__rust_alloc") {
            return true;
        }
        if !is_mangled(name) && !USUAL.contains(&name) {
            return true;
        }
    }
    false
}

fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_ZN") || symbol.starts_with("_R")
}

/// Whether a linked program runs nothing before `main` but what the C runtime and `std` always do:
/// one constructor each, and no libraries but the system's.
pub fn has_no_constructors(executable: &[u8]) -> bool {
    let Ok(file) = File::parse(executable) else {
        return false;
    };
    section_size(&file, ".init_array") <= USUAL_INIT_ARRAY_SIZE
        && section_size(&file, ".preinit_array") == 0
        && section_size(&file, ".ctors") == 0
        && !needs_other_shared_library(&file)
}

/// Whether a program needs a shared library beyond the system's.
fn needs_other_shared_library(file: &File) -> bool {
    let names = section_bytes(file, ".dynstr").unwrap_or_default();
    for name in String::from_utf8_lossy(names).split('\0') {
        if name.contains(".so") && !SYSTEM_LIBRARIES.iter().any(|known| name.starts_with(known)) {
            return true;
        }
    }
    false
}

fn section_bytes<'a>(file: &File<'a>, name: &str) -> Option<&'a [u8]> {
    file.section_by_name(name)?.data().ok()
}

/// A section that is not there has size 0.
fn section_size(file: &File, name: &str) -> u64 {
    match file.section_by_name(name) {
        Some(section) => section.size(),
        None => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linking_section_shows_its_constructors() {
        // After the version, each subsection has a type, a length and a count of entries.
        let symbols_only = [2, 8, 1, 0];
        let with_constructor = [2, 8, 1, 0, 6, 3, 1, 0, 0];
        let cut_short = [2, 8, 5, 0];
        assert!(!lists_constructors(&symbols_only).unwrap());
        assert!(lists_constructors(&with_constructor).unwrap());
        assert!(lists_constructors(&cut_short).is_err());
    }
}
