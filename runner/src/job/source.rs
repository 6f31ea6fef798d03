//! A program's text, in the form from which [a crate](super::crate_root) is made.

use std::ops::Range;

use super::bypass::Room;

/// The room for a waypoint, which becomes `__dtrun::_at(N);`.
pub(crate) const WAYPOINT_BYTES: usize = 24;

/// A program without the harness. A crate is made of it by filling or blanking stretches and by
/// appending, so an offset means the same in every crate.
#[derive(Debug, Default, Hash)]
pub(crate) struct Source {
    pub(crate) text: String,
    /// The attributes and `extern crate`s that can only stand at the root of a crate.
    pub(crate) header: Vec<Range<usize>>,
    /// How many steps it announces while it runs.
    pub(crate) step_count: usize,
    /// The offsets of blank stretches, each before a statement. A program that is built alone fills
    /// them with a note of where it is, which places a panic that happens inside a library.
    pub(crate) waypoints: Vec<usize>,
    pub(crate) room: Room,
    pub(crate) entry_point: EntryPoint,
    /// Whether the text names anything of the harness's.
    pub(crate) uses_harness: bool,
    /// Whether it nests more braces than rustc's usual stack is sure to hold.
    pub(crate) is_deep: bool,
}

/// How a program is started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum EntryPoint {
    /// Through a `main` that dtrun wrote.
    #[default]
    Wrapper,
    /// Through the block's own `main`, which is an ordinary function.
    PlainMain,
    /// Through the block's own `main`, which an attribute or a macro may turn into anything.
    OtherMain,
    /// dtrun does not know how, since the block is a test harness or has no `std`.
    Foreign,
}

impl EntryPoint {
    /// Whether there is sure to be a `main` that other code can call.
    pub(crate) fn can_be_named(self) -> bool {
        matches!(self, Self::Wrapper | Self::PlainMain)
    }
}

impl Source {
    /// Whether its runs say which steps they reach.
    pub(crate) fn is_observed(&self) -> bool {
        self.step_count > 0
    }

    /// The text that programs must have in common to share a crate.
    pub(crate) fn header_text(&self) -> String {
        let mut header = String::new();
        for range in &self.header {
            header.push_str(&self.text[range.clone()]);
        }
        header
    }
}
