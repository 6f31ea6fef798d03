//! [`ReportFormat`], which each value of `--message-format` implements, and the wording that several
//! formats share.

use crate::{Error, Event, ListedBlock, Location, Report, cli::inert::inline};

/// One way to report a run.
///
/// A format prints through the [`Console`](crate::cli::console::Console). What it quotes from a
/// document or a block must be made harmless first, as by [`inline`].
pub(super) trait ReportFormat: Send {
    /// Reports an event, or passes over one that the format has no use for.
    fn event(&mut self, event: &Event);

    /// Writes what needs the whole run. It is called after the summary of a check.
    fn finish(&self, _report: &Report) -> Result<(), Error> {
        Ok(())
    }
}

/// `FILE:LINE`, which names a block on the command line too.
pub(super) fn file_and_line(location: &Location) -> String {
    format!("{}:{}", location.file.display(), location.line)
}

/// A line of `dtrun list`, for people and editors.
pub(super) fn listed_line(block: &ListedBlock) -> String {
    let place = file_and_line(&block.location);
    inline(format_args!("{place}: {} {}", block.expect, block.title))
}
