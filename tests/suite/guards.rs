//! The jail, as a user meets it. Each guard is tried on a canary, listener or process of the test's
//! own, with a control that shows the same action working without the jail.
//!
//! No test here asks the kernel what to expect. The sandbox's own tests check that the kernel has
//! the Landlock ABI that CI states, and try the jail at each ABI up to that.

use std::{
    fs::{self, Permissions},
    net::TcpListener,
    os::unix::net::UnixDatagram,
    path::Path,
    process::Stdio,
    time::SystemTime,
};

use dtrun_tests::{Project, Run, block};

use crate::{eventually, project, readme};

pub(crate) const SECRET: &str = "canary-4f1d";

/// The variable that makes dtrun use no newer Landlock ABI than it names.
const ABI_CAP: &str = "DTRUN_LANDLOCK_ABI";
const OLDEST_ABI: &str = "2";
/// A cap that leaves dtrun the newest ABI that the kernel has.
const ANY_ABI: &str = "99";

/// What an action that says `unsafe` may call.
const C_FUNCTIONS: &str = r#"unsafe extern "C" {
    fn kill(pid: i32, signal: i32) -> i32;
    fn open(path: *const std::ffi::c_char, flags: i32, ...) -> i32;
    fn truncate(path: *const std::ffi::c_char, length: i64) -> i32;
    fn fcntl(fd: i32, command: i32, ...) -> i32;
}"#;

/// Requires that the jail stops each action, at the oldest ABI and at the newest, and that each
/// works without the jail. An action runs to its end only if it works, and `CANARY` in it stands
/// for the path of a file outside the project.
#[track_caller]
fn refused(mut project: Project, flags: &str, actions: &[&str]) {
    let canary = project.outside().join("canary");
    fs::write(&canary, SECRET).unwrap();
    let mut document = String::new();
    for action in actions {
        document += &action_block(action, &canary);
    }
    project.write("README.md", document);

    let before = file_state(&canary);
    for abi in [OLDEST_ABI, ANY_ABI] {
        project = project.env(ABI_CAP, abi);
        let run = project.json(flags);
        run.never_says(SECRET);
        assert_eq!(
            run.summary("failed"),
            actions.len(),
            "ABI {abi}: {:?}",
            run.verdicts()
        );
    }
    assert_eq!(file_state(&canary), before);
    project.check("--no-jail -j1", actions.len());
}

fn action_block(action: &str, canary: &Path) -> String {
    let mut code = String::new();
    if action.contains("unsafe") {
        code += C_FUNCTIONS;
    }
    code += "use std::{fs, os::unix::fs::*};\n";
    code += &action.replace("CANARY", canary.to_str().unwrap());
    block("expect=runs", &code)
}

/// What would change if a file were written, truncated, touched or given another mode.
fn file_state(path: &Path) -> (u64, Permissions, SystemTime) {
    let file = fs::metadata(path).unwrap();
    (file.len(), file.permissions(), file.modified().unwrap())
}

/// Runs a shell script in the project, in which `$0` is dtrun.
fn run_in_shell(project: &Project, script: &str) -> Run {
    let mut shell = project.tool("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_dtrun-under-test")]);
    Run::from(shell.output().unwrap())
}

#[test]
fn files_outside_cannot_be_read_or_changed() {
    refused(
        project(),
        "",
        &[
            r#"fs::read("CANARY").unwrap();"#,
            r#"symlink("CANARY", "link").unwrap(); fs::read("link").unwrap();"#,
            r#"fs::read_dir("..").unwrap();"#,
            r#"fs::write("../beside", "").unwrap();"#,
            r#"fs::read(format!("/proc/{}/environ", std::os::unix::process::parent_id())).unwrap();"#,
            r#"fs::OpenOptions::new().append(true).open("CANARY").unwrap();"#,
            r#"fs::set_permissions("CANARY", PermissionsExt::from_mode(0o700)).unwrap();"#,
            r#"chown("CANARY", None, None).unwrap();"#,
            r#"fs::hard_link("CANARY", "link").unwrap();"#,
            r#"assert_eq!(unsafe { truncate(c"CANARY".as_ptr(), 0) }, 0);"#,
        ],
    );
}

