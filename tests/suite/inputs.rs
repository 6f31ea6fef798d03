//! Files as people save them, bad input, and the limits on input.

use dtrun_tests::{Run, block};

use crate::{project, readme};

const CLEAN: &str = "# Title\n\n<!-- => failed crashed at+2 -->\n```rust expect=runs\nif \"a\n\".len() == 2 { panic!() }\n```\n\n- item\n\n    ```rust\n    1> [1,\n        2]\n    [1, 2]\n    ```\n\n[up](#title)\n";

#[test]
fn a_file_gives_the_clean_file_s_verdicts_however_it_is_saved() {
    let variants = [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("    ", "\t"),
        CLEAN.replace("```", "~~~"),
        format!("---\ntitle: \"[a](b)\"\n---\n{CLEAN}"),
        CLEAN.replace("\n\n[up](#title)\n", ""),
        CLEAN
            .replace("```rust ", "``` Rust ")
            .replace("```rust", "```RS"),
    ];
    let mut project = project();
    for (number, text) in variants.iter().enumerate() {
        project = project.file(&format!("für später/no {number}.md"), text);
    }
    assert_eq!(
        project.check(".", 2 * variants.len()).problems("error"),
        [""; 0]
    );
}

#[test]
fn bytes_that_are_not_text_are_named() {
    let utf16: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, line) in [(b"fine\ncaf\xe9".to_vec(), 2), (utf16, 1)] {
        readme(bytes).run("").exits(2).says(&format!(
            "line {line} is not UTF-8 text; save the file as UTF-8"
        ));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    readme("a".repeat(33 << 20))
        .run("")
        .exits(2)
        .says("larger than the limit of 32 MiB");
    readme(block("", &"1;".repeat(600_000)))
        .run("")
        .exits(2)
        .says("larger than the limit of 1 MiB");
    readme(block("", "").repeat(50_001))
        .run("")
        .exits(2)
        .says("limit of 50000");
    readme(">".repeat(300) + " a")
        .run("")
        .exits(2)
        .says("nest deeper than the limit of 256");
    readme(block(
        "",
        &format!("{}{};", "(".repeat(50_000), ")".repeat(50_000)),
    ))
    .run("")
    .exits(1)
    .says("nest deeper than the limit of 256");
}

#[test]
fn a_broken_environment_says_what_to_do() {
    readme(block("", ""))
        .env("PATH", "/nowhere")
        .run("")
        .exits(2)
        .says("install Rust with rustup");
    readme(block("", ""))
        .run("--platform wasm32-wasi")
        .exits(2)
        .says("did you mean `wasm32-wasip1`?");
    readme(block("", ""))
        .run("--platform sparc-unknown-none-elf")
        .exits(2)
        .says("`rustup target add sparc-unknown-none-elf`");
    let no_linker = readme(block("expect=crashes", "panic!()"))
        .file("dtrun.toml", "rustc-flags = [\"-Clinker=/nowhere/cc\"]");
    no_linker
        .run("")
        .exits(2)
        .says("cannot build even an empty program");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let project = readme(block("", ""));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(
        project
            .command("--message-format json")
            .stdout(writer)
            .output()
            .unwrap(),
    );
    assert_eq!(run.exits(141).stderr, "");
}
