//! How dtrun reads documents, and edits them.
//!
//! [`markdown::read`] finds the blocks of a text, [`rust`] analyses their code and finds doc
//! comments, [`matcher`] compares expected text with what a block showed, and [`edits`] changes a
//! fence. All of it is built on [`text`], which leads each byte back to its file.
//!
//! This crate does no I/O: it is given texts, and gives values. Its `clippy.toml` enforces that. It
//! is dtrun's own, so its interface may change in any release.

pub mod edits;
pub mod input_limits;
pub mod markdown;
pub mod matcher;
pub mod rust;
pub mod text;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
