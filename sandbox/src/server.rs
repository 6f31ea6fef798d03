//! A jailed process that forks for each run, which costs a third of starting a program.

use crate::{Cancel, Error, Finished, Jail, Limits, Policy, Program, jail};

/// Rust source for Linux, of `fn _serve(request: &mut [u8]) -> bool`. In an ordinary process that
/// gives `false` at once. In a [`Server`] it gives `true` in each child, with that run's request.
pub const SERVER_SOURCE: &str = r#"
unsafe extern "C" {
    fn recv(fd: i32, bytes: *mut u8, length: usize, flags: i32) -> isize;
    fn send(fd: i32, bytes: *const i32, length: usize, flags: i32) -> isize;
    fn fork() -> i32;
    fn waitpid(pid: i32, status: *mut i32, flags: i32) -> i32;
    fn close(fd: i32) -> i32;
    fn open(path: *const u8, flags: i32, ...) -> i32;
    fn prctl(option: i32, ...) -> i32;
    fn abort() -> !;
}
fn _serve(request: &mut [u8]) -> bool {
    const SET_SECCOMP: i32 = 22;
    const FILTER_MODE: usize = 2;
    const KILLED: i32 = 9;
    let mut instructions = [0u64; 128];
    let filter = &raw mut instructions as *mut u8;
    unsafe {
        let length = recv(0, filter, 1024, 0);
        if length < 0 { return false }
        while recv(0, request.as_mut_ptr(), request.len(), 0) > 0 {
            let (pid, mut status) = (fork(), KILLED);
            if pid == 0 {
                let program = [length as usize / 8, filter as usize];
                if close(0) != 0 || open("/dev/null\0".as_ptr(), 0) != 0 || prctl(SET_SECCOMP, FILTER_MODE, &raw const program) != 0 { abort() }
                return true;
            }
            if pid > 0 { let _ = waitpid(pid, &raw mut status, 0); }
            let _ = send(0, &raw const status, 4, 0);
        }
        abort()
    }
}
"#;

/// A program that calls [`SERVER_SOURCE`] first of all, and has no constructors. Its runs come one
/// after another, and share its environment and its scratch folder.
pub struct Server(jail::Server);

impl Server {
    /// `None` if this jail or policy does not allow a server.
    pub fn start(
        jail: Jail,
        program: &Program,
        policy: &Policy,
        limits: &Limits,
    ) -> Result<Option<Self>, Error> {
        let Some(abi) = jail.landlock_abi() else {
            return Ok(None);
        };
        Ok(jail::Server::start(abi, program, policy, limits)?.map(Self))
    }

    /// Makes one run. Its limits on memory and disk must be those that the server started with.
    pub fn run(
        &mut self,
        request: &[u8],
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<Finished, Error> {
        self.0.run(request, limits, cancel)
    }

    /// Whether it can make another run. One that reaches a limit ends it.
    pub fn is_alive(&self) -> bool {
        self.0.is_alive()
    }
}
