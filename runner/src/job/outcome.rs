//! What happened to a job.
//!
//! Places are offsets in the program's own text. So an outcome is the same whether it came from a batch,
//! from the cache or from a crate of its own, and wherever the block has moved to.

use std::{collections::HashMap, ops::Range, path::PathBuf, sync::Arc, time::Duration};

use dtrun_document::{markdown::transcript::PromptOutput, text::SourceFile};
use dtrun_sandbox::{Ending, Limit};
use serde::{Deserialize, Serialize};

/// An outcome, with how it was come by and all else that judging it needs from the disk.
#[derive(Debug, Default)]
pub(crate) struct TimedOutcome {
    pub(crate) outcome: Outcome,
    pub(crate) is_cached: bool,
    /// Its share of the time spent compiling and running.
    pub(crate) duration: Duration,
    /// The visible files that its messages and panics point into, by the path that they give.
    pub(crate) files: HashMap<PathBuf, Arc<SourceFile>>,
    /// Whether a run on WASI failed, and the program names a file that exists outside its sandbox.
    pub(crate) names_outside_file: bool,
    /// If it failed in any way, the variables that the program names and that dtrun has but does not pass on.
    pub(crate) withheld_variables: Vec<String>,
}

/// What the compiler said of a program, and what its runs did. This is what the cache keeps.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// `None` if it built.
    pub(crate) rejection: Option<Rejection>,
    pub(crate) warnings: Vec<Message>,
    /// One for each of the job's runs, if it built.
    pub(crate) traces: Vec<Trace>,
    /// The files that rustc read for it, if they are known.
    #[serde(skip)]
    pub(crate) inputs: Option<Vec<PathBuf>>,
}

/// Why a program did not build.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Rejection {
    /// rustc reported these, of which there is at least one.
    Errors(Vec<Message>),
    Limit(Limit),
    /// rustc crashed, or the result cannot be loaded. This is never an error that a block expects.
    Broken(String),
}

/// A place that the compiler or a panic names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Spot {
    /// In the program's text.
    Program(Range<usize>),
    /// In another file, as the compiler names it.
    File {
        path: PathBuf,
        line: usize,
        column: usize,
    },
}

/// An error or warning of the compiler's.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) text: String,
    /// Its error code, or the name of its lint.
    pub(crate) code: Option<String>,
    /// The places that it points at, the primary ones first.
    pub(crate) labels: Vec<Label>,
    pub(crate) notes: Vec<String>,
    /// Every offset in the program that it involves, starting with the likeliest cause.
    pub(crate) involves: Vec<usize>,
}

/// A place that a message points at.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) spot: Spot,
    /// What the compiler says there. It may be empty.
    pub(crate) remark: String,
}

/// What one run did.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub(crate) ending: Ending,
    /// The steps that began, in order.
    pub(crate) steps: Vec<Step>,
    /// What it printed outside any step.
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// Every panic, caught or not.
    pub(crate) panics: Vec<Fault>,
    /// Whether a panic unwound `main`.
    pub(crate) unwound: bool,
    /// The error that a `?` at the top level met.
    pub(crate) error: Option<Fault>,
}

/// The stretch of a run in which the code of one block or prompt was running.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) number: usize,
    pub(crate) output: PromptOutput,
    /// Whether a macro made a `fn main` there, which nothing calls.
    pub(crate) has_uncalled_main: bool,
}

/// A panic, or an error that a `?` met.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) spot: Option<Spot>,
    /// The offset of the block's statement that was running.
    pub(crate) statement: Option<usize>,
    pub(crate) message: String,
}

impl Outcome {
    pub(crate) fn rejected(rejection: Rejection) -> Self {
        Self {
            rejection: Some(rejection),
            ..Self::default()
        }
    }

    /// The compiler's errors, if those are why it did not build.
    pub(crate) fn errors(&self) -> &[Message] {
        match &self.rejection {
            Some(Rejection::Errors(errors)) => errors,
            Some(Rejection::Limit(_) | Rejection::Broken(_)) | None => &[],
        }
    }
}

impl Message {
    /// All its words, a part to a line.
    pub(crate) fn full_text(&self) -> String {
        let mut parts = vec![self.text.as_str()];
        parts.extend(self.code.as_deref());
        for label in &self.labels {
            parts.push(&label.remark);
        }
        parts.extend(self.notes.iter().map(String::as_str));
        parts.join("\n")
    }

    /// Whether its code is one of these.
    pub(crate) fn has_code(&self, codes: &[&str]) -> bool {
        self.code
            .as_deref()
            .is_some_and(|code| codes.contains(&code))
    }
}

impl Trace {
    /// A run that ended so, and showed nothing.
    pub(crate) fn new(ending: Ending) -> Self {
        Self {
            ending,
            steps: Vec::new(),
            stdout: String::new(),
            stderr: String::new(),
            panics: Vec::new(),
            unwound: false,
            error: None,
        }
    }

    /// Its panics, and then its error.
    pub(crate) fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.panics.iter().chain(&self.error)
    }

    /// All that it printed to standard output.
    pub(crate) fn printed(&self) -> String {
        let mut printed = self.stdout.clone();
        for step in &self.steps {
            printed.push_str(&step.output.printed);
        }
        printed
    }

    /// All that it said, in any way.
    pub(crate) fn all_text(&self) -> String {
        let printed = self.printed();
        let mut parts = vec![printed.as_str(), self.stderr.as_str()];
        for fault in self.faults() {
            parts.push(&fault.message);
        }
        for step in &self.steps {
            parts.extend(step.output.value.as_deref());
        }
        parts.join("\n")
    }
}
