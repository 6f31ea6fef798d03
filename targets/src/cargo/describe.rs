//! [`Cargo::describe`]: makes a package's [`Build`] from its flags and cargo's messages.
//!
//! It does not know whether the flags were recorded or worked out, so all that follows from them is
//! the same either way.

use std::path::{Path, PathBuf};

use super::{
    Cargo, Package, Request,
    messages::Messages,
    readable::{native_libraries, readable_paths},
};
use crate::{
    AbsentCrate, Build, Library, Target,
    files::{entries, file_name, has_extension, stamp},
    flags::Flags,
};

impl Cargo {
    /// `absent` lists the dependencies that are already known to be missing from `flags`.
    pub(super) fn describe(
        &self,
        request: &Request,
        package: &Package,
        mut flags: Flags,
        messages: &Messages,
        mut absent: Vec<AbsentCrate>,
    ) -> Build {
        let cwd = &request.workspace.root;
        // The library itself is compiled with all its dependencies, even those of the host.
        let library = package.library().map(|library| Library {
            name: package.crate_name(),
            root: library.src_path.clone().into(),
            flags: flags.for_library(),
        });

        for name in built_only_for_host(request, &flags) {
            flags.remove_extern(&name);
            absent.push(AbsentCrate::for_other_targets(&name));
        }
        for name in package.crates_for_some_targets() {
            if flags.extern_file(&name).is_none() {
                absent.push(AbsentCrate::for_other_targets(&name));
            }
        }

        let native = native_libraries(&flags, cwd, messages);
        let readable = match &self.confinement {
            // A build script can say anything, so nothing that it says is a reason to grant more.
            Some(confinement) => confinement.built_files(),
            None => readable_paths(&flags, cwd, messages, &native),
        };
        let shared_libraries =
            self.shared_libraries(request.target, &flags, messages, &native, &readable);
        Build {
            flags: flags.for_blocks(),
            env: self.variables(package, &flags, messages),
            cwd: cwd.clone(),
            shared_libraries,
            readable,
            features: flags.features(),
            has_proc_macros: messages.has_proc_macros(),
            absent,
            library,
            fingerprint: fingerprint(&flags, cwd, messages, native),
        }
    }

    /// The variables that cargo sets when it compiles the package. Of two with one name, the later
    /// counts.
    fn variables(
        &self,
        package: &Package,
        flags: &Flags,
        messages: &Messages,
    ) -> Vec<(String, String)> {
        let mut variables = self.config.variables.clone();
        variables.extend(package.variables());
        let cargo = self.toolchain.tool("cargo");
        variables.push(("CARGO".into(), cargo.display().to_string()));
        if let Some(script) = messages.own_script(package, flags) {
            variables.push(("OUT_DIR".into(), script.out_dir.to_string()));
            variables.extend_from_slice(&script.env);
        }
        variables
    }

    /// The shared libraries that a block's program may load when it starts.
    fn shared_libraries(
        &self,
        target: &Target,
        flags: &Flags,
        messages: &Messages,
        native: &[PathBuf],
        readable: &[PathBuf],
    ) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for artifact in &messages.libraries {
            if artifact.target.is_dylib() {
                files.extend(artifact.filenames.iter().map(PathBuf::from));
            }
        }
        let needs_shared_std = !files.is_empty() || flags.values("-C").contains(&"prefer-dynamic");

        files.extend_from_slice(native);
        // An untrusted build script may have named any folder, or planted a link.
        if self.confinement.is_some() {
            files.retain(|file| really_lies_in(file, readable));
        }
        if needs_shared_std {
            files.extend(entries(target.libraries()));
        }
        files.retain(|file| file_name(file).contains(".so"));
        files
    }
}

/// The names of the libraries that cannot be linked into the target's programs. cargo builds the
/// dependencies of a proc-macro package for the host only.
fn built_only_for_host(request: &Request, flags: &Flags) -> Vec<String> {
    let mut names = Vec::new();
    for library in flags.externs() {
        if has_extension(library.file, &["rlib"]) && !request.is_for_target(library.file) {
            names.push(library.name.to_owned());
        }
    }
    names
}

/// Whether a file is in one of these folders once its links are followed.
fn really_lies_in(file: &Path, folders: &[PathBuf]) -> bool {
    match file.canonicalize() {
        Ok(real) => folders.iter().any(|folder| real.starts_with(folder)),
        Err(_) => false,
    }
}

/// Text that changes with any file that is linked into a block.
fn fingerprint(flags: &Flags, cwd: &Path, messages: &Messages, native: Vec<PathBuf>) -> String {
    let mut files = messages.library_files();
    files.extend(native);
    for file in flags.linked_files() {
        files.push(cwd.join(file));
    }
    stamp(files)
}
