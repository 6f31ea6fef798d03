//! The crates that rustc is given: one program alone, or many as modules of a batch.

use std::fmt::Write;

use dtrun_targets::{Platform, Target};

use super::{
    EntryPoint, Program,
    bypass::Bypasses,
    harness::{self, Channel},
};

/// The start of each module's name in a batch.
pub(crate) const MODULE_PREFIX: &str = "__dtrun_block_";
/// The start of each module's file name in a batch.
pub(crate) const FILE_PREFIX: &str = "__dtrun_file_";

/// Room for `__dtrun::_at(N);`.
pub(crate) const WAYPOINT_BYTES: usize = 24;

fn channel(target: &Target, runs: bool) -> Channel {
    if runs {
        Channel::of(target)
    } else {
        Channel::None
    }
}

/// The harness imports its host's functions, which `forbid(unsafe_code)` would reject.
fn admit_imports(root: String, channel: Channel) -> String {
    if channel == Channel::Imports {
        root.replace("forbid(unsafe_code)", "deny  (unsafe_code)")
    } else {
        root
    }
}

/// The program's text, followed by what it needs; so offsets in both are the same.
pub(crate) fn alone(program: &Program, target: &Target, runs: bool, bypasses: &Bypasses) -> String {
    let mut root = program.text.as_str().to_owned();
    bypasses.fill(&mut root);
    for &at in &program.waypoints {
        // The statement starts after the line feed that follows.
        let call = format!("__dtrun::_at({});", at + WAYPOINT_BYTES + 1);
        root.replace_range(at..at + call.len(), &call);
    }
    // Without `std` the crate is a library, and rustc generates no code for what nothing uses.
    if !target.has_std && program.entry.can_be_named() {
        root.push_str("\n#[used] static __DTRUN_MAIN: fn() = || { let _ = main(); };");
    }
    if program.uses_harness {
        root.push_str(&harness::source(
            channel(target, runs),
            target.has_std,
            false,
            root.contains("forbid"),
        ));
    }
    admit_imports(root, channel(target, runs))
}

/// What programs must have in common to share a crate.
pub(crate) fn header(program: &Program) -> String {
    program
        .header
        .iter()
        .map(|range| &program.text.as_str()[range.clone()])
        .collect()
}

/// The program as the module numbered `index`. Its header is blanked, so offsets stay the same.
pub(crate) fn module(program: &Program, index: usize) -> String {
    let mut text = program.text.as_str().to_owned();
    program.room.first_attempt(index).fill(&mut text);
    for range in &program.header {
        let blank: String = text[range.clone()]
            .bytes()
            .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
            .collect();
        text.replace_range(range.clone(), &blank);
    }
    if program.uses_harness || program.entry != EntryPoint::Wrapper {
        text.push_str("\nuse crate::__dtrun;");
    }
    if program.entry != EntryPoint::Wrapper {
        text.push_str("\npub(crate) fn __dtrun_main() { __dtrun::_finish(main()) }");
    }
    text
}

pub(crate) fn module_file(index: usize) -> String {
    format!("{FILE_PREFIX}{index}.rs")
}

/// Whether a batch that has this program's header can be a server, which takes `unsafe` code.
pub(crate) fn can_serve(program: &Program, target: &Target) -> bool {
    cfg!(target_os = "linux")
        && target.platform == Platform::Native
        && !header(program).contains("forbid")
}

/// The root of a batch, whose modules are in files of their own: no stray bracket or quote in one
/// can then reach another.
pub(crate) fn batch(programs: &[&Program], target: &Target, runs: bool) -> String {
    let mut root = programs
        .first()
        .map(|first| header(first))
        .unwrap_or_default();
    let mut table = String::new();
    for (index, program) in programs.iter().enumerate() {
        let main = if program.entry == EntryPoint::Wrapper {
            "main"
        } else {
            "__dtrun_main"
        };
        // Some lints are about what a crate exports, so the modules are public, and so need docs.
        let _ = writeln!(
            root,
            "#[doc = \"A block.\"] #[path = \"{}\"] pub mod {MODULE_PREFIX}{index}_;",
            module_file(index)
        );
        let _ = write!(table, "{MODULE_PREFIX}{index}_::{main},");
    }
    let _ = writeln!(
        root,
        "#[used] static __DTRUN_MAINS: [fn(); {}] = [{table}];",
        programs.len()
    );
    root.push_str(match (runs, target.has_std) {
        (true, _) => {
            "fn main() { let _guard = __dtrun::_Guard; __DTRUN_MAINS[__dtrun::_start()]() }"
        }
        (false, true) => "fn main() {}",
        (false, false) => "",
    });
    let is_served = runs
        && programs
            .first()
            .is_some_and(|first| can_serve(first, target));
    let channel = if is_served {
        Channel::Served
    } else {
        channel(target, runs)
    };
    root.push_str(&harness::source(
        channel,
        target.has_std,
        true,
        root.contains("forbid"),
    ));
    admit_imports(root, channel)
}
