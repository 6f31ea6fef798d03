//! The module `__dtrun`, through which a running program tells dtrun what it is doing.
//!
//! A run begins by reading a [`Ticket`] from standard input, which leaves that empty. It then
//! writes records between markers made of the ticket's random key, so nothing that a block prints
//! can pass for one. The module's names start with `_`, which keeps it free of warnings under any
//! lints, and it is valid in every edition.

use std::{
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use dtrun_sandbox::{SERVER_SOURCE, wasm::Interface};
use dtrun_targets::{Execution, Target};

use crate::files::Digest;

/// How the harness reaches dtrun.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    /// The standard streams.
    Streams,
    /// The same, in a program that can also be a [`dtrun_sandbox::Server`].
    Served,
    /// Functions imported from the host, where the standard streams go nowhere.
    Imports,
    /// The program never runs.
    None,
}

impl Channel {
    pub(crate) fn of(target: &Target) -> Self {
        match target.execution {
            Execution::Wasm(Interface::Bare) => Self::Imports,
            Execution::Wasm(_) | Execution::Process(_) => Self::Streams,
            Execution::Never | Execution::Needs(_) => Self::None,
        }
    }
}

/// The first character of each kind of record.
pub(crate) mod record {
    /// On standard output: a step begins.
    pub(crate) const STEP: char = 'S';
    /// On standard output: the `Debug` form of a prompt's value.
    pub(crate) const VALUE: char = 'V';
    /// On standard output: a macro has made a `main` in the current step, which nothing calls.
    pub(crate) const UNCALLED_MAIN: char = 'M';
    /// On standard error: the offset of the running statement, or 0, and what the panic hook was told.
    pub(crate) const PANIC: char = 'P';
    /// On standard error: a panic has unwound `main`.
    pub(crate) const UNWOUND: char = 'U';
    /// On standard error: where a `?` at the top level met an error, and the error.
    pub(crate) const ERROR: char = 'E';
}

/// What one run is to do.
#[derive(Debug)]
pub(crate) struct Ticket {
    key: [u32; 2],
    bytes: Vec<u8>,
}

impl Ticket {
    /// Runs the program numbered `entry` in its batch, with the step `selected` that is otherwise
    /// passed over, and stops on reaching `stop`.
    pub(crate) fn new(entry: usize, selected: Option<usize>, stop: Option<usize>) -> Self {
        // The standard library seeds each `RandomState` from the system's randomness.
        let random = RandomState::new().hash_one(entry).to_le_bytes();
        let (halves, _) = random.as_chunks();
        let key = [u32::from_le_bytes(halves[0]), u32::from_le_bytes(halves[1])];
        let words = [
            key[0],
            key[1],
            word(Some(entry)),
            word(selected),
            word(stop),
        ];
        Self {
            key,
            bytes: words.into_iter().flat_map(u32::to_le_bytes).collect(),
        }
    }

    /// What the program is given on standard input.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What stands before and after each record. Its line feed flushes standard output.
    pub(crate) fn marker(&self) -> String {
        format!("\u{1}{}.{}\n", self.key[0], self.key[1])
    }
}

/// A number as the harness reads it. No step or program has the greatest number, so that means none.
fn word(number: Option<usize>) -> u32 {
    match number.map(u32::try_from) {
        Some(Ok(word)) => word,
        Some(Err(_)) | None => u32::MAX,
    }
}

/// Sends what a block prints to the host, on [`Channel::Imports`].
pub(crate) const PRINT_MACROS: &str = "\
#[allow(unused_macros)] macro_rules! print { ($($text:tt)*) => { $crate::__dtrun::_write(1, ::std::format_args!($($text)*)) } }
#[allow(unused_macros)] macro_rules! println { () => { print!(\"\\n\") }; ($($text:tt)*) => { print!(\"{}\\n\", ::std::format_args!($($text)*)) } }
";

