//! The platform matrix.

use dtrun_tests::block;

use crate::readme;

#[test]
fn each_assumption_fails_on_exactly_its_platforms() {
    let text = [
        "<!-- => passed | failed crashed at+1 | failed crashed at+1 | failed crashed at+1 | passed -->\n",
        &block("expect=runs", "assert_eq!(usize::BITS, 64);"),
        "<!-- => passed | failed crashed at+2 | failed crashed at+2 | failed crashed at+2 | failed compile-error -->\n",
        &block(
            "expect=runs",
            "let _before = 1;\nstd::thread::spawn(|| ()).join().unwrap();",
        ),
        "<!-- => passed | passed | passed | passed | failed compile-error -->\n",
        &block(
            "",
            "1> { println!(\"a\"); std::iter::once(1).count() }\na\n1\n2> None::<u8>.unwrap()\n** panic: called",
        ),
        &block(
            "expect=runs",
            "#![forbid(unsafe_code)]\nfn main() -> Result<(), core::num::ParseIntError> { \"1\".parse::<u8>().map(drop) }",
        ),
        &block("", "1> \"1\".parse::<u8>()?\n1"),
    ];
    let project = readme(text.concat()).file(
        "dtrun.toml",
        "platforms = [\"all\", \"wasm32-wasip2\", \"wasm32-unknown-unknown\", \"thumbv7em-none-eabihf\"]",
    );
    project.check("--isolate --fresh", 25);
    let run = project.check("--matrix matrix.md", 25);
    run.says("it passes on native, thumbv7em-none-eabihf; to keep it there, add `doctest:platform=native,thumbv7em-none-eabihf`");
    assert_eq!(
        project.read("matrix.md").lines().last().unwrap(),
        "| README.md | ✅ 5/5 | ❌ 3/5 | ❌ 3/5 | ❌ 3/5 | ❌ 3/5, not run |"
    );
}

#[test]
fn another_linux_target_runs_under_cargo_s_runner_in_the_jail() {
    let project = readme(block("expect=runs", "")).file("../canary", "").file(".cargo/config.toml", "[target.i686-unknown-linux-musl]\nrunner = [\"sh\", \"-c\", \"echo under the runner; read line < $1\", \"sh\", \"CANARY\"]");
    project.edit(
        ".cargo/config.toml",
        "CANARY",
        project.outside().join("canary").to_str().unwrap(),
    );
    let run = project.run("--platform i686-unknown-linux-musl");
    run.exits(1)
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
    let library =
        "#[cfg(all(feature = \"threads\", not(unix)))] compile_error!(\"no threads here\");";
    let project = readme(block("", "") + &block("", "")).package(
        ".",
        "p",
        "[features]\ndefault = [\"threads\"]\nthreads = []",
        library,
    );
    let run = project.json("--platform all");
    assert_eq!(
        run.exits(1).says("no threads here").verdicts(),
        ["passed", "skipped blocked", "passed", "skipped blocked"]
    );
    assert_eq!(run.problems("error"), ["Cargo.toml:1"]);
    project.write("native.md", block("platform=native", ""));
    assert_eq!(
        project.json("native.md --platform all").exits(0).verdicts(),
        ["passed", "skipped platform"]
    );
    project
        .file(
            "dtrun.toml",
            "[platform.wasm32-wasip1]\nno-default-features = true",
        )
        .check("--platform all", 4);
}

#[test]
fn a_missing_emulator_linker_or_runner_is_an_error_unless_nothing_is_to_run() {
    let target = "i686-unknown-linux-musl";
    let project = readme(block("expect=runs", "assert_eq!(1, 2);"));
    let platform = format!("--platform {target}");
    for (setting, tool) in [("linker", "absent-gcc"), ("runner", "absent-emulator")] {
        project.write(
            ".cargo/config.toml",
            format!("[target.{target}]\n{setting} = \"{tool}\""),
        );
        project.run(&platform).exits(2).says(tool).says("--no-run");
        assert_eq!(
            project
                .check(&format!("{platform} --no-run"), 1)
                .summary("ran"),
            0
        );
    }
    project.write("dtrun.toml", format!("[platform.{target}]\nrun = false"));
    assert_eq!(
        project
            .json(&format!("--platform native,{target}"))
            .verdicts(),
        ["failed crashed", "passed"]
    );
}

#[test]
fn the_absence_of_std_satisfies_no_compile_fail() {
    let project = readme(include_str!("../fixtures/expectations/bare_metal.md"));
    for how in ["--isolate", "", ""] {
        project
            .check(&format!("--platform thumbv7em-none-eabihf {how}"), 9)
            .says("has no `std`");
    }
}
