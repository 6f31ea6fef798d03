//! [`Project`]: a checkout in a temporary folder, which a test fills and then runs dtrun in.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Once,
};

use tempfile::TempDir;

use crate::{Run, stated};

/// The targets that the tests use, beside the host.
const TARGETS: [&str; 5] = [
    "wasm32-wasip1",
    "wasm32-wasip2",
    "wasm32-unknown-unknown",
    "i686-unknown-linux-musl",
    "thumbv7em-none-eabihf",
];

/// The variables of whoever runs the tests that would change what dtrun does or prints.
const HIDDEN_VARIABLES: [&str; 8] = [
    "CARGO_TARGET_DIR",
    "GITHUB_EVENT_NAME",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_WORKSPACE",
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "CLICOLOR_FORCE",
    "NO_COLOR",
];

/// A git checkout, with a folder around it for what must stay out of its reach.
pub struct Project {
    outside: TempDir,
    binary: PathBuf,
    /// The variables that every run gets.
    env: Vec<(String, String)>,
}

impl Project {
    /// An empty checkout, to be checked by `binary`.
    pub fn new(binary: &str) -> Self {
        static INSTALL: Once = Once::new();
        let project = Self {
            outside: tempfile::tempdir().expect("a temporary folder"),
            binary: binary.into(),
            env: Vec::new(),
        };
        for folder in ["project/.git", "tmp"] {
            fs::create_dir_all(project.outside().join(folder)).expect("a folder");
        }
        INSTALL.call_once(|| project.install_targets());
        project
    }

    /// Has dtrun install the targets, which it only does while it looks at a document.
    fn install_targets(&self) {
        self.write("empty.md", "");
        let platforms = TARGETS.join(",");
        self.run(&format!(
            "list empty.md --install-targets --platform {platforms}"
        ))
        .exits(0);
        fs::remove_file(self.path("empty.md")).expect("the file");
    }

    /// The folder that holds the checkout.
    pub fn outside(&self) -> PathBuf {
        self.outside
            .path()
            .canonicalize()
            .expect("the folder exists")
    }

    /// A path in the checkout.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.outside().join("project").join(relative)
    }

    /// Writes a file.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        fs::write(path, contents).expect("a file");
    }

    /// [`Self::write`], in a chain.
    #[must_use]
    pub fn file(self, relative: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(relative, contents);
        self
    }

    /// Adds a package whose manifest ends with `more`.
    #[must_use]
    pub fn package(self, folder: &str, name: &str, more: &str, library: &str) -> Self {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{more}\n"
        );
        self.file(&format!("{folder}/Cargo.toml"), manifest)
            .file(&format!("{folder}/src/lib.rs"), library)
    }

    /// Sets a variable for every run.
    #[must_use]
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Reads a file.
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).expect("a text file")
    }

    /// Replaces text that must be in a file.
    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "`{old}` is not in {relative}");
        self.write(relative, text.replace(old, new));
    }

    /// A command in the checkout that sees nothing of the CI run or cache around the tests.
    pub fn tool(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for name in HIDDEN_VARIABLES {
            command.env_remove(name);
        }
        command
            .env("XDG_CACHE_HOME", self.outside().join("cache"))
            .env("TMPDIR", self.outside().join("tmp"))
            .envs(self.env.iter().cloned())
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
    }

    /// dtrun with these arguments, which are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.tool(&self.binary);
        command.args(args.split_whitespace());
        command
    }

    /// Runs dtrun.
    pub fn run(&self, args: &str) -> Run {
        Run::from(self.command(args).output().expect("dtrun starts"))
    }

    /// Runs dtrun for its JSON.
    pub fn json(&self, args: &str) -> Run {
        self.run(&format!("{args} --message-format json"))
    }

    /// Runs dtrun, and requires the verdicts that the documents state, and `count` of them.
    #[track_caller]
    pub fn check(&self, args: &str, count: usize) -> Run {
        let run = self.json(args);
        let blocks = run.events("block");
        let wrong = stated::wrong_verdicts(&self.path(""), &blocks);
        assert!(
            wrong.is_empty() && blocks.len() == count,
            "{} verdicts\n{}\n{}",
            blocks.len(),
            wrong.join("\n"),
            run.stderr
        );
        let has_failed = blocks.iter().any(|block| block["status"] == "failed")
            || !run.problems("error").is_empty();
        run.exits(i32::from(has_failed));
        run
    }
}
