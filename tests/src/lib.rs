//! Helpers for the end-to-end tests: a [`Project`] in a temporary folder, and a [`Run`] of dtrun in it.
//!
//! [`Project::check`] holds a run to the verdicts that its documents state. `<!-- => failed crashed
//! at+2 -->` on the line before a fence says that the block fails as `crashed`, two lines below the
//! fence. `a | b` gives the verdicts on the first and second platform. A block with no such line
//! must pass.

mod project;
mod run;
mod stated;

pub use project::Project;
pub use run::Run;

/// A fenced block.
pub fn block(words: &str, code: &str) -> String {
    format!("```rust {words}\n{code}\n```\n\n")
}