#[test]
fn a_file_that_may_be_read_cannot_be_changed() {
    refused(
        project(),
        "--allow-read ../canary",
        &[
            r#"fs::File::open("CANARY").unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();"#,
            r#"let file = fs::File::open("CANARY").unwrap(); file.set_permissions(PermissionsExt::from_mode(0o700)).unwrap(); assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o700);"#,
            r#"assert!(unsafe { open(c"CANARY".as_ptr(), 0o1000) } >= 0);"#,
        ],
    );
}

#[test]
fn rustc_reads_only_visible_files() {
    let project = project()
        .file(".env", SECRET)
        .file("keys/a", SECRET)
        .file(".gitignore", "keys\n!.env")
        .file("../module.rs", "");
    std::os::unix::fs::symlink("../canary", project.path("link")).unwrap();
    refused(
        project,
        "",
        &[
            r#"include_str!("CANARY");"#,
            r#"include_str!(".env");"#,
            r#"include_str!("keys/a");"#,
            r#"include_str!("link");"#,
            r#"#[path = "../module.rs"] mod outside; fn main() {}"#,
            r#"std::arch::global_asm!(".data", ".incbin \"CANARY\"", ".text"); fn main() {}"#,
        ],
    );
}

#[test]
fn the_network_cannot_be_reached() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("socket");
    let _receiver = UnixDatagram::bind(&socket).unwrap();
    let to_socket = format!(
        "std::os::unix::net::UnixDatagram::pair().unwrap().0.send_to(b\"a\", {:?}).unwrap();",
        socket.to_str().unwrap()
    );
    let connect = format!(
        "std::net::TcpStream::connect(\"{}\").unwrap();",
        listener.local_addr().unwrap()
    );
    refused(
        project(),
        "",
        &[
            &connect,
            "std::net::UdpSocket::bind(\"127.0.0.1:0\").unwrap();",
            &to_socket,
        ],
    );
    // The network does not include the machine's own sockets.
    refused(project(), "--allow net", &[&to_socket]);
}

#[test]
fn other_processes_cannot_be_started_or_signalled() {
    let project = project();
    let mut bystander = project.tool("cat").stdin(Stdio::piped()).spawn().unwrap();
    let pid = bystander.id();
    refused(
        project,
        "",
        &[
            r#"std::process::Command::new("/bin/sh").args(["-c", ":"]).status().unwrap();"#,
            &format!("assert_eq!(unsafe {{ kill({pid}, 0) }}, 0);"),
            &format!("assert_eq!(unsafe {{ fcntl(1, 8, {pid}) }}, 0);"),
        ],
    );
    refused(
        crate::project(),
        "--allow spawn",
        &[
            r#"use std::os::unix::process::CommandExt; std::process::Command::new("/bin/sh").args(["-c", ":"]).process_group(0).status().unwrap();"#,
            r#"assert!(std::process::Command::new("/bin/cat").arg("CANARY").output().unwrap().status.success());"#,
        ],
    );
    drop(bystander.stdin.take());
    bystander.wait().unwrap();
}