/// What every program may use.
const COMMON: &str = r"
use ::std::fmt::Debug;
pub(crate) struct _Error;
pub(crate) type _Result = ::std::result::Result<(), _Error>;
pub(crate) fn _true() -> bool { ::std::hint::black_box(true) }
pub(crate) fn _any<T>() -> T { ::std::hint::black_box(::std::option::Option::None).unwrap() }
pub(crate) fn _keep(text: &str) { let _ = ::std::hint::black_box(text); }
";

/// Stand-ins for a program that is only compiled.
const NOT_RUN: &str = r"
impl<E: Debug> ::std::convert::From<E> for _Error { fn from(_: E) -> _Error { _Error } }
pub(crate) fn _enter() {}
pub(crate) fn _mark(_: u32) {}
pub(crate) fn _fail<E: Debug>(_: E) -> ! { loop {} }
pub(crate) fn _selected(_: u32) -> bool { false }
pub(crate) fn _show(_: &dyn Debug) {}
pub(crate) fn _exit(_: i32) -> ! { loop {} }
";

/// Reading the ticket, and writing records.
const RUN: &str = r#"
use ::std::sync::atomic::{AtomicU32, Ordering::Relaxed};
static _TICKET: [AtomicU32; 5] = [AtomicU32::new(0), AtomicU32::new(0), AtomicU32::new(!0), AtomicU32::new(0), AtomicU32::new(0)];
fn _word(index: usize) -> u32 { _TICKET[index].load(Relaxed) }
fn _record(stream: u32, text: ::std::fmt::Arguments<'_>) {
    _write(stream, ::std::format_args!("\u{1}{0}.{1}\n{2}\u{1}{0}.{1}\n", _word(0), _word(1), text))
}
static _AT: AtomicU32 = AtomicU32::new(0);
pub(crate) fn _at(offset: u32) { _AT.store(offset, Relaxed) }
fn _hook(info: &::std::panic::PanicHookInfo<'_>) { _flush(); _record(2, ::std::format_args!("P{} {}", _AT.load(Relaxed), info)) }
pub(crate) fn _start() -> usize {
    if _word(2) == !0 {
        let (mut bytes, mut at) = ([0u8; 20], 0);
        _read(&mut bytes);
        while at < 20 {
            _TICKET[at / 4].store(u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]), Relaxed);
            at += 4;
        }
        ::std::panic::set_hook(::std::boxed::Box::new(_hook));
    }
    _word(2) as usize
}
pub(crate) struct _Guard;
impl ::std::ops::Drop for _Guard {
    fn drop(&mut self) { if ::std::thread::panicking() { _record(2, ::std::format_args!("U")) } }
}
impl<E: Debug> ::std::convert::From<E> for _Error {
    #[track_caller]
    fn from(error: E) -> _Error { _fail(error) }
}
#[track_caller]
pub(crate) fn _fail<E: Debug>(error: E) -> ! {
    _record(2, ::std::format_args!("E{}:\n{:?}", ::std::panic::Location::caller(), error));
    _exit(1)
}
pub(crate) fn _mark(step: u32) {
    _record(1, ::std::format_args!("S{}", step));
    if step == _word(4) { _exit(0) }
}
pub(crate) fn _compare_mains<A: 'static, B: 'static>(_: &A, _: &B) {
    if ::std::any::TypeId::of::<A>() != ::std::any::TypeId::of::<B>() { _record(1, ::std::format_args!("M")) }
}
pub(crate) fn _selected(step: u32) -> bool { step == _word(3) }
pub(crate) fn _show(value: &dyn Debug) {
    let text = ::std::format!("V{:?}", value);
    _record(1, ::std::format_args!("{}", text));
}
"#;

