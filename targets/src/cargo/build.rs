//! Builds packages for a target, and describes the result as blocks need it.

use std::path::{Path, PathBuf};

use dtrun_sandbox::{Cancel, Program, WorkDir};

use super::{
    Cargo, Features, Package, Workspace,
    flags::{self, Flags},
    linkage::NativeLink,
    messages::Messages,
    reach::{native_libraries, readable},
    stand_in,
};
use crate::{Error, Platform, Target, entries, file_name, stamp};

/// What the blocks of one package are compiled against, on one target.
#[derive(Debug, Clone, Default, Hash)]
pub struct Build {
    /// rustc's flags for a block.
    pub flags: Vec<String>,
    /// What cargo and the build script set for the crate.
    pub env: Vec<(String, String)>,
    /// The folder that paths in the flags are relative to.
    pub cwd: PathBuf,
    /// The libraries, and what else compiling against them reads.
    pub readable: Vec<PathBuf>,
    /// Native libraries that programs load when they start.
    pub shared_libraries: Vec<PathBuf>,
    /// The native libraries that build scripts ask for.
    pub native_links: Vec<NativeLink>,
    /// The features that are on.
    pub features: Vec<String>,
    /// The dependencies that this target does not have.
    pub absent: Vec<AbsentCrate>,
    /// Whether any of the libraries is a procedural macro.
    pub has_proc_macros: bool,
    /// The package's own library.
    pub library: Option<Library>,
    /// Text that changes when any library does.
    pub fingerprint: String,
}

/// A dependency that blocks cannot use on some target.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AbsentCrate {
    /// Its name in code.
    pub name: String,
    /// Whether it failed to build, and was not just declared for other targets.
    pub is_broken: bool,
}

/// A package's library.
#[derive(Debug, Clone, Hash)]
pub struct Library {
    /// Its name in code.
    pub name: String,
    /// Its root source file.
    pub root: PathBuf,
    /// rustc's flags for the library itself.
    pub flags: Vec<String>,
}

impl Library {
    /// The `cfg` options that are set while its docs are collected.
    pub fn cfg(
        &self,
        cargo: &Cargo,
        build: &Build,
        cancel: &Cancel,
    ) -> Result<crate::CfgSet, Error> {
        let mut program = cargo.tool("rustc", &build.cwd);
        program
            .args(&self.flags)
            .args(["--cfg=doc", "--cfg=doctest", "--print=cfg"]);
        Ok(crate::CfgSet::parse(&String::from_utf8_lossy(
            &cargo.run(&program, None, cancel)?.stdout,
        )))
    }
}

/// What cargo is asked to build.
#[derive(Debug)]
pub struct Request<'a> {
    /// The workspace.
    pub workspace: &'a Workspace,
    /// The members that cargo is told of, and unifies features over.
    pub selected: &'a [&'a Package],
    /// What to build for.
    pub target: &'a Target,
    /// The features.
    pub features: &'a Features,
    /// Calls the build off.
    pub cancel: &'a Cancel,
}

impl Cargo {
    /// Builds libraries and dependencies. For each of `wanted`, which are among the selected
    /// members, it gives the build or cargo's reason why there is none.
    pub fn build(
        &self,
        request: &Request,
        wanted: &[&Package],
        work: &WorkDir,
    ) -> Result<Vec<Result<Build, String>>, Error> {
        let folder = work.folder().map_err(Error::io(&std::env::temp_dir()))?;
        let mut messages = Messages::default();
        if wanted.iter().any(|package| package.has_library()) {
            let mut command = self.build_command("test", request)?;
            command
                .args(["--doc"])
                .env("RUSTDOC", stand_in::write(folder.path())?);
            messages = Messages::read(&self.run(&command, Some(folder.path()), request.cancel)?);
        }
        let calls = stand_in::calls(folder.path())?;

        let missed: Vec<_> = wanted
            .iter()
            .copied()
            .filter(|package| !calls.contains_key(&package.folder))
            .collect();
        let mut salvaged = if missed.is_empty() {
            Vec::new()
        } else {
            self.salvage(request, &missed)?
        }
        .into_iter();
        let result = |package: &&Package| match calls.get(&package.folder) {
            Some(args) => Ok(self.describe(
                request,
                package,
                Flags::from_rustdoc(args),
                &messages,
                Vec::new(),
            )),
            None => salvaged.next().expect("one result for each"),
        };
        Ok(wanted.iter().map(result).collect())
    }