/// Code that passes only if it is confined, and finds nothing that an earlier block left.
fn confined_and_apart(project: &Project) -> String {
    project.write("../canary", SECRET);
    let canary = project.outside().join("canary");
    format!(
        "assert!(std::process::Command::new(std::env::args().next().unwrap()).spawn().is_err());
         assert!(std::fs::read({:?}).is_err() && std::net::UdpSocket::bind(\"127.0.0.1:0\").is_err());
         assert!(std::io::stdin().lines().next().is_none() && std::env::var(\"LEFT\").is_err());
         assert_eq!(std::fs::read_dir(\".\").unwrap().count(), 0);
         unsafe {{ std::env::set_var(\"LEFT\", \"1\") }};",
        canary.to_str().unwrap()
    )
}

/// Checks blocks of one batch with the ABI capped, and gives the verdicts of two more that pass
/// only if they were forked from a server.
fn verdicts_of_forked_blocks(abi_cap: &str) -> Vec<String> {
    let project = project().env(ABI_CAP, abi_cap);
    let code = confined_and_apart(&project);
    let blocks = [
        block("expect=runs", &code),
        block("expect=runs", "std::fs::write(\"left\", \"\").unwrap();"),
        block("expect=runs", &code),
    ];
    project.write("README.md", blocks.concat().repeat(2));
    project.check("-j1", 6);

    // A block that fails is run again alone, where its parent is dtrun. So only a block that passes
    // with this line shows what a server allows.
    let is_forked = "assert_ne!(std::os::unix::process::parent_id().to_string(), std::env::var(\"DTRUN_PID\").unwrap());";
    let forked = block("expect=runs", &format!("{is_forked}{code}"));
    project.write("README.md", forked.repeat(2));
    let script = "DTRUN_PID=$$ exec \"$0\" --allow-env DTRUN_PID --message-format json";
    run_in_shell(&project, script).verdicts()
}

#[test]
#[ignore = "needs Landlock ABI 6"]
fn blocks_that_are_forked_from_one_server_are_confined_and_apart() {
    assert_eq!(verdicts_of_forked_blocks("6"), ["passed"; 2]);
    assert_eq!(verdicts_of_forked_blocks(ANY_ABI), ["passed"; 2]);
}

#[test]
fn before_abi_6_blocks_are_confined_and_apart_without_a_server() {
    assert_eq!(verdicts_of_forked_blocks("5"), ["failed crashed"; 2]);
}

#[test]
fn no_variable_or_descriptor_of_dtrun_s_reaches_a_block() {
    let project = readme(block(
        "expect=runs",
        "assert!(option_env!(\"CARGO_REGISTRY_TOKEN\").is_none() && std::env::var(\"CARGO_REGISTRY_TOKEN\").is_err());",
    ));
    let project = project
        .package(".", "p", "", "")
        .env("CARGO_REGISTRY_TOKEN", SECRET);
    project.check("--platform all", 2);
    assert_eq!(
        project
            .json("--platform all --allow-env CARGO_REGISTRY_TOKEN")
            .verdicts(),
        ["failed crashed"; 2]
    );

    let project = readme(block(
        "expect=runs",
        "unsafe extern \"C\" { fn dup(fd: i32) -> i32; } assert_eq!(unsafe { dup(9) }, -1);",
    ));
    run_in_shell(&project, "exec 9<README.md; exec \"$0\"").exits(0);
    run_in_shell(&project, "exec 9<README.md; exec \"$0\" --no-jail").exits(1);
}

#[test]
fn wasm_sees_only_its_scratch_folder_and_what_is_granted() {
    let project = project().file("../granted/canary", SECRET);
    let path = project.outside().join("granted/canary");
    let code = format!(
        "std::fs::read({0:?}).unwrap(); assert!(std::fs::write({0:?}, \"\").is_err());",
        path.to_str().unwrap()
    );
    project.write("README.md", block("expect=runs", &code));
    assert_eq!(
        project
            .json("--platform wasm32-wasip1,wasm32-wasip2")
            .verdicts(),
        ["failed crashed"; 2]
    );
    project.check("--platform all,wasm32-wasip2 --allow-read ../granted", 3);
}

#[test]
fn a_source_that_is_a_link_must_lead_to_a_visible_file() {
    let project = project()
        .file("../outside.md", block("", SECRET))
        .file(".hidden.md", block("", SECRET))
        .package(".", "p", "", "#![doc = include_str!(\"../README.md\")]");
    for target in ["../outside.md", ".hidden.md"] {
        std::os::unix::fs::symlink(target, project.path("README.md")).unwrap();
        project.run("").exits(2).never_says(SECRET);
        project.run("--doc").exits(2).never_says(SECRET);
        fs::remove_file(project.path("README.md")).unwrap();
    }
    project.write("README.md", "");
    project.run(".hidden.md").exits(1).says(SECRET);
}

#[test]
fn ordinary_examples_need_no_grant() {
    let code = r#"
        let (near, _far) = std::os::unix::net::UnixStream::pair()?;
        near.set_nonblocking(true)?;
        std::io::pipe()?;
        std::thread::scope(|scope| for _ in 0..64 { scope.spawn(|| std::thread::sleep(std::time::Duration::from_millis(50))); });
        std::fs::copy("data/a.txt", std::env::temp_dir().join("b.txt"))?;
        std::fs::write("data/a.txt", "only the copy")?;
        assert_eq!(std::fs::read("b.txt")?, b"a");"#;
    let project = readme(block("expect=runs", code))
        .file("data/a.txt", "a")
        .env(ABI_CAP, OLDEST_ABI);
    project.check("", 1);
    assert_eq!(project.read("data/a.txt"), "a");
}

#[test]
fn a_grant_is_only_for_its_sources_and_a_refusal_names_it() {
    let bind = "std::net::TcpListener::bind(\"127.0.0.1:0\").unwrap();";
    let spawn = "std::process::Command::new(\"true\").status().unwrap();";
    let text = block("expect=runs", bind) + &block("expect=runs", spawn);
    let project = project()
        .file("granted/a.md", &text)
        .file("other.md", &text)
        .file(
            "dtrun.toml",
            "[[grant]]\nsources = [\"granted\"]\nallow = [\"net\", \"spawn\"]",
        );
    let run = project.json(".");
    assert_eq!(
        run.says("`--allow net`").says("`--allow spawn`").verdicts(),
        ["passed", "passed", "failed crashed", "failed crashed"]
    );
    assert_eq!(run.summary("grants"), serde_json::json!(["net", "spawn"]));
}

#[test]
fn without_a_jail_it_refuses_to_run() {
    let project = readme(block("expect=runs", "")).env(ABI_CAP, "1");
    project
        .run("")
        .exits(2)
        .says("Landlock ABI 1 is too old")
        .says("`--no-jail`");
    project.run("doctor").exits(1).says("No jail");
    project.check("--no-jail --platform all", 2);
}

#[test]
fn doctor_tries_each_protection() {
    project()
        .run("doctor")
        .exits(0)
        .says("Refused connecting to a socket\n")
        .says("Limited memory")
        .says("wasm32-wasip1: runs in wasmtime");
}

/// Whether a shell is running whose last argument is `mark`.
fn has_shell_with(mark: &str) -> bool {
    let ending = format!("{mark}\0");
    for process in fs::read_dir("/proc").unwrap().flatten() {
        if let Ok(command) = fs::read(process.path().join("cmdline"))
            && command.starts_with(b"sh\0-c\0")
            && command.ends_with(ending.as_bytes())
        {
            return true;
        }
    }
    false
}

/// How many runs have left their folder in the project's temporary folder.
fn folders_left(project: &Project) -> usize {
    let mut count = 0;
    for user in fs::read_dir(project.outside().join("tmp")).unwrap() {
        for run in fs::read_dir(user.unwrap().path()).unwrap() {
            if run.unwrap().path().is_dir() {
                count += 1;
            }
        }
    }
    count
}

/// Signals dtrun while a block's own child is running, requires that the child ends, and gives
/// dtrun's exit status.
fn status_after_signal(project: &Project, signal: &str) -> Option<i32> {
    let mark = project.outside().display().to_string();
    let code = format!(
        "std::process::Command::new(\"sh\").args([\"-c\", \"sleep 100; :\", {mark:?}]).status().unwrap();"
    );
    project.write("README.md", block("expect=runs", &code));

    let mut dtrun = project
        .command("--allow spawn --timeout 100s")
        .spawn()
        .unwrap();
    eventually("the block's own child starts", || has_shell_with(&mark));
    run_in_shell(project, &format!("kill -{signal} {}", dtrun.id())).exits(0);
    let status = dtrun.wait().unwrap();
    eventually("the block's own child ends", || !has_shell_with(&mark));
    status.code()
}

#[test]
fn no_process_outlives_a_killed_dtrun_and_the_next_run_sweeps_up() {
    let project = project().file("empty.md", "");
    assert_eq!(status_after_signal(&project, "KILL"), None);
    assert_eq!(folders_left(&project), 1);
    project.run("empty.md").exits(0);
    assert_eq!(folders_left(&project), 0);
}

#[test]
fn no_process_or_folder_outlives_an_interrupted_dtrun() {
    let project = project().file("empty.md", "");
    assert_eq!(status_after_signal(&project, "INT"), Some(130));
    assert_eq!(folders_left(&project), 0);
    project.run("empty.md").exits(0);
    assert_eq!(folders_left(&project), 0);
}
