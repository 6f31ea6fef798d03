//! The rows of the table. [`ALL`] lists them, and each has a function below that times it.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::{
    AS_WASM_RUNNER, Result,
    commands::{Sample, Tally, dtrun_command, peak_memory, run_dtrun, run_mdbook, tool},
    documents,
    measure::{Side, against, alone, dtrun, growth, peer},
    projects::{generated, lone_readme, move_to_edition_2024, published},
};

/// One piece of work that is timed.
pub(crate) struct Row {
    pub(crate) name: &'static str,
    /// The ratio or figure that dtrun aims for. It is empty if there is none.
    pub(crate) goal: &'static str,
    /// Sets the work up in an empty folder, times it, and gives the row's middle cells.
    pub(crate) time: fn(&Path) -> Result<String>,
}

pub(crate) const ALL: &[Row] = &[
    Row {
        name: "cold, bytes 1.10.1",
        goal: "15x",
        time: cold_bytes,
    },
    Row {
        name: "cold, num-traits 0.2.19",
        goal: "15x",
        time: cold_num_traits,
    },
    Row {
        name: "cold, itertools 0.14.0",
        goal: "15x",
        time: cold_itertools,
    },
    Row {
        name: "cold, a README of 200 blocks",
        goal: "10x",
        time: cold_readme,
    },
    Row {
        name: "cold, bytes on edition 2024",
        goal: "2x",
        time: cold_merged_bytes,
    },
    Row {
        name: "cold, Rust by Example",
        goal: "10x",
        time: cold_book,
    },
    Row {
        name: "cold, num-traits on wasm32-wasip1",
        goal: "15x",
        time: cold_wasm,
    },
    Row {
        name: "nothing changed, bytes",
        goal: "10x",
        time: unchanged_bytes,
    },
    Row {
        name: "one block of 250 edited",
        goal: "5x",
        time: one_edit,
    },
    Row {
        name: "10 blocks of 250 do not compile",
        goal: "8x",
        time: some_broken,
    },
    Row {
        name: "200 `compile_fail` blocks",
        goal: "",
        time: compile_fail,
    },
    Row {
        name: "nothing changed, a README outside a package",
        goal: "under 20 ms",
        time: unchanged_readme,
    },
    Row {
        name: "cold, 250 blocks through the library",
        goal: "",
        time: through_library,
    },
    Row {
        name: "5000 blocks",
        goal: "at most 11x",
        time: many_blocks,
    },
    Row {
        name: "5000 blocks: dtrun's own memory",
        goal: "under 500 MB",
        time: own_memory,
    },
    Row {
        name: "500 blocks in one chain",
        goal: "at most 20x",
        time: long_chain,
    },
    Row {
        name: "1000 transcripts",
        goal: "",
        time: many_transcripts,
    },
    Row {
        name: "50000 links",
        goal: "",
        time: many_links,
    },
    Row {
        name: "20000 blocks, `list`",
        goal: "",
        time: listing,
    },
    Row {
        name: "5000 blocks, `fmt --check`",
        goal: "",
        time: formatting,
    },
];

// These name the peer in the table. rustdoc merges doctests into one crate from edition 2024 on.
const UNMERGED: &str = "`cargo test --doc`";
const MERGED: &str = "`cargo test --doc`, merged";

fn cargo_test_doc(package: &Path) -> Side<'static> {
    peer(tool(package, "cargo", "test --doc"))
}

/// Times dtrun with these arguments against `cargo test --doc`.
fn against_cargo(package: &Path, args: &str, peer_name: &str) -> Result<String> {
    against(dtrun(package, args), peer_name, cargo_test_doc(package))
}

/// Times dtrun on the README that `document` makes for `count`, against a tenth of that.
fn scaling(
    folder: &Path,
    args: &str,
    count: usize,
    document: fn(usize) -> String,
) -> Result<String> {
    let large = folder.join("large");
    let small = folder.join("small");
    lone_readme(&large, &document(count))?;
    lone_readme(&small, &document(count / 10))?;
    growth(dtrun(&large, args), dtrun(&small, args))
}

fn bytes(folder: &Path) -> Result<PathBuf> {
    published(folder, "bytes", "1.10.1")
}

fn num_traits(folder: &Path) -> Result<PathBuf> {
    published(folder, "num-traits", "0.2.19")
}

fn cold_bytes(folder: &Path) -> Result<String> {
    against_cargo(&bytes(folder)?, "--doc --fresh", UNMERGED)
}

fn cold_num_traits(folder: &Path) -> Result<String> {
    against_cargo(&num_traits(folder)?, "--doc --fresh", UNMERGED)
}

