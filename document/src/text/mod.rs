//! Text that remembers where it came from, and the small things that every stage says about text.
//!
//! A [`SourceFile`] is cut and joined as [`MappedText`]. Any byte of that leads back to a
//! [`Position`] in the file, which a report shows as a [`Location`].

mod edition;
mod file;
mod lines;
mod location;
mod mapped;
pub mod paths;
mod problem;
pub mod units;
mod wording;

pub use edition::Edition;
pub use file::{Position, SourceFile};
pub use lines::line_ranges;
pub(crate) use lines::{indentation, margin_under};
pub use location::{Excerpt, Location};
pub use mapped::{MappedText, Piece};
pub use problem::{Problem, Severity};
pub use wording::{abridged, counted, did_you_mean, near_miss, nearest};
