//! What is particular to wasmtime: a guest's files and network, loading, and modules without WASI.

use std::{fs, net::TcpListener, os::unix::fs::symlink};

use dtrun_sandbox::{
    Ending, Limit,
    wasm::{Interface, LoadError, Loaded, MAX_MODULE_BYTES, Wasm},
};

use crate::support::{SECRET, Sandbox, Setup, WASI, on, rustc, text, tool};

#[test]
fn a_guest_has_its_scratch_folder_and_reads_only_what_is_granted() {
    for sandbox in WASI {
        let mut setup = Setup::new();
        setup.allows(sandbox, "write own");
        assert!(setup.scratch.join("own").exists());

        symlink("../outside/canary", setup.scratch.join("link")).unwrap();
        setup.refuses(sandbox, "read link");
        setup.refuses(sandbox, "read ../outside/canary");
        let read = format!("{}\nprint", on("read", &setup.canary));
        setup.refuses(sandbox, &read);

        setup.guest_folders.push(setup.outside.clone());
        assert_eq!(setup.allows(sandbox, &read).trim(), SECRET);
        setup.refuses(sandbox, &on("write", &setup.canary));
        assert_eq!(fs::read_to_string(&setup.canary).unwrap(), SECRET);
    }
}

#[test]
fn a_component_needs_a_grant_for_the_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("connect {}", listener.local_addr().unwrap());
    let mut setup = Setup::new();
    setup.refuses(Sandbox::Component, &connect);
    setup.policy.net = true;
    setup.allows(Sandbox::Component, &connect);
}

#[test]
fn a_guest_has_only_the_variables_that_it_was_given() {
    let mut setup = Setup::new();
    setup.program.env("GIVEN", "yes");
    for sandbox in WASI {
        assert_eq!(setup.allows(sandbox, "variable GIVEN"), "yes\n");
        assert_eq!(
            setup.run(sandbox, "variable PATH").ending,
            Ending::Exited(1)
        );
    }
}

#[test]
fn a_module_must_be_valid_and_not_too_large() {
    let wasm = Wasm::new().unwrap();
    let zeros = vec![0; MAX_MODULE_BYTES + 1];
    for interface in [Interface::Preview1, Interface::Component, Interface::Bare] {
        assert!(matches!(
            wasm.load(&zeros, interface),
            Err(LoadError::TooLarge)
        ));
        assert!(matches!(
            wasm.load(&zeros[1..], interface),
            Err(LoadError::Invalid(_))
        ));
    }
}

/// Builds and loads a module without WASI, whose `main` has this body.
fn bare(body: &str) -> Result<Loaded, LoadError> {
    let source = format!(
        r#"
        #[link(wasm_import_module = "dtrun")]
        unsafe extern "C" {{
            safe fn read(bytes: *mut u8, length: usize) -> usize;
            safe fn write(stream: u32, bytes: *const u8, length: usize);
            safe fn exit(status: i32);
        }}
        #[link(wasm_import_module = "env")]
        unsafe extern "C" {{ safe fn undefined(); }}
        #[link(wasm_import_module = "browser")]
        unsafe extern "C" {{ safe fn alert(); }}
        fn main() {{ {body} }}"#
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.rs"), source).unwrap();
    let mut rustc = rustc("wasm32-unknown-unknown");
    tool(
        rustc
            .args(["main.rs", "--edition=2024"])
            .current_dir(folder.path()),
    );
    let bytes = fs::read(folder.path().join("main.wasm")).unwrap();
    Wasm::new().unwrap().load(&bytes, Interface::Bare)
}

#[test]
fn a_bare_module_reads_writes_and_exits_through_its_imports() {
    let module = bare(
        "let mut bytes = [0; 3];
         for stream in [1, 2] {
             let length = read(bytes.as_mut_ptr(), 3);
             write(stream, bytes.as_ptr(), length);
         }
         exit(7)",
    )
    .unwrap();
    let mut setup = Setup::new();
    let finished = setup.run_guest(&module, "abcde").unwrap();
    assert_eq!(finished.ending, Ending::Exited(7));
    assert_eq!(
        [text(&finished.stdout), text(&finished.stderr)],
        ["abc", "de"]
    );

    setup.limits.output = 4;
    let finished = setup.run_guest(&module, "abcde").unwrap();
    assert_eq!(finished.ending, Ending::Limit(Limit::Output));
}

#[test]
fn a_bare_module_cannot_reach_beyond_its_memory() {
    let setup = Setup::new();
    let ending = |body| setup.run_guest(&bare(body).unwrap(), "").unwrap().ending;
    assert_eq!(
        ending("write(1, usize::MAX as *const u8, 2)"),
        Ending::Refused("a pointer is out of bounds".into())
    );
    let fault = ending("unsafe { (0xffff_0000 as *mut u8).write_volatile(1) }");
    assert!(matches!(fault, Ending::Faulted(_)), "{fault:?}");
}

#[test]
fn an_undefined_symbol_fails_to_load_but_another_hosts_import_only_when_called() {
    assert!(
        matches!(bare("undefined()"), Err(LoadError::Invalid(why)) if why.contains("undefined"))
    );

    let module = bare("if read([0].as_mut_ptr(), 1) > 0 { alert() }").unwrap();
    let setup = Setup::new();
    assert!(setup.run_guest(&module, "").unwrap().succeeded());
    let ending = setup.run_guest(&module, "a").unwrap().ending;
    assert!(matches!(ending, Ending::Refused(_)), "{ending:?}");
}