fn cold_itertools(folder: &Path) -> Result<String> {
    let package = published(folder, "itertools", "0.14.0")?;
    against_cargo(&package, "--doc --fresh", UNMERGED)
}

fn cold_readme(folder: &Path) -> Result<String> {
    generated(folder, "2021", &documents::examples(200))?;
    against_cargo(folder, "--fresh", UNMERGED)
}

fn cold_merged_bytes(folder: &Path) -> Result<String> {
    let package = bytes(folder)?;
    move_to_edition_2024(&package)?;
    against_cargo(&package, "--doc --fresh", MERGED)
}

fn cold_book(_folder: &Path) -> Result<String> {
    let book = env::var_os("BOOK").ok_or("set BOOK to a checkout of Rust by Example")?;
    let book = Path::new(&book);
    let tally = run_dtrun(book, "--fresh --no-links")?.tally;
    let mdbook: Side = Box::new(|| run_mdbook(book, tally));
    against(dtrun(book, "--fresh"), "`mdbook test`", mdbook)
}

fn cold_wasm(folder: &Path) -> Result<String> {
    let package = num_traits(folder)?;
    let runner = format!("{} {AS_WASM_RUNNER}", env::current_exe()?.display());
    let mut cargo = tool(&package, "cargo", "test --doc --target wasm32-wasip1");
    cargo.env("CARGO_TARGET_WASM32_WASIP1_RUNNER", runner);
    against(
        dtrun(&package, "--doc --fresh --platform wasm32-wasip1"),
        "`cargo test --doc --target`",
        peer(cargo),
    )
}

fn unchanged_bytes(folder: &Path) -> Result<String> {
    let package = bytes(folder)?;
    move_to_edition_2024(&package)?;
    against_cargo(&package, "--doc", MERGED)
}

fn one_edit(folder: &Path) -> Result<String> {
    let readme = documents::examples(250);
    generated(folder, "2024", &readme)?;
    // Each round makes a new edit, so that the block is never in the cache.
    let mut edits = 0;
    let edit_and_run: Side = Box::new(|| {
        edits += 1;
        let edited = readme.replacen("list.push(0);", &format!("list.extend([{edits}, 0]);"), 1);
        fs::write(folder.join("README.md"), edited)?;
        run_dtrun(folder, "")
    });
    against(edit_and_run, MERGED, cargo_test_doc(folder))
}

fn some_broken(folder: &Path) -> Result<String> {
    generated(folder, "2024", &documents::examples_with_broken(250, 10))?;
    against_cargo(folder, "--fresh", MERGED)
}

fn compile_fail(folder: &Path) -> Result<String> {
    generated(folder, "2024", &documents::compile_fail_blocks(200))?;
    // rustdoc does not merge such blocks on any edition.
    against_cargo(folder, "--fresh", UNMERGED)
}

fn unchanged_readme(folder: &Path) -> Result<String> {
    lone_readme(folder, &documents::examples(20))?;
    alone(dtrun(folder, "--expect runs"))
}

fn through_library(folder: &Path) -> Result<String> {
    generated(folder, "2024", &documents::examples(250))?;
    let config = dtrun::Config {
        dir: Some(folder.to_owned()),
        fresh: true,
        ..dtrun::Config::default()
    };
    let call: Side = Box::new(|| {
        let summary = dtrun::check(&config)?.summary;
        Ok(Sample {
            time: summary.duration,
            tally: Tally {
                passed: summary.passed as u64,
                failed: summary.failed as u64,
            },
        })
    });
    against(call, MERGED, cargo_test_doc(folder))
}

fn many_blocks(folder: &Path) -> Result<String> {
    scaling(folder, "--fresh --expect runs", 5000, documents::examples)
}

fn own_memory(folder: &Path) -> Result<String> {
    lone_readme(folder, &documents::examples(5000))?;
    let megabytes = peak_memory(&mut dtrun_command(folder, "--expect runs")?)?;
    Ok(format!("{megabytes} MB | | |"))
}

fn long_chain(folder: &Path) -> Result<String> {
    scaling(folder, "--fresh --expect runs", 500, documents::chain)
}

fn many_transcripts(folder: &Path) -> Result<String> {
    scaling(folder, "--fresh", 1000, documents::transcripts)
}

fn many_links(folder: &Path) -> Result<String> {
    scaling(folder, "", 50_000, documents::links)
}

fn listing(folder: &Path) -> Result<String> {
    scaling(folder, "list", 20_000, documents::examples)
}

fn formatting(folder: &Path) -> Result<String> {
    scaling(folder, "fmt --check", 5000, documents::unformatted_examples)
}
