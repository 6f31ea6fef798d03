//! Builds real packages both ways, and requires the flags that are worked out from cargo's messages
//! to be those that cargo gives rustdoc.
//!
//! One difference is intended, so the workspace here has no `lto`: the fallback turns that off.

use std::{fs, path::Path, sync::Arc};

use dtrun_sandbox::Cancel;
use tempfile::TempDir;

use super::{
    Cargo, CargoOptions, Features, Package, Request, fallback, request::Profile,
    stand_in::RustdocCalls,
};
use crate::{Build, Platform, Target, Toolchain};

const TOP_MANIFEST: &str = r#"
[features]
default = ["first"]
first = ["dep:turned-on"]
asked = ["through-feature/extra"]
unasked = ["dep:turned-off", "weak?/extra"]

[dependencies]
alias = { package = "real", path = "real" }
turned-on = { path = "turned-on", optional = true }
turned-off = { path = "turned-off", optional = true }
through-feature = { path = "through-feature", optional = true }
weak = { path = "weak", optional = true }
macros = { path = "macros" }
native-sys = { path = "native-sys" }

[target.'cfg(unix)'.dependencies]
on-unix = { path = "on-unix" }

[target.'cfg(target_family = "wasm")'.dependencies]
on-wasm = { path = "on-wasm" }

[dev-dependencies]
helper = { path = "helper" }
weak = { path = "weak" }

# This one is built twice, with other features for the build script.
[build-dependencies]
alias = { package = "real", path = "real", features = ["extra"] }

[lints]
workspace = true

[workspace.lints.rust]
unexpected_cfgs = { level = "warn", check-cfg = ["cfg(from_workspace)"] }

[profile.dev]
panic = "abort"

# Otherwise `cargo build` gives a selected macro debug information and `cargo test` does not,
# which changes nothing but the hash in its file's name.
[profile.dev.package.macros]
debug = true

[profile.test]
debug-assertions = false

[profile.release]
panic = "abort"
"#;

const TOP_BUILD_SCRIPT: &str = r#"
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let target = std::env::var("TARGET").unwrap();
    std::fs::write(format!("{out}/libown.so"), "").unwrap();
    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-link-search=a-folder-that-sorts-first");
    println!("cargo::rustc-cfg=scripted");
    println!("cargo::rustc-check-cfg=cfg(scripted)");
    println!("cargo:rustc-check-cfg=cfg(in_old_spelling)");
    println!("cargo::rustc-env=BUILT_FOR={target}");
    println!("cargo::rustc-link-arg=-Lfor-everything");
    println!("cargo::rustc-link-arg-tests=-Lonly-for-tests");
}
"#;

const SYS_BUILD_SCRIPT: &str = r#"
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    println!("cargo::rustc-link-search=native={out}");
    println!("cargo::rustc-link-arg=-Lonly-for-sys");
    println!("cargo::rustc-cfg=only_in_sys");
    if std::env::var("CARGO_CFG_UNIX").is_ok() {
        println!("cargo::rustc-link-lib=m");
    }
}
"#;

const MACROS_MANIFEST: &str = r#"
[lib]
proc-macro = true

[dependencies]
helper = { path = "../helper" }

[lints.rust]
unexpected_cfgs = { level = "warn", check-cfg = ["cfg(from_package)"] }
"#;

const CARGO_CONFIG: &str = r#"
[build]
rustdocflags = ["--cfg", "configured", "--document-private-items", "-Coverflow-checks=off"]

[env]
FROM_CONFIG = "set"
"#;

/// A workspace with something of everything that reaches a doctest's flags.
struct Fixture {
    folder: TempDir,
    toolchain: Arc<Toolchain>,
}

impl Fixture {
    fn new() -> Self {
        let fixture = Self {
            folder: tempfile::tempdir().unwrap(),
            toolchain: Arc::new(Toolchain::find(Path::new(".")).unwrap()),
        };
        fixture.package(".", "top", TOP_MANIFEST);
        fixture.write("build.rs", TOP_BUILD_SCRIPT);
        fixture.write("tests/empty.rs", "");
        fixture.package("macros", "macros", MACROS_MANIFEST);
        let both_types = "[lib]\ncrate-type = ['lib', 'cdylib']";
        fixture.package("native-sys", "native-sys", both_types);
        fixture.write("native-sys/build.rs", SYS_BUILD_SCRIPT);
        for name in [
            "real",
            "turned-on",
            "turned-off",
            "through-feature",
            "weak",
            "on-unix",
            "on-wasm",
            "helper",
        ] {
            fixture.package(name, name, "[features]\nextra = []");
        }
        fixture.write(".cargo/config.toml", CARGO_CONFIG);
        fixture
    }

