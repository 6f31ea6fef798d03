//! rustc's JSON diagnostics, reduced to what dtrun uses. [`Diagnostic::parse_all`] reads them.

use serde::Deserialize;

/// How grave a diagnostic is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The program is rejected.
    Error,
    /// A lint or the like.
    Warning,
    /// Advice, under another diagnostic.
    Help,
    /// Background, under another diagnostic.
    Note,
    /// A closing remark, or a crash of the compiler.
    #[serde(other)]
    Other,
}

/// One message of the compiler's.
#[derive(Debug, Clone, Deserialize)]
pub struct Diagnostic {
    /// Its headline.
    pub message: String,
    /// How grave it is.
    pub level: Level,
    /// The places that it points at.
    pub spans: Vec<DiagnosticSpan>,
    /// Its notes and advice.
    pub children: Vec<Diagnostic>,
    code: Option<Code>,
}

#[derive(Debug, Clone, Deserialize)]
struct Code {
    code: String,
}

/// A place in a source file.
#[derive(Debug, Clone, Deserialize)]
pub struct DiagnosticSpan {
    /// The file, as rustc names it.
    pub file_name: String,
    /// Its first byte.
    pub byte_start: usize,
    /// The byte after its last.
    pub byte_end: usize,
    /// Its first line, from 1.
    pub line_start: usize,
    /// Its first column, from 1, in characters.
    pub column_start: usize,
    /// Whether the message is about this place, and not only explained by it.
    pub is_primary: bool,
    /// What rustc says at it.
    pub label: Option<String>,
    /// What rustc suggests writing in its place.
    pub suggested_replacement: Option<String>,
    /// The macro call that made this code, if one did.
    expansion: Option<Box<Expansion>>,
}

#[derive(Debug, Clone, Deserialize)]
struct Expansion {
    /// The place of the call.
    span: DiagnosticSpan,
}

impl Diagnostic {
    /// Its error code, or the name of its lint.
    pub fn code(&self) -> Option<&str> {
        Some(&self.code.as_ref()?.code)
    }

    /// Splits rustc's standard error into diagnostics and any other text.
    pub(crate) fn parse_all(stderr: &[u8]) -> (Vec<Self>, String) {
        let mut diagnostics: Vec<Self> = Vec::new();
        let mut other = String::new();
        for line in String::from_utf8_lossy(stderr).lines() {
            let Ok(diagnostic) = serde_json::from_str::<Self>(line) else {
                other.push_str(line);
                other.push('\n');
                continue;
            };
            if diagnostic.is_count() {
                continue;
            }
            if matches!(diagnostic.level, Level::Error | Level::Warning) {
                diagnostics.push(diagnostic);
            } else if diagnostic.level == Level::Note
                && let Some(last) = diagnostics.last_mut()
            {
                // At code generation, the note that names the caller follows its error.
                last.children.push(diagnostic);
            } else if !diagnostic.points_to_explanations() {
                other.push_str(&diagnostic.message);
                other.push('\n');
            }
        }
        (diagnostics, other)
    }

    /// Whether it only says how many errors or warnings there were.
    fn is_count(&self) -> bool {
        self.spans.is_empty()
            && (self.message.starts_with("aborting due to") || self.message.ends_with(" emitted"))
    }

    /// Whether it is rustc's closing advice to look the error codes up.
    fn points_to_explanations(&self) -> bool {
        self.message.contains("rustc --explain") || self.message.starts_with("Some errors")
    }
}

impl DiagnosticSpan {
    /// This place, then the macro calls that it came from, innermost first.
    pub fn with_callers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |span| Some(&span.expansion.as_ref()?.span))
    }
}