    pub(super) fn build_command(
        &self,
        subcommand: &str,
        request: &Request,
    ) -> Result<Program, Error> {
        let packages = request.selected;
        let mut command = self.command(subcommand, &request.workspace.manifest)?;
        command
            .args(["--message-format=json"])
            .args(request.features.flags());
        command.args(self.options.release.then_some("--release"));
        // Left to itself, cargo would build for the `build.target` of its configuration.
        command.args(request.target.flag().or_else(|| {
            self.config
                .has_default_target
                .then(|| format!("--target={}", request.target.triple))
        }));
        // With resolver 1, naming a package changes which package `--features` applies to.
        let defaults = request
            .workspace
            .members
            .iter()
            .filter(|member| member.is_default);
        if !defaults
            .map(Package::name)
            .eq(packages.iter().map(|package| package.name()))
        {
            command.args(
                packages
                    .iter()
                    .map(|package| format!("--package={}", package.metadata.id)),
            );
        }
        Ok(command)
    }

    pub(super) fn describe(
        &self,
        request: &Request,
        package: &Package,
        mut flags: Flags,
        messages: &Messages,
        mut absent: Vec<AbsentCrate>,
    ) -> Build {
        let cwd = &request.workspace.root;
        let library = package.library().map(|library| Library {
            name: package.crate_name(),
            root: library.src_path.clone().into(),
            flags: flags.for_library(),
        });

        // cargo builds a proc-macro package's dependencies for the host only.
        if request.target.platform != Platform::Native {
            let for_host = |path: &Path| {
                path.extension().is_some_and(|kind| kind == "rlib")
                    && !path.iter().any(|part| *part == *request.target.triple)
            };
            let unusable: Vec<_> = flags
                .externs()
                .filter(|(_, path)| for_host(path))
                .map(|(name, _)| name.to_owned())
                .collect();
            for name in unusable {
                flags.remove_extern(&name);
                absent.push(AbsentCrate {
                    name,
                    is_broken: false,
                });
            }
        }
        let gated = package
            .gated_crates()
            .filter(|gated| flags.externs().all(|(name, _)| name != gated));
        absent.extend(gated.map(|name| AbsentCrate {
            name,
            is_broken: false,
        }));

        let mut env = self.config.variables.clone();
        env.extend(package.variables());
        env.push((
            "CARGO".into(),
            self.toolchain.tool("cargo").display().to_string(),
        ));
        let own_file = flags.externs().find(|(name, _)| {
            library
                .as_ref()
                .is_some_and(|library| library.name == *name)
        });
        if let Some(script) = messages.script(
            &package.metadata.id,
            own_file.and_then(|(_, path)| path.parent()?.parent()),
        ) {
            env.push(("OUT_DIR".into(), script.out_dir.to_string()));
            env.extend(script.env.iter().cloned());
        }

        let native = native_libraries(&flags, cwd, messages);
        let readable = match &self.confinement {
            // A build script can say anything, so nothing that it says is a reason to grant more.
            Some(confinement) => confinement.built_files(),
            None => readable(&flags, cwd, messages, &native),
        };
        let shared_libraries =
            self.shared_libraries(request.target, &flags, messages, &native, &readable);
        Build {
            flags: flags.for_blocks(),
            env,
            cwd: cwd.clone(),
            shared_libraries,
            native_links: messages.native_links(),
            readable,
            features: flags.features(),
            has_proc_macros: messages
                .libraries
                .iter()
                .any(|artifact| artifact.target.is_proc_macro()),
            absent,
            library,
            fingerprint: stamp(
                messages
                    .library_files()
                    .chain(native)
                    .chain(flags.linked_files().map(|file| cwd.join(file))),
            ),
        }
    }