    fn write(&self, relative: &str, text: &str) {
        let path = self.folder.path().join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn package(&self, folder: &str, name: &str, rest: &str) {
        let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{rest}");
        self.write(&format!("{folder}/Cargo.toml"), &manifest);
        self.write(&format!("{folder}/src/lib.rs"), "");
    }

    /// Builds one package both ways, requires the two to agree, and gives the derived build.
    #[track_caller]
    fn compare(&self, name: &str, platform: &str, profile: Profile) -> Build {
        let root = self.folder.path().canonicalize().unwrap();
        let platform = Platform::named(platform);
        if let Platform::Triple(triple) = &platform
            && !self.toolchain.is_installed(triple)
        {
            self.toolchain.install_targets(&[triple]).unwrap();
        }
        let options = CargoOptions {
            target_dir: Some(root.join("target")),
            release: matches!(profile, Profile::Release),
            ..CargoOptions::default()
        };
        let cargo = Cargo::trusting(self.toolchain.clone(), options, &root).unwrap();
        let cancel = Cancel::default();
        let workspace = cargo.workspace(&root.join("Cargo.toml"), &cancel).unwrap();
        let package = member(&workspace.members, name);
        let mut features = Features::default();
        if name == "top" {
            features.named.push("asked".into());
        }
        let request = Request {
            workspace: &workspace,
            selected: &[package],
            target: &Target::resolve(&self.toolchain, &platform, &root).unwrap(),
            features: &features,
            cancel: &cancel,
        };

        let stand_in_folder = tempfile::tempdir().unwrap();
        let calls = RustdocCalls::record(&cargo, &request, stand_in_folder.path()).unwrap();
        let Some(flags) = calls.flags_of(package) else {
            panic!("cargo did not call rustdoc:\n{}", calls.messages.errors);
        };
        let recorded = cargo.describe(&request, package, flags, &calls.messages, Vec::new());
        let mut results = fallback::build(&cargo, &request, &[package]).unwrap();
        let derived = results.remove(0).unwrap();

        assert_agree(&derived, &recorded);
        derived
    }
}

fn member<'a>(members: &'a [Package], name: &str) -> &'a Package {
    members.iter().find(|member| member.name() == name).unwrap()
}

/// Requires two builds to be the same in all that can decide a verdict. The fingerprints may
/// differ, since they only key the cache.
#[track_caller]
fn assert_agree(derived: &Build, recorded: &Build) {
    assert_eq!(comparable(&derived.flags), comparable(&recorded.flags));
    assert_eq!(derived.env, recorded.env);
    assert_eq!(derived.cwd, recorded.cwd);
    assert_eq!(derived.readable, recorded.readable);
    assert_eq!(derived.shared_libraries, recorded.shared_libraries);
    assert_eq!(derived.features, recorded.features);
    assert_eq!(derived.absent, recorded.absent);
    assert_eq!(derived.has_proc_macros, recorded.has_proc_macros);

    let derived = derived.library.as_ref().unwrap();
    let recorded = recorded.library.as_ref().unwrap();
    assert_eq!(derived.name, recorded.name);
    assert_eq!(derived.root, recorded.root);
    assert_eq!(comparable(&derived.flags), comparable(&recorded.flags));
}

/// The flags in sorted order, apart from the folders of native libraries. Those come last and keep
/// their order, since the linker searches them in it.
fn comparable(words: &[String]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut native_folders = Vec::new();
    for [name, value] in words.as_chunks::<2>().0 {
        if name == "-L" && !value.starts_with("dependency=") {
            native_folders.push(format!("{name} {value}"));
        } else {
            flags.push(format!("{name} {value}"));
        }
    }
    flags.sort();
    flags.extend(native_folders);
    flags
}

fn extern_names(build: &Build) -> String {
    let mut names: Vec<&str> = build.externs().map(|(name, _file)| name).collect();
    names.sort_unstable();
    names.join(" ")
}

/// Shows that the two builds did not agree by both lacking a flag.
#[track_caller]
fn assert_has_values(build: &Build, values: &[&str]) {
    for value in values {
        let is_there = build.flags.iter().any(|word| word == value);
        assert!(is_there, "`{value}` is not in {:#?}", build.flags);
    }
}

#[test]
fn derived_flags_are_cargo_s_on_the_host() {
    let fixture = Fixture::new();
    let linker = format!("[target.{}]\nlinker = 'cc'", fixture.toolchain.host());
    fixture.write(".cargo/config.toml", &format!("{CARGO_CONFIG}\n{linker}"));

    let build = fixture.compare("top", "native", Profile::Test);
    assert_eq!(
        extern_names(&build),
        "alias helper macros native_sys on_unix through_feature top turned_on weak"
    );
    assert_eq!(
        build.features,
        ["asked", "default", "first", "through-feature"]
    );
    assert_has_values(
        &build,
        &[
            "scripted",
            "configured",
            "cfg(scripted)",
            "cfg(in_old_spelling)",
            "cfg(from_workspace)",
            "link-arg=-Lfor-everything",
            "linker=cc",
        ],
    );

    let build = fixture.compare("macros", "native", Profile::Test);
    assert_has_values(&build, &["proc_macro", "configured", "cfg(from_package)"]);

    let build = fixture.compare("native-sys", "native", Profile::Test);
    assert_has_values(&build, &["only_in_sys", "link-arg=-Lonly-for-sys"]);
}

#[test]
fn derived_flags_are_cargo_s_on_another_target() {
    let fixture = Fixture::new();
    let build = fixture.compare("top", "wasm32-wasip1", Profile::Test);
    assert_eq!(
        extern_names(&build),
        "alias helper macros native_sys on_wasm through_feature top turned_on weak"
    );
    assert!(
        build
            .env
            .contains(&("BUILT_FOR".into(), "wasm32-wasip1".into()))
    );

    let build = fixture.compare("macros", "wasm32-wasip1", Profile::Test);
    assert_eq!(extern_names(&build), "macros");
}

#[test]
fn derived_flags_are_cargo_s_in_the_release_profile() {
    let build = Fixture::new().compare("top", "native", Profile::Release);
    assert!(build.fingerprint.contains("/release/"));
}

#[test]
fn derived_flags_are_cargo_s_when_its_configuration_names_a_target() {
    let fixture = Fixture::new();
    let config = CARGO_CONFIG.replace("[build]", "[build]\ntarget = 'wasm32-wasip1'");
    fixture.write(".cargo/config.toml", &config);
    let build = fixture.compare("top", "native", Profile::Test);
    assert!(extern_names(&build).contains("on_unix"));
}
