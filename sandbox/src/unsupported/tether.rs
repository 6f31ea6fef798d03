//! What stands in for `tether` on systems where nothing ties a process to its parent's life.

use std::{
    io,
    process::{Child, Command},
};

use crate::Limits;

pub(crate) struct Tether;

/// Starts a program. The kernel is given no limits to enforce.
pub(crate) fn spawn(command: &mut Command, _: Option<&Limits>) -> io::Result<(Child, Tether)> {
    Ok((command.spawn()?, Tether))
}
