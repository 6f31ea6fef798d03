//! The platform matrix: which blocks run where, and what a missing tool or library does to that.

use dtrun_tests::block;

use crate::readme;

/// Blocks that assume 64 bits, threads and `std`, then two that assume nothing. The verdicts are for
/// native, the three wasm targets and bare metal.
const ASSUMPTIONS: &str = r#"
<!-- => passed | failed crashed at+1 | failed crashed at+1 | failed crashed at+1 | passed -->
```rust expect=runs
assert_eq!(usize::BITS, 64);
```

<!-- => passed | failed crashed at+2 | failed crashed at+2 | failed crashed at+2 | failed compile-error -->
```rust expect=runs
let _before = 1;
std::thread::spawn(|| ()).join().unwrap();
```

<!-- => passed | passed | passed | passed | failed compile-error -->
```rust
1> { println!("a"); std::iter::once(1).count() }
a
1
2> None::<u8>.unwrap()
** panic: called
```

```rust expect=runs
#![forbid(unsafe_code)]
fn main() -> Result<(), core::num::ParseIntError> { "1".parse::<u8>().map(drop) }
```

```rust
1> "1".parse::<u8>()?
1
```
"#;

#[test]
fn each_assumption_fails_on_exactly_its_platforms() {
    let config = r#"
platforms = ["all", "wasm32-wasip2", "wasm32-unknown-unknown", "thumbv7em-none-eabihf"]
"#;
    let project = readme(ASSUMPTIONS).file("dtrun.toml", config);
    project.check("--isolate --fresh", 25);
    project.check("--matrix matrix.md", 25).says(
        "it passes on native, thumbv7em-none-eabihf; to keep it there, \
         add `doctest:platform=native,thumbv7em-none-eabihf`",
    );
    assert_eq!(
        project.read("matrix.md").lines().last().unwrap(),
        "| README.md | ✅ 5/5 | ❌ 3/5 | ❌ 3/5 | ❌ 3/5 | ❌ 3/5, not run |"
    );
}

#[test]
fn another_linux_target_runs_under_cargo_s_runner_in_the_jail() {
    let project = readme(block("expect=runs", "")).file("../canary", "");
    // In place of running the block, the runner tries to read a file outside the checkout.
    let canary = project.outside().join("canary");
    let config = format!(
        r#"
[target.i686-unknown-linux-musl]
runner = ["sh", "-c", "echo under the runner; read line < $1", "sh", "{}"]
"#,
        canary.display()
    );
    project.write(".cargo/config.toml", config);
    project
        .run("--platform i686-unknown-linux-musl")
        .exits(1)
        .says("expected the program to start")
        .says("| under the runner")
        .says("Permission denied");
}

#[test]
fn a_named_platform_is_only_for_the_blocks_that_name_it() {
    let project = readme(block("", "") + &block("platform=wasm32-wasip1", ""));
    assert_eq!(
        project.json("").verdicts(),
        ["passed", "skipped platform", "passed"]
    );
    assert_eq!(
        project.json("--platform native").verdicts(),
        ["passed", "skipped platform"]
    );
}

#[test]
fn each_platform_has_its_features_and_a_broken_one_costs_only_itself() {
    let manifest = r#"
[features]
default = ["threads"]
threads = []
"#;
    let library = r#"
#[cfg(all(feature = "threads", not(unix)))]
compile_error!("no threads here");
"#;
    let project = readme(block("", "").repeat(2)).package(".", "p", manifest, library);
    let run = project.json("--platform all");
    run.exits(1).says("no threads here");
    assert_eq!(
        run.verdicts(),
        ["passed", "skipped blocked", "passed", "skipped blocked"]
    );
    assert_eq!(run.problems("error"), ["Cargo.toml:1"]);

    project.write("native.md", block("platform=native", ""));
    let run = project.json("native.md --platform all");
    assert_eq!(run.exits(0).verdicts(), ["passed", "skipped platform"]);

    let config = "[platform.wasm32-wasip1]\nno-default-features = true";
    project.write("dtrun.toml", config);
    project.check("--platform all", 4);
}

#[test]
fn a_missing_emulator_linker_or_runner_is_an_error_unless_nothing_is_to_run() {
    let target = "i686-unknown-linux-musl";
    let project = readme(block("expect=runs", "assert_eq!(1, 2);"));
    let platform = format!("--platform {target}");
    for (setting, tool) in [("linker", "absent-gcc"), ("runner", "absent-emulator")] {
        let config = format!("[target.{target}]\n{setting} = \"{tool}\"");
        project.write(".cargo/config.toml", config);
        project.run(&platform).exits(2).says(tool).says("--no-run");
        let run = project.check(&format!("{platform} --no-run"), 1);
        assert_eq!(run.summary("ran"), 0);
    }

    project.write("dtrun.toml", format!("[platform.{target}]\nrun = false"));
    let run = project.json(&format!("--platform native,{target}"));
    assert_eq!(run.verdicts(), ["failed crashed", "passed"]);
}

#[test]
fn the_absence_of_std_satisfies_no_compile_fail() {
    let project = readme(include_str!("../fixtures/expectations/bare_metal.md"));
    // The last run takes its outcomes from the cache.
    for how in ["--isolate", "", ""] {
        project
            .check(&format!("--platform thumbv7em-none-eabihf {how}"), 9)
            .says("has no `std`");
    }
}
