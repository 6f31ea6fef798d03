//! The crates that rustc is given: one program [`alone`], or many as the modules of a [`batch`].

use std::fmt::Write;

use dtrun_targets::{Platform, Target};

use super::{
    EntryPoint, Source, WAYPOINT_BYTES,
    bypass::Bypasses,
    harness::{self, Channel, Harness},
};

/// The start of each module's name in a batch.
pub(crate) const MODULE_PREFIX: &str = "__dtrun_block_";
/// The start of each module's file name in a batch.
pub(crate) const FILE_PREFIX: &str = "__dtrun_file_";

/// The program's text, followed by what it needs.
pub(crate) fn alone(source: &Source, target: &Target, runs: bool, bypasses: &Bypasses) -> String {
    let mut root = source.text.clone();
    bypasses.fill(&mut root);
    for &offset in &source.waypoints {
        // The statement starts after the line feed that follows the waypoint.
        let call = format!("__dtrun::_at({});", offset + WAYPOINT_BYTES + 1);
        root.replace_range(offset..offset + call.len(), &call);
    }
    // Without `std` the crate is a library, and rustc generates no code for what nothing uses.
    if !target.has_std && source.entry_point.can_be_named() {
        root.push_str("\n#[used] static __DTRUN_MAIN: fn() = || { let _ = main(); };");
    }

    let channel = if runs {
        Channel::of(target)
    } else {
        Channel::None
    };
    if source.uses_harness {
        let harness = Harness {
            channel,
            has_std: target.has_std,
            is_batch: false,
            forbids_lints: root.contains("forbid"),
        };
        root.push_str(&harness.source());
    }
    harness::admit_imports(root, channel)
}

/// The program as the module numbered `index`. Its header is blanked, since the batch's root has it.
pub(crate) fn module(source: &Source, index: usize) -> String {
    let mut text = source.text.clone();
    source.room.first_attempt(index).fill(&mut text);
    for range in &source.header {
        let mut blank = String::new();
        for byte in text[range.clone()].bytes() {
            blank.push(if byte == b'\n' { '\n' } else { ' ' });
        }
        text.replace_range(range.clone(), &blank);
    }

    let has_own_main = source.entry_point != EntryPoint::Wrapper;
    if source.uses_harness || has_own_main {
        text.push_str("\nuse crate::__dtrun;");
    }
    if has_own_main {
        text.push_str("\npub(crate) fn __dtrun_main() { __dtrun::_finish(main()) }");
    }
    text
}

/// The name of the file that the batch's root expects a module in.
pub(crate) fn module_file(index: usize) -> String {
    format!("{FILE_PREFIX}{index}.rs")
}

/// Whether a batch with this program's header can be a server, which takes `unsafe` code.
pub(crate) fn can_serve(source: &Source, target: &Target) -> bool {
    cfg!(target_os = "linux")
        && target.platform == Platform::Native
        && !source.header_text().contains("forbid")
}

/// The root of a batch of one or more programs with the same header. Each module has a file of its
/// own, so that no stray bracket or quote in one can reach another.
pub(crate) fn batch(sources: &[&Source], target: &Target, runs: bool) -> String {
    let mut root = sources[0].header_text();
    let mut mains = String::new();
    for (index, source) in sources.iter().enumerate() {
        let file = module_file(index);
        // Some lints are about what a crate exports, so the modules are public, and so need docs.
        let _ = writeln!(
            root,
            "#[doc = \"A block.\"] #[path = \"{file}\"] pub mod {MODULE_PREFIX}{index}_;"
        );
        let main = if source.entry_point == EntryPoint::Wrapper {
            "main"
        } else {
            "__dtrun_main"
        };
        let _ = write!(mains, "{MODULE_PREFIX}{index}_::{main},");
    }
    let count = sources.len();
    let _ = writeln!(
        root,
        "#[used] static __DTRUN_MAINS: [fn(); {count}] = [{mains}];"
    );
    if runs {
        root.push_str(
            "fn main() { let _guard = __dtrun::_Guard; __DTRUN_MAINS[__dtrun::_start()]() }",
        );
    } else if target.has_std {
        root.push_str("fn main() {}");
    }

    let channel = if !runs {
        Channel::None
    } else if can_serve(sources[0], target) {
        Channel::Served
    } else {
        Channel::of(target)
    };
    let harness = Harness {
        channel,
        has_std: target.has_std,
        is_batch: true,
        forbids_lints: root.contains("forbid"),
    };
    root.push_str(&harness.source());
    harness::admit_imports(root, channel)
}
