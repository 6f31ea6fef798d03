//! End-to-end tests, a module a feature.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod architecture;
mod batching;
mod books;
mod cache;
mod cargo;
mod configuration;
mod doc_comments;
mod documents;
mod guards;
mod inputs;
mod library;
mod limits;
mod links;
mod platforms;
mod reports;
mod rewriting;
mod sources;
mod unselected;
mod untrusted;

use dtrun_tests::Project;

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_dtrun-under-test"))
}

fn readme(text: impl AsRef<[u8]>) -> Project {
    project().file("README.md", text)
}

/// Property tests draw the same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    }
}

/// Waits for something that another process will make true.
#[track_caller]
fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_true() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("never happened: {what}");
}
