//! Helpers for the end-to-end tests: a [`Project`] in a temporary folder, and a [`Run`] of dtrun in it.
//!
//! A document states its own verdicts. `<!-- => failed crashed at+2 -->` on the line before a fence
//! says that the block fails as `crashed`, two lines below the fence; `a | b` gives the verdicts on
//! the first and second platform. A block with no such line must pass.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::Once,
};

use serde_json::Value;
use tempfile::TempDir;

/// The targets that the tests use, beside the host.
const TARGETS: [&str; 5] = [
    "wasm32-wasip1",
    "wasm32-wasip2",
    "wasm32-unknown-unknown",
    "i686-unknown-linux-musl",
    "thumbv7em-none-eabihf",
];

/// A git checkout, with a folder around it for what must stay out of its reach.
pub struct Project {
    outside: TempDir,
    binary: PathBuf,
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
        INSTALL.call_once(|| {
            fs::write(project.path("empty.md"), "").expect("a file");
            project
                .run(&format!(
                    "list empty.md --install-targets --platform {}",
                    TARGETS.join(",")
                ))
                .exits(0);
            fs::remove_file(project.path("empty.md")).expect("the file");
        });
        project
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
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(path, contents))
            .expect("a file");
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
        for name in [
            "CARGO_TARGET_DIR",
            "GITHUB_EVENT_NAME",
            "GITHUB_STEP_SUMMARY",
            "GITHUB_WORKSPACE",
            "RUSTFLAGS",
            "RUSTDOCFLAGS",
            "CLICOLOR_FORCE",
            "NO_COLOR",
        ] {
            command.env_remove(name);
        }
        command
            .env("XDG_CACHE_HOME", self.outside().join("cache"))
            .env("TMPDIR", self.outside().join("tmp"));
        command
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
        let mut platforms: Vec<&Value> = Vec::new();
        let mut wrong = Vec::new();
        for block in &blocks {
            if !platforms.contains(&&block["platform"]) {
                platforms.push(&block["platform"]);
            }
            let column = platforms
                .iter()
                .position(|platform| **platform == block["platform"])
                .unwrap_or_default();
            let (text, line) = (
                self.read(text(&block["file"])),
                block["line"].as_u64().expect("a line"),
            );
            let above = text
                .lines()
                .take(usize::try_from(line).expect("a small number") - 1)
                .last()
                .unwrap_or_default();
            let stated = above
                .split_once("=> ")
                .map_or("passed", |(_, rest)| rest.trim_end_matches("-->"));
            let stated = stated
                .split('|')
                .nth(column)
                .or(stated.rsplit('|').next())
                .unwrap_or_default()
                .trim();
            let at = block["at"]["line"]
                .as_u64()
                .filter(|_| stated.contains("at"))
                .map(|at| format!("at{:+}", i128::from(at) - i128::from(line)));
            let actual = [Some(verdict(block)), at.filter(|_| stated.contains(" at"))]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ");
            if actual != stated {
                wrong.push(format!("`{stated}` was stated, but: {block}"));
            }
        }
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

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn verdict(block: &Value) -> String {
    format!("{} {}", text(&block["status"]), text(&block["reason"]))
        .trim_end()
        .to_owned()
}

/// What one run of dtrun gave.
pub struct Run {
    /// Its exit status.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("UTF-8"));
        Self {
            status: output.status.code(),
            stdout,
            stderr,
        }
    }
}

#[allow(
    clippy::return_self_not_must_use,
    reason = "the last assertion of a chain has no use for it"
)]
impl Run {
    /// Requires an exit status.
    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(
            self.status,
            Some(status),
            "\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Requires text in either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "`{text}` is not in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Requires that neither stream has this text.
    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` is in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The JSON lines of one type.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let all = self
            .stdout
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).expect("a line of JSON"));
        all.filter(|event| event["type"] == kind).collect()
    }

    /// A field of the summary.
    pub fn summary(&self, field: &str) -> Value {
        self.events("summary")
            .pop()
            .unwrap_or_else(|| panic!("no summary:\n{}", self.stderr))[field]
            .take()
    }

    /// Each verdict's status, and reason if it has one.
    pub fn verdicts(&self) -> Vec<String> {
        self.events("block").iter().map(verdict).collect()
    }

    /// `FILE:LINE` of each verdict.
    pub fn places(&self) -> Vec<String> {
        self.events("block").iter().map(place).collect()
    }

    /// `FILE:LINE` of each problem of this severity.
    pub fn problems(&self, severity: &str) -> Vec<String> {
        self.events("problem")
            .iter()
            .filter(|problem| problem["severity"] == severity)
            .map(place)
            .collect()
    }
}

fn place(event: &Value) -> String {
    format!("{}:{}", text(&event["file"]), event["line"])
}

/// A fenced block.
pub fn block(words: &str, code: &str) -> String {
    format!("```rust {words}\n{code}\n```\n\n")
}
