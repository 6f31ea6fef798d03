//! What happened to a program. Places are offsets in the program's own text, so an outcome is the
//! same whether it came from a batch or the cache, and wherever the block has moved to.

use std::{ops::Range, path::PathBuf};

use dtrun_document::markdown::transcript::PromptOutput;
use dtrun_sandbox::{Ending, Limit};
use dtrun_targets::{Diagnostic, DiagnosticSpan, Level};
use serde::{Deserialize, Serialize};

/// A trait that is implemented twice, and a method or constant that is defined twice.
const CONFLICTS: [&str; 3] = ["E0119", "E0201", "E0592"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// `None` if it built.
    pub(crate) rejection: Option<Rejection>,
    pub(crate) warnings: Vec<Message>,
    /// One for each of the unit's runs, if it built.
    pub(crate) traces: Vec<Trace>,
    /// The files that rustc read for it, if they are known.
    #[serde(skip)]
    pub(crate) inputs: Option<Vec<PathBuf>>,
}

/// Why a program did not build.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Rejection {
    Errors(Vec<Message>),
    Limit(Limit),
    /// rustc crashed, or the result cannot be loaded. This is never an error that a block expects.
    Broken(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Spot {
    Program(Range<usize>),
    /// In another file, as the compiler names it.
    File {
        path: PathBuf,
        line: usize,
        column: usize,
    },
}

/// A diagnostic of the compiler's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) text: String,
    pub(crate) code: Option<String>,
    /// The places that it points at, the primary ones first, each with its remark.
    pub(crate) labels: Vec<(Spot, String)>,
    pub(crate) notes: Vec<String>,
    /// Every offset in the program that it involves, starting with the likeliest cause.
    pub(crate) involves: Vec<usize>,
}

/// One run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub(crate) ending: Ending,
    /// The steps that began, in order, each with what it showed.
    pub(crate) steps: Vec<(usize, PromptOutput)>,
    /// The steps in which a macro made a `fn main`, which nothing calls.
    pub(crate) steps_with_uncalled_main: Vec<usize>,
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) spot: Option<Spot>,
    /// The offset of the block's statement that was running.
    pub(crate) statement: Option<usize>,
    pub(crate) message: String,
}

impl Message {
    /// `is_own` says whether a span lies in the program's text.
    pub(super) fn new(diagnostic: &Diagnostic, is_own: impl Fn(&DiagnosticSpan) -> bool) -> Self {
        let outermost = |span: &DiagnosticSpan| {
            span.with_callers()
                .filter(|span| is_own(span))
                .last()
                .map(|span| span.byte_start)
        };
        let mut spans: Vec<_> = diagnostic.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        // Of two definitions that conflict, rustc may point at either. The later one is at fault.
        if diagnostic
            .code()
            .is_some_and(|code| CONFLICTS.contains(&code))
        {
            spans.sort_by_key(|span| std::cmp::Reverse(outermost(span)));
        }

        // An error at code generation lies in the generic function, but its caller is the cause.
        let (callers, others): (Vec<_>, Vec<_>) = diagnostic
            .children
            .iter()
            .partition(|child| child.message.contains("while instantiating"));
        let of_children = |children: &[&Diagnostic]| {
            children
                .iter()
                .flat_map(|child| &child.spans)
                .filter_map(outermost)
                .collect::<Vec<_>>()
        };
        let involves = [
            of_children(&callers),
            spans.iter().copied().filter_map(outermost).collect(),
            of_children(&others),
        ]
        .concat();

        let spot = |span: &DiagnosticSpan| match span.with_callers().find(|span| is_own(span)) {
            Some(own) => Spot::Program(own.byte_start..own.byte_end),
            None => Spot::File {
                path: span.file_name.clone().into(),
                line: span.line_start,
                column: span.column_start,
            },
        };
        let mut labels: Vec<_> = spans
            .iter()
            .map(|span| (spot(span), span.label.clone().unwrap_or_default()))
            .collect();
        labels.extend(callers.iter().flat_map(|child| {
            child
                .spans
                .iter()
                .map(|span| (spot(span), "instantiated here".to_owned()))
        }));

        let note = |child: &Diagnostic| {
            let level = if child.level == Level::Help {
                "help"
            } else {
                "note"
            };
            let remarks = child.spans.iter().filter_map(|span| span.label.as_deref());
            let remarks: String = remarks.flat_map(|remark| ["; ", remark]).collect();
            let suggestion = child
                .spans
                .first()
                .and_then(|span| span.suggested_replacement.as_deref())
                .map(str::trim);
            let suggestion = suggestion
                .filter(|text| !text.is_empty() && !text.contains('\n') && child.spans.len() == 1);
            format!(
                "{level}: {}{remarks}{}",
                child.message,
                suggestion
                    .map(|text| format!(": `{text}`"))
                    .unwrap_or_default()
            )
        };
        // Such notes only make sense beside the source that they point at.
        let points_elsewhere = |child: &&Diagnostic| {
            child.level == Level::Note
                && !child.spans.is_empty()
                && child.message.ends_with(" here")
        };
        let mut notes: Vec<_> = diagnostic
            .children
            .iter()
            .filter(|child| !points_elsewhere(child))
            .map(note)
            .collect();
        notes.retain(|note| !note.contains("__dtrun"));
        notes.dedup();
        Self {
            text: diagnostic.message.clone(),
            code: diagnostic.code().map(str::to_owned),
            labels,
            notes,
            involves,
        }
    }

    /// All its words, for `message=` to look in.
    pub(crate) fn full_text(&self) -> String {
        let labels = self.labels.iter().map(|(_, remark)| remark);
        [&self.text]
            .into_iter()
            .chain(&self.code)
            .chain(labels)
            .chain(&self.notes)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(crate) fn has_code(&self, codes: &[&str]) -> bool {
        self.code
            .as_deref()
            .is_some_and(|code| codes.contains(&code))
    }
}

impl Trace {
    /// All that it printed to standard output.
    pub(crate) fn printed(&self) -> String {
        [self.stdout.as_str()]
            .into_iter()
            .chain(self.steps.iter().map(|(_, shown)| shown.printed.as_str()))
            .collect()
    }

    /// All that it said, in any way.
    pub(crate) fn all_text(&self) -> String {
        let faults = self
            .panics
            .iter()
            .chain(&self.error)
            .map(|fault| fault.message.as_str());
        let values = self
            .steps
            .iter()
            .filter_map(|(_, shown)| shown.value.as_deref());
        [self.printed().as_str(), &self.stderr]
            .into_iter()
            .chain(faults)
            .chain(values)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
