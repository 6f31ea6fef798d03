//! Looks in a program's own object file for what would act on the whole program.

use object::{Object, ObjectSection, ObjectSymbol};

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

/// Whether the object has a constructor, an allocator or an unmangled symbol. A macro from a
/// dependency can plant these where no reading of the source would find them.
pub(crate) fn has_global_effects(bytes: &[u8]) -> bool {
    let Ok(file) = object::File::parse(bytes) else {
        return true;
    };
    let gathered = if file.format() == object::BinaryFormat::Wasm {
        // A wasm object keeps these in its linking section, which `object` only hands over whole.
        file.section_by_name("linking")
            .and_then(|section| section.data().ok())
            .is_none_or(linking_gathers)
    } else {
        file.sections()
            .filter_map(|section| section.name().ok())
            .any(is_gathered)
    };
    gathered
        || file
            .symbols()
            .filter(|symbol| symbol.is_global() && !symbol.is_undefined())
            .any(|symbol| {
                let name = symbol.name().unwrap_or_default();
                let name = if file.format() == object::BinaryFormat::MachO {
                    name.strip_prefix('_').unwrap_or(name)
                } else {
                    name
                };
                // LLVM gives a private constant a global name of its own when several objects share it.
                let mangled =
                    name.starts_with("_ZN") || name.starts_with("_R") || name.contains(".llvm.");
                !(mangled || USUAL.contains(&name)) || name.ends_with("__rust_alloc")
            })
}

/// Whether a linked program runs nothing before `main` but what the C runtime and `std` always do:
/// one constructor each, and no libraries but the system's.
pub fn has_no_constructors(executable: &[u8]) -> bool {
    let Ok(file) = object::File::parse(executable) else {
        return false;
    };
    let size = |name| {
        file.section_by_name(name)
            .map_or(0, |section| section.size())
    };
    size(".init_array") <= 16
        && size(".preinit_array") + size(".ctors") == 0
        && other_shared_libraries(executable).is_empty()
}

/// The file names of the shared libraries that a program needs, beyond the system's.
pub(crate) fn other_shared_libraries(executable: &[u8]) -> Vec<String> {
    let Ok(file) = object::File::parse(executable) else {
        return Vec::new();
    };
    let names = file
        .section_by_name(".dynstr")
        .and_then(|section| section.data().ok())
        .unwrap_or_default();
    let mut libraries = Vec::new();
    for name in String::from_utf8_lossy(names).split('\0') {
        if name.contains(".so") && !SYSTEM_LIBRARIES.iter().any(|known| name.starts_with(known)) {
            libraries.push(name.to_owned());
        }
    }
    libraries
}

fn is_gathered(section: &str) -> bool {
    !section.contains("_ZN")
        && !section.contains("._R")
        && GATHERED.iter().any(|name| section.contains(name))
}

/// Reads the subsections of a `linking` section: a version, then a type and a length for each.
fn linking_gathers(section: &[u8]) -> bool {
    const INIT_FUNCTIONS: u8 = 6;
    let mut rest = object::Bytes(section);
    let _version = rest.read_uleb128();
    while let Ok(&kind) = rest.read::<u8>() {
        let skipped = rest
            .read_uleb128()
            .and_then(|length| rest.skip(usize::try_from(length).map_err(drop)?));
        if kind == INIT_FUNCTIONS || skipped.is_err() {
            return true;
        }
    }
    false
}