/// Input and output on [`Channel::Streams`] and [`Channel::Served`].
const STREAMS: &str = r#"
fn _read(bytes: &mut [u8]) { if !_serve(bytes) { let _read = ::std::io::Read::read(&mut ::std::io::stdin(), bytes); } }
fn _write(stream: u32, text: ::std::fmt::Arguments<'_>) {
    if stream == 1 { ::std::print!("{}", text) } else { ::std::eprint!("{}", text) }
}
fn _flush() { #[cfg(target_family = "wasm")] let _flushed = ::std::io::Write::flush(&mut ::std::io::stdout()); }
pub(crate) fn _exit(status: i32) -> ! { ::std::process::exit(status) }
"#;

/// What takes the place of the server.
const NOT_SERVED: &str = "fn _serve(_: &mut [u8]) -> bool { false }";

/// Input and output on [`Channel::Imports`].
const IMPORTS: &str = r#"
#[link(wasm_import_module = "dtrun")]
unsafe extern "C" {
    safe fn read(bytes: *mut u8, length: usize) -> usize;
    safe fn write(stream: u32, bytes: *const u8, length: usize);
    safe fn exit(status: i32);
}
fn _read(bytes: &mut [u8]) { let _ = read(bytes.as_mut_ptr(), bytes.len()); }
pub(crate) fn _write(stream: u32, text: ::std::fmt::Arguments<'_>) {
    let text = ::std::fmt::format(text);
    write(stream, text.as_ptr(), text.len())
}
fn _flush() {}
pub(crate) fn _exit(status: i32) -> ! { exit(status); loop {} }
"#;

/// Ends a run as the value of a block's own `main` says.
const FINISH: &str = r"
pub(crate) fn _finish<T: ::std::process::Termination>(result: T) {
    if result.report() != ::std::process::ExitCode::SUCCESS { _exit(1) }
}
";

/// The kind of harness that a crate needs.
pub(super) struct Harness {
    pub(super) channel: Channel,
    pub(super) has_std: bool,
    pub(super) is_batch: bool,
    /// Whether the crate may have a `forbid`, under which an `allow` is an error.
    pub(super) forbids_lints: bool,
}

impl Harness {
    /// The source of the module.
    pub(super) fn source(&self) -> String {
        // In a batch the root `main` starts the run, so `_enter` has nothing to do.
        let enter = if self.is_batch {
            "pub(crate) fn _enter() {}"
        } else {
            "pub(crate) fn _enter() -> _Guard { let _ = _start(); _Guard }"
        };
        let parts: &[&str] = match self.channel {
            Channel::None if self.has_std => &[NOT_RUN, FINISH],
            Channel::None => &[NOT_RUN, "pub(crate) fn _finish<T>(_: T) {}"],
            Channel::Streams => &[RUN, FINISH, STREAMS, NOT_SERVED, enter],
            Channel::Served => &[RUN, FINISH, STREAMS, SERVER_SOURCE, enter],
            Channel::Imports => &[RUN, FINISH, IMPORTS, enter],
        };
        let module = format!(
            "\n{} mod __dtrun {{{COMMON}{}}}\n",
            self.allowance(),
            parts.concat()
        );
        if self.has_std {
            module
        } else {
            module.replace("::std::", "::core::")
        }
    }

    /// Where it cannot allow lints, the module relies on being free of warnings.
    fn allowance(&self) -> &'static str {
        if !self.forbids_lints {
            "#[allow(warnings, unused, unsafe_code, redundant_imports, trivial_casts)]"
        } else if self.channel == Channel::Imports {
            "#[allow(unsafe_code)]"
        } else {
            ""
        }
    }
}

/// Lets the harness import its host's functions, which `forbid(unsafe_code)` would reject. The text
/// keeps its length.
pub(super) fn admit_imports(root: String, channel: Channel) -> String {
    if channel == Channel::Imports {
        root.replace("forbid(unsafe_code)", "deny  (unsafe_code)")
    } else {
        root
    }
}

/// A digest of all the code that turns a job's source into a crate. What that adds is part of every job,
/// so it is part of every key.
pub(crate) static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
    let files = [
        include_str!("harness.rs"),
        include_str!("crate_root.rs"),
        include_str!("bypass.rs"),
        SERVER_SOURCE,
    ];
    Digest::of_value(&files)
});
