//! Every limit, with floods a few times its size. A limit is never the crash that a block expects,
//! and under the default limits each flood runs to its end.

use dtrun_tests::block;

use crate::readme;

/// Requires that `code` fails for `reason` under the limit in `flags`, and runs to its end without.
#[track_caller]
fn stopped(flags: &str, code: &str, reason: &str, platforms: &str) {
    let project = readme(block("expect=crashes", code));
    let count = platforms.split(',').count();
    let limited = project.json(&format!("--platform {platforms} {flags}"));
    assert_eq!(
        limited.verdicts(),
        vec![format!("failed {reason}"); count],
        "{code}"
    );
    let control = project.json(&format!("--platform {platforms}"));
    assert_eq!(control.verdicts(), vec!["failed no-crash"; count], "{code}");
}

/// The platforms that have files and a clock.
const WASI: &str = "native,wasm32-wasip1,wasm32-wasip2";
const ALL: &str = "native,wasm32-wasip1,wasm32-wasip2,wasm32-unknown-unknown";
const MMAP: &str = "unsafe extern \"C\" { fn mmap(a: usize, n: usize, p: i32, f: i32, d: i32, o: i64) -> *mut u8; }";
/// Keeps a block alive until a limit that is only measured now and then has been noticed.
const LINGER: &str = "std::thread::sleep(std::time::Duration::from_secs(2));";

#[test]
fn time_and_fuel() {
    stopped(
        "--timeout 200ms",
        "std::thread::sleep(std::time::Duration::from_secs(1));",
        "timeout",
        WASI,
    );
    let spin = "for n in 0..20_000_000u32 { std::hint::black_box(n); }";
    stopped("--timeout 20ms", spin, "timeout", "wasm32-unknown-unknown");
    stopped(
        "--fuel 1000000",
        spin,
        "out-of-fuel",
        "wasm32-wasip1,wasm32-wasip2,wasm32-unknown-unknown",
    );
}

#[test]
fn a_directive_cannot_raise_a_limit() {
    assert_eq!(
        readme(block("expect=runs timeout=1h", LINGER))
            .json("--timeout 100ms")
            .verdicts(),
        ["failed timeout"]
    );
}

#[test]
fn memory() {
    stopped(
        "--memory 32MiB",
        "std::hint::black_box(vec![1u8; 96 << 20]);",
        "out-of-memory",
        ALL,
    );
    // The kernel's own cap does not count a shared mapping.
    let shared = "unsafe { mmap(0, 96 << 20, 3, 0x21, -1, 0).write_bytes(1, 96 << 20) };";
    stopped(
        "--memory 32MiB",
        &format!("{MMAP}{shared}{LINGER}"),
        "out-of-memory",
        "native",
    );
}

#[test]
fn threads() {
    stopped(
        "--threads 8",
        &format!("for _ in 0..24 {{ std::thread::spawn(std::thread::park); }} {LINGER}"),
        "out-of-memory",
        "native",
    );
}

#[test]
fn output() {
    stopped(
        "--output-limit 64KiB",
        "for _ in 0..200 { println!(\"{:1000}\", 1); }",
        "output-limit",
        ALL,
    );
}

#[test]
fn disk() {
    stopped(
        "--disk-limit 1MiB",
        "std::fs::write(\"a\", vec![1; 3 << 20]).unwrap();",
        "disk-limit",
        WASI,
    );
    stopped(
        "--disk-limit 1MiB",
        "for n in 0..6 { std::fs::write(n.to_string(), vec![1; 1 << 19]).unwrap(); }",
        "disk-limit",
        WASI,
    );
    let unlinked = "let held: Vec<_> = (0..6).map(|_| { std::fs::write(\"a\", vec![1; 1 << 19]).unwrap(); let file = std::fs::File::open(\"a\"); std::fs::remove_file(\"a\").unwrap(); file }).collect();";
    stopped(
        "--disk-limit 1MiB",
        &format!("{unlinked}{LINGER}"),
        "disk-limit",
        "native",
    );
    // A removed file that only a mapping holds counts as a large one, however small it is.
    let mapped = "for file in held { unsafe { mmap(0, 1, 1, 1, std::os::fd::AsRawFd::as_raw_fd(&file.unwrap()), 0) }; }";
    let code = format!("{MMAP}{}{mapped}{LINGER}", unlinked.replace("1 << 19", "1"));
    assert_eq!(
        readme(block("expect=runs", &code)).json("").verdicts(),
        ["failed disk-limit"]
    );
}

#[test]
fn compiling() {
    let endless = readme(
        block(
            "compile_fail",
            "#![allow(long_running_const_eval)]\nconst N: u8 = loop {};",
        ) + &block("", ""),
    );
    assert_eq!(
        endless.json("--compile-timeout 3s").verdicts(),
        ["failed timeout", "passed"]
    );
    let large = readme(block(
        "compile_fail",
        "static LARGE: [u8; 1500 << 20] = [1; 1500 << 20]; std::hint::black_box(&LARGE);",
    ));
    assert_eq!(
        large.json("--compile-memory 500MiB").verdicts(),
        ["failed out-of-memory"]
    );
}

#[test]
fn module_size() {
    let large = readme(block(
        "expect=crashes",
        "static LARGE: [u8; 70 << 20] = [1; 70 << 20]; std::hint::black_box(&LARGE);",
    ));
    assert_eq!(
        large
            .json("--platform wasm32-wasip1")
            .says("64 MiB for a wasm module")
            .verdicts(),
        ["failed out-of-memory"]
    );
}
