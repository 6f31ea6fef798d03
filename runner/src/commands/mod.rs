//! What dtrun can be asked to do, for the library and the command line alike.
//!
//! [`Runner`] is the entry point. Each command is a method of it, in a file with its result type. A
//! command prints nothing: it tells the runner's observer, and the command line is one such observer.

mod check;
mod clean;
mod format;
mod list;
pub(crate) mod pool;
mod rewriting;
mod runner;

pub use self::{
    clean::Cleaned, format::Formatting, list::Listing, rewriting::Rewritten, runner::Runner,
};
