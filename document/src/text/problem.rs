//! Bad news that is not a block's verdict.

use std::fmt;

use super::Location;

/// Whether a problem fails the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Severity {
    /// It does.
    Error,
    /// Only if warnings are denied.
    Warning,
}

impl Severity {
    /// Its word in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// A bad link, include, directive or build, or a warning.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Problem {
    /// Whether it fails the run.
    pub severity: Severity,
    /// Where it is. A warning about a block is at the block's fence.
    pub location: Location,
    /// What is wrong.
    pub message: String,
    /// The place inside a block that a warning is about.
    pub at: Option<Location>,
}

impl Problem {
    /// A problem that fails the run.
    pub fn error(location: Location, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            location,
            message: message.into(),
            at: None,
        }
    }

    /// A problem that fails the run only if warnings are denied.
    pub fn warning(location: Location, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(location, message)
        }
    }

    /// The same problem, about this place inside its block.
    #[must_use]
    pub fn inside_at(self, at: Option<Location>) -> Self {
        Self { at, ..self }
    }

    /// The most exact place known.
    pub fn place(&self) -> &Location {
        self.at.as_ref().unwrap_or(&self.location)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {}: {}",
            self.place(),
            self.severity.as_str(),
            self.message
        )
    }
}
