//! The rows of the table.

use std::{env, fs, path::Path, time::Instant};

use crate::{
    Result,
    measure::{
        Side, against, dtrun, dtrun_command, growth, in_turn, peak_memory, peer, run_dtrun, shown,
        tool,
    },
    projects::{examples, generated, published, repeated, write},
};

/// Sets the work up in a folder, times it, and gives the row's middle cells.
type Time = Box<dyn Fn(&Path) -> Result<String>>;

pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) goal: &'static str,
    pub(crate) time: Time,
}

fn row(
    name: impl Into<String>,
    goal: &'static str,
    time: impl Fn(&Path) -> Result<String> + 'static,
) -> Row {
    Row {
        name: name.into(),
        goal,
        time: Box::new(time),
    }
}

fn against_cargo(folder: &Path, args: &str, name: &str) -> Result<String> {
    against(
        dtrun(folder, args),
        name,
        peer(tool(folder, "cargo", "test --doc")),
    )
}

/// Times dtrun on what `document` makes for `count`, against a tenth of that.
fn scaling(
    name: &str,
    goal: &'static str,
    count: usize,
    args: &'static str,
    document: fn(usize) -> String,
) -> Row {
    row(format!("{count} {name}"), goal, move |folder| {
        let large = write(&folder.join("large"), &[("README.md", &document(count))])?;
        let small = write(
            &folder.join("small"),
            &[("README.md", &document(count / 10))],
        )?;
        growth(dtrun(&large, args), dtrun(&small, args))
    })
}

const UNMERGED: &str = "`cargo test --doc`";
const MERGED: &str = "`cargo test --doc`, merged";

pub(crate) fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, version) in [
        ("bytes", "1.10.1"),
        ("num-traits", "0.2.19"),
        ("itertools", "0.14.0"),
    ] {
        let time = move |folder: &Path| {
            against_cargo(
                &published(folder, name, version, None)?,
                "--doc --fresh",
                UNMERGED,
            )
        };
        rows.push(row(format!("cold, {name} {version}"), "15x", time));
    }
    let merged = |folder: &Path| published(folder, "bytes", "1.10.1", Some("2024"));
    rows.extend([
        row("cold, a README of 200 blocks", "10x", |folder| {
            against_cargo(
                &generated(folder, "2021", &examples(200, 0))?,
                "--fresh",
                UNMERGED,
            )
        }),
        row("cold, bytes on edition 2024", "2x", move |folder| {
            against_cargo(&merged(folder)?, "--doc --fresh", MERGED)
        }),
        row("cold, Rust by Example", "10x", |_| book()),
        row("cold, num-traits on wasm32-wasip1", "15x", wasm),
        row("nothing changed, bytes", "10x", move |folder| {
            against_cargo(&merged(folder)?, "--doc", MERGED)
        }),
        row("one block of 250 edited", "5x", one_edit),
        row("10 blocks of 250 do not compile", "8x", |folder| {
            against_cargo(
                &generated(folder, "2024", &examples(250, 10))?,
                "--fresh",
                MERGED,
            )
        }),
        row("200 `compile_fail` blocks", "", |folder| {
            let blocks = repeated(200, |n| {
                format!("```compile_fail\nlet a = vec![{n}];\ndrop(a);\ndrop(a);\n```\n")
            });
            against_cargo(&generated(folder, "2024", &blocks)?, "--fresh", UNMERGED)
        }),
        row(
            "nothing changed, a README outside a package",
            "under 20 ms",
            |folder| {
                let [(time, _)] = in_turn([dtrun(
                    &write(folder, &[("README.md", &examples(20, 0))])?,
                    "--expect runs",
                )])?;
                Ok(format!("{} | | |", shown(time)))
            },
        ),
        row("cold, 250 blocks through the library", "", library),
        scaling(
            "blocks",
            "at most 11x",
            5000,
            "--fresh --expect runs",
            |count| examples(count, 0),
        ),
        row(
            "5000 blocks: dtrun's own memory",
            "under 500 MB",
            |folder| {
                let folder = write(folder, &[("README.md", &examples(5000, 0))])?;
                Ok(format!(
                    "{} MB | | |",
                    peak_memory(&mut dtrun_command(&folder, "--expect runs")?)?
                ))
            },
        ),
        scaling(
            "blocks in one chain",
            "at most 20x",
            500,
            "--fresh --expect runs",
            |count| {
                repeated(count, |n| {
                    format!(
                        "```rust scope=inherited\nlet v{n} = {n};\nassert!(v{n} >= v{});\n```\n",
                        n / 2
                    )
                })
            },
        ),
        scaling("transcripts", "", 1000, "--fresh", |count| {
            repeated(count, |n| {
                format!("```\n1> let a = vec![{n}];\n2> a\n[{n}]\n```\n")
            })
        }),
        scaling("links", "", 50_000, "", |count| {
            repeated(count, |n| {
                format!("# H{n}\n\n[a](README.md#h{})\n\n", n / 2)
            })
        }),
        scaling("blocks, `list`", "", 20_000, "list", |count| {
            examples(count, 0)
        }),
        scaling("blocks, `fmt --check`", "", 5000, "fmt --check", |count| {
            examples(count, 0).replace(" = ", "=")
        }),
    ]);
    rows
}

fn book() -> Result<String> {
    let folder = env::var_os("BOOK").ok_or("set BOOK to a checkout of Rust by Example")?;
    // mdBook shows a chapter's tests only if one fails, so its exit status stands for its tally.
    let folder = Path::new(&folder);
    let (_, tally) = run_dtrun(folder, "--fresh --no-links")?;
    let mdbook: Side = Box::new(|| {
        let started = Instant::now();
        let passed = tool(folder, "mdbook", "test")
            .output()
            .map_err(|error| format!("cannot run mdbook: {error}"))?
            .status
            .success();
        Ok((
            started.elapsed(),
            (tally.0, if passed { 0 } else { tally.1.max(1) }),
        ))
    });
    against(dtrun(folder, "--fresh"), "`mdbook test`", mdbook)
}

fn wasm(folder: &Path) -> Result<String> {
    let package = published(folder, "num-traits", "0.2.19", None)?;
    let mut cargo = tool(&package, "cargo", "test --doc --target wasm32-wasip1");
    cargo.env(
        "CARGO_TARGET_WASM32_WASIP1_RUNNER",
        format!(
            "{} {}",
            env::current_exe()?.display(),
            crate::AS_WASM_RUNNER
        ),
    );
    against(
        dtrun(&package, "--doc --fresh --platform wasm32-wasip1"),
        "`cargo test --doc --target`",
        peer(cargo),
    )
}

fn one_edit(folder: &Path) -> Result<String> {
    let readme = examples(250, 0);
    let package = generated(folder, "2024", &readme)?;
    let mut edits = 0;
    let edited: Side = Box::new(|| {
        edits += 1;
        fs::write(
            package.join("README.md"),
            readme.replacen("list.push(0);", &format!("list.extend([{edits}, 0]);"), 1),
        )?;
        run_dtrun(&package, "")
    });
    against(edited, MERGED, peer(tool(&package, "cargo", "test --doc")))
}

fn library(folder: &Path) -> Result<String> {
    let package = generated(folder, "2024", &examples(250, 0))?;
    let config = dtrun::Config {
        dir: Some(package.clone()),
        fresh: true,
        ..dtrun::Config::default()
    };
    let called: Side = Box::new(|| {
        let summary = dtrun::check(&config)?.summary;
        Ok((
            summary.duration,
            (summary.passed as u64, summary.failed as u64),
        ))
    });
    against(called, MERGED, peer(tool(&package, "cargo", "test --doc")))
}