    fn shared_libraries(
        &self,
        target: &Target,
        flags: &Flags,
        messages: &Messages,
        native: &[PathBuf],
        readable: &[PathBuf],
    ) -> Vec<PathBuf> {
        let dylibs = messages
            .libraries
            .iter()
            .filter(|artifact| artifact.target.is_dylib());
        let mut files: Vec<_> = dylibs
            .flat_map(|artifact| &artifact.filenames)
            .map(PathBuf::from)
            .collect();
        let needs_shared_std = !files.is_empty()
            || flags
                .for_blocks()
                .iter()
                .any(|flag| flag == "prefer-dynamic");
        files.extend_from_slice(native);
        if self.confinement.is_some() {
            files.retain(|file| {
                file.canonicalize()
                    .is_ok_and(|real| readable.iter().any(|folder| real.starts_with(folder)))
            });
        }
        if needs_shared_std {
            files.extend(entries(&self.toolchain.libraries(&target.triple)));
        }
        files.retain(|file| file_name(file).contains(".so"));
        files
    }
}

impl Build {
    /// Whether programs are linked with link-time optimisation, which leaves no object file to inspect.
    pub fn has_lto(&self) -> bool {
        self.flags.iter().any(|flag| {
            matches!(
                flag.trim_start_matches("-C"),
                "lto" | "lto=fat" | "lto=thin" | "lto=yes" | "lto=true" | "lto=on"
            )
        })
    }

    /// Whether the flags turn on the lint that looks at which libraries a whole crate leaves unused.
    pub fn lints_unused_crates(&self) -> bool {
        self.flags
            .iter()
            .any(|flag| flag.replace('-', "_").contains("unused_crate_dependencies"))
    }

    /// The name and file of each library that a block can name.
    pub fn externs(&self) -> impl Iterator<Item = (&str, &Path)> {
        let values = self
            .flags
            .iter()
            .enumerate()
            .filter_map(|(at, flag)| match flag.as_str() {
                "--extern" => self.flags.get(at + 1).map(String::as_str),
                flag => flag.strip_prefix("--extern="),
            });
        values.filter_map(flags::extern_with_file)
    }

    /// Adds the libraries of another member, for a document that belongs to the whole workspace.
    pub fn add_libraries_of(&mut self, other: &Self) {
        let name = |value: &str| value.split('=').next().map(str::to_owned);
        for pair in other.flags.chunks_exact(2) {
            let known = |own: &[String]| {
                own == pair
                    || pair[0] == "--extern"
                        && own[0] == "--extern"
                        && name(&own[1]) == name(&pair[1])
            };
            if matches!(pair[0].as_str(), "--extern" | "-L")
                && !self.flags.chunks_exact(2).any(known)
            {
                self.flags.extend_from_slice(pair);
            }
        }
        self.readable.extend(other.readable.iter().cloned());
        self.shared_libraries
            .extend(other.shared_libraries.iter().cloned());
        self.native_links.extend(other.native_links.iter().cloned());
        self.fingerprint.push_str(&other.fingerprint);
        self.has_proc_macros |= other.has_proc_macros;
    }

    /// Adds flags of the user's own, and `NAME=PATH` pairs for `--extern`. The files that they
    /// name become readable only if `grant` is set.
    pub fn add_flags(
        &mut self,
        rustc_flags: &[String],
        externs: &[(String, PathBuf)],
        grant: bool,
    ) {
        let mut added = rustc_flags.to_vec();
        for (name, path) in externs {
            added.extend(["--extern".into(), format!("{name}={}", path.display())]);
            added.extend(
                path.parent()
                    .into_iter()
                    .flat_map(|folder| ["-L".into(), format!("dependency={}", folder.display())]),
            );
        }
        let flags = Flags::from_rustdoc(&added);
        let is_library = |path: &PathBuf| {
            ["rlib", "rmeta", "so", "a"]
                .iter()
                .any(|kind| path.extension().is_some_and(|e| e == *kind))
        };
        let in_folders = flags
            .search_folders()
            .flat_map(|(_, folder)| entries(&self.cwd.join(folder)))
            .filter(is_library);
        let files: Vec<_> = flags
            .externs()
            .map(|(_, path)| self.cwd.join(path))
            .chain(in_folders)
            .collect();
        self.fingerprint.push_str(&stamp(&files));
        if grant {
            self.readable.extend(files);
        }
        self.flags.extend(added);
    }
}
