//! Times whole runs of dtrun beside its peers, and prints a Markdown table.
//!
//! `cargo run --release -p dtrun-benches -- [WORD...]` times the rows whose names hold a word, or
//! all. `docs/speed.md` has the method.

mod commands;
mod documents;
mod measure;
mod projects;
mod rows;
mod wasm_runner;

use std::{env, process::ExitCode};

use self::rows::Row;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The first argument with which this program is `dtrun` itself, so that one build serves both.
const AS_DTRUN: &str = "--as-dtrun";

/// The same, for being the runner of cargo's doctests on wasm.
const AS_WASM_RUNNER: &str = "--as-wasm-runner";

fn main() -> ExitCode {
    let words: Vec<String> = env::args().skip(1).collect();
    match &words[..] {
        [first, ..] if first == AS_DTRUN => dtrun::cli::main(env::args_os().skip(1)),
        [first, module] if first == AS_WASM_RUNNER => match wasm_runner::succeeds(module) {
            Ok(true) => ExitCode::SUCCESS,
            Ok(false) | Err(_) => ExitCode::FAILURE,
        },
        _ => print_table(&words),
    }
}

/// Times the rows that `words` select. A row that cannot be measured does not stop the others.
fn print_table(words: &[String]) -> ExitCode {
    println!("| Work | dtrun | Against | Its time | Ratio | Goal |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let mut status = ExitCode::SUCCESS;
    for row in rows::ALL {
        let is_selected = words.is_empty() || words.iter().any(|word| row.name.contains(word));
        if !is_selected {
            continue;
        }
        let cells = match time_in_new_folder(row) {
            Ok(cells) => cells,
            Err(error) => {
                status = ExitCode::FAILURE;
                let reason = error.to_string().replace('\n', " ");
                format!("not measured: {reason} | | |")
            }
        };
        println!("| {} | {cells} | {} |", row.name, row.goal);
    }
    status
}

fn time_in_new_folder(row: &Row) -> Result<String> {
    let folder = tempfile::tempdir()?;
    (row.time)(folder.path())
}
