//! Times whole runs of dtrun beside its peers, and prints a Markdown table.
//!
//! `cargo run --release -p dtrun-benches -- [WORD...]` times the rows whose names hold a word, or
//! all. `docs/speed.md` has the method.

mod measure;
mod projects;
mod rows;
mod wasm_runner;

use std::{env, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The first argument with which this program is `dtrun` itself, so that one build serves both.
const AS_DTRUN: &str = "--as-dtrun";

/// The same, for being the runner of cargo's doctests on wasm.
const AS_WASM_RUNNER: &str = "--as-wasm-runner";

fn main() -> ExitCode {
    let words: Vec<_> = env::args().skip(1).collect();
    match &words[..] {
        [first, ..] if first == AS_DTRUN => return dtrun::cli::main(env::args_os().skip(1)),
        [first, module] if first == AS_WASM_RUNNER => {
            return u8::from(!wasm_runner::succeeds(module).unwrap_or(false)).into();
        }
        _ => {}
    }
    println!(
        "| Work | dtrun | Against | Its time | Ratio | Goal |\n| --- | --- | --- | --- | --- | --- |"
    );
    let mut status = ExitCode::SUCCESS;
    for row in rows::all()
        .into_iter()
        .filter(|row| words.is_empty() || words.iter().any(|word| row.name.contains(word)))
    {
        let cells = tempfile::tempdir()
            .map_err(Into::into)
            .and_then(|folder| (row.time)(folder.path()));
        let cells = cells.unwrap_or_else(|error| {
            status = ExitCode::FAILURE;
            format!(
                "not measured: {} | | |",
                error.to_string().replace('\n', " ")
            )
        });
        println!("| {} | {cells} | {} |", row.name, row.goal);
    }
    status
}
